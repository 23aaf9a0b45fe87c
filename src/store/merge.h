/* Writing a self-contained file. Its frame is written first; then any ranks fill in the results. */
#ifndef STORE_MERGE_H
#define STORE_MERGE_H

#include "store/result_part.h"
#include "store/results.h"

typedef struct {
    extent bulk[RESULT_BULKS];
} merge_layout;

/* Writes all but the results to the new file `target`, and reserves their room. A lack of room
 * shows in `target->cause`. */
CHECKED bool merge_lay_out(io_file *target, const manifest *state, uint64_t attempt,
                           result_amount amount, merge_layout *layout, failure *error);

/* Copies all that `source` gives to the place after the first `before` results. */
CHECKED bool merge_copy(io_file *target, const merge_layout *layout, const spw_shape *shape,
                        result_amount before, result_reader *source, failure *error);

/* A view of some result parts as a run of their own, for results_open. It owns nothing. */
manifest merge_view(const spw_shape *shape, store_part *parts, size_t count);

#endif
