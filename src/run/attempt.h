/* One attempt at a run, as one rank sees it, and the stages that it goes through. */
#ifndef RUN_ATTEMPT_H
#define RUN_ATTEMPT_H

#include "run/alarms.h"
#include "run/outlook.h"
#include "run/progress.h"
#include "run/run.h"
#include "run/search.h"
#include "run/warm_up.h"

typedef struct {
    cluster *ranks;
    const run_options *options;
    bool leader; /* rank 0, which commits */
    store *store;
    store_ticket ticket;
    workload *workload; /* the leader's */

    /* The problem, the shape, the state and the bound are on every rank; the rest is the leader's.
     * `parts` lists the results so far, and the work to be dealt out or last saved. */
    manifest state;

    warm_up warm_up;
    loaded_step step;
    char *prelude; /* of that step, for no device in particular */
    memory_budget budget;
    input *input;
    search search;
    alarms alarms;
    outlook outlook;
    progress progress; /* the leader's */

    double began;          /* this attempt, by clock_now */
    double seconds_before; /* of the earlier attempts */
    double searching_since;
    double stall_seconds;
    double stop_file_read_at;
    bool set_aside;          /* for the options' patience */
    uint32_t unmet_wishes;   /* of all ranks, when the last round ended */
    const char *stop_reason; /* NULL until this rank has one */
    failure failure_aside;   /* of the search, while the ranks were busy with a commit */
} attempt;

/* All of these are collective, and fail on all ranks together. */

/* begin.c: claims the output, and sets up or loads the problem. */
CHECKED bool attempt_begin(attempt *self, failure *error);

/* begin.c: the leader's problem and figures go to the other ranks. */
void attempt_share_state(attempt *self);

/* begin.c: opens --input for the loaded step, and checks that it is the one that the run began
 * with. */
CHECKED bool attempt_open_input(attempt *self, bool new_run, failure *error);

/* rounds.c: on an open device, readies the round that the run is in. */
CHECKED bool attempt_start_round(attempt *self, failure *error);

/* rounds.c: asks the workload for another round, and readies that if there is one. */
CHECKED bool attempt_next_round(attempt *self, bool *again, failure *error);

/* loop.c: searches until the round has no more work, or the run stops and has been saved. */
CHECKED bool attempt_search(attempt *self, bool *stopped, failure *error);

/* checkpoint.c: at a cut, saves all ranks' work and commits it. Unless the run is `stopping`, the
 * search goes on meanwhile. */
CHECKED bool attempt_checkpoint(attempt *self, bool stopping, failure *error);

/* checkpoint.c: at the end of a round, brings all ranks' counts and best to the leader. */
CHECKED bool attempt_close_round(attempt *self, failure *error);

/* commits.c: the leader commits its state as it stands. */
CHECKED bool attempt_commit(attempt *self, run_state state, failure *error);

/* commits.c: before the search, commits or brings the first checkpoint forward. */
CHECKED bool attempt_commit_start(attempt *self, failure *error);

/* commits.c: between rounds, commits all ranks' results, which finds the best and its witness. */
CHECKED bool attempt_commit_best(attempt *self, failure *error);

/* commits.c: after the last round, completes the run and merges it. */
CHECKED bool attempt_finish(attempt *self, failure *error);

/* commits.c: merges a run that was committed as complete, unless it is to keep its parts. */
CHECKED bool attempt_merge(attempt *self, failure *error);

/* The rest are not collective. */

/* Seconds of running so far, over all attempts. */
double attempt_seconds(const attempt *self);

/* The part of those that was spent searching. Only during attempt_search. */
double attempt_search_seconds(const attempt *self);

/* The leader records an event in the run's history. */
void attempt_note(attempt *self, event_kind kind, double duration, double held);

#endif
