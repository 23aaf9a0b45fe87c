/* The headers under kernels/, which the program carries within itself. */
#ifndef WORKLOAD_HEADERS_H
#define WORKLOAD_HEADERS_H

#include "workload/cache.h"

/* Made by kernels/local.mk: each header's name and text as two strings, then an empty name. */
extern const unsigned char embedded_headers[];

typedef enum {
    HEADERS_OF_HOST, /* spillway.h and spillway/ */
    HEADERS_OF_STEP  /* all */
} header_set;

void headers_add_to_key(header_set set, cache_key *key);

/* A folder in the cache that holds these headers. The caller frees its path. */
CHECKED bool headers_unpack(header_set set, char **folder, failure *error);

#endif
