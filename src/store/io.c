#include "store/io.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

/* Write-back starts a window at a time, and is awaited this many windows later: enough to keep a
 * fast disk busy, and little beside a rank's memory. */
static const uint64_t WINDOW = 4 * MIB;
static const uint64_t WINDOWS_IN_FLIGHT = 16;

bool io_lacks_room(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

bool io_fail(io_file *self, failure *error)
{
    self->cause = errno;
    const char *remedy = "";
    if (self->cause == EFBIG)
        remedy = "; raise the limit on file size (ulimit -f)";
    else if (io_lacks_room(self->cause))
        remedy = "; the disk is full, so make room on it";
    return FAIL(error, "%s: cannot write it: %s%s", self->path, strerror(self->cause), remedy);
}

static bool fail_to_read(io_file *self, failure *error)
{
    self->cause = errno;
    return REFUSE(error, "%s: cannot read it: %s", self->path, strerror(self->cause));
}

bool io_open(io_file *self, const io_file *folder, const char *name, int mode, failure *error)
{
    self->path = folder ? alloc_format("%s/%s", folder->path, name) : alloc_format("%s", name);
    self->descriptor = openat(folder ? folder->descriptor : AT_FDCWD, name, mode | O_CLOEXEC, 0666);
    if (self->descriptor >= 0)
        return true;
    if ((mode & O_ACCMODE) == O_RDONLY)
        fail_to_read(self, error);
    else
        io_fail(self, error);
    io_close(self);
    return false;
}

void io_close(io_file *self)
{
    if (self->path != NULL && self->descriptor >= 0)
        close(self->descriptor);
    free(self->path);
    self->path = NULL;
}

bool io_sync(io_file *self, failure *error)
{
    /* Some file systems have no sync for folders, and say so with EINVAL. */
    return fsync(self->descriptor) == 0 || errno == EINVAL || io_fail(self, error);
}

bool io_finish(io_file *self, bool sync, failure *error)
{
    bool written = !sync || io_sync(self, error);
    if (close(self->descriptor) != 0)
        written = io_fail(self, error);
    self->descriptor = -1;
    io_close(self);
    return written;
}

bool io_read(io_file *self, uint64_t offset, void *bytes, size_t size, failure *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(self->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return REFUSE(error, "%s: damaged: it ends too soon", self->path);
        if (got < 0 && errno != EINTR)
            return fail_to_read(self, error);
        done += (size_t)GREATER(got, 0);
    }
    return true;
}

static bool sync_window(io_file *self, uint64_t window, unsigned flags, failure *error)
{
    /* A write error is told only once, so it must not be lost here. Lack of support is harmless. */
    if (sync_file_range(self->descriptor, (off_t)(window * WINDOW), (off_t)WINDOW, flags) == 0)
        return true;
    return (errno != EIO && !io_lacks_room(errno)) || io_fail(self, error);
}

static bool write_behind(io_file *self, uint64_t first, uint64_t filled, failure *error)
{
    TRY(sync_window(self, filled, SYNC_FILE_RANGE_WRITE, error));
    if (filled < first + WINDOWS_IN_FLIGHT)
        return true;
    uint64_t old = filled - WINDOWS_IN_FLIGHT;
    unsigned wait =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    TRY(sync_window(self, old, wait, error));
    posix_fadvise(self->descriptor, (off_t)(old * WINDOW), (off_t)WINDOW, POSIX_FADV_DONTNEED);
    return true;
}

bool io_write(io_file *self, uint64_t begin, uint64_t offset, const void *bytes, size_t size,
              failure *error)
{
    for (size_t done = 0; done < size;) {
        uint64_t at = offset + done;
        size_t piece = LESSER(size - done, WINDOW - at % WINDOW);
        ssize_t put = pwrite(self->descriptor, (const char *)bytes + done, piece, (off_t)at);
        if (put < 0 && errno == EINTR)
            continue;
        if (put < 0)
            return io_fail(self, error);
        done += (size_t)put;
        if ((offset + done) % WINDOW == 0)
            TRY(write_behind(self, begin / WINDOW, at / WINDOW, error));
    }
    return true;
}

text_list io_list(const io_file *folder, const char *prefix)
{
    text_list names = {0};
    struct dirent **entries = NULL;
    int count = scandirat(folder->descriptor, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool is_dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
        if (!is_dots && text_starts_with(name, prefix))
            LIST_ADD(names, alloc_format("%s", name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

void io_empty(const io_file *folder)
{
    text_list names = io_list(folder, "");
    for (size_t i = 0; i < names.count; i++)
        io_remove(folder, names.at[i]);
    text_list_free(&names);
}

bool io_remove(const io_file *folder, const char *name)
{
    if (unlinkat(folder->descriptor, name, 0) == 0 || errno == ENOENT)
        return true;
    io_file inner = {0};
    if (io_open(&inner, folder, name, IO_FOLDER | O_NOFOLLOW, &(failure){0}))
        io_empty(&inner);
    io_close(&inner);
    return unlinkat(folder->descriptor, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}
