#include "run/scouts.h"

#include "base/clock.h"

#define POLL_SECONDS 1e-3

/* Whole rows of interleaved slots, which also keeps the areas of the page aligned. */
#define LEAST_STACK_ITEMS 32U

/* Half of the page is for the workers, and a quarter each for input and output. */
static bool divide_page(scouts *self, failure *error)
{
    const tiers *owner = &self->search->queue.tiers;
    spw_launch *launch = &self->crew.launch;
    uint64_t quarter = owner->pools[TIER_DEVICE].page_bytes / 4;
    while (launch->stack_size / 2 >= GREATER(self->crew.build.least_stack, LEAST_STACK_ITEMS))
        launch->stack_size /= 2;
    uint64_t each = sizeof(spw_stack_header) + launch->stack_size * owner->item_size;
    self->most_workers = (uint32_t)LESSER(launch->workers, 2 * quarter / each);
    if (self->most_workers == 0)
        return REFUSE(error, "there is too little memory to sample the search; raise "
                             "--device-memory and --host-memory");
    size_t header_bytes = self->most_workers * sizeof(spw_stack_header);
    launch->headers = (void *)self->page;
    launch->stacks = self->page + header_bytes;
    self->input = (spw_span){self->page + 2 * quarter, quarter / owner->item_size};
    self->output = (spw_span){self->page + 3 * quarter, quarter / owner->item_size};

    void *empty = alloc_zeroed(header_bytes, 1);
    bool cleared = device_copy(owner->device, TO_DEVICE, self->page, empty, header_bytes, error);
    free(empty);
    return cleared;
}

static void set_span(spw_span *spans, void *items, uint64_t count)
{
    for (uint32_t i = 0; i < SPW_MOST_SPANS; i++)
        spans[i] = (spw_span){items, count};
}

/* A second handle on the search's workers. It owns nothing. */
static crew borrow_crew(const search *own, spw_mode mode)
{
    crew borrowed = own->crew;
    spw_launch *launch = &borrowed.launch;
    launch->mode = mode;
    launch->take = borrowed.build.batch;
    launch->shed = UINT32_MAX;
    launch->input_count = 0;
    launch->first_count = 0;
    launch->more_input = 0;
    return borrowed;
}

bool scouts_open(scouts *self, search *own, double deadline, failure *error)
{
    *self = (scouts){.search = own,
                     .deadline = deadline,
                     .harvest = {.device = own->crew.device,
                                 .shape = own->harvest.shape,
                                 .staging = own->staging,
                                 .staging_bytes = own->staging_bytes},
                     .crew = borrow_crew(own, SPW_EXPAND),
                     .totals = own->totals};
    self->crew.stacked = 0;
    self->totals.cells = alloc_zeroed(own->totals.cell_count + 1, sizeof *own->totals.cells);
    return queue_lend_page(&own->queue, &self->page, error) && divide_page(self, error);
}

void scouts_close(scouts *self)
{
    if (self->page != NULL)
        queue_return_page(&self->search->queue, self->page);
    totals_free(&self->totals);
}

bool scouts_are_late(scouts *self)
{
    self->late |= clock_now() > self->deadline;
    return self->late;
}

static bool await_launch(scouts *self, crew *workers, failure *error)
{
    double stall_seconds = self->search->stall_seconds;
    while (workers->running) {
        if (scouts_are_late(self))
            crew_request_stop(workers);
        bool sound = crew_finish(workers, POLL_SECONDS, &self->totals, error) &&
                     (!workers->running || clock_now() < self->deadline + stall_seconds ||
                      search_fail_for_stall(self->search, error));
        if (!sound && workers->running)
            device_abandon(workers->device);
        TRY(sound);
    }
    return true;
}

static bool offer_output(scouts *self, uint64_t count, population *found, failure *error)
{
    const tiers *owner = &self->search->queue.tiers;
    for (uint64_t at = 0; at < count; at += owner->staging_items) {
        uint64_t piece = LESSER(count - at, owner->staging_items);
        TRY(device_copy(owner->device, TO_HOST, owner->staging,
                        (char *)self->output.items + at * owner->item_size,
                        piece * owner->item_size, error));
        population_offer(found, owner->staging, piece);
    }
    return true;
}

static bool launch_once(scouts *self, crew *workers, population *found, failure *error)
{
    const harvest *own = &self->search->harvest;
    const spw_control *control = workers->control;
    set_span(workers->launch.output, self->output.items, self->output.end);
    workers->launch.output_room = self->output.end;
    TRY(crew_start(workers, &self->totals, own->bound, error));
    TRY(await_launch(self, workers, error));

    self->beat_bound |=
        control->bound < own->bound || (own->goal.keep > 1 && control->result_bytes > 0);
    self->harvest.waiting = workers->launch.results;
    self->harvest.waiting_bytes = control->result_bytes;
    return harvest_fetch(&self->harvest, error) &&
           offer_output(self, control->output_used, found, error);
}

/* A launch ends early when the output or the results are full, and leaves the rest for the next. */
static bool launch_until_done(scouts *self, crew *workers, population *found, failure *error)
{
    spw_launch *launch = &workers->launch;
    char *next = self->input.items;
    while (workers->stacked + launch->input_count + launch->first_count > 0 &&
           !scouts_are_late(self)) {
        set_span(launch->input, next, launch->input_count);
        TRY(launch_once(self, workers, found, error));
        next += workers->control->input_taken * found->layout->size;
        launch->input_count -= workers->control->input_taken;
        launch->first_begin += workers->control->first_taken;
        launch->first_count -= workers->control->first_taken;
    }
    return true;
}

/* Shedding changes nothing but the headers of the stacks, so putting those back undoes it. */
bool scouts_copy_stacks(scouts *self, population *found, failure *error)
{
    crew workers = borrow_crew(self->search, SPW_SHED);
    void *headers = workers.launch.headers;
    size_t size = workers.launch.workers * sizeof(spw_stack_header);
    void *saved = alloc_zeroed(size, 1);
    bool copied = device_copy(workers.device, TO_HOST, saved, headers, size, error) &&
                  launch_until_done(self, &workers, found, error);
    /* Only a device that has failed gets here, and its stacks must never be used again. */
    if (!copied || !device_copy(workers.device, TO_DEVICE, headers, saved, size, error))
        device_abandon(workers.device);
    free(saved);
    return !workers.device->stuck;
}

/* Workers that would get no item would only be waited for. */
static void employ(scouts *self, spw_mode mode, uint64_t items)
{
    spw_launch *launch = &self->crew.launch;
    launch->mode = mode;
    launch->take = mode == SPW_SHED ? LEAST_STACK_ITEMS : self->crew.build.batch;
    launch->workers = (uint32_t)LESSER(self->most_workers, items / launch->take + 1);
}

bool scouts_make_first(scouts *self, uint64_t begin, uint64_t end, population *found,
                       failure *error)
{
    employ(self, SPW_SHED, end - begin);
    self->crew.launch.first_begin = begin;
    self->crew.launch.first_count = end - begin;
    return launch_until_done(self, &self->crew, found, error);
}

bool scouts_step(scouts *self, const char *items, uint64_t count, population *found, failure *error)
{
    TRY(device_copy(self->crew.device, TO_DEVICE, self->input.items, items,
                    count * found->layout->size, error));
    employ(self, SPW_EXPAND, count);
    self->crew.launch.input_count = count;
    self->harvest.count = 0;
    return launch_until_done(self, &self->crew, found, error);
}
