/* A workload's source, held in a problem: its file, its local includes, and its -D and -I.
 *
 * Each file is an ENTRY_SOURCE, named by its path from the folder of the workload's file. Files in
 * a -I folder elsewhere have absolute names. The entry "-I" lists those folders, one a line. */
#ifndef WORKLOAD_SOURCES_H
#define WORKLOAD_SOURCES_H

#include "base/text.h"
#include "workload/cache.h"
#include "workload/includes.h"
#include "workload/workload.h"

/* Sets the workload's name and path in `self` from the path of its file or module. */
CHECKED bool sources_name(problem *self, const char *path, failure *error);

/* Both come before sources_capture. */
CHECKED bool sources_set_defines(problem *self, const word_list *defines, failure *error);
CHECKED bool sources_set_folders(problem *self, const word_list *folders, failure *error);

/* Reads the file at the workload's path, and all that it may include from its own folder or a -I
 * folder. With `stored` not NULL, the -I folders are those of that problem. */
CHECKED bool sources_capture(problem *self, const problem *stored, failure *error);

void sources_copy(problem *self, const problem *from, entry_kind kind);

bool sources_is_file(const problem_entry *entry);

/* The name of the entry that a line of `file` includes, for the caller to free; or NULL. */
char *sources_resolve(const problem *self, const problem_entry *file, const include_line *line);

/* The workload's own file, or NULL in a problem that lacks one. */
const problem_entry *sources_main(const problem *self);

/* Each refuses, naming the first difference. */
CHECKED bool sources_check_files(const problem *stored, const problem *current, failure *error);
CHECKED bool sources_check_defines(const problem *stored, const problem *current, failure *error);

void sources_add_defines(const problem *self, text_buffer *code);
void sources_add_to_key(const problem *self, cache_key *key);

/* Writes the files into a folder of the cache, from where SOURCES_INCLUDE includes them. Compilers
 * and debuggers name the user's own files where those still hold the same text. */
#define SOURCES_INCLUDE "#include \"source-0.h\"\n"
CHECKED bool sources_unpack(const problem *self, const char *folder, failure *error);

#endif
