/* Scouts: a few workers that step copies of items while a search is at its quiet point.
 *
 * They use the search's code, data and scratch, and one page of its queue for stacks, input and
 * output of their own. Its items, counts, totals, results and bound stay as they are. */
#ifndef RUN_SCOUTS_H
#define RUN_SCOUTS_H

#include "run/population.h"
#include "run/search.h"

typedef struct {
    search *search;
    double deadline; /* by clock_now */
    bool late;       /* it has passed; every call since has left its work unfinished */
    bool beat_bound; /* a step found a result that would have tightened the bound */
    harvest harvest; /* counts the results of the latest scouts_step */

    crew crew;
    uint32_t most_workers;
    totals totals;
    char *page;
    spw_span input, output;
} scouts;

/* On failure, scouts_close is still due. After any failure the search can go on, unless its device
 * is stuck. */
CHECKED bool scouts_open(scouts *self, search *own, double deadline, failure *error);
void scouts_close(scouts *self);

/* Looks at the clock, and sets `late`. */
bool scouts_are_late(scouts *self);

/* Each of these offers items to `found`: copies of those on the search's stacks, the first items
 * `begin` to `end`, and all that `items` push in one step each. Those must fit the input. */
CHECKED bool scouts_copy_stacks(scouts *self, population *found, failure *error);
CHECKED bool scouts_make_first(scouts *self, uint64_t begin, uint64_t end, population *found,
                               failure *error);
CHECKED bool scouts_step(scouts *self, const char *items, uint64_t count, population *found,
                         failure *error);

#endif
