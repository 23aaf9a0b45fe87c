#include "run/market.h"

#include <string.h>

#include "base/clock.h"

/* What a rank sheds for thieves at once: a message's worth. */
#define SHED_BYTES (4 * MIB)

/* A rank works several times as long between two sheddings as one takes. When it has found nothing
 * to spare, it looks again ever more rarely. */
#define WORK_FOR_A_PAUSE 4.0
#define LEAST_WORK_SECONDS 200e-6
#define MOST_BARREN_SECONDS 0.02

/* Below this share of busy workers a rank is running dry, if it was above the other before. */
#define RUNNING_DRY 0.4
#define WELL_FED 0.8

/* How long a crowded rank waits for its next shipment before it turns to host memory. */
#define OVERFLOW_PATIENCE_SECONDS 0.02

/* Moves every other item to `kept`, and closes the gaps. Neighbours in a queue hold about as much
 * work as each other, and far more or less than distant items. Returns how many moved. */
static uint64_t deal_alternately(char *items, uint64_t count, size_t size, char *kept)
{
    for (uint64_t i = 0; i < count; i++)
        memmove((i % 2 == 0 ? items : kept) + i / 2 * size, items + i * size, size);
    return count / 2;
}

static uint64_t take_for_thief(market *self, char *items, uint64_t most)
{
    queue *own = &self->search->queue;
    size_t size = own->tiers.item_size;
    uint64_t count = 0;
    bool plenty = queue_count(own) >= 2 * most;
    if (!queue_take(own, items, most, &count, self->error) || plenty)
        return count;
    char *kept = alloc_resize(NULL, count / 2, size);
    uint64_t kept_count = deal_alternately(items, count, size, kept);
    bool put_back = queue_put(own, kept, kept_count, self->error);
    free(kept);
    return put_back ? count - kept_count : 0;
}

static uint64_t take_items(void *owner, ship_reason reason, void *items, uint64_t most)
{
    market *self = owner;
    search *own = self->search;
    uint64_t count = 0;
    if (self->error->status != STATUS_OK)
        return 0;
    if (reason == SHIP_STOLEN) {
        count = search_pending(own) > 1 ? take_for_thief(self, items, most) : 0;
        own->counts.stolen += count;
        own->load.stolen += (double)count;
    } else if (queue_take(&own->queue, items, most, &count, self->error)) {
        own->counts.overflow += count;
        own->load.overflow += (double)count;
        self->patient_until =
            count > 0 ? clock_now() + OVERFLOW_PATIENCE_SECONDS : self->patient_until;
    }
    return count;
}

static void put_items(void *owner, ship_reason reason, const void *items, uint64_t count)
{
    market *self = owner;
    if (self->error->status != STATUS_OK ||
        !queue_put(&self->search->queue, items, count, self->error))
        return;
    /* The workers that ran dry get the loot at the next launch, and no thief gets it before. */
    if (reason == SHIP_STOLEN) {
        search_request_stop(self->search);
        self->next_shed_at = clock_now() + LEAST_WORK_SECONDS;
    }
}

void market_open(market *self, search *own, cluster *ranks, failure *error)
{
    *self = (market){.search = own, .error = error, .alone = cluster_size(ranks) == 1};
    self->trade =
        trade_open(ranks, &(trade_goods){self, own->queue.tiers.item_size, take_items, put_items});
}

void market_close(market *self)
{
    trade_close(self->trade);
}

static bool is_running_dry(market *self)
{
    search *own = self->search;
    crew *workers = &own->crew;
    if (self->alone || !workers->running || workers->launch.workers < 2 ||
        workers->launch.more_input || queue_count_loose(&own->queue) > 0)
        return false;
    double busy = (double)crew_count_busy(workers) / workers->launch.workers;
    /* All workers count as busy until they have first looked for items. */
    if (busy > WELL_FED && clock_now() > own->started_at + LEAST_WORK_SECONDS)
        self->was_well_fed = true;
    bool dry = self->was_well_fed && busy < RUNNING_DRY;
    self->was_well_fed &= !dry;
    return dry;
}

static trade_news poll_trade(market *self, uint32_t wishes)
{
    search *own = self->search;
    bool failed = self->error->status != STATUS_OK;
    bool resting = clock_now() < self->next_shed_at;
    uint64_t loose = failed ? 0 : queue_count_loose(&own->queue);
    bool idle = !failed && !own->crew.running && !search_has_work(own);
    rank_status status = {
        .idle = idle,
        .hungry = idle || (!failed && is_running_dry(self)),
        .barren = failed || (self->barren && resting),
        .spare = (self->displaying || !resting) && search_pending(own) > 1 ? loose : 0,
        .surplus = LESSER(queue_surplus(&own->queue), loose),
        .room = failed ? 0 : queue_room(&own->queue),
        .wishes = failed ? WISH_FAIL : wishes,
        .bound = own->harvest.bound,
        .best = own->harvest.best,
        .load = own->load,
        .unstarted = store_count_unstarted(&own->unstarted),
    };
    trade_news news = trade_poll(self->trade, &status);
    if (status.surplus == 0)
        self->patient_until = clock_now() + OVERFLOW_PATIENCE_SECONDS;
    self->others_have_room = !self->alone && news.view.room > 0;
    return news;
}

bool market_is_unloading(const market *self)
{
    return self->others_have_room && queue_surplus(&self->search->queue) > 0 &&
           clock_now() < self->patient_until;
}

static bool shed_for_thieves(market *self)
{
    search *own = self->search;
    double began = clock_now();
    TRY(search_shed_some(own, SHED_BYTES / own->queue.tiers.item_size, self->error));
    double now = clock_now();
    double work =
        GREATER(WORK_FOR_A_PAUSE * (now - began + own->pause_seconds), LEAST_WORK_SECONDS);
    self->barren = search_pending(own) < 2;
    self->barren_seconds =
        self->barren ? LESSER(2 * self->barren_seconds + work, MOST_BARREN_SECONDS) : 0;
    self->next_shed_at = now + LESSER(GREATER(work, self->barren_seconds), MOST_BARREN_SECONDS);
    return true;
}

trade_news market_trade(market *self, uint32_t wishes)
{
    search *own = self->search;
    trade_news news = poll_trade(self, wishes);
    if (news.verdict != VERDICT_SEARCH || !news.wants_spare || self->error->status != STATUS_OK ||
        clock_now() < self->next_shed_at)
        return news;
    if (own->crew.running) {
        search_request_stop(own);
        return news;
    }
    if (!shed_for_thieves(self))
        return news;
    self->displaying = true;
    news = poll_trade(self, wishes);
    self->displaying = false;
    news.eventful = true;
    return news;
}
