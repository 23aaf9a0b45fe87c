/* A rank's queued items, in batches that lie on the device, in host memory or on disk, and the
 * moves between those tiers. What will run last is what moves away from the device. */
#ifndef MEMORY_TIERS_H
#define MEMORY_TIERS_H

#include "memory/pages.h"
#include "store/store.h"

typedef enum {
    TIER_DEVICE,
    TIER_HOST,
    TIER_DISK,
    TIER_COUNT
} tier;

/* Items `begin` to `end` of a page, or of a file. */
typedef struct {
    int64_t turn; /* batches with lower turns run sooner */
    tier where;
    uint64_t begin, end;
    char *page;
    store_part *file;
    uint64_t arrival; /* the value of `copy_rounds` from which its page holds the items */
    bool in_launch;   /* the running launch reads or writes its page */
} batch;

typedef LIST(batch *) batch_list;

typedef struct {
    device *device;
    store *store; /* NULL if there is no disk to use */
    uint64_t item_size, page_items;
    page_pool pools[TIER_DISK];
    batch_list lists[TIER_COUNT]; /* by turn */
    uint64_t items[TIER_COUNT];   /* now */
    uint64_t scratch_items;       /* of those on disk, in --spill-dir */
    uint64_t moved[TIER_COUNT];   /* from the tier before, since the owner last cleared it */
    uint64_t copy_rounds;         /* calls of tiers_finish_copies */
    char *staging;                /* pinned; borrowed */
    uint64_t staging_items;
} tiers;

void tiers_close(tiers *self);

/* Adds the rows that `part` names as a batch on disk. */
void tiers_add_file(tiers *self, int64_t turn, const store_part *part);

/* Counts items as gone from a batch's front. An empty batch is freed, unless it is in the launch.
 */
void tiers_consume(tiers *self, batch *source, uint64_t count);

/* A page of the device's pool, for which batches may be moved away. */
CHECKED bool tiers_take_page(tiers *self, char **page, failure *error);

/* A listed, empty batch on the device, for which others may be moved away. */
CHECKED bool tiers_new_batch(tiers *self, int64_t turn, batch **made, failure *error);

/* The batch of a tier that will run last, among those not in the launch; or NULL. */
batch *tiers_latest(const tiers *self, tier where);

/* The batch off the device that will run first; or NULL. */
batch *tiers_soonest_away(const tiers *self);

/* Start moving a batch from the device to the host, and a page's worth of the soonest that is
 * away to the device. The copies go on until tiers_finish_copies. */
CHECKED bool tiers_evict(tiers *self, batch *evicted, failure *error);
CHECKED bool tiers_load_soonest(tiers *self, failure *error);
CHECKED bool tiers_finish_copies(tiers *self, failure *error);

/* Copies items of a batch in any tier to host memory, leaving them there too. */
CHECKED bool tiers_read(tiers *self, const batch *source, uint64_t begin, uint64_t count,
                        void *items, failure *error);

/* Writes copies of the batches to one file. */
CHECKED bool tiers_write(tiers *self, batch *const *batches, size_t count, bool scratch,
                         store_part *written, failure *error);

/* A file in --spill-dir is gone with the job, so this replaces it by a copy beside the manifest. */
CHECKED bool tiers_leave_scratch(tiers *self, batch *spilled, failure *error);

#endif
