/* Loading a run from outside, and checking all that it lists. */
#include "store/results.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "store/items.h"
#include "store/manifest.h"
#include "store/merge.h"
#include "store/shares.h"

enum {
    LOAD_TRIES = 5 /* a live run may remove the files of the commit that is being read */
};

static const size_t READ_SIZE = MIB;

/* `context` is a count of the bytes read. */
static bool read_through(void *context, result_reader *source, result_amount before, failure *error)
{
    (void)before;
    atomic_uint_least64_t *bytes = context;
    result_block block;
    do {
        TRY(results_next(source, &block, error));
        *bytes += block.size;
    } while (block.count > 0);
    return true;
}

static bool check_results(const char *path, const manifest *state, load_report *report,
                          failure *error)
{
    atomic_uint_least64_t bytes = 0;
    if (state->merged) {
        result_reader *reader = NULL;
        bool sound = results_open(path, state, &reader, error) &&
                     read_through(&bytes, reader, (result_amount){0}, error);
        results_close(reader);
        return sound;
    }
    result_share all = {.parts = state->parts.at, .count = state->parts.count};
    TRY(shares_read(path, &state->shape, all, read_through, &bytes, error));
    report->bytes += bytes;
    run_figures listed = merge_view(&state->shape, all.parts, all.count).outcome.figures;
    return results_check_digest(path, state, listed.results, listed.digest, error);
}

static bool check_items(const char *path, const manifest *state, load_report *report,
                        failure *error)
{
    char *folder = manifest_folder(path);
    void *buffer = alloc_resize(NULL, READ_SIZE, 1);
    item_reader reader = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < state->parts.count; i++) {
        const store_part *part = &state->parts.at[i];
        if (part->kind != PART_ITEMS)
            continue;
        uint64_t end = part->end * state->shape.item.size;
        for (uint64_t at = part->begin * state->shape.item.size; sound && at < end;) {
            size_t size = LESSER(end - at, READ_SIZE);
            sound = items_read(&reader, folder, part, at, buffer, size, error);
            report->bytes += size;
            at += size;
        }
    }
    items_close_reader(&reader);
    free(buffer);
    free(folder);
    return sound;
}

bool manifest_check_parts(const char *path, const manifest *state, load_report *report,
                          failure *error)
{
    for (size_t i = 0; i < state->parts.count; i++)
        report->files += state->parts.at[i].kind <= PART_ITEMS;
    return check_items(path, state, report, error) && check_results(path, state, report, error);
}

/* Tells one commit's file from another's. */
static uint64_t commit_mark(const char *path)
{
    struct stat about = {0};
    stat(path, &about);
    return about.st_ino ^ (uint64_t)about.st_mtim.tv_nsec << 32U;
}

static bool load_once(const char *path, load_depth depth, manifest *loaded, load_report *report,
                      failure *error)
{
    char *folder = manifest_folder(path);
    bool read = manifest_read(path, folder, depth, loaded, report, error) &&
                (depth != LOAD_CHECKED || manifest_check_parts(path, loaded, report, error));
    if (!read)
        manifest_free(loaded);
    free(folder);
    return read;
}

static bool load(const char *path, load_depth depth, manifest *loaded, load_report *report,
                 failure *error)
{
    for (int i = 0; i < LOAD_TRIES; i++) {
        failure cause = {0};
        uint64_t mark = commit_mark(path);
        if (load_once(path, depth, loaded, report, &cause))
            return true;
        if (mark == commit_mark(path)) {
            error_set(error, cause.status, "%s", cause.message);
            return false;
        }
    }
    return FAIL(error, "%s: the run commits faster than it can be read; stop it first", path);
}

bool store_load(const char *path, load_depth depth, manifest *loaded, failure *error)
{
    load_report report;
    return load(path, depth, loaded, &report, error);
}

static bool check_account(const char *path, const manifest *state, failure *error)
{
    const item_counts *counts = &state->outcome.figures.counts;
    if (!outcome_counts_balance(counts))
        return REFUSE(error,
                      "%s: items are unaccounted for: %s first and %s pushed, "
                      "but %s stepped and %s pending",
                      path, units_decimal(counts->first).text, units_decimal(counts->pushed).text,
                      units_decimal(counts->stepped).text, units_decimal(counts->pending).text);
    bool is_complete = state->outcome.figures.state == RUN_COMPLETE;
    bool may_drop = is_complete && state->problem.settings.goal.keep == SPW_FIRST_HIT;
    bool is_export = state->merged && !is_complete;
    int128 listed = 0;
    for (size_t i = 0; i < state->parts.count; i++)
        if (state->parts.at[i].kind == PART_ITEMS)
            listed += state->parts.at[i].end - state->parts.at[i].begin;
    if (listed != counts->pending && !may_drop && !is_export)
        return REFUSE(error, "%s: items are unaccounted for: %s are pending, but %s are listed",
                      path, units_decimal(counts->pending).text, units_decimal(listed).text);
    return true;
}

bool store_verify(const char *path, manifest *loaded, verify_report *report, failure *error)
{
    load_report read;
    TRY(load(path, LOAD_CHECKED, loaded, &read, error));
    *report = (verify_report){read.files, read.bytes};
    return check_account(path, loaded, error);
}
