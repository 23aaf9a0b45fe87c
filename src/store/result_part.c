#include "store/result_part.h"

#include <stdio.h>

#include "base/record.h"
#include "store/checksum.h"
#include "store/draft.h"

/* The size of the record at `record`, or 0 if no sound one lies within `left` bytes. */
static inline size_t measure(const spw_shape *shape, const char *record, size_t left,
                             uint64_t *length)
{
    if (left < record_result_size(shape, 0))
        return 0;
    result_view view = record_result_at(shape, record);
    *length = view.length;
    return view.length <= shape->list.length && view.size <= left ? view.size : 0;
}

size_t result_block_extend(const spw_shape *shape, block_entry *block, uint64_t *digest,
                           const void *records, size_t size)
{
    /* Copies, which the compiler can keep in registers. */
    block_entry sum = *block;
    uint64_t hashes = 0;
    bool has_list = shape->list.size > 0;
    size_t record_size = shape->result.size;
    size_t at = 0;
    while (sum.size + at < RESULT_BLOCK_SIZE) {
        const char *record = (const char *)records + at;
        uint64_t length = 0;
        if (has_list)
            record_size = measure(shape, record, size - at, &length);
        if (record_size == 0 || record_size > size - at)
            break;
        uint64_t hash = checksum_of(0, record, record_size);
        hashes += hash;
        sum.checksum = sum.checksum * 3 + hash;
        sum.count++;
        sum.list_count += length;
        at += record_size;
    }
    sum.size += at;
    *block = sum;
    *digest += hashes;
    return at;
}

/* The stretches without a field, up to the list's length if there is one. Fields are in order. */
static size_t find_gaps(const spw_shape *shape, extent *gaps)
{
    const spw_record *row = &shape->result;
    size_t row_end = record_result_size(shape, 0) - (shape->list.size > 0 ? sizeof(uint64_t) : 0);
    size_t count = 0;
    uint64_t at = 0;
    for (uint32_t i = 0; i < row->field_count; i++) {
        const spw_field *field = &row->fields[i];
        if (field->offset > at)
            gaps[count++] = (extent){at, field->offset - at};
        at = record_field_end(field);
    }
    if (row_end > at)
        gaps[count++] = (extent){at, row_end - at};
    return count;
}

/* The usual gap is half a word, for which a call of memset would take most of the pass. */
static void clear_gap(char *gap, size_t size)
{
    if (size == sizeof(uint32_t))
        memcpy(gap, &(uint32_t){0}, sizeof(uint32_t));
    else
        memset(gap, 0, size);
}

/* Up to 7 before `end`. Lengths of lists vary at random, so this has no branch on the count. */
static void clear_last_bytes(char *end, size_t count)
{
    uint64_t word;
    memcpy(&word, end - sizeof word, sizeof word);
    word &= UINT64_MAX >> 8 * count;
    memcpy(end - sizeof word, &word, sizeof word);
}

size_t result_stream_tidy(const spw_shape *shape, void *records, size_t size, uint64_t *count)
{
    extent gaps[SPW_MOST_FIELDS + 1];
    size_t gap_count = find_gaps(shape, gaps);
    bool has_list = shape->list.size > 0;
    size_t least = record_result_size(shape, 0);
    if (gap_count == 0 && !has_list && least > 0) {
        *count += size / least;
        return size / least * least;
    }
    for (size_t at = 0;; ++*count) {
        char *record = (char *)records + at;
        uint64_t length = 0;
        size_t record_size = has_list ? measure(shape, record, size - at, &length) : least;
        if (record_size == 0 || record_size > size - at)
            return at;
        for (size_t i = 0; i < gap_count; i++)
            clear_gap(record + gaps[i].offset, gaps[i].size);
        at += record_size;
        if (has_list)
            clear_last_bytes(record + record_size, record_size - least - length * shape->list.size);
    }
}

static uint64_t draft_stream(draft *file, const result_writer *self, uint64_t size)
{
    const spw_record *row = &self->shape->result;
    draft_begin(file, self->part.name, BULK_BLOCKS + 1);
    if (self->shape->list.size > 0)
        return draft_bulk(file, "records", schema_bytes(), size, NULL).offset;
    return draft_bulk(file, "results", schema_record(row), size / row->size, NULL).offset;
}

bool result_part_begin(result_writer *self, const io_file *folder, const char *name,
                       const spw_shape *shape, failure *error)
{
    *self = (result_writer){.shape = shape, .part.kind = PART_RESULTS};
    if (record_result_size(shape, 0) == 0)
        return FAIL(error, "%s: the workload has no result type", folder->path);
    snprintf(self->part.name, sizeof self->part.name, "%s", name);
    TRY(io_open(&self->file, folder, name, IO_CREATE, error));
    /* Where HDF5 puts the stream does not depend on its length. */
    draft trial;
    self->offset = draft_stream(&trial, self, record_result_size(shape, 0));
    return draft_end(&trial, &self->file, NULL, error);
}

bool result_part_add(result_writer *self, const void *records, size_t size, failure *error)
{
    for (size_t at = 0; at < size;) {
        size_t count = self->blocks.count;
        if (count == 0 || self->blocks.at[count - 1].size >= RESULT_BLOCK_SIZE)
            LIST_ADD(self->blocks, (block_entry){0});
        const char *next = (const char *)records + at;
        size_t taken = result_block_extend(self->shape, &self->blocks.at[self->blocks.count - 1],
                                           &self->part.digest, next, size - at);
        if (taken == 0)
            return FAIL(error, "%s: given a result that is cut short or too long", self->file.path);
        TRY(io_write(&self->file, 0, self->offset + self->size, next, taken, error));
        self->size += taken;
        at += taken;
    }
    return true;
}

bool result_part_end(result_writer *self, store_part *written, failure *error)
{
    store_part *part = &self->part;
    part->blocks = self->blocks.count;
    for (size_t i = 0; i < self->blocks.count; i++) {
        part->end += self->blocks.at[i].count;
        part->list_count += self->blocks.at[i].list_count;
    }
    draft file;
    uint64_t offset = draft_stream(&file, self, self->size);
    draft_bulk(&file, "blocks", schema_table(TABLE_BLOCKS), part->blocks, self->blocks.at);
    TRY(draft_end(&file, &self->file, &part->checksum, error));
    if (offset != self->offset)
        return FAIL(error, "%s: HDF5 has moved the results within the file", self->file.path);
    TRY(io_finish(&self->file, true, error));
    *written = *part;
    free(self->blocks.at);
    *self = (result_writer){0};
    return true;
}

void result_part_abandon(result_writer *self, const io_file *folder)
{
    io_close(&self->file);
    if (self->part.name[0] != 0)
        io_remove(folder, self->part.name);
    free(self->blocks.at);
    *self = (result_writer){0};
}
