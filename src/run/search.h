/* One rank's share of a round: the workers on its device, its queue, the work that it has yet to
 * start, and its results. It knows nothing of other ranks. */
#ifndef RUN_SEARCH_H
#define RUN_SEARCH_H

#include "memory/queue.h"
#include "run/harvest.h"
#include "store/input.h"

#define USUAL_STALL_SECONDS 600.0

/* A step that is loaded on a device. */
typedef struct {
    device *device;
    spw_build build;
    uint32_t most_workers;
    step_tuning tuning;
} loaded_step;

typedef struct {
    const loaded_step *step;
    const problem *problem;
    store *store; /* NULL: results are dropped, and the queue must fit in memory */
    input *input; /* NULL without --input */
    memory_budget budget;
    int64_t best, bound;
    rank_load load;       /* to count on from */
    double stall_seconds; /* for which a launch may ignore a request to stop */
} search_setup;

typedef struct {
    crew crew;
    queue queue;
    harvest harvest;
    input *input;
    part_list unstarted; /* PART_FIRST or PART_INPUT; the last is in use */
    char *staging, *input_buffer;
    size_t staging_bytes;

    item_counts counts; /* since the caller last cleared these two; without `pending` */
    totals totals;
    rank_load load; /* the caller keeps the items moved between ranks */

    double stall_seconds;
    double started_at, stop_requested_at; /* of the latest launch */
    double pause_seconds;                 /* how long the latest request to stop took */
} search;

/* On failure, search_close is still due. */
CHECKED bool search_open(search *self, const search_setup *setup, failure *error);
void search_close(search *self);

/* Readies a search that has run out of work for another round of the same step, with the memory
 * that it has. See crew_has_room. */
CHECKED bool search_renew(search *self, const search_setup *setup, failure *error);

/* Adds pending items of a checkpoint, or work that nobody has started. */
void search_add_part(search *self, const store_part *part);

/* Items on the stacks and in the queue. During a launch: before it. */
uint64_t search_pending(const search *self);
bool search_has_work(const search *self);

/* Starts a launch of the search, if the device has anything to do and it is this rank's turn. */
CHECKED bool search_launch(search *self, failure *error);

/* The host's work while the device runs: results out, input in, the queue between its tiers. */
CHECKED bool search_tend(search *self, failure *error);

void search_request_stop(search *self);

/* Waits up to `seconds` for a running launch to end, and then takes stock of it. */
CHECKED bool search_collect(search *self, double seconds, failure *error);

/* Reports a launch that has ignored a request to stop for too long, and is false. */
CHECKED bool search_fail_for_stall(const search *self, failure *error);

/* Ends any launch and fetches its results: the quiet point. */
CHECKED bool search_pause(search *self, failure *error);

/* At the quiet point: moves about `count` of the most promising items to the queue, or all. */
CHECKED bool search_shed_some(search *self, uint64_t count, failure *error);
CHECKED bool search_shed_all(search *self, failure *error);

/* Makes the results and the queue durable, and lists them with the unstarted work. After
 * search_shed_all that is all of the rank's work, even once the next launch is running. */
CHECKED bool search_save(search *self, part_list *saved, failure *error);

#endif
