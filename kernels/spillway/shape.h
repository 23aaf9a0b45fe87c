/* The layout of a workload's records, as its compiled step reports it to the host. */
#ifndef SPILLWAY_SHAPE_H
#define SPILLWAY_SHAPE_H

#include <stdint.h>

enum {
    SPW_NAME_SIZE = 64,
    SPW_MOST_FIELDS = 24
};

enum {
    SPW_UNSIGNED,
    SPW_SIGNED,
    SPW_FLOATING
};

typedef struct {
    char name[SPW_NAME_SIZE];
    uint32_t type;   /* SPW_UNSIGNED, SPW_SIGNED or SPW_FLOATING */
    uint32_t size;   /* of one element, in bytes */
    uint32_t length; /* of the array; 0 for a single number */
    uint32_t offset;
} spw_field;

typedef struct {
    uint32_t size; /* in bytes, padding included; 0 if there is no such record */
    uint32_t field_count;
    spw_field fields[SPW_MOST_FIELDS];
} spw_record;

/* The same on every back end. Results leave the device as a stream of records. Without a list, a
 * record is the result struct. With one, it is the struct, the list's length as a uint64_t, and the
 * list, each of the three starting at a multiple of 8 bytes. Padding has any contents. */
typedef struct {
    spw_record item; /* the first kind's fields; `size` has room for any kind, and zero bytes after
                        those fields make a valid item */
    spw_record result;
    spw_field list; /* `length` is the most elements; `size` is 0 if results have no list */
} spw_shape;

#endif
