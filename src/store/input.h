/* --input: first items from an HDF5 dataset or a CSV file, matched by field name.
 *
 * A position is a row of the dataset or a byte of the CSV. A stretch of positions may be cut
 * anywhere, and its pieces read by any ranks in any order: each row is in exactly one piece. */
#ifndef STORE_INPUT_H
#define STORE_INPUT_H

#include <stdint.h>

#include "base/error.h"
#include "spillway/shape.h"

typedef struct input input;

/* `path` is FILE, or FILE:/DATASET. Refuses a file that lacks one of the item's fields. */
CHECKED bool input_open(const char *path, const spw_record *item, input **opened, failure *error);
void input_close(input *self); /* takes NULL */

/* Whether `path`, as input_open takes it, leads to the file `other`. */
bool input_is_file(const char *path, const char *other);

/* The positions of all rows are `*begin` to `*end`. */
void input_extent(const input *self, uint64_t *begin, uint64_t *end);

/* A hash of the whole contents, by which a resume notices any change. If the file is itself a
 * run, refuses one that fails its checksums. */
CHECKED bool input_fingerprint(input *self, uint64_t *fingerprint, failure *error);

/* Reads up to `most` items from the stretch `*begin` to `end`, and advances `*begin`; it reaches
 * `end` when the stretch has no more rows. Bytes outside the fields are zero. Refuses a bad row or
 * a value that does not fit, naming its line or row and its field. */
CHECKED bool input_read(input *self, uint64_t *begin, uint64_t end, uint64_t most, void *items,
                        uint64_t *count, failure *error);

#endif
