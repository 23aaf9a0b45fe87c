#include "memory/queue.h"

#include <string.h>

#include "base/clock.h"

/* A launch reads one window of pages and writes another, while the next input arrives and the last
 * output leaves. That makes four; the others absorb the swings. */
#define WINDOWS_ON_THE_DEVICE 6U

/* Depth first, the queue grows by at most one window of output for each level of the tree. */
#define MOST_DEPTH_FIRST_OUTPUT_PAGES 2U

/* Other ranks are asked before the host tier is needed, and never get enough to ask back. */
#define HIGH_WATER 0.5
#define LOW_WATER 0.35

#define BUDGET_READING_SECONDS 0.005

static page_pool *device_pool(queue *self)
{
    return &self->tiers.pools[TIER_DEVICE];
}

/* A launch can go on with fewer pages than it is planned for, down to one in and one out. */
static void follow_budget(queue *self)
{
    page_pool *pool = device_pool(self);
    uint64_t own_bytes = (pool->used + pool->idle.count) * pool->page_bytes;
    uint64_t others = pool->device->allocated - own_bytes;
    uint64_t allowed = budget_follow_device(pool->device, &self->budget);
    pool->limit =
        GREATER((allowed - LESSER(allowed, others)) / pool->page_bytes, LEAST_DEVICE_PAGES);
    self->budget_read_at = clock_now();
}

void queue_open(queue *self, const queue_setup *setup)
{
    *self = (queue){
        .tiers = {.device = setup->device,
                  .store = setup->store,
                  .item_size = setup->item_size,
                  .page_items = setup->page_bytes / setup->item_size,
                  .staging = setup->staging,
                  .staging_items = setup->staging_bytes / setup->item_size},
        .budget = setup->budget,
        .direction = setup->breadth_first ? 1 : -1,
        .output_pages = 1,
    };
    page_pool pool = {.device = setup->device, .page_bytes = setup->page_bytes};
    pool.limit = GREATER(setup->budget.host / setup->page_bytes, LEAST_HOST_PAGES);
    self->tiers.pools[TIER_HOST] = pool;
    pool.on_device = true;
    self->tiers.pools[TIER_DEVICE] = pool;
    follow_budget(self);
}

void queue_close(queue *self)
{
    tiers_close(&self->tiers);
    *self = (queue){0};
}

uint64_t queue_count(const queue *self)
{
    const uint64_t *items = self->tiers.items;
    return items[TIER_DEVICE] + items[TIER_HOST] + items[TIER_DISK];
}

static uint64_t window_pages(const queue *self)
{
    uint64_t pages = self->tiers.pools[TIER_DEVICE].limit / WINDOWS_ON_THE_DEVICE;
    return GREATER(LESSER(pages, SPW_MOST_SPANS - 1), 1);
}

bool queue_is_stocked(const queue *self)
{
    return queue_count_loose(self) >= self->tiers.page_items;
}

static uint64_t water_mark(const queue *self, double level)
{
    return (uint64_t)(level *
                      (double)(self->tiers.pools[TIER_DEVICE].limit * self->tiers.page_items));
}

uint64_t queue_surplus(const queue *self)
{
    /* What is on disk is safe there, and reading it for another rank would not be quicker. */
    uint64_t in_memory = queue_count(self) - self->tiers.items[TIER_DISK];
    return in_memory - LESSER(in_memory, water_mark(self, HIGH_WATER));
}

uint64_t queue_room(const queue *self)
{
    uint64_t mark = water_mark(self, LOW_WATER);
    return mark - LESSER(mark, queue_count(self));
}

static int64_t next_turn(queue *self)
{
    self->newest_turn += self->direction;
    return self->newest_turn;
}

/* The newest batch, if more can be added to its page. */
static batch *open_batch(const queue *self)
{
    const batch_list *list = &self->tiers.lists[TIER_DEVICE];
    if (list->count == 0)
        return NULL;
    batch *newest = list->at[self->direction > 0 ? list->count - 1 : 0];
    return newest->turn == self->newest_turn && newest->end < self->tiers.page_items ? newest
                                                                                     : NULL;
}

/* Moves batches away until `pages` more would be within the limit, sparing turns up to `spared`. */
static bool make_room(queue *self, uint64_t pages, int64_t spared, failure *error)
{
    page_pool *pool = device_pool(self);
    while (pool->used + pages > pool->limit) {
        batch *latest = tiers_latest(&self->tiers, TIER_DEVICE);
        if (latest == NULL || latest->turn <= spared)
            break;
        TRY(tiers_evict(&self->tiers, latest, error));
    }
    return true;
}

/* How many of the device's batches, outside the launch, run before all that are away. */
static uint64_t count_ready(const queue *self, uint64_t most)
{
    const batch_list *list = &self->tiers.lists[TIER_DEVICE];
    const batch *away = tiers_soonest_away(&self->tiers);
    uint64_t ready = 0;
    for (size_t i = 0; i < list->count && ready < most; i++) {
        if (away != NULL && list->at[i]->turn > away->turn)
            break;
        ready += !list->at[i]->in_launch;
    }
    return ready;
}

/* Loads up to `pages` of what runs next. Room for each later page is made while one arrives. */
static bool fetch_input(queue *self, uint64_t pages, uint64_t keep_free, failure *error)
{
    for (uint64_t loads = 0; loads < pages && count_ready(self, pages) < pages; loads++) {
        const batch *away = tiers_soonest_away(&self->tiers);
        if (away == NULL)
            break;
        TRY(make_room(self, keep_free + 1, away->turn, error));
        TRY(tiers_load_soonest(&self->tiers, error));
    }
    return true;
}

/* Unused spans repeat the last end, so that the workers' bisection never picks one. */
static uint64_t lay_out(spw_span *spans, batch *const *batches, uint32_t count, const tiers *owner,
                        bool for_output)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < SPW_MOST_SPANS; i++) {
        spans[i].items = NULL;
        if (i < count) {
            uint64_t begin = for_output ? batches[i]->end : batches[i]->begin;
            spans[i].items = batches[i]->page + begin * owner->item_size;
            total += (for_output ? owner->page_items : batches[i]->end) - begin;
        }
        spans[i].end = total;
    }
    return total;
}

static bool choose_input(queue *self, failure *error)
{
    TRY(fetch_input(self, 1, 0, error));
    const batch_list *list = &self->tiers.lists[TIER_DEVICE];
    /* Making room for the page that was loaded may have sent a sooner one away. */
    uint64_t count = GREATER(count_ready(self, window_pages(self)), LESSER(list->count, 1));
    for (size_t i = 0; i < count; i++) {
        list->at[i]->in_launch = true;
        self->input[self->inputs++] = list->at[i];
    }
    return true;
}

static bool choose_output(queue *self, failure *error)
{
    batch *next = open_batch(self);
    uint64_t pages = LESSER(self->output_pages, window_pages(self));
    if (next != NULL && next->end > self->tiers.page_items / 2)
        pages++;
    for (; self->outputs < pages; next = NULL) {
        if (next == NULL)
            TRY(tiers_new_batch(&self->tiers, next_turn(self), &next, error));
        next->in_launch = true;
        self->output[self->outputs++] = next;
    }
    return true;
}

/* A reading shows that memory is short but not by how much, so it is repeated after giving back. */
static bool shrink_to_budget(queue *self, failure *error)
{
    const device *processor = self->tiers.device;
    for (uint64_t before = UINT64_MAX; processor->allocated < before;) {
        before = processor->allocated;
        follow_budget(self);
        TRY(make_room(self, 0, INT64_MIN, error));
        TRY(tiers_finish_copies(&self->tiers, error));
        pages_trim(device_pool(self));
    }
    return true;
}

/* The pages of a running launch cannot make way, so an allocation has to fail before they are
 * chosen; the windows then shrink with the limit. Beyond those, one page may be loaded, one topped
 * up, and one filled by another rank. */
static void stock_launch(queue *self)
{
    const uint64_t further_pages = 3;
    uint64_t inputs = LESSER(self->tiers.lists[TIER_DEVICE].count, window_pages(self));
    uint64_t outputs = LESSER(self->output_pages, window_pages(self));
    pages_stock(device_pool(self), inputs + outputs + further_pages);
}

bool queue_arm(queue *self, bool with_input, spw_launch *launch, failure *error)
{
    if (clock_now() > self->budget_read_at + BUDGET_READING_SECONDS)
        TRY(shrink_to_budget(self, error));
    stock_launch(self);
    if (with_input)
        TRY(choose_input(self, error));
    TRY(choose_output(self, error));
    TRY(tiers_finish_copies(&self->tiers, error));

    launch->input_count = lay_out(launch->input, self->input, self->inputs, &self->tiers, false);
    launch->output_room = lay_out(launch->output, self->output, self->outputs, &self->tiers, true);
    launch->more_input = queue_count(self) > launch->input_count;
    return true;
}

/* How many of the first `count` items of a list of spans lie in span `i`. */
static uint64_t share_of_span(const spw_span *spans, uint32_t i, uint64_t count)
{
    return LESSER(spans[i].end, count) - LESSER(i > 0 ? spans[i - 1].end : 0, count);
}

void queue_settle(queue *self, const spw_launch *launch, const spw_control *control)
{
    for (uint32_t i = 0; i < self->outputs; i++)
        self->output[i]->end += share_of_span(launch->output, i, control->output_used);
    self->tiers.items[TIER_DEVICE] += control->output_used;

    for (uint32_t i = 0; i < self->inputs; i++) {
        self->input[i]->in_launch = self->input[i] == self->output[0];
        tiers_consume(&self->tiers, self->input[i],
                      share_of_span(launch->input, i, control->input_taken));
    }
    for (uint32_t i = self->outputs; i-- > 0;) {
        batch *written = self->output[i];
        /* The turn of an unused page is free again, so that the page before it stays open. */
        if (written->end == 0 && written->turn == self->newest_turn)
            self->newest_turn -= self->direction;
        written->in_launch = false;
        tiers_consume(&self->tiers, written, 0);
    }
    self->inputs = 0;
    self->outputs = 0;

    uint64_t most = self->direction > 0 ? window_pages(self) : MOST_DEPTH_FIRST_OUTPUT_PAGES;
    if (control->output_used == launch->output_room)
        self->output_pages = LESSER(2 * self->output_pages, most);
}

bool queue_look_ahead(queue *self, failure *error)
{
    /* Depth first, the next input is most likely the output of the running launch. */
    uint64_t pages = self->direction > 0 ? window_pages(self) : 1;
    uint64_t for_output = LESSER(self->output_pages, window_pages(self)) + 1;
    TRY(fetch_input(self, pages, for_output, error));
    const batch *away = tiers_soonest_away(&self->tiers);
    bool next_input_is_all = away != NULL && count_ready(self, pages + 1) <= pages;
    TRY(make_room(self, for_output, next_input_is_all ? away->turn : INT64_MIN, error));
    return tiers_finish_copies(&self->tiers, error);
}

bool queue_put(queue *self, const void *items, uint64_t count, failure *error)
{
    tiers *owner = &self->tiers;
    for (uint64_t done = 0; done < count;) {
        batch *target = open_batch(self);
        if (target == NULL || target->in_launch)
            TRY(tiers_new_batch(owner, next_turn(self), &target, error));
        uint64_t piece = LESSER(count - done, owner->page_items - target->end);
        owner->device->methods->copy(
            owner->device, TO_DEVICE, target->page + target->end * owner->item_size,
            (const char *)items + done * owner->item_size, piece * owner->item_size);
        TRY(tiers_finish_copies(owner, error));
        target->end += piece;
        owner->items[TIER_DEVICE] += piece;
        done += piece;
    }
    return true;
}

void queue_put_part(queue *self, const store_part *part)
{
    tiers_add_file(&self->tiers, next_turn(self), part);
}

uint64_t queue_count_loose(const queue *self)
{
    uint64_t loose = queue_count(self);
    for (uint32_t i = 0; i < self->inputs; i++)
        if (self->input[i] != self->output[0])
            loose -= self->input[i]->end - self->input[i]->begin;
    return self->outputs > 0 ? loose - (self->output[0]->end - self->output[0]->begin) : loose;
}

/* Memory before disk, since the point is often to relieve it. */
static batch *last_in_line(const queue *self)
{
    batch *on_device = tiers_latest(&self->tiers, TIER_DEVICE);
    batch *on_host = tiers_latest(&self->tiers, TIER_HOST);
    if (on_device != NULL && (on_host == NULL || on_device->turn > on_host->turn))
        return on_device;
    return on_host != NULL ? on_host : tiers_latest(&self->tiers, TIER_DISK);
}

bool queue_take(queue *self, void *items, uint64_t most, uint64_t *count, failure *error)
{
    *count = 0;
    for (batch *source = last_in_line(self); source != NULL && *count < most;
         source = last_in_line(self)) {
        uint64_t piece = LESSER(most - *count, source->end - source->begin);
        TRY(tiers_read(&self->tiers, source, source->begin, piece,
                       (char *)items + *count * self->tiers.item_size, error));
        tiers_consume(&self->tiers, source, piece);
        *count += piece;
    }
    return true;
}

bool queue_peek(queue *self, uint64_t first, uint64_t count, void *items, failure *error)
{
    tiers *owner = &self->tiers;
    char *next = items;
    for (const batch_list *list = owner->lists; list < owner->lists + TIER_COUNT; list++) {
        for (size_t i = 0; i < list->count && count > 0; i++) {
            const batch *source = list->at[i];
            uint64_t skipped = LESSER(first, source->end - source->begin);
            uint64_t piece = LESSER(count, source->end - source->begin - skipped);
            TRY(piece == 0 ||
                tiers_read(owner, source, source->begin + skipped, piece, next, error));
            first -= skipped;
            count -= piece;
            next += piece * owner->item_size;
        }
    }
    return true;
}

bool queue_lend_page(queue *self, char **page, failure *error)
{
    return tiers_take_page(&self->tiers, page, error) && tiers_finish_copies(&self->tiers, error);
}

void queue_return_page(queue *self, char *page)
{
    pages_give_back(device_pool(self), page);
}

static bool list_file(queue *self, const store_part *file, part_list *saved, failure *error)
{
    TRY(store_seal_items(self->tiers.store, file, error));
    LIST_ADD(*saved, *file);
    return true;
}

static bool save_disk_batch(queue *self, batch *spilled, part_list *saved, failure *error)
{
    TRY(tiers_leave_scratch(&self->tiers, spilled, error));
    store_part rest = *spilled->file;
    rest.begin = spilled->begin;
    return list_file(self, &rest, saved, error);
}

bool queue_save(queue *self, part_list *saved, failure *error)
{
    tiers *owner = &self->tiers;
    for (int where = TIER_DEVICE; where < TIER_DISK; where++) {
        store_part written;
        if (owner->items[where] == 0)
            continue;
        TRY(tiers_write(owner, owner->lists[where].at, owner->lists[where].count, false, &written,
                        error));
        TRY(list_file(self, &written, saved, error));
    }
    for (size_t i = 0; i < owner->lists[TIER_DISK].count; i++)
        TRY(save_disk_batch(self, owner->lists[TIER_DISK].at[i], saved, error));
    return true;
}

uint64_t queue_unsaved_bytes(const queue *self)
{
    const tiers *owner = &self->tiers;
    return (owner->items[TIER_DEVICE] + owner->items[TIER_HOST] + owner->scratch_items) *
           owner->item_size;
}
