/* The rank's main loop. */
#include "run/attempt.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "run/market.h"

/* A launch is paused now and then, for its counts, its bound and the budget. The pauses must cost
 * little, also where a long step makes each of them slow. */
#define LEAST_SLICE_SECONDS 0.04
#define MOST_SLICE_SECONDS 1.5
#define SLICE_FOR_A_PAUSE 200.0

/* The loop turns quickly after an event, since others often follow, and then ever more slowly. */
#define LEAST_WAIT_SECONDS 30e-6
#define MOST_WAIT_SECONDS 1e-3
#define WAIT_FOR_A_LULL 0.1

#define STOP_FILE_SECONDS 0.2

/* This rank's reasons for a cut, as WISH_ bits. */
static uint32_t gather_wishes(attempt *self)
{
    const search *own = &self->search;
    double now = clock_now();
    if (self->stop_reason == NULL)
        self->stop_reason = alarms_reason_to_stop(&self->alarms, queue_unsaved_bytes(&own->queue));
    if (self->stop_reason == NULL && self->leader &&
        now > self->stop_file_read_at + STOP_FILE_SECONDS) {
        self->stop_file_read_at = now;
        self->stop_reason = store_stop_requested(self->store) ? "`spillway stop`" : NULL;
    }
    double patience = self->options->patience_seconds;
    if (self->stop_reason == NULL && patience > 0 && attempt_search_seconds(self) > patience) {
        self->stop_reason = "the smaller runs of the batch";
        self->set_aside = true;
    }
    uint32_t wishes = self->stop_reason != NULL ? WISH_STOP : 0;
    if (self->leader && now >= self->alarms.checkpoint_at)
        wishes |= WISH_CHECKPOINT;
    if (self->leader && outlook_is_due(&self->outlook, own))
        wishes |= WISH_ESTIMATE;
    if (harvest_has_hit(&own->harvest))
        wishes |= WISH_FIRST_HIT;
    return wishes;
}

/* Lets the device work for about `seconds`, and does the host's share meanwhile. */
static bool advance(search *own, bool may_launch, double seconds, failure *error)
{
    TRY(!may_launch || search_launch(own, error));
    TRY(search_tend(own, error));
    double slice =
        fmin(fmax(LEAST_SLICE_SECONDS, SLICE_FOR_A_PAUSE * own->pause_seconds), MOST_SLICE_SECONDS);
    if (own->crew.running && clock_now() > own->started_at + slice)
        search_request_stop(own);
    if (!own->crew.running && !(may_launch && search_has_work(own)))
        clock_sleep(seconds);
    return search_collect(own, seconds, error);
}

/* Searches and trades until the ranks reach a verdict. */
static trade_news search_until_verdict(attempt *self, market *trading, failure *error)
{
    search *own = &self->search;
    double event_at = clock_now();
    for (;;) {
        bool had_work = search_has_work(own);
        double lull = clock_now() - event_at;
        double wait = fmin(fmax(WAIT_FOR_A_LULL * lull, LEAST_WAIT_SECONDS), MOST_WAIT_SECONDS);
        if (error->status != STATUS_OK || !advance(own, !market_is_unloading(trading), wait, error))
            clock_sleep(wait);

        trade_news news = market_trade(trading, gather_wishes(self));
        own->harvest.bound = LESSER(own->harvest.bound, news.view.bound);
        if (self->leader)
            progress_update(&self->progress, &self->state, self->store, &news.view,
                            attempt_seconds(self), attempt_search_seconds(self));
        if (news.verdict != VERDICT_SEARCH)
            return news;
        /* Running dry is an event too: the answers to the rank's requests will come soon. */
        if (news.eventful || (had_work && !search_has_work(own)))
            event_at = clock_now();
    }
}

/* The launch that was running at a cut may yet finish the work, or make the first hit. */
static bool ends_round_anyway(attempt *self, failure *error)
{
    search *own = &self->search;
    bool paused = error->status == STATUS_OK && search_pause(own, error);
    const struct finding {
        bool has_work, has_hit;
    } found = {!paused || search_has_work(own), harvest_has_hit(&own->harvest)};
    struct finding *all = cluster_gather_all(self->ranks, &found, sizeof found);
    struct finding any = {0};
    for (int rank = 0; rank < cluster_size(self->ranks); rank++) {
        any.has_work |= all[rank].has_work;
        any.has_hit |= all[rank].has_hit;
    }
    free(all);
    return any.has_hit || !any.has_work;
}

static void announce_stop(const attempt *self)
{
    log_note("stopping for %s", self->stop_reason != NULL ? self->stop_reason : "another rank");
    if (self->alarms.limit_at < self->searching_since)
        log_note("the limit had passed before this search began, as reading and compiling count "
                 "too; a longer one gets further");
}

/* Makes the checkpoint that a cut was wished for. */
static bool save_run(attempt *self, uint32_t wishes, bool *stopped, failure *error)
{
    *stopped = (wishes & WISH_STOP) != 0;
    if (*stopped && self->leader && !self->progress.silent)
        announce_stop(self);
    TRY(attempt_checkpoint(self, *stopped, error));
    *error = self->failure_aside;
    return true;
}

/* A rank with a step that never returns names the cause before the others give up on it. */
static void limit_stalls(attempt *self, double more_seconds)
{
    cluster_set_stall_limit(self->ranks,
                            2 * self->stall_seconds + MOST_SLICE_SECONDS + more_seconds);
}

static bool search_round(attempt *self, market *trading, bool *stopped, failure *error)
{
    /* Every round may end sooner than the ranks can agree on a cut, but its start is one. */
    if (self->unmet_wishes != 0)
        TRY(save_run(self, self->unmet_wishes, stopped, error));
    while (!*stopped) {
        trade_news news = search_until_verdict(self, trading, error);
        if (news.verdict == VERDICT_FAILED)
            return cluster_agree(self->ranks, error->status == STATUS_OK, "the cause of a failure",
                                 error);
        if (news.verdict == VERDICT_DONE || (news.wishes & WISH_FIRST_HIT) != 0 ||
            ((news.wishes & WISH_STOP) != 0 && ends_round_anyway(self, error))) {
            self->unmet_wishes = news.wishes & (WISH_STOP | WISH_CHECKPOINT);
            return attempt_close_round(self, error);
        }
        if (news.wishes == WISH_ESTIMATE) {
            double steps = outlook_estimate(&self->outlook, &self->search, self->ranks, error);
            progress_expect(&self->progress, steps);
        } else {
            /* A rank with few items waits for those that write many. */
            double bytes = news.view.load.pending * self->step.build.shape.item.size;
            limit_stalls(self, bytes / CAUTIOUS_BYTES_A_SECOND);
            TRY(save_run(self, news.wishes, stopped, error));
            limit_stalls(self, 0);
        }
        if (!*stopped)
            trade_resume(trading->trade);
    }
    return true;
}

static void await_turn(attempt *self, sem_t *turns)
{
    double began = clock_now();
    while (sem_wait(turns) != 0 && errno == EINTR)
        continue;
    alarms_postpone(&self->alarms, clock_now() - began);
}

bool attempt_search(attempt *self, bool *stopped, failure *error)
{
    const batch_slot *slot = self->options->slot;
    if (slot != NULL)
        await_turn(self, slot->turns);
    market trading;
    market_open(&trading, &self->search, self->ranks, error);
    limit_stalls(self, 0);
    self->searching_since = clock_now();
    outlook_init(&self->outlook, &self->search);
    bool searched = search_round(self, &trading, stopped, error);
    market_close(&trading);
    if (slot != NULL)
        sem_post(slot->turns);
    cluster_set_stall_limit(self->ranks, 0);
    return searched;
}
