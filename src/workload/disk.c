#include "workload/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

#define MOST_BYTES (256 * MIB)
#define OPEN_FOLDERS 8

static bool read_regular(int descriptor, blob *contents)
{
    struct stat status;
    TRY(fstat(descriptor, &status) == 0);
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > MOST_BYTES) {
        errno = S_ISREG(status.st_mode) ? EFBIG : S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return false;
    }
    size_t size = (size_t)status.st_size;
    blob whole = {alloc_zeroed(size + 1, 1), 0};
    ssize_t got = 0;
    while ((got = read(descriptor, whole.bytes + whole.size, size - whole.size)) > 0)
        whole.size += (size_t)got;
    if (got < 0) {
        free(whole.bytes);
        return false;
    }
    *contents = whole;
    return true;
}

bool disk_read(const char *path, blob *contents)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    TRY(descriptor >= 0);
    bool done = read_regular(descriptor, contents);
    close(descriptor);
    return done;
}

static bool write_new(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wxe");
    TRY(file != NULL);
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool disk_replace(const char *path, const void *bytes, size_t size)
{
    /* Process numbers repeat between the nodes that share a folder. */
    uint64_t unique = 0;
    TRY(getrandom(&unique, sizeof unique, 0) == sizeof unique);
    char *draft = alloc_format("%s.%016" PRIx64, path, unique);
    bool done = write_new(draft, bytes, size) && rename(draft, path) == 0;
    if (!done) {
        int cause = errno;
        unlink(draft);
        errno = cause;
    }
    free(draft);
    return done;
}

bool disk_make_parents(const char *path)
{
    char *folder = alloc_format("%s", path);
    bool made = true;
    for (char *slash = folder; made && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = 0;
        made = access(folder, F_OK) == 0 || mkdir(folder, S_IRWXU) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(folder);
    return made;
}

bool disk_holds(const char *path, const void *bytes, size_t size)
{
    blob contents = {0};
    TRY(disk_read(path, &contents));
    bool same = contents.size == size && memcmp(contents.bytes, bytes, size) == 0;
    free(contents.bytes);
    return same;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void disk_remove_folder(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
