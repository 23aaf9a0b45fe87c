/* The inside of a store, shared by the files that implement store.h. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include "store/items.h"
#include "store/lease.h"
#include "store/manifest.h"
#include "store/result_part.h"

#define RESULTS_PREFIX "results-"
#define ITEMS_PREFIX "items-"
#define PROBLEM_PREFIX "problem-"

typedef struct {
    char text[sizeof((store_part){0}.name)];
} part_name;

/* The files that one commit needs, sorted. */
typedef LIST(part_name) name_set;

typedef enum {
    FILE_GONE_OR_SEALED,
    FILE_UNSEALED
} file_state;

struct store {
    char *path, *folder_path;
    store_ticket ticket;
    int rank;
    io_file folder;

    /* What every rank writes. */
    spw_shape shape;
    io_file spill_dir, scratch; /* --spill-dir, and this rank's folder in it */
    result_writer results;
    part_list full_results; /* durable, and not yet handed over */
    uint64_t result_files;
    bool results_lost;
    item_writer items;
    bool items_in_scratch;
    item_reader reader;
    LIST(uint8_t) item_files; /* a file_state for each, by number */
    bool names_unsynced;

    /* The leader's. */
    lease *lease;
    bool has_commit;   /* NAME.h5 belongs to this run, and not to one that it will replace */
    bool latest_sound; /* and is fit to fall back on */
    bool swept;        /* what other attempts left is gone */
    name_set latest, previous;
    commit_notes notes;
    large_entries in_problem_part;
    uint64_t leader_files;
};

/* "KIND-ID-RANK-NUMBER.h5", where the id is the attempt's. */
part_name store_name(const store *self, const char *prefix, uint64_t number);

/* Leader: gives up the claim. */
void store_release(store *self);

/* Leader: removes the parts of other attempts that neither retained commit needs. */
void store_sweep(store *self);

/* Leader: removes all parts that any rank of this attempt has written. */
void store_remove_own(store *self);

/* Leader: removes all parts and the folder, and gives up the claim. */
void store_remove_folder(store *self);

/* Leader: makes the file `name` in the attempt's folder the run's NAME.h5. `replaced` is set once
 * it is, even if that could then not be made durable. */
CHECKED bool store_install(store *self, const char *name, bool *replaced, failure *error);

/* Passes `cause` on as `error`, unless the true cause is that a later attempt has taken over. */
bool store_blame(const store *self, const failure *cause, failure *error);

name_set store_needed_names(const manifest *state, const commit_notes *notes);

#endif
