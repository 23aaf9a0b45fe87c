/* Under optimisation: choosing the results that a commit keeps. */
#ifndef STORE_WINNERS_H
#define STORE_WINNERS_H

#include "store/io.h"
#include "store/store.h"

#define WINNERS_PREFIX "best-"

/* Replaces the result parts in `state` by one durable part in `folder`, called `name`, that holds
 * the winners, best first. Sets the outcome's best and witness, and tightens its bound. Does
 * nothing if no results have come since the last time. The old files stay. */
CHECKED bool winners_choose(const char *path, const io_file *folder, const char *name,
                            manifest *state, failure *error);

#endif
