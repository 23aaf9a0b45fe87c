/* A problem on one device, with no file and no other ranks: what estimating and tuning work on. */
#ifndef RUN_REHEARSAL_H
#define RUN_REHEARSAL_H

#include "run/run.h"
#include "run/search.h"

typedef struct {
    cluster *alone;
    workload *workload;
    problem problem;
    double setup_seconds;
    loaded_step step;
    memory_budget budget;
    input *input;
    store_part whole; /* all first items */
    bool scatters; /* searches take those from all over their range, so that their speed is typical
                    */
} rehearsal;

/* Sets the problem up, opens the device and loads the step. On failure, closing is still due. */
CHECKED bool rehearsal_open(rehearsal *self, const run_options *options, failure *error);
void rehearsal_close(rehearsal *self);

/* Asks the workload for another round after this outcome, and moves on to it if there is one. */
CHECKED bool rehearsal_next_round(rehearsal *self, const run_outcome *so_far, bool *again,
                                  failure *error);

/* Opens a search of the current round. On failure, search_close is still due. */
CHECKED bool rehearsal_open_search(const rehearsal *self, search *opened, failure *error);

typedef struct {
    run_outcome outcome;   /* complete or stopped; the digest is of all results that were kept */
    double device_seconds; /* of the launches alone */
    double steps_a_second; /* of a stopped search: in its second half, once the work has spread */
} rehearsed;

/* Searches on for up to about `seconds`, and drops the results. The outcome is of the search so
 * far, and the caller frees it. `made` is zero before the first call, and is kept for the next. */
CHECKED bool rehearsal_advance(const rehearsal *self, search *own, double seconds, rehearsed *made,
                               failure *error);

/* The same once, with a search of its own. */
CHECKED bool rehearsal_search(const rehearsal *self, double seconds, rehearsed *made,
                              failure *error);

#endif
