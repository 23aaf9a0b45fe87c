/* What every rank does with its own files. */
#include "store/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/checksum.h"
#include "store/manifest.h"

/* A merge is shared out by whole parts, so they should not be much larger than this. */
static const uint64_t FULL_RESULT_PART = GIB;

part_name store_name(const store *self, const char *prefix, uint64_t number)
{
    part_name name = {0};
    snprintf(name.text, sizeof name.text, "%s%016" PRIx64 "-%d-%" PRIu64 ".h5", prefix,
             self->ticket.run_id, self->rank, number);
    return name;
}

store *store_join(const char *path, store_ticket ticket, int rank)
{
    store *self = alloc_zeroed(1, sizeof *self);
    self->path = manifest_resolve(path);
    self->folder_path = manifest_folder(path);
    self->ticket = ticket;
    self->rank = rank;
    return self;
}

/* Scratch folders are called "spillway-RUN-ID-RANK", where RUN stands for the folder of parts. */
static char *scratch_prefix(const store *self)
{
    struct stat about = {0};
    fstat(self->folder.descriptor, &about);
    const char *name = basename(self->folder_path);
    return alloc_format("spillway-%016" PRIx64 "-", checksum_of(about.st_ino, name, strlen(name)));
}

static void clear_dead_scratch(const store *self, const char *of_run, const char *of_attempt)
{
    /* What was there while this attempt was still the latest belongs to no later one. */
    text_list names = io_list(&self->spill_dir, of_run);
    if (names.count > 0 && lease_is_latest(&self->folder, self->ticket.run_id))
        for (size_t i = 0; i < names.count; i++)
            if (!text_starts_with(names.at[i], of_attempt))
                io_remove(&self->spill_dir, names.at[i]);
    text_list_free(&names);
}

static bool refuse_spill_dir(const char *spill_dir, failure *error)
{
    return REFUSE(error, "--spill-dir %s: cannot write there: %s", spill_dir, strerror(errno));
}

static bool prepare_scratch(store *self, const char *spill_dir, failure *error)
{
    if (mkdir(spill_dir, 0777) != 0 && errno != EEXIST)
        return refuse_spill_dir(spill_dir, error);
    TRY(io_open(&self->spill_dir, NULL, spill_dir, IO_FOLDER, error));
    char *of_run = scratch_prefix(self);
    char *of_attempt = alloc_format("%s%016" PRIx64 "-", of_run, self->ticket.run_id);
    char *name = alloc_format("%s%d", of_attempt, self->rank);
    clear_dead_scratch(self, of_run, of_attempt);
    bool made = mkdirat(self->spill_dir.descriptor, name, 0700) == 0
                    ? io_open(&self->scratch, &self->spill_dir, name, IO_FOLDER, error)
                    : refuse_spill_dir(spill_dir, error);
    free(name);
    free(of_attempt);
    free(of_run);
    return made;
}

unstarted_work store_count_unstarted(const part_list *parts)
{
    unstarted_work found = {0};
    for (size_t i = 0; i < parts->count; i++) {
        const store_part *part = &parts->at[i];
        found.first += part->kind == PART_FIRST ? part->end - part->begin : 0;
        found.input += part->kind == PART_INPUT ? part->end - part->begin : 0;
    }
    return found;
}

bool store_prepare(store *self, const spw_shape *shape, const char *spill_dir, failure *error)
{
    self->shape = *shape;
    if (access(self->folder_path, W_OK) != 0)
        return REFUSE(error,
                      "%s: rank %d cannot write there: %s; "
                      "the output must be on a file system that all ranks share",
                      self->folder_path, self->rank, strerror(errno));
    if (self->folder.path == NULL)
        TRY(io_open(&self->folder, NULL, self->folder_path, IO_FOLDER, error));
    return spill_dir == NULL || self->scratch.path != NULL ||
           prepare_scratch(self, spill_dir, error);
}

static void remove_unsealed(store *self)
{
    result_part_abandon(&self->results, &self->folder);
    for (size_t i = 0; i < self->full_results.count; i++)
        io_remove(&self->folder, self->full_results.at[i].name);
    for (size_t i = 0; i < self->item_files.count; i++)
        if (self->item_files.at[i] == FILE_UNSEALED)
            io_remove(&self->folder, store_name(self, ITEMS_PREFIX, i).text);
    if (self->scratch.path != NULL)
        io_remove(&self->spill_dir, basename(self->scratch.path));
}

void store_close(store *self)
{
    if (self == NULL)
        return;
    items_close_writer(&self->items);
    items_close_reader(&self->reader);
    remove_unsealed(self);
    if (self->lease != NULL && self->has_commit)
        lease_keep_stop_request(self->lease);
    store_release(self);
    io_close(&self->scratch);
    io_close(&self->spill_dir);
    io_close(&self->folder);
    free(self->full_results.at);
    free(self->item_files.at);
    free(self->latest.at);
    free(self->previous.at);
    free(self->folder_path);
    free(self->path);
    free(self);
}

static bool end_result_part(store *self, failure *error)
{
    store_part written;
    TRY(result_part_end(&self->results, &written, error));
    LIST_ADD(self->full_results, written);
    self->names_unsynced = true;
    return true;
}

/* A part that has lost results must never be sealed, whatever the caller does next. */
static bool settle_results(store *self, bool written)
{
    self->results_lost |= !written;
    return written;
}

static bool check_results_whole(const store *self, failure *error)
{
    return !self->results_lost ||
           FAIL(error, "%s: some results could not be written", self->folder_path);
}

static bool add_results(store *self, const void *records, size_t size, failure *error)
{
    if (self->results.file.path == NULL) {
        part_name name = store_name(self, RESULTS_PREFIX, self->result_files++);
        TRY(result_part_begin(&self->results, &self->folder, name.text, &self->shape, error));
    }
    TRY(result_part_add(&self->results, records, size, error));
    return self->results.size < FULL_RESULT_PART || end_result_part(self, error);
}

bool store_add_results(store *self, const void *records, size_t size, failure *error)
{
    TRY(check_results_whole(self, error));
    return size == 0 || settle_results(self, add_results(self, records, size, error));
}

bool store_seal_results(store *self, part_list *sealed, failure *error)
{
    TRY(check_results_whole(self, error));
    if (self->results.file.path != NULL)
        TRY(settle_results(self, end_result_part(self, error)));
    for (size_t i = 0; i < self->full_results.count; i++)
        LIST_ADD(*sealed, self->full_results.at[i]);
    self->full_results.count = 0;
    return true;
}

/* A file that could not be written goes at once, since the disk may be full. */
static bool settle_items(store *self, bool written)
{
    if (!written) {
        io_remove(self->items_in_scratch ? &self->scratch : &self->folder, self->items.part.name);
        items_close_writer(&self->items);
    }
    return written;
}

bool store_begin_items(store *self, uint64_t count, bool scratch, failure *error)
{
    items_close_writer(&self->items);
    self->items_in_scratch = scratch && self->scratch.path != NULL;
    part_name name = store_name(self, ITEMS_PREFIX, self->item_files.count);
    LIST_ADD(self->item_files, FILE_UNSEALED);
    const io_file *folder = self->items_in_scratch ? &self->scratch : &self->folder;
    return settle_items(
        self, items_begin(&self->items, folder, name.text, &self->shape.item, count, error));
}

bool store_add_items(store *self, const void *items, uint64_t count, failure *error)
{
    return settle_items(self, items_add(&self->items, items, count * self->shape.item.size, error));
}

bool store_end_items(store *self, store_part *written, failure *error)
{
    TRY(settle_items(self, items_end(&self->items, error)));
    *written = self->items.part;
    written->scratch = self->items_in_scratch;
    items_close_writer(&self->items);
    return true;
}

/* Whether the part is an unsealed file of this rank. If so, it is that no longer. */
static bool take_unsealed(store *self, const store_part *part)
{
    const char *dash = strrchr(part->name, '-');
    uint64_t number = dash != NULL ? strtoull(dash + 1, NULL, 10) : 0;
    if (strcmp(part->name, store_name(self, ITEMS_PREFIX, number).text) != 0)
        return false;
    bool unsealed = number < self->item_files.count && self->item_files.at[number] == FILE_UNSEALED;
    if (unsealed)
        self->item_files.at[number] = FILE_GONE_OR_SEALED;
    return unsealed;
}

bool store_seal_items(store *self, const store_part *part, failure *error)
{
    if (part->scratch)
        return FAIL(error, "%s: a file in --spill-dir cannot be part of a checkpoint", part->name);
    if (!take_unsealed(self, part))
        return true;
    self->names_unsynced = true;
    io_file file = {0};
    TRY(io_open(&file, &self->folder, part->name, IO_WRITE, error));
    return io_finish(&file, true, error);
}

bool store_sync(store *self, failure *error)
{
    bool needed = self->names_unsynced;
    self->names_unsynced = false;
    return !needed || io_sync(&self->folder, error);
}

bool store_read_items(store *self, const store_part *part, uint64_t begin, uint64_t count,
                      void *items, failure *error)
{
    const char *folder = part->scratch ? self->scratch.path : self->folder_path;
    uint64_t size = self->shape.item.size;
    return items_read(&self->reader, folder, part, begin * size, items, count * size, error);
}

void store_drop_items(store *self, const store_part *part)
{
    /* An open file would keep its room on the disk. */
    if (self->reader.frame.seal.checksum == part->checksum)
        items_close_reader(&self->reader);
    if (take_unsealed(self, part))
        io_remove(part->scratch ? &self->scratch : &self->folder, part->name);
}
