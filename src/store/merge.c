#include "store/merge.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/record.h"
#include "store/manifest.h"

manifest merge_view(const spw_shape *shape, store_part *parts, size_t count)
{
    manifest view = {.shape = *shape, .parts = {parts, count, count}};
    for (size_t i = 0; i < count; i++) {
        if (parts[i].kind == PART_RESULTS) {
            view.outcome.figures.results += parts[i].end;
            view.outcome.figures.digest += parts[i].digest;
        }
    }
    return view;
}

static void draft_results(draft *file, const spw_shape *shape, result_amount amount, extent *bulk)
{
    if (shape->result.size == 0)
        return;
    bulk[BULK_RESULTS] =
        draft_bulk(file, "results", schema_record(&shape->result), amount.count, NULL);
    bulk[BULK_BLOCKS] =
        draft_bulk(file, "run/blocks", schema_table(TABLE_BLOCKS), amount.blocks, NULL);
    if (shape->list.size == 0)
        return;
    bulk[BULK_LIST] =
        draft_bulk(file, "list", schema_element(&shape->list), amount.list_count, NULL);
    bulk[BULK_OFFSETS] =
        draft_bulk(file, "offsets", H5Tcopy(H5T_STD_U64LE), amount.count + 1, NULL);
    draft_text(file, "list", "name", shape->list.name);
}

/* Not every file system can reserve room, and not every one knows how much it has left. */
static bool reserve(io_file *target, const merge_layout *layout, failure *error)
{
    uint64_t needed = 0;
    for (size_t i = 0; i < RESULT_BULKS; i++)
        needed += layout->bulk[i].size;
    struct statvfs disk;
    if (fstatvfs(target->descriptor, &disk) == 0 && disk.f_blocks > 0 &&
        needed > (uint64_t)disk.f_bavail * disk.f_frsize) {
        errno = ENOSPC;
        return io_fail(target, error);
    }
    for (size_t i = 0; i < RESULT_BULKS; i++) {
        extent place = layout->bulk[i];
        if (place.size > 0 &&
            fallocate(target->descriptor, 0, (off_t)place.offset, (off_t)place.size) != 0 &&
            io_lacks_room(errno))
            return io_fail(target, error);
    }
    return true;
}

bool merge_lay_out(io_file *target, const manifest *state, uint64_t attempt, result_amount amount,
                   merge_layout *layout, failure *error)
{
    *layout = (merge_layout){0};
    draft file;
    draft_begin(&file, NULL, RESULT_BULKS + manifest_large_entries(&state->problem).count);
    draft_results(&file, &state->shape, amount, layout->bulk);
    /* The results' extents have fixed numbers, whether they are used or not. */
    draft_skip_bulk(&file, RESULT_BULKS);
    manifest_put(&file, state, (commit_notes){.attempt = attempt, .merged = 1});
    uint64_t checksum = 0;
    TRY(draft_end(&file, target, &checksum, error));
    TRY(reserve(target, layout, error));
    extent offsets = layout->bulk[BULK_OFFSETS];
    uint64_t first = 0;
    return offsets.size == 0 || io_write(target, 0, offsets.offset, &first, sizeof first, error);
}

typedef struct {
    io_file *target;
    const merge_layout *layout;
    const spw_shape *shape;
    uint64_t begin[RESULT_BULKS], next[RESULT_BULKS]; /* bytes within each extent */
    LIST(char) columns;
} copier;

static bool append(copier *self, size_t bulk, const void *bytes, size_t size, failure *error)
{
    extent place = self->layout->bulk[bulk];
    uint64_t at = self->next[bulk];
    if (at + size > place.size)
        return FAIL(error, "%s: given more results than the run lists", self->target->path);
    self->next[bulk] += size;
    return io_write(self->target, place.offset + self->begin[bulk], place.offset + at, bytes, size,
                    error);
}

static bool append_columns(copier *self, const result_block *block, failure *error)
{
    size_t row_size = self->shape->result.size;
    size_t element_size = self->shape->list.size;
    self->columns.at = alloc_grow(self->columns.at, block->size, &self->columns.room, 1);
    uint64_t *ends = (void *)self->columns.at;
    char *rows = self->columns.at + block->count * sizeof *ends;
    char *list = rows + block->count * row_size;

    uint64_t before = self->next[BULK_LIST] / element_size;
    uint64_t taken = 0;
    const char *record = block->records;
    for (size_t i = 0; i < block->count; i++) {
        result_view view = record_result_at(self->shape, record);
        memcpy(rows + i * row_size, view.row, row_size);
        memcpy(list + taken * element_size, view.list, view.length * element_size);
        taken += view.length;
        ends[i] = before + taken;
        record += view.size;
    }
    return append(self, BULK_RESULTS, rows, block->count * row_size, error) &&
           append(self, BULK_LIST, list, taken * element_size, error) &&
           append(self, BULK_OFFSETS, ends, block->count * sizeof *ends, error);
}

static bool copy_blocks(copier *self, result_reader *source, failure *error)
{
    for (;;) {
        result_block block;
        TRY(results_next(source, &block, error));
        if (block.count == 0)
            return true;
        block_entry entry = {block.count, block.list_count, block.size, block.checksum};
        TRY(append(self, BULK_BLOCKS, &entry, sizeof entry, error));
        if (self->shape->list.size > 0)
            TRY(append_columns(self, &block, error));
        else
            TRY(append(self, BULK_RESULTS, block.records, block.size, error));
    }
}

bool merge_copy(io_file *target, const merge_layout *layout, const spw_shape *shape,
                result_amount before, result_reader *source, failure *error)
{
    copier self = {.target = target, .layout = layout, .shape = shape};
    self.begin[BULK_RESULTS] = before.count * shape->result.size;
    self.begin[BULK_BLOCKS] = before.blocks * sizeof(block_entry);
    self.begin[BULK_LIST] = before.list_count * shape->list.size;
    self.begin[BULK_OFFSETS] = (before.count + 1) * sizeof(uint64_t);
    memcpy(self.next, self.begin, sizeof self.next);
    bool copied = copy_blocks(&self, source, error);
    free(self.columns.at);
    return copied;
}

static bool export_to(io_file *file, const manifest *state, result_reader *source, failure *error)
{
    manifest copy = *state;
    if (copy.outcome.figures.state == RUN_RUNNING)
        copy.outcome.figures.state = RUN_STOPPED;
    merge_layout layout;
    return merge_lay_out(file, &copy, 0, results_amount(source), &layout, error) &&
           merge_copy(file, &layout, &state->shape, (result_amount){0}, source, error) &&
           io_finish(file, true, error);
}

bool results_export(const char *path, const manifest *state, const char *target, failure *error)
{
    if (access(target, F_OK) == 0)
        return REFUSE(error, "%s: exists already; remove it, or choose another name", target);
    result_reader *source = NULL;
    TRY(results_open(path, state, &source, error));
    /* Under its final name, a file that a kill cut short would read as rows of zeros. */
    char *unfinished = alloc_format("%s.%d.unfinished", target, (int)getpid());
    io_file file = {0};
    bool written = io_open(&file, NULL, unfinished, IO_CREATE, &(failure){0});
    if (written)
        written = export_to(&file, state, source, error);
    else
        error_set(error, STATUS_USAGE, "%s: cannot write it: %s", target, strerror(file.cause));
    if (written && rename(unfinished, target) != 0)
        written = FAIL(error, "%s: cannot write it: %s", target, strerror(errno));
    if (!written)
        unlink(unfinished);
    io_close(&file);
    free(unfinished);
    results_close(source);
    return written;
}
