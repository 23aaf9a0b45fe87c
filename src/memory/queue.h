/* A rank's queue: all its items that are not on a worker's stack. It decides what the device runs
 * next, and keeps that on the device. Depth first, the newest items run next; breadth first, the
 * oldest. No copy is under way between calls. */
#ifndef MEMORY_QUEUE_H
#define MEMORY_QUEUE_H

#include "memory/budget.h"
#include "memory/tiers.h"

typedef struct {
    device *device;
    store *store; /* may be NULL */
    memory_budget budget;
    uint64_t page_bytes, item_size;
    bool breadth_first;
    void *staging; /* pinned, for at least one item; any call may overwrite it */
    size_t staging_bytes;
} queue_setup;

typedef struct {
    tiers tiers;
    memory_budget budget;
    double budget_read_at;
    int64_t direction; /* of the turns of new batches */
    int64_t newest_turn;
    uint64_t output_pages; /* that the next launch gets */

    /* The batches of the running launch. The first output may be an input too. */
    batch *input[SPW_MOST_SPANS], *output[SPW_MOST_SPANS];
    uint32_t inputs, outputs;
} queue;

void queue_open(queue *self, const queue_setup *setup);
void queue_close(queue *self);

uint64_t queue_count(const queue *self);

/* Whether the queue holds enough to feed the next launch. */
bool queue_is_stocked(const queue *self);

/* Items above the high water mark of the device, and room below the low one. */
uint64_t queue_surplus(const queue *self);
uint64_t queue_room(const queue *self);

/* Sets a launch's output, and its input if `with_input`. Until queue_settle, the queue stays as it
 * was before the launch. */
CHECKED bool queue_arm(queue *self, bool with_input, spw_launch *launch, failure *error);
void queue_settle(queue *self, const spw_launch *launch, const spw_control *control);

/* During a launch: fetches the input of the next one, and makes room for its output. */
CHECKED bool queue_look_ahead(queue *self, failure *error);

/* `items` may not be in the staging buffer. */
CHECKED bool queue_put(queue *self, const void *items, uint64_t count, failure *error);

/* Adds rows of a checkpoint's file, which are read when their turn comes. */
void queue_put_part(queue *self, const store_part *part);

/* How many items the running launch leaves free to take. */
uint64_t queue_count_loose(const queue *self);

/* Removes up to `most` of those, the last in line first. */
CHECKED bool queue_take(queue *self, void *items, uint64_t most, uint64_t *count, failure *error);

/* Copies items and leaves them there. Their numbers, from 0, hold until the queue changes. */
CHECKED bool queue_peek(queue *self, uint64_t first, uint64_t count, void *items, failure *error);

/* Lends one page of the device's, between two launches. */
CHECKED bool queue_lend_page(queue *self, char **page, failure *error);
void queue_return_page(queue *self, char *page);

/* Makes all items durable and lists them in `saved`. Files that are safe already are not written
 * again. A launch may be running. */
CHECKED bool queue_save(queue *self, part_list *saved, failure *error);

/* What queue_save would write. */
uint64_t queue_unsaved_bytes(const queue *self);

#endif
