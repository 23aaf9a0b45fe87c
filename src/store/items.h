/* One file of pending items, written in order and read by ranges of rows. */
#ifndef STORE_ITEMS_H
#define STORE_ITEMS_H

#include "store/frame.h"
#include "store/store.h"

typedef struct {
    io_file file;
    store_part part;
    extent rows, checksums;
    uint64_t done;       /* bytes given so far */
    char *block;         /* the start of a block that is not yet whole */
    LIST(uint64_t) sums; /* of the blocks so far */
} item_writer;

/* The caller closes the writer whether these succeed or not, and may then use it again. */
CHECKED bool items_begin(item_writer *self, const io_file *folder, const char *name,
                         const spw_record *item, uint64_t count, failure *error);
CHECKED bool items_add(item_writer *self, const void *bytes, size_t size, failure *error);
CHECKED bool items_end(item_writer *self, failure *error);
void items_close_writer(item_writer *self);

/* Keeps its latest file open. All zero is a reader with none. */
typedef struct {
    frame frame;
    char *block;   /* one that was read only in part */
    uint64_t held; /* its number, from 1 */
} item_reader;

/* Reads and checks `size` bytes from byte `at` of the part's rows. */
CHECKED bool items_read(item_reader *self, const char *folder, const store_part *part, uint64_t at,
                        void *bytes, size_t size, failure *error);
void items_close_reader(item_reader *self);

#endif
