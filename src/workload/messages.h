/* A compiler's messages, as the author of a workload should see them. */
#ifndef WORKLOAD_MESSAGES_H
#define WORKLOAD_MESSAGES_H

#include "workload/unit.h"

/* Leaves out what concerns the generated files, and errors that only follow from earlier ones.
 * Adds a line of advice for each common mistake. The caller frees the text. */
char *messages_explain(const char *messages, const unit_files *files) RETURNS_MEMORY;

#endif
