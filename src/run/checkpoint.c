/* Checkpoints, and the end of a round: the ranks report to the leader, who keeps the account of the
 * items and commits. */
#include "run/attempt.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"

/* A launch lasts about as long as writing this takes; with more, the device waits. */
#define MOST_QUIETLY_SAVED_BYTES (1 * GIB)

/* The cells of the rank's totals follow, and then its parts. */
typedef struct {
    item_counts counts;
    history_rank history;
    int64_t bound, best;
    uint64_t part_count;
} rank_report;

double attempt_seconds(const attempt *self)
{
    return self->seconds_before + clock_now() - self->began;
}

double attempt_search_seconds(const attempt *self)
{
    return self->state.outcome.figures.search_seconds + clock_now() - self->searching_since;
}

void attempt_note(attempt *self, event_kind kind, double duration, double held)
{
    if (self->leader)
        history_add_event(&self->state.history, (history_event){attempt_seconds(self), kind,
                                                                clock_date(), duration, held});
}

/* Takes the counts and the totals out of the search. The caller frees the report. */
static void *make_report(attempt *self, const part_list *parts, size_t *size)
{
    search *own = &self->search;
    rank_report report = {.counts = own->counts,
                          .history = {clock_now() - self->began, own->load},
                          .bound = own->harvest.bound,
                          .best = own->harvest.best,
                          .part_count = parts->count};
    report.counts.pending = search_pending(own);
    size_t cell_bytes = own->totals.cell_count * sizeof *own->totals.cells;
    *size = sizeof report + cell_bytes + parts->count * sizeof *parts->at;
    char *bytes = alloc_zeroed(*size, 1);
    char *next = mempcpy(mempcpy(bytes, &report, sizeof report), own->totals.cells, cell_bytes);
    if (parts->count > 0)
        memcpy(next, parts->at, parts->count * sizeof *parts->at);
    own->counts = (item_counts){0};
    totals_clear(&own->totals);
    return bytes;
}

static void add_counts(item_counts *sum, const item_counts *more)
{
    sum->first += more->first;
    sum->pushed += more->pushed;
    sum->stepped += more->stepped;
    sum->pending += more->pending;
    sum->stolen += more->stolen;
    sum->overflow += more->overflow;
    sum->host += more->host;
    sum->disk += more->disk;
}

/* Returns where the next report starts. */
static const char *absorb_report(attempt *self, const char *next)
{
    manifest *state = &self->state;
    run_outcome *outcome = &state->outcome;
    rank_report report;
    memcpy(&report, next, sizeof report);
    next += sizeof report;
    add_counts(&outcome->figures.counts, &report.counts);
    outcome->figures.bound = LESSER(outcome->figures.bound, report.bound);
    self->progress.best = LESSER(self->progress.best, report.best);
    LIST_ADD(state->history.ranks, report.history);

    size_t cell_bytes = outcome->totals.cell_count * sizeof(int128);
    int128 *cells = alloc_copy(next, cell_bytes);
    totals_merge(&outcome->totals, cells);
    free(cells);
    next += cell_bytes;
    for (size_t i = 0; i < report.part_count; i++, next += sizeof(store_part)) {
        store_part part;
        memcpy(&part, next, sizeof part);
        LIST_ADD(state->parts, part);
    }
    return next;
}

static bool absorb_reports(attempt *self, const char *reports, size_t size, failure *error)
{
    manifest *state = &self->state;
    size_t results = 0;
    for (size_t i = 0; i < state->parts.count; i++)
        if (state->parts.at[i].kind == PART_RESULTS)
            state->parts.at[results++] = state->parts.at[i];
    state->parts.count = results;
    state->history.ranks.count = 0;
    item_counts *counts = &state->outcome.figures.counts;
    counts->pending = 0;
    for (const char *next = reports; next < reports + size;)
        next = absorb_report(self, next);

    return outcome_counts_balance(counts) ||
           FAIL(error,
                "the account of items does not balance: %s first + %s pushed, but %s stepped + %s "
                "pending; if `spillway check` finds no fault in the step, please report this",
                units_decimal(counts->first).text, units_decimal(counts->pushed).text,
                units_decimal(counts->stepped).text, units_decimal(counts->pending).text);
}

/* The device goes on while the other ranks write. A failure here is left for the main loop. */
static void keep_device_going(void *argument)
{
    attempt *self = argument;
    search *own = &self->search;
    failure *error = &self->failure_aside;
    if (error->status == STATUS_OK &&
        !(search_collect(own, 0, error) && search_launch(own, error) && search_tend(own, error)))
        search_request_stop(own);
}

/* Frees `parts`. `saved` says whether this rank has made them durable. */
static bool report_to_leader(attempt *self, bool saved, part_list *parts, bool going_on,
                             failure *error)
{
    size_t size = 0;
    void *report = make_report(self, parts, &size);
    free(parts->at);
    if (saved && going_on)
        cluster_while_waiting(self->ranks, keep_device_going, self);
    bool reported = cluster_agree(self->ranks, saved, "the other ranks to save their work", error);
    if (reported) {
        char *reports = cluster_gather(self->ranks, report, size, &size);
        bool balanced = !self->leader || absorb_reports(self, reports, size, error);
        if (self->leader)
            progress_sample_reports(&self->progress, &self->state, attempt_seconds(self));
        reported = cluster_agree(self->ranks, balanced, "the account of items", error);
        free(reports);
    }
    free(report);
    return reported;
}

static void count_search_time(attempt *self)
{
    double now = clock_now();
    self->state.outcome.figures.search_seconds += now - self->searching_since;
    self->searching_since = now;
}

static bool save_own_work(attempt *self, bool stopping, part_list *parts, uint64_t *bytes,
                          double *held, failure *error)
{
    search *own = &self->search;
    double began = clock_now();
    TRY(error->status == STATUS_OK && search_pause(own, error) && search_shed_all(own, error));
    if (stopping)
        count_search_time(self);
    else
        TRY(search_launch(own, error));
    *held = clock_now() - began;
    *bytes = queue_unsaved_bytes(&own->queue);
    if (*bytes > MOST_QUIETLY_SAVED_BYTES)
        log_note("rank %d holds the search while it saves %s of pending items",
                 cluster_rank(self->ranks), units_bytes(*bytes).text);
    TRY(search_save(own, parts, error));
    if (*bytes > MOST_QUIETLY_SAVED_BYTES)
        *held = clock_now() - began;
    return true;
}

bool attempt_checkpoint(attempt *self, bool stopping, failure *error)
{
    double began = clock_now();
    part_list parts = {0};
    uint64_t bytes = 0;
    double held = 0;
    bool saved = save_own_work(self, stopping, &parts, &bytes, &held, error);
    saved = report_to_leader(self, saved, &parts, !stopping, error);
    if (saved) {
        if (!stopping)
            count_search_time(self);
        attempt_note(self, stopping ? EVENT_STOP : EVENT_CHECKPOINT, clock_now() - began, held);
        saved = attempt_commit(self, stopping ? RUN_STOPPED : RUN_RUNNING, error);
    }
    cluster_while_waiting(self->ranks, NULL, NULL);
    alarms_note_checkpoint(&self->alarms, bytes, clock_now() - began);
    return saved;
}

bool attempt_close_round(attempt *self, failure *error)
{
    bool paused = error->status == STATUS_OK && search_pause(&self->search, error);
    count_search_time(self);
    return report_to_leader(self, paused, &(part_list){0}, false, error);
}
