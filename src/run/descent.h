/* One pass of stochastic enumeration (Rubinstein, 2013) over the work of a search.
 *
 * A sample of the items is stepped, a sample of their children is stepped, and so on until none are
 * left. Each sampled item counts for all that it was drawn from, so the sums are unbiased. */
#ifndef RUN_DESCENT_H
#define RUN_DESCENT_H

#include "run/population.h"

typedef struct {
    uint64_t width, levels;
    double steps, results;
    bool finished;
    bool thinned; /* otherwise it has stepped every item */

    /* After the first thinning, each level of n items adds up to about 1/n to the relative variance
     * of all below it. `depth` is that sum so far, and `drift` adds it up over all the steps. */
    double depth, drift;
} descent;

/* Samples the top of `whole`, or with NULL, of all that the scouts' search has left. */
CHECKED bool descent_begin(descent *self, population *sample, const store_part *whole,
                           uint64_t width, failure *error);

/* Goes down a level. Once the scouts are late, the sums stay partial. */
CHECKED bool descent_go_on(descent *self, population *sample, failure *error);

#endif
