/* Options, as tables. Parsing, --help, the man page and completion all come from the same rows. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stddef.h>

#include "run/run.h"

/* All that a command line can say. A command's own option gets a member here, and a row in a table
 * in that command's file. Strings are borrowed from the words. */
typedef struct {
    run_options run;     /* `output` is -o, whatever the command */
    const char *operand; /* the first word that is no option */
    bool resume, force;
    bool json, quiet, help;
    bool man_page;
    uint32_t sm;           /* check --sm */
    uint32_t at_once;      /* batch --at-once */
    double patience;       /* batch --large-after */
    uint32_t gpus;         /* estimate --gpus */
    double sample_seconds; /* estimate --sample-time, tune --trial-time */
} arguments;

/* A way to read an option's value into a member of `arguments`. */
typedef struct {
    bool (*read)(const char *text, void *member); /* false if the text is not valid */
    const char *expected;                         /* completes "expected ..." */
} value_reader;

extern const value_reader text_value;  /* const char *, not empty */
extern const value_reader count_value; /* uint32_t, from 1 */
extern const value_reader time_value;  /* double, seconds above 0 */

/* A table ends with a row of zeros. */
typedef struct {
    const char *name;           /* "--threads" or "-o" */
    const char *placeholder;    /* "N"; NULL for a flag, whose member is a bool */
    const value_reader *reader; /* NULL for a flag */
    size_t member;
    const char *help;
} option;

// clang-format off
#define FLAG_OPTION(name, member, help) {name, NULL, NULL, offsetof(arguments, member), help}
#define VALUE_OPTION(name, placeholder, reader, member, help)                                      \
    {name, placeholder, &(reader), offsetof(arguments, member), help}
// clang-format on

extern const option output_options[];     /* -o, --resume, --force */
extern const option problem_options[];    /* --input */
extern const option source_options[];     /* -D, -I */
extern const option device_options[];     /* --backend, --order, --tuning, the caps and so on */
extern const option checkpoint_options[]; /* times, --spill-dir, --keep-parts */
extern const option json_options[];       /* --json */
extern const option quiet_options[];      /* --quiet */

enum {
    MOST_TABLES = 10
};

typedef struct {
    const char *operand; /* "FILE.h5" if the command needs one, "[COMMAND]" if it may have one */
    bool has_workload;   /* the operand is a workload, and unknown words are the workload's */
    const option *tables[MOST_TABLES + 1];
} command_syntax;

/* Reads the words after the command's name into `parsed`, over whatever it holds: start from zero.
 * Knows --help and -h, `--name=value`, `-Xvalue`, and `--`, after which no word is an option of
 * Spillway's. With a workload, fills in `run.workload.name`, `run.words` and `run.start`.
 * Call arguments_free whether or not it succeeds. */
CHECKED bool arguments_parse(const command_syntax *syntax, const char *const *words, size_t count,
                             arguments *parsed, failure *error);
void arguments_free(arguments *self);

/* The words as one line that a shell would split the same way. The caller frees it. */
char *arguments_quote(const char *const *words, size_t count);

#endif
