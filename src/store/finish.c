/* Turning a complete run into one file. */
#include "store/state.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "store/merge.h"

typedef struct {
    char name[2 * sizeof(part_name)]; /* of the new file, within the folder of parts */
    spw_shape shape;
    merge_layout layout;
    uint64_t part_count;
    store_part parts[];
} merge_plan;

static part_name merged_name(const store *self)
{
    return store_name(self, "merged-", 0);
}

bool store_begin_merge(store *self, const manifest *state, void **plan, size_t *plan_size,
                       failure *error)
{
    merge_plan *made = alloc_zeroed(1, sizeof *made + state->parts.count * sizeof(store_part));
    const io_file *folder = lease_folder(self->lease);
    part_name name = merged_name(self);
    snprintf(made->name, sizeof made->name, "%s/%s", basename(folder->path), name.text);
    made->shape = state->shape;
    result_amount amount = {0};
    for (size_t i = 0; i < state->parts.count; i++) {
        if (state->parts.at[i].kind == PART_RESULTS) {
            made->parts[made->part_count++] = state->parts.at[i];
            results_add_part(&amount, &state->parts.at[i]);
        }
    }

    io_file file = {0};
    failure cause = {0};
    bool begun = io_open(&file, folder, name.text, IO_CREATE, &cause) &&
                 merge_lay_out(&file, state, self->ticket.attempt, amount, &made->layout, &cause) &&
                 io_finish(&file, true, &cause);
    io_close(&file);
    *plan = begun ? made : NULL;
    *plan_size = begun ? sizeof *made + made->part_count * sizeof(store_part) : 0;
    if (begun)
        return true;
    free(made);
    io_remove(folder, name.text);
    if (!io_lacks_room(file.cause))
        return store_blame(self, &cause, error);
    log_warning(
        "%s: no room to merge the results into one file (%s). The run is complete, and they "
        "stay in %s; `spillway resume` merges them once there is room",
        self->path, strerror(file.cause), self->folder_path);
    return true;
}

static bool copy_parts(const store *self, const merge_plan *plan, size_t first, size_t count,
                       result_amount before, failure *error)
{
    store_part *parts = alloc_copy(plan->parts + first, count * sizeof *parts);
    manifest view = merge_view(&plan->shape, parts, count);
    char *path = alloc_format("%s/%s", self->folder_path, plan->name);
    result_reader *source = NULL;
    io_file file = {0};
    bool copied = results_open(self->path, &view, &source, error) &&
                  io_open(&file, NULL, path, IO_WRITE, error) &&
                  merge_copy(&file, &plan->layout, &plan->shape, before, source, error) &&
                  io_finish(&file, true, error);
    io_close(&file);
    results_close(source);
    free(path);
    free(parts);
    return copied;
}

/* A part goes to the rank in whose even share of the blocks its middle lies. */
bool store_merge_share(store *self, const void *plan, int rank, int ranks, failure *error)
{
    const merge_plan *given = plan;
    uint64_t blocks = given->layout.bulk[BULK_BLOCKS].size / sizeof(block_entry);
    result_amount passed = {0};
    result_amount before = {0};
    size_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < given->part_count; i++) {
        uint64_t middle = passed.blocks + given->parts[i].blocks / 2;
        if (middle * (uint64_t)ranks / blocks == (uint64_t)rank && count++ == 0) {
            first = i;
            before = passed;
        }
        results_add_part(&passed, &given->parts[i]);
    }
    return count == 0 || copy_parts(self, given, first, count, before, error);
}

bool store_end_merge(store *self, manifest *state, failure *error)
{
    failure cause = {0};
    bool durable = store_install(self, merged_name(self).text, &state->merged, &cause);
    if (state->merged)
        state->parts.count = 0;
    if (!durable)
        return store_blame(self, &cause, error);
    store_remove_folder(self);
    return true;
}
