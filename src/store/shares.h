/* Dividing a run's result parts among ranks and threads. */
#ifndef STORE_SHARES_H
#define STORE_SHARES_H

#include "store/results.h"

/* Consecutive parts, of which only those of results count, and what comes before them. */
typedef struct {
    store_part *parts;
    size_t count;
    result_amount before;
} result_share;

/* One of `shares` that are about even. It may be empty. */
result_share shares_divide(result_share whole, uint64_t index, uint64_t shares);

/* Reads all that `source` gives. Several may run at once, with the same context. */
typedef bool share_work(void *context, result_reader *source, result_amount before, failure *error);

/* Does `work` on each share that is not empty; a large whole gets several threads. */
CHECKED bool shares_read(const char *path, const spw_shape *shape, result_share whole,
                         share_work *work, void *context, failure *error);

#endif
