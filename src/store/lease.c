#include "store/lease.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/heartbeat.h"
#include "store/manifest.h"

#define ATTEMPT_PREFIX "attempt-"
#define CLAIM_PREFIX "claim-"
#define STOP_NAME "stop"
#define STOPPED_NAME "stopped-on-request"
#define RUBBISH_NAME "rubbish"

#define BEAT_SECONDS 0.2 /* `spillway status` waits for one beat */

enum {
    REMOVE_TRIES = 100 /* a writer may add to its folder while that is emptied */
};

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

static void *keep_beating(void *argument)
{
    lease *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->beating) {
        struct timespec next = clock_deadline(CLOCK_MONOTONIC, BEAT_SECONDS);
        if (pthread_cond_timedwait(&self->wake, &self->lock, &next) != ETIMEDOUT)
            continue;
        self->beat.beats++;
        heartbeat beat = self->beat;
        pthread_mutex_unlock(&self->lock);
        heartbeat_write(&self->folder, beat, IO_WRITE, &(failure){0});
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
    self->beat = heartbeat_first(id);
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
        !heartbeat_write(&self->folder, self->beat, IO_CREATE, &cause)) {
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
    if (heartbeat_is_alive(parts, name_of(latest).text, &beat))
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
    if (lease_stop_requested(self) &&
        renameat(self->folder.descriptor, STOP_NAME, self->parts->descriptor, STOPPED_NAME) != 0)
        log_warning("%s: cannot note that `spillway stop` ended the run, so its job may be "
                    "requeued: %s",
                    self->parts->path, strerror(errno));
}

bool lease_is_latest(const io_file *parts, uint64_t id)
{
    heartbeat beat;
    return heartbeat_read(parts, name_of(latest_number(parts)).text, &beat) && beat.id == id;
}

/* The number of the run's live attempt, or 0. The caller closes `parts`. */
static uint64_t find_live(const char *path, io_file *parts, heartbeat *beat)
{
    char *folder = manifest_folder(path);
    bool opened = io_open(parts, NULL, folder, IO_FOLDER, &(failure){0});
    free(folder);
    uint64_t latest = opened ? latest_number(parts) : 0;
    return latest > 0 && heartbeat_is_alive(parts, name_of(latest).text, beat) ? latest : 0;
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
