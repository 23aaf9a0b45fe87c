/* Whole small files. The caller frees all that these calls give. */
#ifndef WORKLOAD_DISK_H
#define WORKLOAD_DISK_H

#include "base/alloc.h"

typedef struct {
    char *bytes; /* followed by a zero byte */
    size_t size;
} blob;

/* These three are false with errno set. */

/* Reads a regular file of up to 256 MiB. */
CHECKED bool disk_read(const char *path, blob *contents);

/* Others see the old file or the new one, and never a part. Follows the umask. */
CHECKED bool disk_replace(const char *path, const void *bytes, size_t size);

/* Makes the folders that `path` lies in, for this user alone. */
CHECKED bool disk_make_parents(const char *path);

bool disk_holds(const char *path, const void *bytes, size_t size);

/* With all that it holds, as far as that can be done. Follows no links. */
void disk_remove_folder(const char *path);

#endif
