/* Files and folders, with every failure named. All of a run's bytes reach the disk through here:
 * HDF5 never syncs, and can close a file "successfully" on a full disk. */
#ifndef STORE_IO_H
#define STORE_IO_H

#include <fcntl.h>
#include <stdint.h>

#include "base/text.h"

/* An open file or folder. All zero is a closed one. */
typedef struct {
    char *path; /* for messages */
    int descriptor;
    int cause; /* the errno of its latest failure, kept when it is closed */
} io_file;

enum {
    IO_READ = O_RDONLY | O_NONBLOCK, /* a pipe in a file's place must not hang us */
    IO_WRITE = O_WRONLY,
    IO_CREATE = O_WRONLY | O_CREAT | O_EXCL,
    IO_FOLDER = O_RDONLY | O_DIRECTORY
};

/* Opens `name` within `folder`, or as a path if that is NULL. Failures to read have STATUS_USAGE.
 */
CHECKED bool io_open(io_file *self, const io_file *folder, const char *name, int mode,
                     failure *error);
void io_close(io_file *self);

/* Closes a written file, after making it durable if `sync` is set. */
CHECKED bool io_finish(io_file *self, bool sync, failure *error);
CHECKED bool io_sync(io_file *self, failure *error);

CHECKED bool io_read(io_file *self, uint64_t offset, void *bytes, size_t size, failure *error);

/* A stretch of a file that is written in order goes to the disk as it grows, and leaves the page
 * cache. `begin` is where the caller's stretch began. */
CHECKED bool io_write(io_file *self, uint64_t begin, uint64_t offset, const void *bytes,
                      size_t size, failure *error);

/* Records errno as a failure to write `self`, and is false. */
bool io_fail(io_file *self, failure *error);
bool io_lacks_room(int cause);

/* The names in a folder that start with `prefix`. */
text_list io_list(const io_file *folder, const char *prefix);

/* Removes a file, or a folder with all in it. True if it is gone. */
bool io_remove(const io_file *folder, const char *name);

/* Removes all that a folder holds. */
void io_empty(const io_file *folder);

#endif
