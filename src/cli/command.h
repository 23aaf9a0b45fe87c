/* The commands. To add one: define it in a file of its own, declare it here, list it in main.c,
 * and describe it in docs/commands.md. --help, the man page and completion follow by themselves. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options.h"

typedef struct {
    arguments given; /* `run.command` is the whole command line */
    cluster *ranks;  /* NULL unless the command is collective */
    bool stopped;    /* set by the command, for exit status 75 */

    const char *const *words; /* after the command's name */
    size_t word_count;
} invocation;

typedef struct {
    const char *name;
    const char *summary; /* a short line in the list of commands */
    const char *details; /* a paragraph for --help and the man page, or NULL */
    command_syntax syntax;

    /* Signals are caught and the cluster is open before `execute`, which must fail on all ranks or
     * on none: only rank 0 prints the failure. */
    bool collective;

    /* main has dealt with --help and --quiet. It prints the failure and checks stdout after. */
    bool (*execute)(invocation *call, failure *error);
} command;

extern const command run_command;
extern const command resume_command;
extern const command batch_command;
extern const command batch_worker_command; /* not listed */
extern const command estimate_command;
extern const command tune_command;
extern const command new_command;
extern const command check_command;
extern const command build_command;
extern const command list_command;
extern const command devices_command;
extern const command stop_command;
extern const command status_command;
extern const command verify_command;
extern const command export_command;
extern const command report_command;
extern const command help_command;

/* In the order of --help, and ending with NULL. */
extern const command *const all_commands[];
CHECKED bool command_find(const char *name, const command **found, failure *error);

/* Prints --help, with the options of the workload in `given` if it names one. */
CHECKED bool help_print(const command *about, const arguments *given, failure *error);

/* store_load with LOAD_FIGURES, brought up to date: a live run has its latest figures, and one that
 * was killed is stopped. The caller frees `state` either way. */
CHECKED bool status_load(const char *path, manifest *state, failure *error);

/* All that `spillway status` does. */
CHECKED bool status_print(const arguments *given, failure *error);

#endif
