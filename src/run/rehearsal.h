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

/* Opens a search that has no work yet. On failure, search_close is still due. */
CHECKED bool rehearsal_open_search(const rehearsal *self, int64_t bound, search *opened,
                                   failure *error);

typedef struct {
    run_outcome outcome;   /* complete or stopped; the digest is of all results that were kept */
    double device_seconds; /* of the launches alone */
    double steps_a_second; /* of a stopped search: in its second half, once the work has spread */
} rehearsed;

/* Searches the first round for up to about `seconds`, and drops the results. The caller frees the
 * outcome. */
CHECKED bool rehearsal_search(const rehearsal *self, double seconds, rehearsed *made,
                              failure *error);

#endif
