/* A workload's named totals, as an array of cells that merge the same way in any order.
 * kernels/scheduler/launch.h gives the order and meaning of the cells. */
#ifndef BASE_TOTALS_H
#define BASE_TOTALS_H

#include "base/problem.h"
#include "base/units.h"
#include "spillway/host.h"

enum {
    MOST_TOTALS = 32,
    MOST_BINS = 4096
};

typedef struct {
    char name[SPW_NAME_SIZE];
    spw_total_kind kind;
    uint32_t index; /* among the sums, the extremes, the real sums or the bins */
    uint32_t cell;  /* its first cell */
    uint32_t bins;
} named_total;

typedef struct {
    named_total named[MOST_TOTALS];
    uint32_t count;
    uint32_t sums, extremes, reals, bins;
    uint32_t cell_count;
    int128 *cells;
} totals;

/* The totals that `source` declares, with nothing counted. */
void totals_init(totals *self, const problem *source);
void totals_free(totals *self);
void totals_clear(totals *self);

/* Cells with nothing counted, as a launch starts with; and the same cells after it. */
void totals_blank_launch(const totals *self, int64_t *cells);
void totals_merge_launch(totals *self, const int64_t *cells);
void totals_merge(totals *self, const int128 *cells);

const named_total *totals_find(const totals *self, const char *name);

/* A sum, an extreme (see spw_get_total for one of nothing), or one bin of a histogram. */
int128 totals_integer(const totals *self, const named_total *total, uint32_t bin);

/* A real sum, correctly rounded. */
double totals_real(const totals *self, const named_total *total);

#endif
