/* The right to write a run. An attempt is a folder `attempt-N` among the parts, which it gets by a
 * rename that fails if the name is taken, and in which a thread keeps a heartbeat.
 *
 * An attempt replaces and removes files only by renaming them out of or into its own folder, and a
 * later attempt begins by removing that folder. So one that only seemed dead can do no harm,
 * however long it stood still and wherever. */
#ifndef STORE_ATTEMPT_H
#define STORE_ATTEMPT_H

#include "base/outcome.h"
#include "store/io.h"

typedef struct attempt attempt;

/* Claims the run at `path`, whose folder is `parts`; both must outlive the attempt. `id` is unique
 * to this claim. Refuses a run that is alive. */
CHECKED bool attempt_claim(const char *path, const io_file *parts, uint64_t id, attempt **claimed,
                           failure *error);
void attempt_release(attempt *self); /* takes NULL */

const io_file *attempt_folder(const attempt *self);

/* Whether a later attempt has taken over. */
bool attempt_is_superseded(const attempt *self);

/* Moves the file `name` of the attempt's folder to `path`. */
CHECKED bool attempt_install(attempt *self, const char *name, const char *path, failure *error);

/* Removes a file or folder among the parts. True if it is gone. */
bool attempt_remove(attempt *self, const char *name);

void attempt_publish(attempt *self, const run_figures *figures);
bool attempt_stop_requested(const attempt *self);

/* Leaves such a request among the parts until the next claim, for a job script to see. */
void attempt_keep_stop_request(attempt *self);

/* Anyone: whether the latest attempt has this id. */
bool attempt_is_latest(const io_file *parts, uint64_t id);

#endif
