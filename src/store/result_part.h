/* One file of results, as the stream in which they arrive. Its frame is written last, when their
 * number is known. */
#ifndef STORE_RESULT_PART_H
#define STORE_RESULT_PART_H

#include "store/frame.h"
#include "store/schema.h"

/* The bulk of any file with results. Only a merged file has the last two, and only with lists. */
enum {
    BULK_RESULTS,
    BULK_BLOCKS,
    BULK_LIST,
    BULK_OFFSETS,
    RESULT_BULKS
};

/* A block ends with the record that brings it to this size. It is checked while in the cache. */
#define RESULT_BLOCK_SIZE ((uint64_t)512 * KIB)

/* Adds whole records to `block` and `digest` until the block is full, and gives the bytes taken.
 * Stops at a record that is cut short or whose list is too long. */
size_t result_block_extend(const spw_shape *shape, block_entry *block, uint64_t *digest,
                           const void *records, size_t size);

/* Goes through records as far as result_block_extend would with no limit, and sets their bytes that
 * belong to no field to zero. Adds their number to `count`, and gives their size. */
size_t result_stream_tidy(const spw_shape *shape, void *records, size_t size, uint64_t *count);

typedef struct {
    io_file file; /* closed while no part is being written */
    const spw_shape *shape;
    store_part part;
    uint64_t offset, size; /* of the stream in the file */
    LIST(block_entry) blocks;
} result_writer;

CHECKED bool result_part_begin(result_writer *self, const io_file *folder, const char *name,
                               const spw_shape *shape, failure *error);

/* The records' padding must be zero. */
CHECKED bool result_part_add(result_writer *self, const void *records, size_t size, failure *error);

/* Makes the file durable and closes it. It must hold a result. */
CHECKED bool result_part_end(result_writer *self, store_part *written, failure *error);

/* Removes the file, if one was begun and has not been ended. */
void result_part_abandon(result_writer *self, const io_file *folder);

#endif
