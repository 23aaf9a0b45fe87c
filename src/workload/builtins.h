/* The built-in workloads: modules beside the program in a build tree, or installed with it. */
#ifndef WORKLOAD_BUILTINS_H
#define WORKLOAD_BUILTINS_H

#include "base/text.h"

/* Their names, in order. */
text_list builtins_list(void);

/* The path of this one's module, for the caller to free; NULL if there is no such built-in. */
char *builtins_find(const char *name);

#endif
