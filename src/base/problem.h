/* A problem: all that a run needs to start or resume, apart from its progress. It comes from the
 * workload's source and host part, travels to every rank, and is stored in the output file. */
#ifndef BASE_PROBLEM_H
#define BASE_PROBLEM_H

#include <stdint.h>

#include "base/alloc.h"
#include "spillway/shape.h"

typedef enum {
    ENTRY_SOURCE,   /* text; the workload's file comes first, then its includes as it spells them */
    ENTRY_DEFINE,   /* text; a -D of the command line */
    ENTRY_OPTION,   /* text; a workload option that was given ("" for a flag) */
    ENTRY_CONSTANT, /* text; a C literal */
    ENTRY_DATA,
    ENTRY_TABLE,
    ENTRY_LABELS, /* named after a field: the column's name, then each label, all NUL-terminated */
    ENTRY_TOTAL,  /* a total_entry */
    ENTRY_KINDS
} entry_kind;

typedef struct {
    uint32_t kind; /* an spw_total_kind */
    uint32_t bins;
} total_entry;

typedef struct {
    entry_kind kind;
    char *name;
    void *bytes; /* followed by a zero byte */
    size_t size;
    uint64_t change; /* the problem's `changes` when it was last set */
} problem_entry;

/* Inside Spillway a lower score is always better: score = sense * field. */
typedef struct {
    int64_t sense; /* 1 minimises, -1 maximises, 0 is no optimisation */
    int64_t keep;  /* a count, SPW_ALL_BEST or SPW_FIRST_HIT */
    int64_t bound; /* only scores below this are wanted; INT64_MAX if the workload set none */
    char field[SPW_NAME_SIZE];
} problem_goal;

/* Whether the run ends at its first hit, and the score `best` is one; INT64_MAX is no score. */
bool problem_has_hit(const problem_goal *goal, int64_t best);

enum {
    PATH_SIZE = 4096
};

typedef struct {
    char workload[SPW_NAME_SIZE];  /* the built-in's name, or the file's without its ending */
    char workload_path[PATH_SIZE]; /* absolute; empty for a built-in */
    char input_path[PATH_SIZE];    /* --input, absolute; empty if there is none */
    uint64_t input_fingerprint;
    uint64_t first_count;
    uint64_t scratch_size;
    uint64_t round;
    uint64_t breadth_first; /* 0 or 1 */
    problem_goal goal;
} problem_settings;

typedef struct {
    problem_settings settings;
    LIST(problem_entry) entries;   /* in the order of their first problem_set */
    uint64_t changes, old_changes; /* settings of entries: so far, and at problem_mark_old */
} problem;

/* Copies `bytes` into the entry of this kind and name, new or not. */
void problem_set(problem *self, entry_kind kind, const char *name, const void *bytes, size_t size);

/* The same without a copy: takes over `bytes`, which are from malloc and end in the zero byte. */
void problem_adopt(problem *self, entry_kind kind, const char *name, void *bytes, size_t size);

const problem_entry *problem_find(const problem *self, entry_kind kind, const char *name);
void problem_free(problem *self);

/* Between rounds, so that only what the next one changes is copied to other ranks and devices. */
void problem_mark_old(problem *self);
bool problem_is_old(const problem *self, const problem_entry *entry);

/* The settings and all but the old entries as one block of bytes for the other ranks, and from
 * there into their problem. The caller frees the block. */
void *problem_pack(const problem *self, size_t *size);
void problem_unpack(problem *self, const void *packed, size_t size);

#endif
