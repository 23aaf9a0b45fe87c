/* A module: a shared library with a workload's host part, and its source as data. */
#ifndef WORKLOAD_MODULE_H
#define WORKLOAD_MODULE_H

#include "base/problem.h"
#include "workload/disk.h"

#define MODULE_ENDING ".so"

/* Compiles the host part of `source`, through the cache. `messages` is as in `unit`. */
CHECKED bool module_compile(const problem *source, blob *module, char **messages, failure *error);

/* Reads the module at `path`, and adds its source and -D to `source`. Runs none of its code. */
CHECKED bool module_read(const char *path, blob *module, problem *source, failure *error);

#endif
