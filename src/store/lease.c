#include "store/lease.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/checksum.h"
#include "store/manifest.h"

#define ATTEMPT_PREFIX "attempt-"
#define CLAIM_PREFIX "claim-"
#define HEARTBEAT_NAME "heartbeat"
#define STOP_NAME "stop"
#define STOPPED_NAME "stopped-on-request"
#define RUBBISH_NAME "rubbish"

enum {
    NANOSECONDS = 1000000000,
    BEAT_NANOSECONDS = 200000000, /* `spillway status` waits for one beat */
    READ_TRIES = 3,               /* a read may meet a write half-way */
    REMOVE_TRIES = 100            /* a writer may add to its folder while that is emptied */
};

/* Taking over from a writer that is only slow loses its work since the last commit, no more. */
static const double SILENT_SECONDS = 3;
static const double POLL_SECONDS = 0.02;

typedef struct {
    run_figures figures;
    char host[64];
    uint64_t pid_space; /* equal where process ids mean the same; 0 if unknown */
    uint64_t pid;
    uint64_t id;
    uint64_t beats;
    uint64_t has_figures;
    uint64_t checksum;
} heartbeat;

typedef struct {
    char text[48];
} folder_name;

struct lease {
    const char *path;
    const io_file *parts;
    io_file folder;
    folder_name name;

    pthread_t thread;
    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t wake;
    bool beating;
    heartbeat beat;
};

static folder_name name_of(uint64_t number)
{
    folder_name name;
    snprintf(name.text, sizeof name.text, ATTEMPT_PREFIX "%" PRIu64, number);
    return name;
}

static uint64_t number_of(const char *name)
{
    return strtoull(name + strlen(ATTEMPT_PREFIX), NULL, 10);
}

static uint64_t latest_number(const io_file *parts)
{
    text_list names = io_list(parts, ATTEMPT_PREFIX);
    uint64_t latest = 0;
    for (size_t i = 0; i < names.count; i++)
        latest = GREATER(latest, number_of(names.at[i]));
    text_list_free(&names);
    return latest;
}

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
static bool read_beat(const io_file *parts, uint64_t number, heartbeat *beat)
{
    char *name = alloc_format("%s/" HEARTBEAT_NAME, name_of(number).text);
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

static bool write_beat(const lease *self, heartbeat beat, int mode, failure *error)
{
    beat.checksum = beat_checksum(&beat);
    io_file file = {0};
    bool written = io_open(&file, &self->folder, HEARTBEAT_NAME, mode, error) &&
                   io_write(&file, 0, 0, &beat, sizeof beat, error);
    io_close(&file);
    return written;
}

static bool is_alive(const io_file *parts, uint64_t number, heartbeat *beat)
{
    heartbeat first;
    if (!read_beat(parts, number, &first))
        return false;
    for (double end = clock_now() + SILENT_SECONDS; !is_gone(&first) && clock_now() < end;) {
        clock_sleep(POLL_SECONDS);
        if (!read_beat(parts, number, beat))
            return false;
        if (beat->beats != first.beats)
            return true;
    }
    return false;
}

static void *keep_beating(void *argument)
{
    lease *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->beating) {
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_nsec += BEAT_NANOSECONDS;
        next.tv_sec += next.tv_nsec / NANOSECONDS;
        next.tv_nsec %= NANOSECONDS;
        if (pthread_cond_timedwait(&self->wake, &self->lock, &next) != ETIMEDOUT)
            continue;
        self->beat.beats++;
        heartbeat beat = self->beat;
        pthread_mutex_unlock(&self->lock);
        write_beat(self, beat, IO_WRITE, &(failure){0});
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool start_beating(lease *self, failure *error)
{
    /* The thread inherits this mask, and so leaves the run's signals to the others. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->beating = true;
    int cause = pthread_create(&self->thread, NULL, keep_beating, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause == 0)
        return true;
    self->beating = false;
    return FAIL(error, "cannot start a thread: %s", strerror(cause));
}

static lease *new_lease(const char *path, const io_file *parts, uint64_t id)
{
    lease *self = alloc_zeroed(1, sizeof *self);
    self->path = path;
    self->parts = parts;
    snprintf(self->name.text, sizeof self->name.text, CLAIM_PREFIX "%016" PRIx64, id);
    pthread_mutex_init(&self->lock, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &steady);
    pthread_condattr_destroy(&steady);
    gethostname(self->beat.host, sizeof self->beat.host - 1);
    self->beat.pid_space = own_pid_space();
    self->beat.pid = (uint64_t)getpid();
    self->beat.id = id;
    return self;
}

static bool lose_race(const lease *self, failure *error)
{
    return REFUSE(error, "%s: in use by another run, which has just claimed it", self->path);
}

static bool fail_to_claim(const lease *self, failure *error)
{
    if (errno == ENOENT || errno == ENOTEMPTY || errno == EEXIST)
        return lose_race(self, error);
    return REFUSE(error, "%s: cannot write there: %s", self->parts->path, strerror(errno));
}

/* The folder gets its name with the heartbeat in it, and a rename never replaces such a folder. */
static bool take_number(lease *self, uint64_t number, failure *error)
{
    int parts = self->parts->descriptor;
    if (mkdirat(parts, self->name.text, 0777) != 0)
        return fail_to_claim(self, error);
    failure cause = {0};
    if (!io_open(&self->folder, self->parts, self->name.text, IO_FOLDER, &cause) ||
        !write_beat(self, self->beat, IO_CREATE, &cause)) {
        bool was_removed = faccessat(parts, self->name.text, F_OK, 0) != 0;
        return was_removed ? lose_race(self, error) : FAIL(error, "%s", cause.message);
    }
    folder_name name = name_of(number);
    if (renameat(parts, self->name.text, parts, name.text) != 0)
        return fail_to_claim(self, error);
    self->name = name;
    free(self->folder.path);
    self->folder.path = alloc_format("%s/%s", self->parts->path, name.text);
    return latest_number(self->parts) == number || lose_race(self, error);
}

static bool remove_others(lease *self, const char *prefix, uint64_t number, failure *error)
{
    text_list names = io_list(self->parts, prefix);
    bool removed = true;
    for (size_t i = 0; removed && i < names.count; i++) {
        bool is_attempt = strcmp(prefix, ATTEMPT_PREFIX) == 0;
        if (!is_attempt || number_of(names.at[i]) < number)
            removed = lease_remove(self, names.at[i]) || fail_to_claim(self, error);
    }
    text_list_free(&names);
    return removed;
}

bool lease_claim(const char *path, const io_file *parts, uint64_t id, lease **claimed,
                 failure *error)
{
    *claimed = NULL;
    uint64_t latest = latest_number(parts);
    heartbeat beat;
    if (is_alive(parts, latest, &beat))
        return REFUSE(error,
                      "%s: in use by a live run (process %" PRIu64 " on %.63s); "
                      "end that with `spillway stop`, or choose another output",
                      path, beat.pid, beat.host);
    lease *self = new_lease(path, parts, id);
    if (take_number(self, latest + 1, error) && start_beating(self, error) &&
        remove_others(self, ATTEMPT_PREFIX, latest + 1, error) &&
        remove_others(self, CLAIM_PREFIX, latest + 1, error)) {
        io_remove(parts, STOPPED_NAME);
        *claimed = self;
        return true;
    }
    lease_release(self);
    return false;
}

void lease_release(lease *self)
{
    if (self == NULL)
        return;
    pthread_mutex_lock(&self->lock);
    bool was_beating = self->beating;
    self->beating = false;
    pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->lock);
    if (was_beating)
        pthread_join(self->thread, NULL);
    if (self->folder.path != NULL)
        io_empty(&self->folder);
    /* If the name is another attempt's by now, that folder is not empty, and stays. */
    unlinkat(self->parts->descriptor, self->name.text, AT_REMOVEDIR);
    io_close(&self->folder);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

const io_file *lease_folder(const lease *self)
{
    return &self->folder;
}

static bool has_file(const lease *self, const char *name)
{
    return faccessat(self->folder.descriptor, name, F_OK, 0) == 0;
}

bool lease_is_superseded(const lease *self)
{
    return !has_file(self, HEARTBEAT_NAME) && (errno == ENOENT || errno == ESTALE);
}

bool lease_install(lease *self, const char *name, const char *path, failure *error)
{
    return renameat(self->folder.descriptor, name, AT_FDCWD, path) == 0 ||
           FAIL(error, "%s: cannot replace it: %s", path, strerror(errno));
}

bool lease_remove(lease *self, const char *name)
{
    if (renameat(self->parts->descriptor, name, self->folder.descriptor, RUBBISH_NAME) != 0)
        return errno == ENOENT && !lease_is_superseded(self);
    for (int i = 0; i < REMOVE_TRIES; i++)
        if (io_remove(&self->folder, RUBBISH_NAME))
            return true;
    return false;
}

void lease_publish(lease *self, const run_figures *figures)
{
    pthread_mutex_lock(&self->lock);
    self->beat.figures = *figures;
    self->beat.has_figures = 1;
    pthread_mutex_unlock(&self->lock);
}

bool lease_stop_requested(const lease *self)
{
    return has_file(self, STOP_NAME);
}

void lease_keep_stop_request(lease *self)
{
    renameat(self->folder.descriptor, STOP_NAME, self->parts->descriptor, STOPPED_NAME);
}

bool lease_is_latest(const io_file *parts, uint64_t id)
{
    heartbeat beat;
    return read_beat(parts, latest_number(parts), &beat) && beat.id == id;
}

/* The number of the run's live attempt, or 0. The caller closes `parts`. */
static uint64_t find_live(const char *path, io_file *parts, heartbeat *beat)
{
    char *folder = manifest_folder(path);
    bool opened = io_open(parts, NULL, folder, IO_FOLDER, &(failure){0});
    free(folder);
    uint64_t latest = opened ? latest_number(parts) : 0;
    return latest > 0 && is_alive(parts, latest, beat) ? latest : 0;
}

bool store_is_live(const char *path, run_figures *figures)
{
    io_file parts = {0};
    heartbeat beat;
    bool live = find_live(path, &parts, &beat) > 0;
    io_close(&parts);
    if (live && beat.has_figures && figures != NULL)
        *figures = beat.figures;
    return live;
}

bool store_request_stop(const char *path, failure *error)
{
    io_file parts = {0};
    io_file request = {0};
    heartbeat beat;
    uint64_t number = find_live(path, &parts, &beat);
    char *name = alloc_format("%s/" STOP_NAME, name_of(number).text);
    bool asked = number > 0 ? io_open(&request, &parts, name, IO_WRITE | O_CREAT, error)
                            : REFUSE(error, "%s: no run is writing it now", path);
    free(name);
    io_close(&request);
    io_close(&parts);
    return asked;
}
