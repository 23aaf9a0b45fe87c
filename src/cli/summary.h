/* A run's outcome, for people and as JSON. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include <stdio.h>

#include "store/store.h"

/* Whether an optimisation has kept a result, and if so its value in the workload's own sense. */
bool summary_best(const manifest *state, int64_t *best);

/* `path` is the run's file. */
void summary_print(const manifest *state, const char *path, FILE *stream);

/* The gist, with no line break in or after it. */
void summary_print_line(const manifest *state, const char *path, FILE *stream);

/* One object, with no line break in or after it. */
void summary_print_json(const manifest *state, const char *path, FILE *stream);

/* One or the other, on stdout. */
void summary_show(const manifest *state, const char *path, bool json);

#endif
