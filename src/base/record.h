/* Reading and writing the fields of records whose layout is known only at run time. */
#ifndef BASE_RECORD_H
#define BASE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "spillway/shape.h"

const spw_field *record_find(const spw_record *layout, const char *name);

/* The numbers in a field: one, unless it is an array. */
static inline uint32_t record_elements(const spw_field *field)
{
    return field->length > 0 ? field->length : 1;
}

/* The offset just past a field. */
static inline uint64_t record_field_end(const spw_field *field)
{
    return field->offset + (uint64_t)field->size * record_elements(field);
}

/* Element `index` of a field. For a list, pass its field and its first element as `record`. */
int64_t record_integer(const spw_field *field, const void *record, size_t index);
double record_real(const spw_field *field, const void *record, size_t index);

/* One result within a stream of records (see spw_shape). */
typedef struct {
    const void *row;
    const void *list;
    uint64_t length; /* of the list */
    size_t size;     /* bytes from `row` to the next record */
} result_view;

/* These are inline because each pass over the results calls them for every record. */

static inline size_t record_whole_words(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* Bytes in the stream for a result whose list has this length. */
static inline size_t record_result_size(const spw_shape *shape, uint64_t length)
{
    if (shape->list.size == 0)
        return shape->result.size;
    return record_whole_words(shape->result.size) + sizeof length +
           record_whole_words(length * shape->list.size);
}

static inline result_view record_result_at(const spw_shape *shape, const void *record)
{
    result_view view = {.row = record, .list = record};
    if (shape->list.size > 0) {
        const char *length = (const char *)record + record_whole_words(shape->result.size);
        memcpy(&view.length, length, sizeof view.length);
        view.list = length + sizeof view.length;
    }
    view.size = record_result_size(shape, view.length);
    return view;
}

#endif
