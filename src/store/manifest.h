/* A run's description as HDF5 objects, in a manifest and in a merged file alike. */
#ifndef STORE_MANIFEST_H
#define STORE_MANIFEST_H

#include "store/draft.h"
#include "store/schema.h"

#define PREVIOUS_NAME "previous.h5" /* in the folder: the manifest before the latest */

/* The file that `path` names, if it is a link, and its folder of parts. The caller frees them. */
char *manifest_resolve(const char *path);
char *manifest_folder(const char *path);

/* The entries that are too large to write with every commit. They are bulk wherever they are. */
typedef struct {
    size_t count;
    uint64_t latest_change;
} large_entries;

large_entries manifest_large_entries(const problem *source);

/* Adds all but the results. The large entries are left to the problem part unless `notes->merged`
 * is set. `state` must last until the draft ends. */
void manifest_put(draft *file, const manifest *state, commit_notes notes);

/* Adds the large entries alone. */
void manifest_put_problem_part(draft *file, const problem *source);

typedef struct {
    commit_notes notes;
    frame_flaw flaw; /* after a failure */
    uint64_t files, bytes;
} load_report;

/* Reads the manifest at `path`, whose parts are in `folder`; LOAD_CHECKED reads as LOAD_ALL. The
 * caller frees `loaded` either way. */
CHECKED bool manifest_read(const char *path, const char *folder, load_depth depth, manifest *loaded,
                           load_report *report, failure *error);

/* Reads and checks all results and items that `state` lists for the run at `path`. */
CHECKED bool manifest_check_parts(const char *path, const manifest *state, load_report *report,
                                  failure *error);

#endif
