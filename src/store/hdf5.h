/* What the users of HDF5 within store/ share. */
#ifndef STORE_HDF5_H
#define STORE_HDF5_H

#include <hdf5.h>

#include "base/error.h"

/* Not every build of HDF5 is thread-safe, so all calls, those below included, are made between
 * these two. The first use sets the library up. The lock is recursive. */
void hdf5_lock(void);
void hdf5_unlock(void);

/* File access properties without file locking, which many cluster file systems refuse. Shared:
 * copy them to change them, and never close them. */
hid_t hdf5_access(void);

/* Opens a file to read. Refuses, with STATUS_USAGE, one that is missing or is not HDF5. */
CHECKED bool hdf5_open(const char *path, hid_t *file, failure *error);

/* Closes a file, group, dataset, attribute, type, space or property list. Takes a negative id. */
void hdf5_close(hid_t id);

typedef struct {
    char text[256];
} hdf5_text;

/* Why the latest HDF5 call failed, for use as `hdf5_cause().text` within one expression. */
hdf5_text hdf5_cause(void);

#endif
