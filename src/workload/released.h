/* The built-ins of all releases. A run holds the source that began it, and its items and data mean
 * something to that source alone; if a release shipped it, it runs without the user's consent. */
#ifndef WORKLOAD_RELEASED_H
#define WORKLOAD_RELEASED_H

#include "base/error.h"
#include "base/problem.h"

/* Finds out whether the problem's files are exactly those of a released built-in. */
CHECKED bool released_find(const problem *stored, bool *is_released, failure *error);

#endif
