#include "store/heartbeat.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/checksum.h"

enum {
    READ_TRIES = 3 /* a read may meet a write half-way */
};

/* Taking over from a writer that is only slow loses its work since the last commit, no more. */
static const double SILENT_SECONDS = 3;
static const double POLL_SECONDS = 0.02;

static bool read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return false;
    bool read = fgets(line, size, file) != NULL;
    fclose(file);
    return read;
}

/* Host names will not do: containers share them, and have process ids of their own. */
static uint64_t own_pid_space(void)
{
    char boot[64];
    struct stat space;
    if (!read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot) ||
        stat("/proc/self/ns/pid", &space) != 0)
        return 0;
    return checksum_of(space.st_ino, boot, strlen(boot));
}

heartbeat heartbeat_first(uint64_t id)
{
    heartbeat beat = {.pid_space = own_pid_space(), .pid = (uint64_t)getpid(), .id = id};
    gethostname(beat.host, sizeof beat.host - 1);
    return beat;
}

static bool is_gone(const heartbeat *beat)
{
    if (beat->pid_space == 0 || beat->pid_space != own_pid_space())
        return false;
    if (kill((pid_t)beat->pid, 0) != 0 && errno == ESRCH)
        return true;
    char path[64];
    char line[256];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", beat->pid);
    const char *name_end = read_line(path, line, sizeof line) ? strrchr(line, ')') : NULL;
    return name_end != NULL && text_starts_with(name_end, ") Z");
}

static uint64_t beat_checksum(const heartbeat *beat)
{
    return checksum_of(0, beat, offsetof(heartbeat, checksum));
}

/* The file is opened anew for each read and write: only then does NFS pass changes on. */
bool heartbeat_read(const io_file *parts, const char *attempt, heartbeat *beat)
{
    char *name = alloc_format("%s/" HEARTBEAT_NAME, attempt);
    bool sound = false;
    for (int i = 0; i < READ_TRIES && !sound; i++) {
        failure ignored = {0};
        io_file file = {0};
        sound = io_open(&file, parts, name, IO_READ, &ignored) &&
                io_read(&file, 0, beat, sizeof *beat, &ignored) &&
                beat->checksum == beat_checksum(beat);
        io_close(&file);
    }
    free(name);
    return sound;
}

bool heartbeat_write(const io_file *folder, heartbeat beat, int mode, failure *error)
{
    beat.checksum = beat_checksum(&beat);
    io_file file = {0};
    bool written = io_open(&file, folder, HEARTBEAT_NAME, mode, error) &&
                   io_write(&file, 0, 0, &beat, sizeof beat, error);
    io_close(&file);
    return written;
}

bool heartbeat_is_alive(const io_file *parts, const char *attempt, heartbeat *beat)
{
    heartbeat first;
    if (!heartbeat_read(parts, attempt, &first))
        return false;
    for (double end = clock_now() + SILENT_SECONDS; !is_gone(&first) && clock_now() < end;) {
        clock_sleep(POLL_SECONDS);
        if (!heartbeat_read(parts, attempt, beat))
            return false;
        if (beat->beats != first.beats)
            return true;
    }
    return false;
}
