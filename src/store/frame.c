#include "store/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/checksum.h"

enum {
    PIECE = 65536,    /* the frame is hashed in pieces of this size */
    MOST_BULK = 1024, /* far above a run's arrays and labels */
    MOST_COMPACT = 64 /* attributes in the root's header, where they are quickest */
};

hid_t frame_in_hdf5(const io_file *file, bool create)
{
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file->descriptor);
    hid_t access = H5Pcopy(hdf5_access());
    /* The default driver insists on resolving the link, and the file may have no name. */
    H5Pset_fapl_stdio(access);
    hid_t opened = H5I_INVALID_HID;
    if (create) {
        /* The 1.8 format has checksums on its metadata, and no "open for writing" mark. */
        H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
        /* Space is then given out in order, so the seal comes first. */
        H5Pset_meta_block_size(access, 0);
        H5Pset_small_data_block_size(access, 0);
        hid_t creation = H5Pcreate(H5P_FILE_CREATE);
        H5Pset_attr_phase_change(creation, MOST_COMPACT, MOST_COMPACT);
        opened = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
        hdf5_close(creation);
    } else {
        opened = H5Fopen(name, H5F_ACC_RDONLY, access);
    }
    hdf5_close(access);
    return opened;
}

static int by_offset(const void *left, const void *right)
{
    uint64_t a = ((const extent *)left)->offset;
    uint64_t b = ((const extent *)right)->offset;
    return (a > b) - (a < b);
}

static bool walk_gap(io_file *source, uint64_t seal_at, extent gap, io_file *target,
                     uint64_t *checksum, failure *error)
{
    char piece[PIECE];
    for (uint64_t at = gap.offset; at < gap.offset + gap.size; at += PIECE) {
        size_t size = LESSER(PIECE, gap.offset + gap.size - at);
        TRY(io_read(source, at, piece, size, error));
        if (at == 0 && seal_at + sizeof(frame_seal) <= size)
            memset(piece + seal_at + offsetof(frame_seal, checksum), 0, sizeof *checksum);
        *checksum = checksum_of(*checksum, piece, size);
        if (target != NULL)
            TRY(io_write(target, at, at, piece, size, error));
    }
    return true;
}

bool frame_walk(io_file *source, uint64_t seal_at, const frame_seal *seal, const extent *bulk,
                io_file *target, uint64_t *checksum, failure *error)
{
    size_t count = seal->bulk_count;
    extent *sorted = alloc_zeroed(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = bulk[i];
    qsort(sorted, count, sizeof *sorted, by_offset);
    sorted[count].offset = seal->file_size;

    *checksum = 0;
    bool walked = true;
    uint64_t at = 0;
    for (size_t i = 0; walked && i <= count; i++) {
        if (sorted[i].offset > at)
            walked = walk_gap(source, seal_at, (extent){at, sorted[i].offset - at}, target,
                              checksum, error);
        at = GREATER(at, sorted[i].offset + sorted[i].size);
    }
    free(sorted);
    return walked;
}

bool frame_damaged(const frame *self, const char *how, failure *error)
{
    return REFUSE(error, "%s: damaged: %s", self->file.path, how);
}

/* Says what is wrong with the seal or the frame, or gives NULL. */
static const char *find_fault(frame *self, uint64_t file_size)
{
    failure ignored = {0};
    char head[SEAL_WITHIN];
    size_t size = LESSER(sizeof head, file_size);
    if (!io_read(&self->file, 0, head, size, &ignored))
        return strerror(self->file.cause);
    const char *mark = memmem(head, size, SEAL_MARK, sizeof self->seal.mark);
    if (mark == NULL || mark + sizeof self->seal > head + size)
        return "its seal is missing";
    memcpy(&self->seal, mark, sizeof self->seal);
    if (file_size < self->seal.file_size)
        return "it has been cut short";

    const char *changed = "its checksum is wrong (has another program written to it?)";
    if (file_size > self->seal.file_size || self->seal.bulk_count > MOST_BULK)
        return changed;
    uint64_t seal_at = (uint64_t)(mark - head);
    size_t count = self->seal.bulk_count;
    self->bulk = alloc_zeroed(count, sizeof *self->bulk);
    if (!io_read(&self->file, seal_at + sizeof self->seal, self->bulk, count * sizeof(extent),
                 &ignored))
        return changed;
    for (size_t i = 0; i < count; i++)
        if (self->bulk[i].offset > file_size ||
            self->bulk[i].size > file_size - self->bulk[i].offset)
            return changed;
    uint64_t checksum = 0;
    if (!frame_walk(&self->file, seal_at, &self->seal, self->bulk, NULL, &checksum, &ignored))
        return strerror(self->file.cause);
    return checksum == self->seal.checksum ? NULL : changed;
}

/* What HDF5 makes of a file without a sound seal: its format version, 0 if it is another program's,
 * and -1 if there is no telling. */
static int64_t declared_version(const io_file *file)
{
    int64_t version = -1;
    hdf5_lock();
    hid_t opened = frame_in_hdf5(file, false);
    if (opened >= 0 && H5Aexists(opened, VERSION_ATTRIBUTE) == 0)
        version = 0;
    hid_t attribute = H5Aopen(opened, VERSION_ATTRIBUTE, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT64, &version);
    hdf5_close(space);
    hdf5_close(attribute);
    hdf5_close(opened);
    hdf5_unlock();
    return version;
}

static bool refuse_newer(frame *self, uint64_t version, failure *error)
{
    self->flaw = FLAW_NEWER;
    return REFUSE(error,
                  "%s: has format version %" PRIu64 ", and this Spillway reads up to %d; "
                  "use a newer Spillway",
                  self->file.path, version, FORMAT_VERSION);
}

static bool refuse_unsound(frame *self, const char *fault, failure *error)
{
    int64_t version = declared_version(&self->file);
    if (version > FORMAT_VERSION)
        return refuse_newer(self, (uint64_t)version, error);
    if (version == 0) {
        self->flaw = FLAW_FOREIGN;
        return REFUSE(error, "%s: an HDF5 file, but not a Spillway run", self->file.path);
    }
    if (version < 0 && self->seal.mark[0] == 0)
        return REFUSE(error, "%s: not a Spillway run, or damaged: it cannot be read as HDF5",
                      self->file.path);
    return frame_damaged(self, fault, error);
}

bool frame_open(frame *self, const char *path, failure *error)
{
    *self = (frame){.flaw = FLAW_UNREADABLE};
    TRY(io_open(&self->file, NULL, path, IO_READ, error));
    struct stat about;
    if (fstat(self->file.descriptor, &about) != 0 || !S_ISREG(about.st_mode))
        return REFUSE(error, "%s: not a Spillway run: it is no ordinary file", path);
    self->flaw = FLAW_DAMAGED;
    const char *fault = find_fault(self, (uint64_t)about.st_size);
    if (fault != NULL)
        return refuse_unsound(self, fault, error);
    return self->seal.version <= FORMAT_VERSION || refuse_newer(self, self->seal.version, error);
}

bool frame_open_part(frame *self, const char *folder, const char *name, uint64_t checksum,
                     failure *error)
{
    char *path = alloc_format("%s/%s", folder, name);
    failure cause = {0};
    bool opened = frame_open(self, path, &cause);
    if (!opened && access(folder, F_OK) != 0 && errno == ENOENT)
        error_set(error, STATUS_USAGE,
                  "%s: this folder is missing, and %s with it. Keep it beside the run's file; "
                  "or, if the run has just finished, try again",
                  folder, name);
    else if (!opened && self->file.cause == ENOENT)
        error_set(error, STATUS_USAGE, "%s: this part of the run is missing", path);
    else if (!opened)
        error_set(error, cause.status, "%s", cause.message);
    free(path);
    TRY(opened);
    return self->seal.checksum == checksum ||
           frame_damaged(self, "it is not the file that the run wrote under this name", error);
}

void frame_close(frame *self)
{
    io_close(&self->file);
    free(self->bulk);
    *self = (frame){.flaw = self->flaw};
}

uint64_t frame_bulk_size(const frame *self, size_t index)
{
    return index < self->seal.bulk_count ? self->bulk[index].size : 0;
}

bool frame_read(frame *self, size_t index, uint64_t at, void *bytes, size_t size, failure *error)
{
    uint64_t room = frame_bulk_size(self, index);
    if (at > room || size > room - at)
        return frame_damaged(self, "it holds less than its tables say", error);
    return size == 0 || io_read(&self->file, self->bulk[index].offset + at, bytes, size, error);
}
