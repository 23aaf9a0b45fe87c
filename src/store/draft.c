#include "store/draft.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/checksum.h"

static void expect(draft *self, bool succeeded)
{
    if (!succeeded && !self->failed)
        self->image.cause = errno;
    self->failed |= !succeeded;
}

static hid_t space_of(uint64_t count)
{
    hsize_t size = count;
    return count == SCALAR ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &size, NULL);
}

extent draft_put(draft *self, const char *name, hid_t type, uint64_t count, const void *values)
{
    hid_t space = space_of(count);
    hid_t set = H5Dcreate2(self->file, name, type, space, self->links, self->layout, H5P_DEFAULT);
    expect(self, set >= 0);
    extent place = {.size = (count == SCALAR ? 1 : count) * H5Tget_size(type)};
    if (place.size > 0) {
        place.offset = H5Dget_offset(set);
        expect(self, place.offset != HADDR_UNDEF);
        if (values != NULL)
            expect(self, H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    }
    expect(self, H5Dclose(set) >= 0);
    hdf5_close(space);
    hdf5_close(type);
    return place;
}

extent draft_bulk(draft *self, const char *name, hid_t type, uint64_t count, const void *values)
{
    extent place = draft_put(self, name, type, count, NULL);
    LIST_ADD(self->bulk, place);
    LIST_ADD(self->contents, values);
    return place;
}

void draft_skip_bulk(draft *self, size_t count)
{
    while (self->bulk.count < count) {
        LIST_ADD(self->bulk, (extent){0});
        LIST_ADD(self->contents, NULL);
    }
}

void draft_group(draft *self, const char *name)
{
    hid_t group = H5Gcreate2(self->file, name, self->links, H5P_DEFAULT, H5P_DEFAULT);
    expect(self, H5Gclose(group) >= 0);
}

void draft_attribute(draft *self, const char *object, const char *name, hid_t type, uint64_t count,
                     const void *values)
{
    hid_t space = space_of(count);
    hid_t attribute = H5Acreate_by_name(self->file, object, name, type, space, H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT);
    expect(self, H5Awrite(attribute, type, values) >= 0);
    expect(self, H5Aclose(attribute) >= 0);
    hdf5_close(space);
    hdf5_close(type);
}

void draft_text(draft *self, const char *object, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    draft_attribute(self, object, name, type, SCALAR, (const void *)&text);
}

void draft_begin(draft *self, const char *part_name, size_t most_bulk)
{
    *self = (draft){.seal.version = FORMAT_VERSION};
    memcpy(self->seal.mark, SEAL_MARK, sizeof self->seal.mark);
    if (part_name != NULL)
        self->seal.identity = checksum_of(0, part_name, strlen(part_name));
    self->image.path = alloc_format("a file's layout in memory");
    self->image.descriptor = memfd_create("spillway", MFD_CLOEXEC);
    expect(self, self->image.descriptor >= 0);

    hdf5_lock();
    self->file = frame_in_hdf5(&self->image, true);
    expect(self, self->file >= 0);
    self->links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(self->links, true);
    self->layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(self->layout, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(self->layout, H5D_FILL_TIME_NEVER);

    size_t words = (sizeof self->seal + most_bulk * sizeof(extent)) / sizeof(uint64_t);
    self->seal_at = draft_put(self, "seal", H5Tcopy(H5T_STD_U64LE), words, NULL).offset;
    expect(self, self->seal_at + sizeof self->seal <= SEAL_WITHIN);
    draft_attribute(self, "/", VERSION_ATTRIBUTE, H5Tcopy(H5T_STD_U64LE), SCALAR,
                    &self->seal.version);
}

static bool write_out(draft *self, io_file *target, uint64_t *checksum, failure *error)
{
    frame_seal *seal = &self->seal;
    seal->bulk_count = self->bulk.count;
    seal->file_size = (uint64_t)lseek(self->image.descriptor, 0, SEEK_END);
    TRY(io_write(&self->image, 0, self->seal_at, seal, sizeof *seal, error));
    TRY(io_write(&self->image, 0, self->seal_at + sizeof *seal, self->bulk.at,
                 self->bulk.count * sizeof(extent), error));

    TRY(frame_walk(&self->image, self->seal_at, seal, self->bulk.at, target, checksum, error));
    uint64_t checksum_at = self->seal_at + offsetof(frame_seal, checksum);
    TRY(io_write(target, 0, checksum_at, checksum, sizeof *checksum, error));
    for (size_t i = 0; i < self->bulk.count; i++) {
        extent place = self->bulk.at[i];
        if (self->contents.at[i] != NULL)
            TRY(io_write(target, place.offset, place.offset, self->contents.at[i], place.size,
                         error));
    }
    return true;
}

static bool report(const draft *self, io_file *target, failure *error)
{
    errno = self->image.cause;
    if (io_lacks_room(errno) || errno == EMFILE || errno == ENOMEM)
        return io_fail(target, error);
    return FAIL(error, "%s: HDF5 could not lay the file out", target->path);
}

bool draft_end(draft *self, io_file *target, uint64_t *checksum, failure *error)
{
    hdf5_close(self->links);
    hdf5_close(self->layout);
    expect(self, H5Fclose(self->file) >= 0);
    hdf5_unlock();

    bool written = self->failed ? report(self, target, error)
                                : checksum == NULL || write_out(self, target, checksum, error);
    io_close(&self->image);
    free(self->bulk.at);
    free((void *)self->contents.at);
    return written;
}
