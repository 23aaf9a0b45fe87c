/* One pass of stochastic enumeration (Rubinstein, 2013) over the work that a search has left.
 *
 * A sample of the items is stepped, a sample of their children is stepped, and so on until none are
 * left. Each sampled item counts for all that it was drawn from, so the sums are unbiased. */
#ifndef RUN_DESCENT_H
#define RUN_DESCENT_H

#include "run/scouts.h"

typedef struct {
    double steps, results;
    bool thinned; /* otherwise it has stepped every item */

    /* After the first thinning, each level of n items adds up to about 1/n to the relative variance
     * of all below it. This is that sum, added up over all the estimated steps. */
    double drift;
} descent;

/* Keeps about `width` items a level. If the scouts are late, the sums are partial. */
CHECKED bool descent_make(scouts *party, uint64_t width, uint64_t seed, descent *made,
                          failure *error);

#endif
