/* Matches the columns of an input file with the fields of an item.
 *
 * Letter case does not matter, unless two fields or two columns differ in nothing else, and a space
 * or a hyphen stands for an underscore. Element 3 of an array is `name[3]` or `name_3`. */
#ifndef STORE_INPUT_COLUMNS_H
#define STORE_INPUT_COLUMNS_H

#include "base/alloc.h"
#include "spillway/shape.h"

typedef struct {
    char *name;      /* owned */
    uint64_t length; /* numbers in it: 1, or more for an array in HDF5 */

    const spw_field *field; /* NULL if the item has no use for the column */
    uint32_t offset;        /* in the item, of the column's first number */
} input_column;

typedef LIST(input_column) column_list;

void columns_add(column_list *self, const char *name, size_t name_size, uint64_t length);
void columns_free(column_list *self);

/* Fills in `field` and `offset`, and counts the columns that are of use in `*used`. Refuses unless
 * each number of the item has exactly one column. `where` begins the message. */
CHECKED bool columns_match(column_list *self, const spw_record *item, const char *where,
                           size_t *used, failure *error);

#endif
