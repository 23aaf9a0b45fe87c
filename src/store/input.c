#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "store/input_format.h"

#define FINGERPRINT_BLOCK (256 * KIB) /* stays in the processor's cache until it is hashed */

enum {
    LEAST_USER_BLOCK = 512 /* bytes that an HDF5 file may have before its signature */
};

bool input_read_bytes(const input *self, uint64_t offset, void *bytes, size_t size, failure *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(self->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return REFUSE(error, "%s: the file has become shorter while it was read", self->path);
        if (got < 0 && errno != EINTR)
            return FAIL(error, "%s: cannot read it: %s", self->path, strerror(errno));
        done += (size_t)GREATER(got, 0);
    }
    return true;
}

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
    /* Opening a pipe would otherwise wait for a writer. */
    self->descriptor = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (self->descriptor < 0 || fstat(self->descriptor, &about) != 0)
        return REFUSE(error, "%s: cannot read it: %s", self->path, strerror(errno));
    if (!S_ISREG(about.st_mode))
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
        TRY(input_read_bytes(self, at, found, sizeof found, error));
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
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self->dataset);
    free(self->path);
    free(self);
}

void input_extent(const input *self, uint64_t *begin, uint64_t *end)
{
    *begin = self->begin;
    *end = self->end;
}

bool input_fingerprint(input *self, uint64_t *fingerprint, failure *error)
{
    const char *name = self->dataset != NULL ? self->dataset : "";
    uLong sum = crc32_z(0, (const Bytef *)name, strlen(name));
    Bytef *block = alloc_resize(NULL, FINGERPRINT_BLOCK, 1);
    bool read = true;
    for (uint64_t at = 0; read && at < self->size; at += FINGERPRINT_BLOCK) {
        size_t size = LESSER(FINGERPRINT_BLOCK, self->size - at);
        read = input_read_bytes(self, at, block, size, error);
        sum = crc32_z(sum, block, size);
    }
    free(block);
    *fingerprint = self->size << 32U | sum;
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
