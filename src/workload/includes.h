/* Finds the #include lines of C text, whatever conditions they stand under. */
#ifndef WORKLOAD_INCLUDES_H
#define WORKLOAD_INCLUDES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name; /* within the text, just after the opening " or < */
    size_t length;
    bool quoted;
} include_line;

/* Finds the next one from `*cursor`, which starts as the text, and moves the cursor past it.
 * Passes over comments and literals, and over includes whose name is a macro. */
bool includes_next(const char **cursor, include_line *found);

#endif
