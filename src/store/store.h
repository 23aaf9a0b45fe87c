/* A run's files: the manifest NAME.h5 and the folder NAME.h5.parts while it is unfinished, and one
 * self-contained NAME.h5 afterwards. docs/file-format.md has the format.
 *
 * Nothing here communicates. "Leader" calls are made by rank 0 alone; the caller carries what they
 * return to the other ranks. Different runs may use their stores from different threads. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/history.h"
#include "base/outcome.h"

typedef enum {
    PART_RESULTS,
    PART_ITEMS,
    PART_FIRST, /* no file: first items not yet made, by index */
    PART_INPUT  /* no file: a stretch of --input not yet read, in input.h's positions */
} part_kind;

/* Plain bytes, so that it can be sent to other ranks. Files never change once they are closed. */
typedef struct {
    char name[96];       /* of the file, within its folder */
    uint64_t kind;       /* a part_kind */
    uint64_t begin, end; /* the rows that count; all of them, for results */
    uint64_t list_count; /* elements in all its results' lists */
    uint64_t blocks;     /* into which its results are divided for checking */
    uint64_t checksum;
    uint64_t digest;  /* of its results; the digests of parts add up, modulo 2^64 */
    uint64_t scratch; /* 1 if it lies in --spill-dir, where no manifest may list it */
} store_part;

typedef LIST(store_part) part_list;

unstarted_work store_count_unstarted(const part_list *parts);

/* One committed state of a run. */
typedef struct {
    problem problem;
    spw_shape shape;
    run_outcome outcome;
    run_history history;
    part_list parts; /* in a merged file, only those that have no file */
    bool merged;     /* the results are in NAME.h5 itself */
    char *command;   /* the command line that began the run */
    char *versions;  /* of Spillway and its libraries, and the device's name */
} manifest;

void manifest_free(manifest *self);

typedef enum {
    LOAD_FIGURES, /* without the problem's data and tables */
    LOAD_ALL,
    LOAD_CHECKED /* and with every listed file read and checked; see store_claim */
} load_depth;

/* Reads the latest commit of a run, live or not. Refuses, with STATUS_USAGE, a file that is
 * missing, not Spillway's, of a newer format or damaged. Runs no code from the file. */
CHECKED bool store_load(const char *path, load_depth depth, manifest *loaded, failure *error);

/* ---- Writing a run ---- */

typedef struct store store;

/* The right to write a run, which the leader sends to the other ranks. */
typedef struct {
    uint64_t run_id;
    uint64_t attempt; /* from 1 */
} store_ticket;

typedef enum {
    CLAIM_NEW,     /* refuses an existing file */
    CLAIM_REPLACE, /* --force; the old file stands until the first commit */
    CLAIM_CONTINUE
} claim_mode;

/* Leader. Holds a name for a new run, against others that choose theirs at the same time. False if
 * it is taken. Unreserving removes the trace that this leaves, and harms no run. */
bool store_reserve(const char *path);
void store_unreserve(const char *path);

/* Leader. Claims the next attempt; earlier ones can then no longer commit. Refuses a run that is
 * alive and a path that cannot be written, harming nothing. CLAIM_CONTINUE fills `loaded` as by
 * LOAD_CHECKED, from the commit before the latest (with a warning) if the latest is damaged. */
CHECKED bool store_claim(const char *path, claim_mode mode, store **opened, store_ticket *ticket,
                         manifest *loaded, failure *error);

/* The other ranks' way in. */
store *store_join(const char *path, store_ticket ticket, int rank);

/* Every rank, before it writes anything. `spill_dir` may be NULL. Checks that both folders can be
 * written from this rank. */
CHECKED bool store_prepare(store *self, const spw_shape *shape, const char *spill_dir,
                           failure *error);

/* Removes this rank's files that were never sealed, and its scratch files. The leader also gives up
 * its claim, and removes the folder of a run that never committed. Takes NULL. */
void store_close(store *self);

/* Appends whole records of a result stream. They must have been through result_stream_tidy. */
CHECKED bool store_add_results(store *self, const void *records, size_t size, failure *error);

/* Makes the results added since the last call durable, and adds their parts to `sealed`. */
CHECKED bool store_seal_results(store *self, part_list *sealed, failure *error);

/* Writes one file of `count` items, in pieces: begin, add until all are there, end. It goes to
 * --spill-dir if `scratch` is set and there is one. One such file is open at a time. */
CHECKED bool store_begin_items(store *self, uint64_t count, bool scratch, failure *error);
CHECKED bool store_add_items(store *self, const void *items, uint64_t count, failure *error);
CHECKED bool store_end_items(store *self, store_part *written, failure *error);

/* Makes an item file of this rank durable, so that a manifest may list it. From then on it is the
 * commits that decide when the file goes. Does nothing for a file that is sealed already. */
CHECKED bool store_seal_items(store *self, const store_part *part, failure *error);

/* Makes the names of the files that this rank has sealed durable. */
CHECKED bool store_sync(store *self, failure *error);

/* Reads and checks rows `begin` to `begin + count` of any rank's or attempt's item file. */
CHECKED bool store_read_items(store *self, const store_part *part, uint64_t begin, uint64_t count,
                              void *items, failure *error);

/* This rank needs the file no more. Removes it unless it was sealed. */
void store_drop_items(store *self, const store_part *part);

/* Leader. Atomically makes `state` the run's latest commit, and removes the files that neither it
 * nor the commit before lists any more. `state->parts` lists all results so far and all pending
 * work, sealed by their ranks. Fills in the outcome's results, digest and unstarted work. Under
 * optimisation it first replaces the result parts by one that holds the winners alone, best first,
 * and fills in the outcome's best and witness. Fails if a later attempt has claimed the run. */
CHECKED bool store_commit(store *self, manifest *state, failure *error);

/* Turns the commit of a complete run into one file. The leader begins; once it has, every rank
 * copies its share; once all have, the leader ends, which replaces the manifest atomically and
 * removes the folder. Until then the commit stands, and a later attempt can merge it.
 * `plan` is plain bytes for the other ranks, freed by the caller. When the disk has no room for the
 * copy, begin warns, succeeds and gives a NULL plan, and the run stays as it is. */
CHECKED bool store_begin_merge(store *self, const manifest *state, void **plan, size_t *plan_size,
                               failure *error);
CHECKED bool store_merge_share(store *self, const void *plan, int rank, int ranks, failure *error);
CHECKED bool store_end_merge(store *self, manifest *state, failure *error);

/* ---- Live runs ---- */

/* Leader, about once a second: shows others how far the run is. Cheap, and never synced. (That the
 * run is alive is shown from store_claim to store_close, however long the leader is busy.) */
void store_publish(store *self, const run_figures *figures);

/* Leader: whether `spillway stop` has asked this attempt to stop. */
bool store_stop_requested(store *self);

/* Anyone: whether an attempt is alive, and if so its latest figures (left alone if it has published
 * none yet). */
bool store_is_live(const char *path, run_figures *figures);
CHECKED bool store_request_stop(const char *path, failure *error);

#endif
