#include "store/results.h"

#include <string.h>

#include "base/record.h"
#include "store/manifest.h"
#include "store/result_part.h"

struct result_reader {
    const manifest *state;
    char *path, *folder;
    result_amount amount;
    size_t next_part;
    uint64_t count, digest; /* so far */

    frame source;
    result_amount passed; /* within the source */
    uint64_t bytes_passed;

    char *stream;  /* one block */
    char *columns; /* the same block as a merged file with lists holds it */
    size_t room;
};

static uint64_t blocks_in(const frame *source)
{
    return frame_bulk_size(source, BULK_BLOCKS) / sizeof(block_entry);
}

static bool open_next_part(result_reader *self, failure *error)
{
    const part_list *parts = &self->state->parts;
    while (self->next_part < parts->count && parts->at[self->next_part].kind != PART_RESULTS)
        self->next_part++;
    if (self->next_part == parts->count)
        return true;
    const store_part *part = &parts->at[self->next_part++];
    frame_close(&self->source);
    self->passed = (result_amount){0};
    self->bytes_passed = 0;
    return frame_open_part(&self->source, self->folder, part->name, part->checksum, error);
}

static bool open_merged(result_reader *self, failure *error)
{
    TRY(frame_open(&self->source, self->path, error));
    uint32_t element_size = self->state->shape.list.size;
    self->amount.count = self->state->outcome.figures.results;
    self->amount.blocks = blocks_in(&self->source);
    if (element_size == 0)
        return true;
    self->amount.list_count = frame_bulk_size(&self->source, BULK_LIST) / element_size;
    uint64_t first = 0;
    TRY(frame_read(&self->source, BULK_OFFSETS, 0, &first, sizeof first, error));
    return first == 0 || frame_damaged(&self->source, "its offsets do not start at 0", error);
}

void results_add_part(result_amount *amount, const store_part *part)
{
    if (part->kind != PART_RESULTS)
        return;
    amount->count += part->end;
    amount->list_count += part->list_count;
    amount->blocks += part->blocks;
}

bool results_open(const char *path, const manifest *state, result_reader **opened, failure *error)
{
    result_reader *self = alloc_zeroed(1, sizeof *self);
    self->state = state;
    self->path = alloc_format("%s", path);
    self->folder = manifest_folder(path);
    for (size_t i = 0; i < state->parts.count; i++)
        results_add_part(&self->amount, &state->parts.at[i]);
    bool ready = state->merged ? open_merged(self, error) : open_next_part(self, error);
    if (!ready)
        results_close(self);
    *opened = ready ? self : NULL;
    return ready;
}

void results_close(result_reader *self)
{
    if (self == NULL)
        return;
    frame_close(&self->source);
    free(self->stream);
    free(self->columns);
    free(self->folder);
    free(self->path);
    free(self);
}

result_amount results_amount(const result_reader *self)
{
    return self->amount;
}

static bool fail_checksum(const result_reader *self, failure *error)
{
    return frame_damaged(&self->source, "its results fail their checksum", error);
}

/* Checks that the entry's sizes are possible, and makes room for its block. */
static bool make_room(result_reader *self, const block_entry *entry, failure *error)
{
    const spw_shape *shape = &self->state->shape;
    uint64_t least = record_result_size(shape, 0);
    uint64_t most = RESULT_BLOCK_SIZE + record_result_size(shape, shape->list.length);
    if (least == 0 || entry->count == 0 || entry->size > most ||
        entry->size / 8 > self->source.seal.file_size || entry->count > entry->size / least ||
        entry->list_count > entry->size ||
        entry->list_count * shape->list.size > entry->size - entry->count * least)
        return fail_checksum(self, error);
    if (entry->size > self->room) {
        self->room = entry->size;
        self->stream = alloc_resize(self->stream, self->room, 1);
        self->columns = alloc_resize(self->columns, self->room, 1);
    }
    return true;
}

/* Makes records again of a merged file's rows, offsets and list. */
static bool join_columns(result_reader *self, const block_entry *entry, failure *error)
{
    const spw_shape *shape = &self->state->shape;
    size_t row_size = shape->result.size;
    size_t element_size = shape->list.size;
    uint64_t *ends = (void *)self->columns;
    char *rows = self->columns + entry->count * sizeof *ends;
    char *list = rows + entry->count * row_size;
    TRY(frame_read(&self->source, BULK_OFFSETS, (self->passed.count + 1) * sizeof *ends, ends,
                   entry->count * sizeof *ends, error));
    TRY(frame_read(&self->source, BULK_RESULTS, self->passed.count * row_size, rows,
                   entry->count * row_size, error));
    TRY(frame_read(&self->source, BULK_LIST, self->passed.list_count * element_size, list,
                   entry->list_count * element_size, error));

    memset(self->stream, 0, entry->size);
    size_t list_at = record_result_size(shape, 0);
    uint64_t taken = 0;
    for (size_t i = 0, at = 0; i < entry->count; i++) {
        uint64_t length = ends[i] - self->passed.list_count - taken;
        size_t size = record_result_size(shape, length);
        if (length > entry->list_count - taken || size > entry->size - at)
            return fail_checksum(self, error);
        char *record = self->stream + at;
        memcpy(record, rows + i * row_size, row_size);
        memcpy(record + list_at - sizeof length, &length, sizeof length);
        memcpy(record + list_at, list + taken * element_size, length * element_size);
        taken += length;
        at += size;
    }
    return true;
}

static bool read_block(result_reader *self, result_block *block, failure *error)
{
    const spw_shape *shape = &self->state->shape;
    block_entry entry;
    TRY(frame_read(&self->source, BULK_BLOCKS, self->passed.blocks * sizeof entry, &entry,
                   sizeof entry, error));
    TRY(make_room(self, &entry, error));
    if (self->state->merged && shape->list.size > 0)
        TRY(join_columns(self, &entry, error));
    else
        TRY(frame_read(&self->source, BULK_RESULTS, self->bytes_passed, self->stream, entry.size,
                       error));
    block_entry found = {0};
    result_block_extend(shape, &found, &self->digest, self->stream, entry.size);
    if (memcmp(&found, &entry, sizeof entry) != 0)
        return fail_checksum(self, error);

    self->count += entry.count;
    self->passed.count += entry.count;
    self->passed.list_count += entry.list_count;
    self->passed.blocks++;
    self->bytes_passed += entry.size;
    *block =
        (result_block){self->stream, entry.size, entry.count, entry.list_count, entry.checksum};
    return true;
}

bool results_check_digest(const char *path, const manifest *state, uint64_t count, uint64_t digest,
                          failure *error)
{
    const run_figures *figures = &state->outcome.figures;
    return (count == figures->results && digest == figures->digest) ||
           REFUSE(error, "%s: damaged: its results do not match its digest", path);
}

bool results_next(result_reader *self, result_block *block, failure *error)
{
    *block = (result_block){0};
    if (self->passed.blocks == blocks_in(&self->source))
        TRY(open_next_part(self, error));
    if (self->passed.blocks < blocks_in(&self->source))
        return read_block(self, block, error);
    return results_check_digest(self->path, self->state, self->count, self->digest, error);
}
