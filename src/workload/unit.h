/* A translation unit: generated text around a workload's source, compiled through the cache. */
#ifndef WORKLOAD_UNIT_H
#define WORKLOAD_UNIT_H

#include "base/problem.h"
#include "workload/headers.h"
#include "workload/process.h"

typedef struct {
    const char *path;    /* of the unit's text */
    const char *headers; /* the folder with spillway.h */
    const command_line *flags;
} unit_files;

typedef struct {
    const char *purpose; /* completes "FILE.c does not compile ..." */
    void (*add_to_key)(cache_key *key);

    /* Refused code is no failure: it leaves `code->bytes` NULL. `*messages` is the compiler's text,
     * which the caller frees. */
    bool (*compile)(const unit_files *files, blob *code, char **messages, failure *error);
} unit_compiler;

typedef struct {
    const problem *source;
    const char *text;
    header_set headers;
    const unit_compiler *compiler;
    command_line flags;
    char **messages; /* if not NULL, receives all that the compiler said, for the caller to free */
} unit;

/* Refuses a source that does not compile. The caller frees `code->bytes`. */
CHECKED bool unit_compile(const unit *self, blob *code, failure *error);

#endif
