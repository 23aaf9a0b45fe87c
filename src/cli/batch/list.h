/* The list of a batch: its lines, their words, and the file that each run gets. */
#ifndef CLI_BATCH_LIST_H
#define CLI_BATCH_LIST_H

#include "cli/options.h"

typedef struct {
    size_t number;    /* from 1 */
    const char *text; /* without its line end */
    char *output;     /* NULL if the line is faulty */
    char *fault;      /* NULL if it is not */
} listed_run;

typedef struct {
    char *contents;
    LIST(listed_run) runs;
} run_list;

/* Refuses a list that cannot be read or has no runs; a faulty line is not its failure. The outputs
 * lie in `folder`. Call list_free whether or not it succeeds. */
CHECKED bool list_read(const char *path, const char *folder, run_list *list, failure *error);
void list_free(run_list *self);

typedef struct {
    arguments given;
    word_list words;
    char *letters; /* of the words */
} parsed_line;

/* Splits a line as a shell would, expanding nothing, and reads it as the arguments of `run` over
 * the options that `line->given` holds. Call line_free whether or not it succeeds. */
CHECKED bool line_parse(const char *text, parsed_line *line, failure *error);
void line_free(parsed_line *self);

#endif
