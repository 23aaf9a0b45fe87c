/* Scouts: workers that go over copies of items while a search is at its quiet point.
 *
 * They use the search's code, data and scratch, and device memory of their own: a page of its
 * queue, or more if that is to spare. Its items, counts, totals, results and bound stay as they
 * are. */
#ifndef RUN_SCOUTS_H
#define RUN_SCOUTS_H

#include "run/search.h"

typedef struct {
    search *search;
    double deadline; /* by clock_now */
    bool late;       /* it has passed; every call since has left its work unfinished */
    bool beat_bound; /* a step found a result that would have tightened the bound */

    crew crew;
    uint32_t most_workers;
    totals totals;
    char *page;
    device_block block; /* what they have beyond the page, if anything */
    char *spare;        /* device memory that is not yet given out */
    uint64_t spare_bytes;
} scouts;

/* On failure, scouts_close is still due. After any failure the search can go on, unless its device
 * is stuck. */
CHECKED bool scouts_open(scouts *self, search *own, double deadline, failure *error);
void scouts_close(scouts *self);

/* Gives out device memory, for which it takes less than SCOUTS_ALIGNMENT bytes more from the spare.
 */
#define SCOUTS_ALIGNMENT UINT64_C(128)
void *scouts_allot(scouts *self, uint64_t bytes);

/* Reports that the spare memory is too little, and is false. */
CHECKED bool scouts_fail_for_memory(failure *error);

/* Looks at the clock, and sets `late`. */
bool scouts_are_late(scouts *self);

/* Readies the scouts' crew for a launch that can keep so many workers busy. */
crew *scouts_employ(scouts *self, spw_mode mode, uint64_t workers);

/* One launch, to its end. `to` must have room for all first items that it is offered. */
CHECKED bool scouts_launch(scouts *self, crew *workers, spw_span from, spw_span to, failure *error);

/* Lends the search's own workers, for launches that shed their stacks. Giving them back restores
 * the stacks, or else abandons the device. `sound` says whether all launches succeeded. */
typedef struct {
    crew workers;
    void *headers;
} stack_loan;

CHECKED bool scouts_borrow_stacks(scouts *self, stack_loan *loan, failure *error);
CHECKED bool scouts_return_stacks(stack_loan *loan, bool sound, failure *error);

#endif
