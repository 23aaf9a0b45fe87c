/* Making a file's frame (see frame.h). HDF5 lays it out in memory, with holes for the bulk, and it
 * is then copied to the disk. A failure on the way is kept for draft_end to report.
 *
 * The HDF5 lock is held from draft_begin to draft_end. Every call closes the type it is given, and
 * makes the groups that a name needs. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "store/frame.h"

#define SCALAR UINT64_MAX /* as a count: one value, with no dimension */

typedef struct {
    io_file image;
    hid_t file, links, layout;
    frame_seal seal;
    uint64_t seal_at;
    LIST(extent) bulk;
    LIST(const void *) contents; /* of the bulk, where known */
    bool failed;
} draft;

/* `part_name` is NULL for NAME.h5. */
void draft_begin(draft *self, const char *part_name, size_t most_bulk);

/* A dataset within the frame. */
extent draft_put(draft *self, const char *name, hid_t type, uint64_t count, const void *values);

/* A dataset in the bulk. draft_end writes `values`; if that is NULL, the caller fills the extent.
 */
extent draft_bulk(draft *self, const char *name, hid_t type, uint64_t count, const void *values);

/* Adds empty extents to the bulk until it has `count`. */
void draft_skip_bulk(draft *self, size_t count);

void draft_group(draft *self, const char *name);
void draft_attribute(draft *self, const char *object, const char *name, hid_t type, uint64_t count,
                     const void *values);
void draft_text(draft *self, const char *object, const char *name, const char *text);

/* Writes the frame to `target`, and gives the seal's checksum. With `checksum` NULL it writes
 * nothing: the draft only served to learn its extents. */
CHECKED bool draft_end(draft *self, io_file *target, uint64_t *checksum, failure *error);

#endif
