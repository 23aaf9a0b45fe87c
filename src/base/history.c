#include "base/history.h"

#include <string.h>

void history_add_load(rank_load *self, const rank_load *other)
{
    self->steps += other->steps;
    self->lane_slots += other->lane_slots;
    self->busy_seconds += other->busy_seconds;
    self->results += other->results;
    self->pending += other->pending;
    self->device_bytes += other->device_bytes;
    self->host_bytes += other->host_bytes;
    self->disk_bytes += other->disk_bytes;
    self->stolen += other->stolen;
    self->overflow += other->overflow;
    self->to_host += other->to_host;
    self->to_disk += other->to_disk;
}

/* What a list would lose with one of its inner entries. */
typedef struct {
    bool is_landmark; /* the start or the end of an attempt */
    double gap;       /* between its neighbours, in seconds */
} loss;

static loss sample_loss(const void *entry)
{
    const history_sample *sample = entry;
    return (loss){sample[-1].attempt != sample[1].attempt, sample[1].seconds - sample[-1].seconds};
}

static loss event_loss(const void *entry)
{
    const history_event *event = entry;
    bool is_routine = event->kind == EVENT_CHECKPOINT || event->kind == EVENT_ROUND;
    return (loss){!is_routine, event[1].seconds - event[-1].seconds};
}

static bool is_smaller(loss one, loss other)
{
    return one.is_landmark == other.is_landmark ? one.gap < other.gap : other.is_landmark;
}

/* Always closing the smallest gap keeps the entries evenly spread, however long the run. */
static void drop_one(void *entries, size_t *count, size_t size, loss (*loss_of)(const void *))
{
    char *last = (char *)entries + (*count - 1) * size;
    char *dropped = (char *)entries + size;
    loss least = loss_of(dropped);
    for (char *entry = dropped + size; entry < last; entry += size) {
        loss candidate = loss_of(entry);
        if (is_smaller(candidate, least)) {
            least = candidate;
            dropped = entry;
        }
    }
    memmove(dropped, dropped + size, (size_t)(last - dropped));
    --*count;
}

void history_add_sample(run_history *self, history_sample sample)
{
    LIST_ADD(self->samples, sample);
    while (self->samples.count > MOST_SAMPLES)
        drop_one(self->samples.at, &self->samples.count, sizeof sample, sample_loss);
}

void history_add_event(run_history *self, history_event event)
{
    LIST_ADD(self->events, event);
    while (self->events.count > MOST_EVENTS)
        drop_one(self->events.at, &self->events.count, sizeof event, event_loss);
}

void history_free(run_history *self)
{
    free(self->samples.at);
    free(self->events.at);
    free(self->ranks.at);
    *self = (run_history){0};
}
