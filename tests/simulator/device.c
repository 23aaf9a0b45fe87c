#include "device.h"

#include "chance.h"

enum {
    MOST_CHILDREN = 4
};

/* A device is hungry once its lanes begin to empty, which is this long before the end. */
static const double hunger_seconds = 100e-6;

/* How long a rank that found nothing to spare waits before it looks again. */
static const double barren_seconds = 1e-3;

void modelled_free(modelled_device *self)
{
    free(self->queue.at);
    free(self->spare.at);
}

static uint64_t queued(const modelled_device *self)
{
    return self->queue.count - self->oldest;
}

static uint64_t weight_of(const item_list *items, size_t first)
{
    uint64_t weight = 0;
    for (size_t index = first; index < items->count; index++)
        weight += items->at[index];
    return weight;
}

/* Each child takes the cube of a uniform fraction of what is left, and the last takes the rest. */
static void push_children(modelled_device *self, uint64_t weight)
{
    size_t first = self->queue.count;
    for (int child = 1; weight > 0; child++) {
        double fraction = chance_between(self->random_state, 0, 1);
        uint64_t share = 1 + (uint64_t)(fraction * fraction * fraction * (double)(weight - 1));
        if (child == MOST_CHILDREN)
            share = weight;
        LIST_ADD(self->queue, share);
        weight -= share;

        uint64_t *other = &self->queue.at[first + random_next(self->random_state) % (size_t)child];
        self->queue.at[self->queue.count - 1] = *other;
        *other = share;
    }
}

/* Depth first, a subtree that is finished within the steps owed need never be expanded. */
static void apply_steps(modelled_device *self)
{
    bool is_breadth_first = self->model.is_breadth_first;
    while (self->owed > 0) {
        uint64_t weight = self->queue.at[is_breadth_first ? self->oldest++ : --self->queue.count];
        bool is_chain = weight <= self->model.grain;
        bool is_whole = is_chain || (!is_breadth_first && weight <= self->owed);
        uint64_t steps = is_whole ? LESSER(weight, self->owed) : 1;
        self->owed -= steps;
        if (!is_chain)
            push_children(self, weight - steps);
        else if (weight > steps)
            LIST_ADD(self->queue, weight - steps);
    }
}

static void pause_device(modelled_device *self)
{
    apply_steps(self);
    self->time += self->model.pause_seconds;
}

void modelled_put(modelled_device *self, const item_list *items)
{
    pause_device(self);
    for (size_t index = 0; index < items->count; index++)
        LIST_ADD(self->queue, items->at[index]);
    self->queue_work += weight_of(items, 0);
    self->barren_until = 0;
}

static bool is_running_dry(const modelled_device *self)
{
    return (double)self->queue_work <= hunger_seconds * self->model.rate;
}

uint64_t modelled_run(modelled_device *self, double now)
{
    double possible = GREATER(now - self->time, 0) * self->model.rate;
    uint64_t steps = LESSER((uint64_t)possible, self->queue_work);
    self->queue_work -= steps;
    self->owed += steps;
    self->stepped += steps;
    self->time += (double)steps / self->model.rate;
    if (self->queue_work == 0)
        self->time = GREATER(self->time, now);
    if (self->model.is_breadth_first)
        apply_steps(self);
    if (self->queue_work == 0 && self->spare.count > 0) {
        modelled_put(self, &self->spare);
        self->spare.count = 0;
    }
    return steps;
}

void modelled_hold(modelled_device *self, double seconds)
{
    self->time += seconds;
}

double modelled_next_change(const modelled_device *self, double now)
{
    if (self->queue_work == 0)
        return INFINITY;
    if (self->model.is_breadth_first)
        return now;
    double change = self->time + (double)self->queue_work / self->model.rate;
    if (!is_running_dry(self))
        change -= hunger_seconds;
    return self->barren_until > now ? LESSER(change, self->barren_until) : change;
}

rank_status modelled_status(const modelled_device *self, double now)
{
    uint64_t items = self->queue_work > 0 ? queued(self) : 0;
    uint64_t low_water = self->model.capacity / 2;
    uint64_t high_water = self->model.capacity * 3 / 4;
    return (rank_status){.idle = self->queue_work == 0 && self->spare.count == 0,
                         .hungry = is_running_dry(self) && self->spare.count == 0,
                         .barren = self->barren_until > now,
                         .spare = self->spare.count,
                         .surplus = items - LESSER(items, high_water),
                         .room = low_water - LESSER(items, low_water),
                         .load.steps = (double)self->stepped};
}

/* Moves every other item, up to `most`, beginning with the one at `first`. */
static void deal(item_list *from, size_t first, uint64_t most, item_list *to)
{
    size_t kept = first;
    for (size_t index = first; index < from->count; index++) {
        if ((index - first) % 2 == 0 && to->count < most)
            LIST_ADD(*to, from->at[index]);
        else
            from->at[kept++] = from->at[index];
    }
    from->count = kept;
}

void modelled_shed(modelled_device *self, double now)
{
    pause_device(self);
    if (queued(self) < 2 || is_running_dry(self)) {
        self->barren_until = GREATER(self->time, now) + barren_seconds;
        return;
    }
    deal(&self->queue, self->oldest, UINT64_MAX, &self->spare);
    self->queue_work -= weight_of(&self->spare, 0);
}

item_list modelled_take(modelled_device *self, ship_reason reason, uint64_t most)
{
    item_list taken = {0};
    if (reason == SHIP_STOLEN) {
        deal(&self->spare, 0, most, &taken);
        return taken;
    }
    pause_device(self);
    deal(&self->queue, self->oldest, most, &taken);
    self->queue_work -= weight_of(&taken, 0);
    return taken;
}

uint64_t modelled_count_work(modelled_device *self)
{
    apply_steps(self);
    return weight_of(&self->queue, self->oldest) + weight_of(&self->spare, 0);
}
