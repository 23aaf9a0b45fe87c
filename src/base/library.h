/* A shared library that is loaded from memory. Each load has static variables of its own. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

typedef struct {
    void *handle;
    int descriptor;
} library;

/* `name` is for messages. Refuses a library that needs a symbol that is not there. */
CHECKED bool library_load(library *self, const char *name, const void *bytes, size_t size,
                          failure *error);
void library_unload(library *self); /* takes {0} */

/* NULL if there is no such symbol. */
void *library_find(const library *self, const char *symbol);

#endif
