#include "run/scouts.h"

#include "base/clock.h"

#define POLL_SECONDS 1e-3

/* Whole rows of interleaved slots. */
#define LEAST_STACK_ITEMS 32U

/* A GPU's samples can fill this much in the time, and allocating it takes a small share of that. */
#define BYTES_A_SECOND (2.0 * GIB)
#define MOST_BYTES (16.0 * GIB)

bool scouts_fail_for_memory(failure *error)
{
    return REFUSE(error, "there is too little memory to sample the search; raise --device-memory "
                         "and --host-memory");
}

static bool find_memory(scouts *self, failure *error)
{
    const page_pool *pool = &self->search->queue.tiers.pools[TIER_DEVICE];
    uint64_t pages = pool->limit - LESSER(pool->limit, pool->used + pool->idle.count);
    double wanted = LESSER(GREATER(self->deadline - clock_now(), 0) * BYTES_A_SECOND, MOST_BYTES);
    uint64_t bytes = LESSER((uint64_t)wanted, pages / 2 * pool->page_bytes);
    if (bytes > 2 * pool->page_bytes)
        self->block = (device_block){device_allocate(pool->device, bytes), bytes};
    if (self->block.memory == NULL)
        TRY(queue_lend_page(&self->search->queue, &self->page, error));
    self->spare = self->page != NULL ? self->page : self->block.memory;
    self->spare_bytes = self->page != NULL ? pool->page_bytes : bytes;
    return true;
}

void *scouts_allot(scouts *self, uint64_t bytes)
{
    char *given = self->spare;
    bytes = (bytes + SCOUTS_ALIGNMENT - 1) / SCOUTS_ALIGNMENT * SCOUTS_ALIGNMENT;
    self->spare += bytes;
    self->spare_bytes -= bytes;
    return given;
}

/* The stacks take up to half of the memory. */
static bool allot_stacks(scouts *self, failure *error)
{
    spw_launch *launch = &self->crew.launch;
    while (launch->stack_size / 2 >= GREATER(self->crew.build.least_stack, LEAST_STACK_ITEMS))
        launch->stack_size /= 2;
    uint64_t stack_bytes = (uint64_t)launch->stack_size * self->crew.build.shape.item.size;
    self->most_workers = (uint32_t)LESSER(
        launch->workers, self->spare_bytes / 2 / (sizeof(spw_stack_header) + stack_bytes));
    if (self->most_workers == 0)
        return scouts_fail_for_memory(error);
    size_t header_bytes = self->most_workers * sizeof(spw_stack_header);
    launch->headers = scouts_allot(self, header_bytes);
    launch->stacks = scouts_allot(self, self->most_workers * stack_bytes);

    void *empty = alloc_zeroed(header_bytes, 1);
    bool cleared =
        device_copy(self->crew.device, TO_DEVICE, launch->headers, empty, header_bytes, error);
    free(empty);
    return cleared;
}

/* A second handle on the search's workers. It owns nothing. */
static crew borrow_crew(const search *own)
{
    crew borrowed = own->crew;
    spw_launch *launch = &borrowed.launch;
    launch->mode = SPW_SHED;
    launch->shed = UINT32_MAX;
    launch->first_count = 0;
    launch->more_input = 0;
    return borrowed;
}

bool scouts_open(scouts *self, search *own, double deadline, failure *error)
{
    *self = (scouts){
        .search = own, .deadline = deadline, .crew = borrow_crew(own), .totals = own->totals};
    self->crew.stacked = 0;
    self->totals.cells = alloc_zeroed(own->totals.cell_count + 1, sizeof *own->totals.cells);
    return find_memory(self, error) && allot_stacks(self, error);
}

void scouts_close(scouts *self)
{
    if (self->page != NULL)
        queue_return_page(&self->search->queue, self->page);
    device_release(self->crew.device, self->block.memory, self->block.size);
    totals_free(&self->totals);
}

bool scouts_are_late(scouts *self)
{
    self->late |= clock_now() > self->deadline;
    return self->late;
}

/* Workers that would get no item would only be waited for. */
crew *scouts_employ(scouts *self, spw_mode mode, uint64_t workers)
{
    spw_launch *launch = &self->crew.launch;
    launch->mode = mode;
    launch->take = mode == SPW_SHED ? LEAST_STACK_ITEMS : 1;
    launch->workers = (uint32_t)LESSER(self->most_workers, GREATER(workers, 1));
    return &self->crew;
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

bool scouts_launch(scouts *self, crew *workers, spw_span from, spw_span to, failure *error)
{
    spw_launch *launch = &workers->launch;
    for (uint32_t i = 0; i < SPW_MOST_SPANS; i++) {
        /* Bunches number their items from the start of one span, whatever its count. */
        launch->input[i] = (spw_span){from.items, UINT64_MAX};
        launch->output[i] = to;
    }
    launch->input_count = from.end;
    launch->output_room = to.end;
    int64_t bound = self->search->harvest.bound;
    TRY(crew_start(workers, &self->totals, bound, error));
    TRY(await_launch(self, workers, error));
    self->beat_bound |= workers->control->bound < bound;
    launch->first_count = 0;
    return true;
}

static size_t header_bytes(const stack_loan *loan)
{
    return loan->workers.launch.workers * sizeof(spw_stack_header);
}

/* Shedding changes nothing but the headers of the stacks, so putting those back undoes it. */
bool scouts_borrow_stacks(scouts *self, stack_loan *loan, failure *error)
{
    loan->workers = borrow_crew(self->search);
    loan->headers = alloc_zeroed(header_bytes(loan), 1);
    return device_copy(loan->workers.device, TO_HOST, loan->headers, loan->workers.launch.headers,
                       header_bytes(loan), error);
}

bool scouts_return_stacks(stack_loan *loan, bool sound, failure *error)
{
    device *processor = loan->workers.device;
    /* Only a device that has failed gets here, and its stacks must never be used again. */
    if (!sound || !device_copy(processor, TO_DEVICE, loan->workers.launch.headers, loan->headers,
                               header_bytes(loan), error))
        device_abandon(processor);
    free(loan->headers);
    return !processor->stuck;
}
