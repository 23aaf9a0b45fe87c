/* Turning a complete run into one file. */
#include "store/state.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "store/merge.h"
#include "store/shares.h"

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

typedef struct {
    const merge_plan *plan;
    const char *path;
} merge_target;

static bool copy_share(void *context, result_reader *source, result_amount before, failure *error)
{
    const merge_target *target = context;
    const merge_plan *plan = target->plan;
    io_file file = {0};
    bool copied = io_open(&file, NULL, target->path, IO_WRITE, error) &&
                  merge_copy(&file, &plan->layout, &plan->shape, before, source, error) &&
                  io_finish(&file, true, error);
    io_close(&file);
    return copied;
}

bool store_merge_share(store *self, const void *plan, int rank, int ranks, failure *error)
{
    const merge_plan *given = plan;
    store_part *parts = alloc_copy(given->parts, given->part_count * sizeof *parts);
    result_share all = {.parts = parts, .count = given->part_count};
    result_share own = shares_divide(all, (uint64_t)rank, (uint64_t)ranks);
    char *path = alloc_format("%s/%s", self->folder_path, given->name);
    merge_target target = {given, path};
    bool copied = shares_read(self->path, &given->shape, own, copy_share, &target, error);
    free(path);
    free(parts);
    return copied;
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
