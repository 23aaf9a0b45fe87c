#include "store/items.h"

#include <stdio.h>

#include "store/checksum.h"
#include "store/draft.h"
#include "store/schema.h"

enum {
    BULK_ROWS,
    BULK_CHECKSUMS,
    BULK_COUNT
};

enum {
    BLOCK = 65536,     /* small beside any budget, since a read takes whole blocks */
    BLOCKS_A_READ = 16 /* few enough to be in the cache still when they are checked */
};

/* The seed ties a block to its file and its place. */
static uint64_t block_checksum(uint64_t file_checksum, uint64_t index, const void *bytes,
                               size_t size)
{
    return checksum_of(file_checksum + index, bytes, size);
}

bool items_begin(item_writer *self, const io_file *folder, const char *name, const spw_record *item,
                 uint64_t count, failure *error)
{
    *self = (item_writer){.part = {.kind = PART_ITEMS, .end = count}};
    snprintf(self->part.name, sizeof self->part.name, "%s", name);
    self->block = alloc_resize(NULL, BLOCK, 1);
    TRY(io_open(&self->file, folder, name, IO_CREATE, error));
    draft file;
    draft_begin(&file, name, BULK_COUNT);
    self->rows = draft_bulk(&file, "items", schema_record(item), count, NULL);
    uint64_t blocks = (self->rows.size + BLOCK - 1) / BLOCK;
    self->checksums = draft_bulk(&file, "checksums", H5Tcopy(H5T_STD_U64LE), blocks, NULL);
    return draft_end(&file, &self->file, &self->part.checksum, error);
}

static void add_checksum(item_writer *self, const void *block, size_t size)
{
    uint64_t sum = block_checksum(self->part.checksum, self->sums.count, block, size);
    LIST_ADD(self->sums, sum);
}

bool items_add(item_writer *self, const void *bytes, size_t size, failure *error)
{
    if (size > self->rows.size - self->done)
        return FAIL(error, "%s: given more items than were announced", self->file.path);
    TRY(io_write(&self->file, 0, self->rows.offset + self->done, bytes, size, error));
    for (size_t at = 0; at < size;) {
        size_t held = self->done % BLOCK;
        size_t piece = LESSER(size - at, BLOCK - held);
        const char *block = (const char *)bytes + at;
        if (piece < BLOCK) {
            memcpy(self->block + held, block, piece);
            block = self->block;
        }
        if (held + piece == BLOCK)
            add_checksum(self, block, BLOCK);
        at += piece;
        self->done += piece;
    }
    return true;
}

bool items_end(item_writer *self, failure *error)
{
    if (self->done < self->rows.size)
        return FAIL(error, "%s: given fewer items than were announced", self->file.path);
    if (self->done % BLOCK > 0)
        add_checksum(self, self->block, self->done % BLOCK);
    uint64_t at = self->checksums.offset;
    TRY(io_write(&self->file, at, at, self->sums.at, self->checksums.size, error));
    return io_finish(&self->file, false, error);
}

void items_close_writer(item_writer *self)
{
    io_close(&self->file);
    free(self->block);
    free(self->sums.at);
    *self = (item_writer){0};
}

/* Reads `size` bytes from the start of block `first` to the end of a block. */
static bool read_blocks(item_reader *self, uint64_t first, char *bytes, size_t size, failure *error)
{
    uint64_t sums[BLOCKS_A_READ];
    size_t count = (size + BLOCK - 1) / BLOCK;
    TRY(frame_read(&self->frame, BULK_CHECKSUMS, first * sizeof *sums, sums, count * sizeof *sums,
                   error));
    TRY(frame_read(&self->frame, BULK_ROWS, first * BLOCK, bytes, size, error));
    for (size_t i = 0; i < count; i++)
        if (sums[i] != block_checksum(self->frame.seal.checksum, first + i, bytes + i * BLOCK,
                                      LESSER(size - i * BLOCK, BLOCK)))
            return frame_damaged(&self->frame, "its items fail their checksum", error);
    return true;
}

static bool hold_block(item_reader *self, uint64_t index, failure *error)
{
    if (self->held == index + 1)
        return true;
    self->held = 0;
    uint64_t left = frame_bulk_size(&self->frame, BULK_ROWS) - index * BLOCK;
    TRY(read_blocks(self, index, self->block, LESSER(left, BLOCK), error));
    self->held = index + 1;
    return true;
}

static bool open_part(item_reader *self, const char *folder, const store_part *part, failure *error)
{
    if (self->block != NULL && self->frame.seal.checksum == part->checksum)
        return true;
    items_close_reader(self);
    TRY(frame_open_part(&self->frame, folder, part->name, part->checksum, error));
    self->block = alloc_resize(NULL, BLOCK, 1);
    return true;
}

bool items_read(item_reader *self, const char *folder, const store_part *part, uint64_t at,
                void *bytes, size_t size, failure *error)
{
    TRY(open_part(self, folder, part, error));
    uint64_t room = frame_bulk_size(&self->frame, BULK_ROWS);
    if (at > room || size > room - at)
        return frame_damaged(&self->frame, "it holds fewer items than the run lists", error);
    for (char *next = bytes; size > 0;) {
        size_t piece = LESSER(size, BLOCK - at % BLOCK);
        if (piece == BLOCK) {
            piece = LESSER(size / BLOCK, BLOCKS_A_READ) * BLOCK;
            TRY(read_blocks(self, at / BLOCK, next, piece, error));
        } else {
            TRY(hold_block(self, at / BLOCK, error));
            memcpy(next, self->block + at % BLOCK, piece);
        }
        next += piece;
        at += piece;
        size -= piece;
    }
    return true;
}

void items_close_reader(item_reader *self)
{
    frame_close(&self->frame);
    free(self->block);
    *self = (item_reader){0};
}
