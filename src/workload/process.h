/* Running another program, with no shell in between. */
#ifndef WORKLOAD_PROCESS_H
#define WORKLOAD_PROCESS_H

#include "base/text.h"
#include "workload/cache.h"

/* The words are followed by NULL once there is one. */
typedef text_list command_line;

void command_add(command_line *self, const char *word);

/* Adds the words of `text`, which blanks separate unless they stand within ' or ". */
void command_add_split(command_line *self, const char *text);
void command_add_to_key(const command_line *self, cache_key *key);

typedef struct {
    int status;            /* the exit status, or 128 plus the signal that ended it */
    bool late;             /* it was killed at its time limit */
    blob output, messages; /* stdout and stderr */
} process_result;

/* Runs the command to its end, or for `seconds` if that is not 0, with no input. `settings` are
 * NAME=VALUE, and may be NULL. False with errno set if the program could not be started. */
CHECKED bool process_run(const command_line *command, const command_line *settings, double seconds,
                         process_result *result);
void process_result_free(process_result *self);

/* The file that `program` names, looked up on PATH, or NULL. The caller frees it. */
char *process_find(const char *program);

#endif
