/* A workload's host part: finding it, compiling and loading it, and calling it. */
#ifndef WORKLOAD_WORKLOAD_H
#define WORKLOAD_WORKLOAD_H

#include <stdio.h>

#include "base/outcome.h"

typedef struct workload workload;

typedef LIST(const char *) word_list; /* the words are borrowed */

typedef struct {
    const char *name;   /* a built-in, FILE.c, or a module from `spillway build` */
    word_list defines;  /* -D: NAME or NAME=VALUE */
    word_list includes; /* -I */
} workload_spec;

/* A FILE.c is compiled on first use, and cached. */
CHECKED bool workload_open(const workload_spec *spec, workload **opened, failure *error);

/* The same, but it always compiles, with warnings on. `*messages` is then all that the compiler
 * said, or is left alone if it did not run. The caller frees it. */
CHECKED bool workload_open_verbosely(const workload_spec *spec, workload **opened, char **messages,
                                     failure *error);

/* Writes the workload's module, which workload_open can load with no compiler. */
CHECKED bool workload_save(const workload *self, const char *path, failure *error);

/* The workload of a stored run: the built-in or file that it names, or `moved_to` if that is not
 * NULL. Refuses one whose source differs from the stored source, naming the difference. With
 * `stored_source` it compiles the stored source instead. */
CHECKED bool workload_reopen(const problem *stored, const char *moved_to, bool stored_source,
                             workload **opened, failure *error);
void workload_close(workload *self); /* takes NULL */

const char *workload_name(const workload *self);
const char *workload_about(const workload *self);
const spw_option *workload_options(const workload *self);
void workload_print_options(const workload *self, FILE *stream);

/* Starts a problem from the workload's source and its words of the command line. Reads no input. */
CHECKED bool workload_parse(const workload *self, const word_list *words, problem *parsed,
                            failure *error);

/* Refuses, naming the difference, unless both have the same workload, defines and options. */
CHECKED bool workload_check_same(const problem *stored, const problem *parsed, failure *error);
/* The same for the defines and options alone. */
CHECKED bool workload_check_same_options(const problem *stored, const problem *parsed,
                                         failure *error);
/* Whether both are of one built-in, whose source differs between them. */
bool workload_is_other_release(const problem *stored, const problem *parsed);

/* Call spw_setup, spw_next_round and spw_present. `seconds` is the time that the set-up took after
 * it last read from a file. Another round raises the problem's `round`. */
CHECKED bool workload_setup(const workload *self, problem *parsed, double *seconds, failure *error);
bool workload_has_rounds(const workload *self);
CHECKED bool workload_next_round(const workload *self, problem *current, const spw_shape *shape,
                                 const run_outcome *outcome, bool *again, failure *error);
CHECKED bool workload_present(const workload *self, const problem *current, const spw_shape *shape,
                              const run_outcome *outcome, FILE *stream, failure *error);

#endif
