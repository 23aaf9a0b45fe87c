/* Pages of one size in device or host memory, allocated as they are needed and then reused. */
#ifndef MEMORY_PAGES_H
#define MEMORY_PAGES_H

#include "base/alloc.h"
#include "device/device.h"

typedef struct {
    device *device;
    bool on_device;
    uint64_t page_bytes;
    uint64_t limit; /* pages; the owner may change it at any time */
    uint64_t used;  /* pages that are out */
    LIST(void *) idle;
    LIST(void *) cooling; /* given back, but a copy may still be reading them */
} page_pool;

/* Allocates until the pool has `pages` in all, or its limit. When the memory is not to be had after
 * all, that lowers the limit. */
void pages_stock(page_pool *self, uint64_t pages);

/* Stocks a page if none is idle. NULL at the limit. */
void *pages_take(page_pool *self);
void pages_give_back(page_pool *self, void *page);

/* Gives back a page that stays untouched until pages_copies_finished. */
void pages_give_back_later(page_pool *self, void *page);
void pages_copies_finished(page_pool *self);

/* Releases idle pages beyond the limit. Not during a launch. */
void pages_trim(page_pool *self);

/* All pages must be back. */
void pages_close(page_pool *self);

#endif
