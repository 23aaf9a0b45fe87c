/* Every file of a run is an HDF5 file in two portions. Its bulk is the contents of a few contiguous
 * datasets, which are written and read without HDF5 and have checksums of their own. Its frame is
 * every other byte, under one checksum in the dataset /seal. A frame is checked before HDF5 reads
 * any of it. */
#ifndef STORE_FRAME_H
#define STORE_FRAME_H

#include "store/hdf5.h"
#include "store/io.h"

enum {
    FORMAT_VERSION = 1,
    SEAL_WITHIN = 4096 /* the seal lies in this many first bytes */
};

#define SEAL_MARK "\x89Spillway seal\r\n"
#define VERSION_ATTRIBUTE "spillway_format_version"

typedef struct {
    uint64_t offset, size;
} extent;

/* Followed by `bulk_count` extents. */
typedef struct {
    char mark[sizeof SEAL_MARK - 1];
    uint64_t checksum; /* of the frame, with zero here */
    uint64_t version;
    uint64_t identity; /* 0 for NAME.h5; for a part, the checksum of its name */
    uint64_t file_size;
    uint64_t bulk_count;
} frame_seal;

typedef enum {
    FLAW_DAMAGED,
    FLAW_UNREADABLE,
    FLAW_FOREIGN,
    FLAW_NEWER
} frame_flaw;

typedef struct {
    io_file file;
    frame_seal seal;
    extent *bulk;
    frame_flaw flaw; /* after a failure; kept when it is closed */
} frame;

/* Opens a file and checks its frame. The caller closes it either way. */
CHECKED bool frame_open(frame *self, const char *path, failure *error);
void frame_close(frame *self);

/* The same for a part, which must be the one that a manifest lists with this checksum. */
CHECKED bool frame_open_part(frame *self, const char *folder, const char *name, uint64_t checksum,
                             failure *error);

/* Reads from the bulk extent `index`; reading outside it is damage. */
CHECKED bool frame_read(frame *self, size_t index, uint64_t at, void *bytes, size_t size,
                        failure *error);
uint64_t frame_bulk_size(const frame *self, size_t index);

/* Refuses the file as damaged, and is false. */
bool frame_damaged(const frame *self, const char *how, failure *error);

/* Reads the frame of `source`, whose seal is at `seal_at`, to give its checksum, and copies it to
 * `target` unless that is NULL. */
CHECKED bool frame_walk(io_file *source, uint64_t seal_at, const frame_seal *seal,
                        const extent *bulk, io_file *target, uint64_t *checksum, failure *error);

/* Has HDF5 open or create the very file that is open, whatever has become of its name. Needs the
 * HDF5 lock. Negative on failure. */
hid_t frame_in_hdf5(const io_file *file, bool create);

#endif
