/* The bounded searches of `spillway check`. Each is a run of this program in a child process, since
 * a faulty workload may crash or hang. */
#ifndef CLI_TRIAL_H
#define CLI_TRIAL_H

#include "run/run.h"

typedef struct {
    const char *title;    /* "breadth first, 2 threads" */
    const char *options;  /* more options for `run` */
    const char *flags;    /* more flags for the compiler */
    bool needs_asan;      /* the flags need AddressSanitizer's runtime in the process */
    const char *suspects; /* what to look for if its answer differs from the first trial's */
} trial;

/* Whether the C compiler has the runtime that `needs_asan` asks for. */
bool trial_has_asan(void);

/* Runs the workload of `options` for about their time limit, and gives its last commit. Fails with
 * what the run said if it neither finished nor stopped. */
CHECKED bool trial_run(const trial *self, const run_options *options, manifest *outcome,
                       failure *error);

/* Fails, naming the difference, unless two complete runs gave the same answer. */
CHECKED bool trial_compare(const trial *first, const manifest *expected, const trial *other,
                           const manifest *found, failure *error);

#endif
