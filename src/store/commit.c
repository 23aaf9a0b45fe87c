/* Committing a state, and removing the files that no retained commit needs. */
#include "store/state.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "store/manifest.h"
#include "store/merge.h"
#include "store/winners.h"

#define NEXT_NAME "next.h5"

static int by_name(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void add_name(name_set *names, const char *text)
{
    part_name name;
    snprintf(name.text, sizeof name.text, "%s", text);
    if (text[0] != 0)
        LIST_ADD(*names, name);
}

name_set store_needed_names(const manifest *state, const commit_notes *notes)
{
    name_set names = {0};
    add_name(&names, notes->problem_part);
    for (size_t i = 0; i < state->parts.count; i++)
        if (state->parts.at[i].kind <= PART_ITEMS)
            add_name(&names, state->parts.at[i].name);
    if (names.count > 0)
        qsort(names.at, names.count, sizeof *names.at, by_name);
    return names;
}

static bool contains(const name_set *names, const char *name)
{
    return names->count > 0 && bsearch(name, names->at, names->count, sizeof *names->at, by_name);
}

static void remove_if_unneeded(store *self, const char *name)
{
    if (!contains(&self->latest, name) && !contains(&self->previous, name))
        lease_remove(self->lease, name);
}

/* Whatever else lies in the folder is the user's. */
static bool is_part(const char *name)
{
    static const char *const PREFIXES[] = {RESULTS_PREFIX, ITEMS_PREFIX, PROBLEM_PREFIX,
                                           WINNERS_PREFIX};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        size_t length = strlen(PREFIXES[i]);
        if (strncmp(name, PREFIXES[i], length) == 0)
            return strspn(name + length, "0123456789abcdef") == 2 * sizeof(uint64_t);
    }
    return false;
}

static void sweep(store *self, bool own)
{
    char id[sizeof "-0123456789abcdef-"];
    snprintf(id, sizeof id, "-%016" PRIx64 "-", self->ticket.run_id);
    text_list names = io_list(&self->folder, "");
    for (size_t i = 0; i < names.count; i++)
        if (is_part(names.at[i]) && (strstr(names.at[i], id) != NULL) == own)
            remove_if_unneeded(self, names.at[i]);
    text_list_free(&names);
}

void store_sweep(store *self)
{
    sweep(self, false);
}

void store_remove_own(store *self)
{
    sweep(self, true);
}

static bool finish_draft(draft *content, io_file *file, uint64_t *checksum, failure *error)
{
    bool written = draft_end(content, file, checksum, error) && io_finish(file, true, error);
    io_close(file);
    return written;
}

static bool write_problem_part(store *self, const problem *source, failure *error)
{
    large_entries large = manifest_large_entries(source);
    if (large.count == 0) {
        self->notes = (commit_notes){0};
        return true;
    }
    if (self->notes.problem_part[0] != 0 && large.count == self->in_problem_part.count &&
        large.latest_change == self->in_problem_part.latest_change)
        return true;
    part_name name = store_name(self, PROBLEM_PREFIX, self->leader_files++);
    io_file file = {0};
    TRY(io_open(&file, &self->folder, name.text, IO_CREATE, error));
    draft content;
    draft_begin(&content, name.text, large.count);
    manifest_put_problem_part(&content, source);
    uint64_t checksum = 0;
    TRY(finish_draft(&content, &file, &checksum, error));
    TRY(io_sync(&self->folder, error));
    memcpy(self->notes.problem_part, name.text, sizeof name.text);
    self->notes.problem_checksum = checksum;
    self->in_problem_part = large;
    return true;
}

static bool settle_results(store *self, manifest *state, failure *error)
{
    if (state->problem.settings.goal.sense != 0) {
        part_name name = store_name(self, WINNERS_PREFIX, self->leader_files++);
        TRY(winners_choose(self->path, &self->folder, name.text, state, error));
        TRY(io_sync(&self->folder, error));
    }
    manifest view = merge_view(&state->shape, state->parts.at, state->parts.count);
    state->outcome.figures.results = view.outcome.figures.results;
    state->outcome.figures.digest = view.outcome.figures.digest;
    return true;
}

static bool create_own(const store *self, const char *name, io_file *file, failure *error)
{
    return io_open(file, lease_folder(self->lease), name, IO_WRITE | O_CREAT | O_TRUNC, error);
}

static bool write_next(store *self, const manifest *state, failure *error)
{
    io_file file = {0};
    TRY(create_own(self, NEXT_NAME, &file, error));
    self->notes.attempt = self->ticket.attempt;
    draft content;
    draft_begin(&content, NULL, 0);
    manifest_put(&content, state, self->notes);
    uint64_t checksum = 0;
    return finish_draft(&content, &file, &checksum, error);
}

static bool copy_latest(const store *self, failure *error)
{
    io_file latest = {0};
    io_file copy = {0};
    TRY(io_open(&latest, NULL, self->path, IO_READ, error));
    size_t size = (size_t)lseek(latest.descriptor, 0, SEEK_END);
    void *bytes = alloc_resize(NULL, size, 1);
    /* It is not synced: it only matters if a later commit, which is, gets damaged. */
    bool copied = io_read(&latest, 0, bytes, size, error) &&
                  create_own(self, PREVIOUS_NAME, &copy, error) &&
                  io_write(&copy, 0, 0, bytes, size, error) && io_finish(&copy, false, error);
    free(bytes);
    io_close(&copy);
    io_close(&latest);
    return copied;
}

static bool keep_previous(store *self, failure *error)
{
    /* A run must never fall back on the one that it replaced. */
    if (!self->has_commit)
        return lease_remove(self->lease, PREVIOUS_NAME) ||
               FAIL(error, "%s/" PREVIOUS_NAME ": cannot remove it", self->folder_path);
    if (!self->latest_sound || access(self->path, F_OK) != 0)
        return true;
    char *path = alloc_format("%s/" PREVIOUS_NAME, self->folder_path);
    bool kept = copy_latest(self, error) && lease_install(self->lease, PREVIOUS_NAME, path, error);
    free(path);
    return kept;
}

bool store_install(store *self, const char *name, bool *replaced, failure *error)
{
    TRY(lease_install(self->lease, name, self->path, error));
    *replaced = true;
    char *path = alloc_format("%s", self->path);
    io_file parent = {0};
    bool synced =
        io_open(&parent, NULL, dirname(path), IO_FOLDER, error) && io_sync(&parent, error);
    io_close(&parent);
    free(path);
    return synced;
}

bool store_blame(const store *self, const failure *cause, failure *error)
{
    if (lease_is_superseded(self->lease))
        return FAIL(error,
                    "%s: a later attempt has taken this run over, or its folder of parts was "
                    "removed; this one ends without a commit",
                    self->path);
    return FAIL(error, "%s", cause->message);
}

/* `given` are the files that the caller listed, some of which may have lost to the winners. */
static void collect_garbage(store *self, const name_set *retired, const name_set *given)
{
    for (size_t i = 0; i < retired->count; i++)
        remove_if_unneeded(self, retired->at[i].text);
    for (size_t i = 0; i < given->count; i++)
        remove_if_unneeded(self, given->at[i].text);
    if (!self->swept)
        store_sweep(self);
    self->swept = true;
}

static bool commit(store *self, manifest *state, const name_set *given, failure *error)
{
    for (size_t i = 0; i < state->parts.count; i++)
        if (state->parts.at[i].scratch)
            return FAIL(error, "%s: a checkpoint cannot list a file in --spill-dir", self->path);
    TRY(settle_results(self, state, error));
    state->outcome.figures.unstarted = store_count_unstarted(&state->parts);
    TRY(write_problem_part(self, &state->problem, error));
    TRY(write_next(self, state, error));
    TRY(keep_previous(self, error));
    bool replaced = false;
    bool durable = store_install(self, NEXT_NAME, &replaced, error);
    TRY(replaced);

    name_set retired = self->previous;
    self->previous = self->latest;
    self->latest = store_needed_names(state, &self->notes);
    self->has_commit = true;
    self->latest_sound = true;
    if (durable)
        collect_garbage(self, &retired, given);
    free(retired.at);
    return durable;
}

bool store_commit(store *self, manifest *state, failure *error)
{
    name_set given = store_needed_names(state, &self->notes);
    failure cause = {0};
    bool committed = commit(self, state, &given, &cause);
    free(given.at);
    return committed || store_blame(self, &cause, error);
}
