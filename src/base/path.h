/* The paths of files. The caller frees those that are not const. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/alloc.h"

/* `name` as seen from the folder that the file `path` is in, without "." and needless "..". */
char *path_beside(const char *path, const char *name) RETURNS_MEMORY;
const char *path_last_part(const char *path);
bool path_ends_with(const char *path, const char *ending);

/* From the last dot of the last part, as ".h5"; the end of `path` if there is none. */
const char *path_ending(const char *path);

/* `path` with its folder made absolute; NULL with errno set if there is no such folder. */
char *path_absolute(const char *path);

#endif
