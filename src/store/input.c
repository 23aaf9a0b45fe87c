#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "store/checksum.h"
#include "store/input_format.h"
#include "store/results.h"

#define FINGERPRINT_BLOCK (256 * KIB) /* stays in the processor's cache until it is hashed */

enum {
    LEAST_USER_BLOCK = 512 /* bytes that an HDF5 file may have before its signature */
};

/* A folder's name may end in a colon too, so the file is the longest part that exists. */
static void split_path(input *self, const char *path)
{
    self->path = alloc_copy(path, strlen(path));
    for (size_t at = strlen(path); at > 0 && access(self->path, F_OK) != 0; at--)
        if (strncmp(&path[at - 1], ":/", 2) == 0)
            self->path[at - 1] = 0;
    const char *rest = path + strlen(self->path);
    if (*rest != 0)
        self->dataset = alloc_format("%s", rest + 1);
}

static bool open_file(input *self, failure *error)
{
    TRY(io_open(&self->file, NULL, self->path, IO_READ, error));
    struct stat about;
    if (fstat(self->file.descriptor, &about) != 0 || !S_ISREG(about.st_mode))
        return REFUSE(error,
                      "%s: not an ordinary file; every rank must be able to read any part "
                      "of the input",
                      self->path);
    self->size = (uint64_t)about.st_size;
    return true;
}

static bool open_format(input *self, failure *error)
{
    static const char signature[] = "\211HDF\r\n\032\n";
    char found[sizeof signature - 1];
    for (uint64_t at = 0; at + sizeof found <= self->size; at = GREATER(2 * at, LEAST_USER_BLOCK)) {
        TRY(io_read(&self->file, at, found, sizeof found, error));
        if (memcmp(found, signature, sizeof found) == 0)
            return input_table_open(self, error);
    }
    if (self->dataset != NULL)
        return REFUSE(error, "%s: not an HDF5 file, so it has no dataset %s", self->path,
                      self->dataset);
    return input_csv_open(self, error);
}

bool input_open(const char *path, const spw_record *item, input **opened, failure *error)
{
    input *self = alloc_zeroed(1, sizeof *self);
    self->item = *item;
    split_path(self, path);
    if (!open_file(self, error) || !open_format(self, error)) {
        input_close(self);
        return false;
    }
    *opened = self;
    return true;
}

void input_close(input *self)
{
    if (self == NULL)
        return;
    input_csv_close(self->csv);
    input_table_close(self->table);
    io_close(&self->file);
    free(self->dataset);
    free(self->path);
    free(self);
}

bool input_is_file(const char *path, const char *other)
{
    input named = {0};
    split_path(&named, path);
    struct stat first;
    struct stat second;
    bool same = stat(named.path, &first) == 0 && stat(other, &second) == 0 &&
                first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    free(named.dataset);
    free(named.path);
    return same;
}

void input_extent(const input *self, uint64_t *begin, uint64_t *end)
{
    *begin = self->begin;
    *end = self->end;
}

/* A run's checksums are its own, so HDF5 would read its damage as data. */
static bool verify_run(const input *self, failure *error)
{
    manifest state = {0};
    verify_report report;
    bool intact = store_verify(self->path, &state, &report, error);
    manifest_free(&state);
    return intact;
}

bool input_fingerprint(input *self, uint64_t *fingerprint, failure *error)
{
    if (self->is_run)
        TRY(verify_run(self, error));
    const char *name = self->dataset != NULL ? self->dataset : "";
    *fingerprint = checksum_of(0, name, strlen(name));
    char *block = alloc_zeroed(FINGERPRINT_BLOCK, 1);
    bool read = true;
    for (uint64_t at = 0; read && at < self->size; at += FINGERPRINT_BLOCK) {
        size_t size = LESSER(FINGERPRINT_BLOCK, self->size - at);
        read = io_read(&self->file, at, block, size, error);
        *fingerprint = checksum_of(*fingerprint, block, size);
    }
    free(block);
    return read;
}

bool input_read(input *self, uint64_t *begin, uint64_t end, uint64_t most, void *items,
                uint64_t *count, failure *error)
{
    *count = 0;
    if (*begin >= end)
        return true;
    if (*begin < self->begin || end > self->end)
        return REFUSE(error, "%s: not the file that the run began with", self->path);
    if (self->csv != NULL)
        return input_csv_read(self, begin, end, most, items, count, error);
    return input_table_read(self, begin, end, most, items, count, error);
}
