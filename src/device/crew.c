#include "device/crew.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

/* The host pauses launches far sooner. These bound one that it is too busy to attend to; a card
 * that drives a display shows nothing new until the launch ends, and a neighbour that loads code
 * waits for it. */
#define LAUNCH_NANOSECONDS 2000000000U
#define SHORT_LAUNCH_NANOSECONDS 20000000U

#define CLOSING_SECONDS 2.0

/* The cells of the totals are sized for the most that there can be. */
#define MOST_CONTROL_BYTES                                                                         \
    (sizeof(spw_control) + (MOST_TOTALS * SPW_REAL_CELLS + MOST_BINS) * sizeof(int64_t))

enum {
    AREA_CONTROL,
    AREA_HEADERS,
    AREA_STACKS,
    AREA_BENCHES,
    AREA_SCRATCH,
    AREA_RESULTS,
    AREA_OTHER_RESULTS,
    AREA_TABLES,
    AREA_COUNT
};

static uint64_t whole_quads(uint64_t bytes)
{
    return (bytes + 15) / 16 * 16;
}

static uint64_t entry_bytes(const problem *source, entry_kind kind)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < source->entries.count; i++)
        if (source->entries.at[i].kind == kind)
            bytes += whole_quads(source->entries.at[i].size);
    return bytes;
}

static void size_areas(const spw_build *build, const problem *source, const crew_size *size,
                       uint64_t *bytes)
{
    uint64_t workers = size->workers;
    uint64_t shares =
        (workers * build->scratch_shares + build->block_workers - 1) / build->block_workers;
    bytes[AREA_CONTROL] = MOST_CONTROL_BYTES;
    bytes[AREA_HEADERS] = workers * sizeof(spw_stack_header);
    bytes[AREA_STACKS] = workers * size->stack_size * build->shape.item.size;
    bytes[AREA_BENCHES] = workers * build->bench_bytes;
    bytes[AREA_SCRATCH] = shares * whole_quads(source->settings.scratch_size);
    bytes[AREA_RESULTS] = size->result_room + workers * build->result_slack;
    bytes[AREA_OTHER_RESULTS] = bytes[AREA_RESULTS];
    bytes[AREA_TABLES] = entry_bytes(source, ENTRY_TABLE);
}

uint64_t crew_bytes(const spw_build *build, const problem *source, const crew_size *size)
{
    uint64_t bytes[AREA_COUNT];
    size_areas(build, source, size, bytes);
    uint64_t total = entry_bytes(source, ENTRY_DATA);
    for (int area = 0; area < AREA_COUNT; area++)
        total += bytes[area];
    return total;
}

static bool allocate(crew *self, uint64_t size, void **memory, failure *error)
{
    *memory = size == 0 ? NULL : device_allocate(self->device, size);
    if (*memory != NULL)
        LIST_ADD(self->blocks, (device_block){*memory, size});
    return size == 0 || *memory != NULL ||
           FAIL(error, "the device has no %s free for the workers", units_bytes(size).text);
}

static bool allocate_data(crew *self, const problem *source, failure *error)
{
    size_t arrays = 0;
    for (size_t i = 0; i < source->entries.count && arrays < SPW_MOST_DATA; i++) {
        if (source->entries.at[i].kind != ENTRY_DATA)
            continue;
        device_block *array = &self->data[arrays];
        array->size = whole_quads(source->entries.at[i].size);
        TRY(allocate(self, array->size, &array->memory, error));
        self->launch.data[arrays++] = array->memory;
    }
    return true;
}

bool crew_has_room(const crew *self, const problem *source)
{
    size_t arrays = 0;
    for (size_t i = 0; i < source->entries.count && arrays < SPW_MOST_DATA; i++)
        if (source->entries.at[i].kind == ENTRY_DATA)
            TRY(source->entries.at[i].size <= self->data[arrays++].size);
    return whole_quads(source->settings.scratch_size) == self->launch.scratch_size;
}

static bool upload(crew *self, const problem *source, bool old_too, failure *error)
{
    double began = clock_now();
    size_t arrays = 0;
    uint64_t table_bytes = 0;
    for (size_t i = 0; i < source->entries.count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        void *copy = NULL;
        if (entry->kind == ENTRY_DATA && arrays < SPW_MOST_DATA) {
            copy = self->data[arrays++].memory;
        } else if (entry->kind == ENTRY_TABLE && entry->size > 0) {
            copy = self->tables + table_bytes;
            table_bytes += whole_quads(entry->size);
        }
        if (copy != NULL && (old_too || !problem_is_old(source, entry)))
            TRY(device_upload(self->device, copy, entry->bytes, entry->size, error));
    }
    self->upload_seconds = clock_now() - began;
    return true;
}

bool crew_update(crew *self, const problem *source, failure *error)
{
    return upload(self, source, false, error);
}

bool crew_open(crew *self, device *processor, const spw_build *build, const problem *source,
               const totals *named, const crew_size *size, failure *error)
{
    *self = (crew){.device = processor, .build = *build};
    self->control_size = sizeof(spw_control) + named->cell_count * sizeof(int64_t);
    self->control = device_allocate_host(processor, self->control_size);
    if (self->control == NULL)
        return FAIL(error, "no pinned host memory is to be had; check `ulimit -l`");

    uint64_t bytes[AREA_COUNT];
    void *areas[AREA_COUNT];
    size_areas(build, source, size, bytes);
    for (int area = 0; area < AREA_COUNT; area++)
        TRY(allocate(self, bytes[area], &areas[area], error));
    self->result_buffers[0] = areas[AREA_RESULTS];
    self->result_buffers[1] = areas[AREA_OTHER_RESULTS];
    self->tables = areas[AREA_TABLES];
    self->launch = (spw_launch){
        .control = areas[AREA_CONTROL],
        .headers = areas[AREA_HEADERS],
        .stacks = areas[AREA_STACKS],
        .benches = areas[AREA_BENCHES],
        .scratch = areas[AREA_SCRATCH],
        .tables = areas[AREA_TABLES],
        .scratch_size = whole_quads(source->settings.scratch_size),
        .result_room = size->result_room,
        .nanoseconds = processor->identity.drives_display || processor->has_neighbours
                           ? SHORT_LAUNCH_NANOSECONDS
                           : LAUNCH_NANOSECONDS,
        .workers = size->workers,
        .stack_size = size->stack_size,
    };

    void *empty = alloc_zeroed(bytes[AREA_HEADERS], 1);
    bool cleared =
        device_copy(processor, TO_DEVICE, areas[AREA_HEADERS], empty, bytes[AREA_HEADERS], error);
    free(empty);
    return cleared && allocate_data(self, source, error) && upload(self, source, true, error);
}

void crew_close(crew *self)
{
    failure ignored = {0};
    bool ended = !self->running;
    crew_request_stop(self);
    for (double until = clock_now() + CLOSING_SECONDS; !ended && clock_now() < until;)
        self->device->methods->wait(self->device, CLOSING_SECONDS, &ended, &ignored);
    if (!ended)
        device_abandon(self->device);

    for (size_t i = 0; i < self->blocks.count; i++)
        device_release(self->device, self->blocks.at[i].memory, self->blocks.at[i].size);
    device_release_host(self->device, self->control, self->control_size);
    free(self->blocks.at);
    *self = (crew){0};
}

static int64_t *cells_of(const crew *self)
{
    return (int64_t *)(self->control + 1);
}

bool crew_start(crew *self, const totals *named, int64_t bound, failure *error)
{
    spw_launch *launch = &self->launch;
    *self->control = (spw_control){.busy = launch->workers, .bound = bound};
    totals_blank_launch(named, cells_of(self));
    launch->results = self->result_buffers[launch->results == self->result_buffers[0]];
    TRY(device_copy(self->device, TO_DEVICE, launch->control, self->control, self->control_size,
                    error));
    TRY(self->device->methods->start(self->device, launch, error));
    self->running = true;
    self->stopping = false;
    return true;
}

void crew_request_stop(crew *self)
{
    if (!self->running || self->stopping)
        return;
    self->device->methods->poke(self->device, &self->launch.control->stop, 1);
    self->stopping = true;
}

uint32_t crew_count_busy(crew *self)
{
    return self->device->methods->peek(self->device, &self->launch.control->busy);
}

bool crew_finish(crew *self, double seconds, totals *named, failure *error)
{
    const spw_launch *launch = &self->launch;
    spw_control *control = self->control;
    bool ended = false;
    TRY(self->device->methods->wait(self->device, seconds, &ended, error));
    if (!ended)
        return true;
    self->running = false;
    if (self->device->is_timed)
        self->launch_seconds += self->device->methods->time_launch(self->device);
    TRY(device_copy(self->device, TO_HOST, control, launch->control, self->control_size, error));
    if (control->failed != 0)
        return FAIL(error, "%.*s: %" PRId64, SPW_MESSAGE_SIZE, control->failure,
                    control->failure_value);

    control->input_taken = LESSER(control->input_taken, launch->input_count);
    control->first_taken = LESSER(control->first_taken, launch->first_count);
    control->output_used = LESSER(control->output_used, launch->output_room);
    self->stacked += control->stacked_change;
    totals_merge_launch(named, cells_of(self));
    return true;
}
