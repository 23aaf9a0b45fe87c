/* An attempt's right to write a run. It is a folder `attempt-N` among the parts, which it gets by a
 * rename that fails if the name is taken, and in which a thread keeps a heartbeat.
 *
 * An attempt replaces and removes files only by renaming them out of or into its own folder, and a
 * later attempt begins by removing that folder. So one that only seemed dead can do no harm,
 * however long it stood still and wherever. */
#ifndef STORE_LEASE_H
#define STORE_LEASE_H

#include "base/outcome.h"
#include "store/io.h"

typedef struct lease lease;

/* Claims the run at `path`, whose folder is `parts`; both must outlive the lease. `id` is unique
 * to this claim. Refuses a run that is alive. */
CHECKED bool lease_claim(const char *path, const io_file *parts, uint64_t id, lease **claimed,
                         failure *error);
void lease_release(lease *self); /* takes NULL */

const io_file *lease_folder(const lease *self);

/* Whether a later attempt has taken over. */
bool lease_is_superseded(const lease *self);

/* Moves the file `name` of the attempt's folder to `path`. */
CHECKED bool lease_install(lease *self, const char *name, const char *path, failure *error);

/* Removes a file or folder among the parts. True if it is gone. */
bool lease_remove(lease *self, const char *name);

void lease_publish(lease *self, const run_figures *figures);
bool lease_stop_requested(const lease *self);

/* Leaves such a request among the parts until the next claim, for a job script to see. */
void lease_keep_stop_request(lease *self);

/* Anyone: whether the latest attempt has this id. */
bool lease_is_latest(const io_file *parts, uint64_t id);

#endif
