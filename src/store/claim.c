/* The leader's way into a run, and out of it. */
#include "store/state.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "store/manifest.h"

/* Only a run's second commit makes PREVIOUS_NAME, so a kill before any work was saved leaves none.
 */
static bool check_no_orphan(const store *self, failure *error)
{
    char *previous = alloc_format("%s/" PREVIOUS_NAME, self->folder_path);
    bool orphaned = access(previous, F_OK) == 0;
    free(previous);
    return !orphaned ||
           REFUSE(error,
                  "%s: holds the checkpoints of a run whose file was moved or removed; give it the "
                  "file's new name with .parts added, or discard it with --force",
                  self->folder_path);
}

static bool check_output(const store *self, claim_mode mode, failure *error)
{
    struct stat about;
    if (lstat(self->path, &about) != 0)
        return mode == CLAIM_REPLACE || check_no_orphan(self, error);
    if (!S_ISREG(about.st_mode))
        return REFUSE(error, "%s: not an ordinary file; choose another output", self->path);
    if (mode == CLAIM_NEW)
        return REFUSE(error,
                      "%s: exists already; continue it with --resume, replace it with --force, "
                      "or choose another output",
                      self->path);
    return access(self->path, W_OK) == 0 ||
           REFUSE(error, "%s: cannot write it: %s", self->path, strerror(errno));
}

static bool take_folder(store *self, failure *error)
{
    if (mkdir(self->folder_path, 0777) != 0 && errno != EEXIST)
        return REFUSE(error, "%s: cannot write there: %s", self->path, strerror(errno));
    TRY(io_open(&self->folder, NULL, self->folder_path, IO_FOLDER, error));
    if (lease_claim(self->path, &self->folder, self->ticket.run_id, &self->lease, error))
        return true;
    rmdir(self->folder_path);
    return false;
}

static bool load_commit(store *self, const char *path, manifest *loaded, load_report *report,
                        failure *error)
{
    manifest_free(loaded);
    TRY(manifest_read(path, self->folder_path, LOAD_ALL, loaded, report, error));
    if (!loaded->merged)
        return manifest_check_parts(self->path, loaded, report, error);
    report->flaw = FLAW_FOREIGN;
    return loaded->outcome.figures.state == RUN_COMPLETE ||
           REFUSE(error, "%s: an export, which holds no pending work; resume the run it came from",
                  path);
}

static name_set names_in(const store *self, const char *path)
{
    manifest state;
    load_report report;
    name_set names = {0};
    if (manifest_read(path, self->folder_path, LOAD_FIGURES, &state, &report, &(failure){0}))
        names = store_needed_names(&state, &report.notes);
    manifest_free(&state);
    return names;
}

static bool load_or_fall_back(store *self, manifest *loaded, failure *error)
{
    char *previous = alloc_format("%s/" PREVIOUS_NAME, self->folder_path);
    failure damage = {0};
    load_report report;
    self->latest_sound = load_commit(self, self->path, loaded, &report, &damage);
    bool found = self->latest_sound;
    if (!found && report.flaw == FLAW_DAMAGED && damage.status == STATUS_USAGE) {
        found = load_commit(self, previous, loaded, &report, &(failure){0});
        if (found)
            log_warning("%s; falling back on the checkpoint before the latest", damage.message);
    }
    if (found) {
        self->notes = report.notes;
        self->in_problem_part = manifest_large_entries(&loaded->problem);
        self->latest = store_needed_names(loaded, &self->notes);
        self->previous = names_in(self, previous);
    } else {
        error_set(error, damage.status, "%s", damage.message);
    }
    free(previous);
    return found;
}

static bool claim_existing(store *self, manifest *loaded, failure *error)
{
    load_report report;
    if (access(self->folder_path, F_OK) != 0) {
        TRY(load_commit(self, self->path, loaded, &report, error));
        self->ticket.attempt = report.notes.attempt + 1;
        if (loaded->merged)
            return true;
    }
    TRY(take_folder(self, error));
    TRY(load_or_fall_back(self, loaded, error));
    self->ticket.attempt = self->notes.attempt + 1;
    self->has_commit = true;
    if (loaded->merged) {
        store_remove_folder(self);
        return true;
    }
    /* After a fall-back, the damaged commit's files stay until another commit has replaced it. */
    if (self->latest_sound)
        store_sweep(self);
    return true;
}

static bool claim_fresh(store *self, claim_mode mode, failure *error)
{
    self->ticket.attempt = 1;
    TRY(check_output(self, mode, error));
    TRY(take_folder(self, error));
    /* Another run may have come and gone while this one waited. */
    TRY(check_output(self, mode, error));
    if (access(self->path, F_OK) != 0) {
        lease_remove(self->lease, PREVIOUS_NAME);
        store_sweep(self);
    }
    return true;
}

/* The reservation is the empty folder of parts. Other faults are for store_claim to name. */
bool store_reserve(const char *path)
{
    char *folder = manifest_folder(path);
    bool taken = mkdir(folder, 0777) != 0 && errno == EEXIST;
    if (!taken && access(path, F_OK) == 0) {
        rmdir(folder);
        taken = true;
    }
    free(folder);
    return !taken;
}

void store_unreserve(const char *path)
{
    char *folder = manifest_folder(path);
    rmdir(folder);
    free(folder);
}

bool store_claim(const char *path, claim_mode mode, store **opened, store_ticket *ticket,
                 manifest *loaded, failure *error)
{
    *opened = NULL;
    store_ticket fresh = {0};
    if (getentropy(&fresh.run_id, sizeof fresh.run_id) != 0)
        return FAIL(error, "cannot get a random number: %s", strerror(errno));
    store *self = store_join(path, fresh, 0);
    manifest found = {0};
    if (mode == CLAIM_CONTINUE ? claim_existing(self, &found, error)
                               : claim_fresh(self, mode, error)) {
        if (mode == CLAIM_CONTINUE)
            *loaded = found;
        *ticket = self->ticket;
        *opened = self;
        return true;
    }
    manifest_free(&found);
    store_close(self);
    return false;
}

void store_release(store *self)
{
    if (self->lease == NULL)
        return;
    if (!self->has_commit)
        store_remove_own(self);
    lease_release(self->lease);
    self->lease = NULL;
    /* This succeeds only if nothing is left. */
    rmdir(self->folder_path);
}

void store_remove_folder(store *self)
{
    self->latest.count = 0;
    self->previous.count = 0;
    lease_remove(self->lease, PREVIOUS_NAME);
    store_sweep(self);
    store_remove_own(self);
    store_release(self);
}

void store_publish(store *self, const run_figures *figures)
{
    if (self->lease != NULL)
        lease_publish(self->lease, figures);
}

/* A superseded attempt stops too, and learns why when it tries to commit. */
bool store_stop_requested(store *self)
{
    return self->lease != NULL &&
           (lease_stop_requested(self->lease) || lease_is_superseded(self->lease));
}
