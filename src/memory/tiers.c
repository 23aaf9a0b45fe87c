#include "memory/tiers.h"

#include <string.h>

/* A spill file holds a quarter of the host tier, but never so much that the rank is long away. */
#define HOST_SHARE_A_FILE 4
#define MOST_FILE_BYTES (256 * MIB)

static void free_batch(tiers *self, batch *freed)
{
    if (freed->page != NULL)
        pages_give_back(&self->pools[freed->where], freed->page);
    free(freed->file);
    free(freed);
}

void tiers_close(tiers *self)
{
    for (int where = 0; where < TIER_COUNT; where++) {
        for (size_t i = 0; i < self->lists[where].count; i++)
            free_batch(self, self->lists[where].at[i]);
        free(self->lists[where].at);
    }
    pages_close(&self->pools[TIER_DEVICE]);
    pages_close(&self->pools[TIER_HOST]);
}

/* The first place in the list whose turn is not lower. */
static size_t place_of_turn(const batch_list *list, int64_t turn)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->at[middle]->turn < turn)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_on_scratch(const batch *candidate)
{
    return candidate->file != NULL && candidate->file->scratch;
}

static void insert_batch(tiers *self, batch *added)
{
    batch_list *list = &self->lists[added->where];
    size_t place = place_of_turn(list, added->turn + 1);
    LIST_ADD(*list, added);
    memmove(list->at + place + 1, list->at + place, (list->count - 1 - place) * sizeof(batch *));
    list->at[place] = added;
    self->items[added->where] += added->end - added->begin;
    self->scratch_items += is_on_scratch(added) ? added->end - added->begin : 0;
}

static void remove_batch(tiers *self, batch *removed)
{
    batch_list *list = &self->lists[removed->where];
    size_t place = place_of_turn(list, removed->turn);
    while (list->at[place] != removed)
        place++;
    list->count--;
    memmove(list->at + place, list->at + place + 1, (list->count - place) * sizeof(batch *));
    self->items[removed->where] -= removed->end - removed->begin;
}

void tiers_add_file(tiers *self, int64_t turn, const store_part *part)
{
    batch *added = alloc_zeroed(1, sizeof *added);
    *added = (batch){.turn = turn,
                     .where = TIER_DISK,
                     .begin = part->begin,
                     .end = part->end,
                     .file = alloc_copy(part, sizeof *part)};
    insert_batch(self, added);
}

void tiers_consume(tiers *self, batch *source, uint64_t count)
{
    source->begin += count;
    self->items[source->where] -= count;
    self->scratch_items -= is_on_scratch(source) ? count : 0;
    if (source->begin < source->end || source->in_launch)
        return;
    remove_batch(self, source);
    if (source->file != NULL)
        store_drop_items(self->store, source->file);
    free_batch(self, source);
}

batch *tiers_latest(const tiers *self, tier where)
{
    const batch_list *list = &self->lists[where];
    for (size_t i = list->count; i-- > 0;)
        if (!list->at[i]->in_launch)
            return list->at[i];
    return NULL;
}

batch *tiers_soonest_away(const tiers *self)
{
    batch *soonest = NULL;
    for (int where = TIER_HOST; where < TIER_COUNT; where++) {
        const batch_list *list = &self->lists[where];
        if (list->count > 0 && (soonest == NULL || list->at[0]->turn < soonest->turn))
            soonest = list->at[0];
    }
    return soonest;
}

bool tiers_finish_copies(tiers *self, failure *error)
{
    TRY(self->device->methods->finish_copies(self->device, error));
    self->copy_rounds++;
    pages_copies_finished(&self->pools[TIER_DEVICE]);
    pages_copies_finished(&self->pools[TIER_HOST]);
    return true;
}

bool tiers_read(tiers *self, const batch *source, uint64_t begin, uint64_t count, void *items,
                failure *error)
{
    if (source->where == TIER_DISK)
        return store_read_items(self->store, source->file, begin, count, items, error);
    TRY(tiers_finish_copies(self, error));
    const char *from = source->page + begin * self->item_size;
    if (source->where == TIER_DEVICE)
        return device_copy(self->device, TO_HOST, items, from, count * self->item_size, error);
    memcpy(items, from, count * self->item_size);
    return true;
}

static bool write_batch(tiers *self, const batch *source, failure *error)
{
    if (source->where == TIER_HOST)
        return store_add_items(self->store, source->page + source->begin * self->item_size,
                               source->end - source->begin, error);
    for (uint64_t at = source->begin; at < source->end; at += self->staging_items) {
        uint64_t count = LESSER(self->staging_items, source->end - at);
        TRY(tiers_read(self, source, at, count, self->staging, error));
        TRY(store_add_items(self->store, self->staging, count, error));
    }
    return true;
}

bool tiers_write(tiers *self, batch *const *batches, size_t count, bool scratch,
                 store_part *written, failure *error)
{
    uint64_t items = 0;
    for (size_t i = 0; i < count; i++)
        items += batches[i]->end - batches[i]->begin;
    TRY(tiers_finish_copies(self, error));
    TRY(store_begin_items(self->store, items, scratch, error));
    for (size_t i = 0; i < count; i++)
        TRY(write_batch(self, batches[i], error));
    return store_end_items(self->store, written, error);
}

bool tiers_leave_scratch(tiers *self, batch *spilled, failure *error)
{
    if (!is_on_scratch(spilled))
        return true;
    store_part copy;
    TRY(tiers_write(self, &spilled, 1, false, &copy, error));
    store_drop_items(self->store, spilled->file);
    self->scratch_items -= spilled->end - spilled->begin;
    *spilled->file = copy;
    spilled->begin = copy.begin;
    spilled->end = copy.end;
    return true;
}

static bool spill_host_to_disk(tiers *self, failure *error)
{
    const batch_list *list = &self->lists[TIER_HOST];
    if (self->store == NULL || list->count == 0)
        return FAIL(error, "there is no host memory left for the queue");
    size_t most = MOST_FILE_BYTES / self->pools[TIER_HOST].page_bytes;
    size_t count = GREATER(LESSER(list->count / HOST_SHARE_A_FILE, most), 1);
    size_t first = list->count - count;

    store_part part;
    TRY(tiers_write(self, list->at + first, count, true, &part, error));
    tiers_add_file(self, list->at[first]->turn, &part);
    while (list->count > first) {
        batch *last = list->at[list->count - 1];
        tiers_consume(self, last, last->end - last->begin);
    }
    self->moved[TIER_DISK] += part.end - part.begin;
    return true;
}

static bool take_host_page(tiers *self, char **page, failure *error)
{
    page_pool *pool = &self->pools[TIER_HOST];
    while ((*page = pages_take(pool)) == NULL)
        TRY(pool->cooling.count > 0 ? tiers_finish_copies(self, error)
                                    : spill_host_to_disk(self, error));
    return true;
}

/* Starts the copy of a batch to a page of the other memory, where it then lives. */
static void move_batch(tiers *self, batch *moved, tier to, char *page)
{
    uint64_t count = moved->end - moved->begin;
    remove_batch(self, moved);
    self->device->methods->copy(self->device, to == TIER_HOST ? TO_HOST : TO_DEVICE, page,
                                moved->page + moved->begin * self->item_size,
                                count * self->item_size);
    pages_give_back_later(&self->pools[moved->where], moved->page);
    *moved = (batch){.turn = moved->turn,
                     .where = to,
                     .end = count,
                     .page = page,
                     .arrival = self->copy_rounds + 1};
    insert_batch(self, moved);
}

/* Copies in opposite directions may pass each other, so one batch is in one copy at a time. */
static bool await_arrival(tiers *self, const batch *awaited, failure *error)
{
    return awaited->arrival <= self->copy_rounds || tiers_finish_copies(self, error);
}

bool tiers_evict(tiers *self, batch *evicted, failure *error)
{
    char *page = NULL;
    TRY(take_host_page(self, &page, error));
    if (!await_arrival(self, evicted, error)) {
        pages_give_back(&self->pools[TIER_HOST], page);
        return false;
    }
    self->moved[TIER_HOST] += evicted->end - evicted->begin;
    move_batch(self, evicted, TIER_HOST, page);
    return true;
}

bool tiers_take_page(tiers *self, char **page, failure *error)
{
    page_pool *pool = &self->pools[TIER_DEVICE];
    while ((*page = pages_take(pool)) == NULL) {
        batch *latest = tiers_latest(self, TIER_DEVICE);
        if (pool->cooling.count > 0)
            TRY(tiers_finish_copies(self, error));
        else if (latest != NULL)
            TRY(tiers_evict(self, latest, error));
        else
            return FAIL(error, "the device has no memory left for the queue");
    }
    return true;
}

static batch *list_device_batch(tiers *self, int64_t turn, char *page, uint64_t count)
{
    batch *made = alloc_zeroed(1, sizeof *made);
    *made = (batch){.turn = turn, .where = TIER_DEVICE, .end = count, .page = page};
    insert_batch(self, made);
    return made;
}

bool tiers_new_batch(tiers *self, int64_t turn, batch **made, failure *error)
{
    char *page = NULL;
    TRY(tiers_take_page(self, &page, error));
    *made = list_device_batch(self, turn, page, 0);
    return true;
}

static bool load_from_disk(tiers *self, batch *source, char *page, failure *error)
{
    uint64_t count = LESSER(self->page_items, source->end - source->begin);
    for (uint64_t at = 0; at < count; at += self->staging_items) {
        uint64_t piece = LESSER(self->staging_items, count - at);
        TRY(tiers_read(self, source, source->begin + at, piece, self->staging, error));
        TRY(device_copy(self->device, TO_DEVICE, page + at * self->item_size, self->staging,
                        piece * self->item_size, error));
    }
    list_device_batch(self, source->turn, page, count);
    tiers_consume(self, source, count);
    return true;
}

bool tiers_load_soonest(tiers *self, failure *error)
{
    /* Making room can move batches, so the soonest is known only afterwards. */
    char *page = NULL;
    TRY(tiers_take_page(self, &page, error));
    batch *soonest = tiers_soonest_away(self);
    bool on_disk = soonest->where == TIER_DISK;
    if (!(on_disk ? load_from_disk(self, soonest, page, error)
                  : await_arrival(self, soonest, error))) {
        pages_give_back(&self->pools[TIER_DEVICE], page);
        return false;
    }
    if (!on_disk)
        move_batch(self, soonest, TIER_DEVICE, page);
    return true;
}
