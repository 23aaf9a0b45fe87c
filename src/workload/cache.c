#include "workload/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/units.h"

/* Nearly all compilations are over by then. The lock only saves work, so a holder that is frozen
 * or on a dead node must not keep the others for long. */
#define MOST_WAIT_SECONDS 20.0
#define LOOK_SECONDS 0.01

/* Each edit of a workload leaves a dozen files, and home folders have quotas. No job lasts this
 * long, and code that is wanted after all takes a second to make again. */
#define MOST_UNUSED_SECONDS (60 * 24 * 3600.0)

/* An entry of code has a folder, whose time of change is that of the entry's latest use. */
#define FOLDER_ENDING ".files"

#define REMEDY "set SPILLWAY_CACHE to a folder that you can write to"

/* FNV-1a, 128 bits wide. Only its owner writes to a cache, so it need not resist forgery. */
static void mix(cache_key *key, const unsigned char *bytes, size_t size)
{
    const uint128 prime = (uint128)1 << 88U | 0x13bU;
    uint128 hash = (uint128)key->high << 64U | key->low;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * prime;
    *key = (cache_key){(uint64_t)hash, (uint64_t)(hash >> 64U)};
}

cache_key cache_key_start(const char *purpose)
{
    cache_key key = {0x62b821756295c58dU, 0x6c62272e07bb0142U};
    cache_key_add_text(&key, purpose);
    return key;
}

void cache_key_add(cache_key *key, const void *bytes, size_t size)
{
    mix(key, (const void *)&size, sizeof size);
    mix(key, bytes, size);
}

void cache_key_add_text(cache_key *key, const char *text)
{
    cache_key_add(key, text, strlen(text));
}

void cache_key_add_file(cache_key *key, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    const int64_t version[] = {status.st_size, status.st_mtime};
    cache_key_add(key, version, sizeof version);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != 0 ? value : NULL;
}

/* The chosen folder may be shared, as /tmp is, so each user has a folder within it. */
static char *root_path(void)
{
    if (setting("SPILLWAY_CACHE") != NULL)
        return alloc_format("%s/user-%u", setting("SPILLWAY_CACHE"), geteuid());
    if (setting("XDG_CACHE_HOME") != NULL)
        return alloc_format("%s/spillway/user-%u", setting("XDG_CACHE_HOME"), geteuid());
    if (setting("HOME") != NULL)
        return alloc_format("%s/.cache/spillway/user-%u", setting("HOME"), geteuid());
    return NULL;
}

static bool prepare_root(const char *root, failure *error)
{
    struct stat status;
    if (lstat(root, &status) != 0 &&
        (!disk_make_parents(root) || (mkdir(root, S_IRWXU) != 0 && errno != EEXIST) ||
         lstat(root, &status) != 0))
        return FAIL(error, "cannot make the cache %s: %s; " REMEDY, root, strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return FAIL(error,
                    "the cache %s holds code, and must be a folder that only you can change; "
                    "remove it, or set SPILLWAY_CACHE to another folder",
                    root);
    return true;
}

static bool entry_path(const cache_key *key, const char *ending, char **path, failure *error)
{
    char *root = root_path();
    if (root == NULL)
        return FAIL(error, "there is no place for the cache, as HOME is not set; " REMEDY);
    bool ready = prepare_root(root, error);
    if (ready)
        *path =
            alloc_format("%s/%016" PRIx64 "%016" PRIx64 "%s", root, key->high, key->low, ending);
    free(root);
    return ready;
}

/* An entry ends in its checksum, because nothing is synced and a crash can leave it torn. */
static uint32_t checksum(const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(1, bytes, size);
}

static bool strip_checksum(blob *entry)
{
    uint32_t stored = 0;
    TRY(entry->size >= sizeof stored);
    entry->size -= sizeof stored;
    memcpy(&stored, entry->bytes + entry->size, sizeof stored);
    entry->bytes[entry->size] = 0;
    return stored == checksum(entry->bytes, entry->size);
}

static void note_use(const char *entry)
{
    char *folder = alloc_format("%s" FOLDER_ENDING, entry);
    utimensat(AT_FDCWD, folder, NULL, 0);
    free(folder);
}

static void remove_if_unused(const char *root, const char *folder_name)
{
    char *path = alloc_format("%s/%s", root, folder_name);
    struct stat status;
    if (lstat(path, &status) == 0 && clock_date() - (double)status.st_mtime > MOST_UNUSED_SECONDS) {
        disk_remove_folder(path);
        path[strlen(path) - strlen(FOLDER_ENDING)] = 0;
        unlink(path);
    }
    free(path);
}

static void prune(void)
{
    char *root = root_path();
    DIR *listing = opendir(root);
    if (listing != NULL) {
        for (const struct dirent *found = readdir(listing); found != NULL; found = readdir(listing))
            if (path_ends_with(found->d_name, FOLDER_ENDING))
                remove_if_unused(root, found->d_name);
        closedir(listing);
    }
    free(root);
}

bool cache_get(const cache_key *key, blob *contents)
{
    failure ignored = {0};
    char *path = NULL;
    blob entry = {0};
    bool found =
        entry_path(key, "", &path, &ignored) && disk_read(path, &entry) && strip_checksum(&entry);
    if (found) {
        *contents = entry;
        note_use(path);
    } else {
        free(entry.bytes);
    }
    free(path);
    return found;
}

static bool write_file(const char *path, const void *bytes, size_t size, failure *error)
{
    if (!disk_make_parents(path) || !disk_replace(path, bytes, size))
        return FAIL(error, "cannot write %s: %s; " REMEDY, path, strerror(errno));
    return true;
}

bool cache_put(const cache_key *key, const void *bytes, size_t size, failure *error)
{
    char *path = NULL;
    TRY(entry_path(key, "", &path, error));
    uint32_t sum = checksum(bytes, size);
    char *entry = alloc_zeroed(size + sizeof sum, 1);
    memcpy(mempcpy(entry, bytes, size), &sum, sizeof sum);
    bool written = write_file(path, entry, size + sizeof sum, error);
    free(entry);
    free(path);
    if (written)
        prune();
    return written;
}

/* Gives a descriptor to close, or -1. Some file systems have no locks; there all do the work. */
static int wait_for_turn(const char *lock_path)
{
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    double deadline = clock_now() + MOST_WAIT_SECONDS;
    while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && clock_now() < deadline)
        clock_sleep(LOOK_SECONDS);
    return lock;
}

static bool make_entry(const cache_key *key, cache_maker *make, const void *recipe, blob *contents,
                       failure *error)
{
    blob made = {0};
    if (!make(recipe, key, &made, error) || !cache_put(key, made.bytes, made.size, error)) {
        free(made.bytes);
        return false;
    }
    *contents = made;
    return true;
}

bool cache_obtain(const cache_key *key, cache_maker *make, const void *recipe, blob *contents,
                  failure *error)
{
    if (cache_get(key, contents))
        return true;
    char *lock_path = NULL;
    TRY(entry_path(key, ".lock", &lock_path, error));
    int lock = wait_for_turn(lock_path);
    bool obtained = cache_get(key, contents) || make_entry(key, make, recipe, contents, error);
    unlink(lock_path);
    if (lock >= 0)
        close(lock);
    free(lock_path);
    return obtained;
}

bool cache_folder(const cache_key *key, char **folder, failure *error)
{
    char *path = NULL;
    TRY(entry_path(key, FOLDER_ENDING, &path, error));
    utimensat(AT_FDCWD, path, NULL, 0);
    /* Absolute, so that a debugger finds the sources from anywhere. */
    *folder = path_absolute(path);
    if (*folder == NULL)
        error_set(error, STATUS_FAILED, "cannot find %s: %s; " REMEDY, path, strerror(errno));
    free(path);
    return *folder != NULL;
}

bool cache_write_file(const char *folder, const char *name, const char *text, failure *error)
{
    char *path = alloc_format("%s/%s", folder, name);
    size_t size = strlen(text);
    bool written = disk_holds(path, text, size) || write_file(path, text, size, error);
    free(path);
    return written;
}
