/* A library for LD_PRELOAD that makes one of a run's file operations go wrong.
 *
 *   FAULT_FOLDER  only the files under this folder count, heartbeats excepted
 *   FAULT_MATCH   and only the operations whose "VERB PATH" matches this shell pattern
 *   FAULT_RANK    and only on this rank; default all
 *   FAULT_AT      the number of the operation, from 1
 *   FAULT_ACTION  "fail" it with EIO; find the disk "full" from then on; or, just before it, raise
 *                 the signal with this number. A write is half done when a SIGKILL comes
 *   FAULT_LOG     a file that gets a line when that happens */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value != NULL ? value : otherwise;
}

static long number(const char *name, const char *otherwise)
{
    return strtol(setting(name, otherwise), NULL, 10);
}

static void log_fault(const char *operation)
{
    FILE *log = fopen(setting("FAULT_LOG", "/dev/null"), "ae");
    if (log != NULL) {
        fprintf(log, "%s\n", operation);
        fclose(log);
    }
}

static bool acts(const char *action)
{
    return strcmp(setting("FAULT_ACTION", "fail"), action) == 0;
}

/* Whether this operation, on `name` within what `descriptor` is open on, is the one. */
static bool is_due(const char *verb, int descriptor, const char *name)
{
    static atomic_long seen;
    char link[32];
    char path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *folder = getenv("FAULT_FOLDER");
    if (folder == NULL || readlink(link, path, sizeof path - 1) < 0 ||
        strncmp(path, folder, strlen(folder)) != 0 || strstr(path, "/heartbeat") != NULL)
        return false;

    char operation[2 * PATH_MAX];
    snprintf(operation, sizeof operation, "%s %s%s%s", verb, path, name[0] ? "/" : "", name);
    long rank = number("FAULT_RANK", "-1");
    if ((rank >= 0 && rank != number("OMPI_COMM_WORLD_RANK", "0")) ||
        fnmatch(setting("FAULT_MATCH", "*"), operation, 0) != 0)
        return false;
    long count = ++seen;
    long at = number("FAULT_AT", "1");
    if (count == at)
        log_fault(operation);
    return count == at || (count > at && acts("full") && strcmp(verb, "write") == 0);
}

/* True if the operation is to fail. */
static bool strike(void)
{
    if (acts("fail") || acts("full")) {
        errno = acts("full") ? ENOSPC : EIO;
        return true;
    }
    raise((int)number("FAULT_ACTION", "0"));
    return false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    if (is_due("write", descriptor, "")) {
        if (number("FAULT_ACTION", "0") == SIGKILL)
            syscall(SYS_pwrite64, descriptor, bytes, size / 2, offset);
        if (strike())
            return -1;
    }
    return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int fsync(int descriptor)
{
    return is_due("sync", descriptor, "") && strike() ? -1 : (int)syscall(SYS_fsync, descriptor);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    if (is_due("rename", from_folder, from) && strike())
        return -1;
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
