/* The user's cache of compiled code and other things that are slow to make. It is in
 * $SPILLWAY_CACHE, else $XDG_CACHE_HOME/spillway, else ~/.cache/spillway, in a folder that no other
 * user can enter. Any number of threads, processes and nodes may use it at once. Putting an
 * entry removes those that have a folder and have long gone unused. */
#ifndef WORKLOAD_CACHE_H
#define WORKLOAD_CACHE_H

#include "base/units.h"
#include "workload/disk.h"

/* A hash of all that an entry depends on. */
typedef struct {
    uint64_t low, high;
} cache_key;

cache_key cache_key_start(const char *purpose);
void cache_key_add(cache_key *key, const void *bytes, size_t size);
void cache_key_add_text(cache_key *key, const char *text);

/* Adds a file's size and time of change, which stand for the version of a program or library. */
void cache_key_add_file(cache_key *key, const char *path);

/* False if there is no such entry, or a damaged one. The caller frees `contents->bytes`. */
bool cache_get(const cache_key *key, blob *contents);
CHECKED bool cache_put(const cache_key *key, const void *bytes, size_t size, failure *error);

/* Gets an entry, or makes and puts it. Of those that want it at once, one makes it. */
typedef bool cache_maker(const void *recipe, const cache_key *key, blob *made, failure *error);
CHECKED bool cache_obtain(const cache_key *key, cache_maker *make, const void *recipe,
                          blob *contents, failure *error);

/* The path of a folder for the files that belong with an entry. The caller frees it. */
CHECKED bool cache_folder(const cache_key *key, char **folder, failure *error);

/* Makes sure that `name`, within such a folder, holds this text. */
CHECKED bool cache_write_file(const char *folder, const char *name, const char *text,
                              failure *error);

#endif
