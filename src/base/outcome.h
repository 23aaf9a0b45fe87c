/* How far a run has come: what a checkpoint records, and what a summary shows. */
#ifndef BASE_OUTCOME_H
#define BASE_OUTCOME_H

#include "base/totals.h"

/* Counts of items, over all attempts. At any cut, first + pushed = stepped + pending. */
typedef struct {
    int128 first, pushed, stepped;
    int128 pending;    /* on a run ended by its first hit: the items that were dropped */
    int128 stolen;     /* moved to idle ranks */
    int128 overflow;   /* moved to other ranks for lack of room */
    int128 host, disk; /* moved to these tiers */
} item_counts;

bool outcome_counts_balance(const item_counts *counts);

/* Work that has yet to enter that account. */
typedef struct {
    uint64_t first; /* first items not yet made */
    uint64_t
        input; /* rows or bytes of --input not yet read; a CSV's rows are not known till then */
} unstarted_work;

typedef enum {
    RUN_RUNNING,
    RUN_STOPPED,
    RUN_COMPLETE
} run_state;

/* Plain numbers, so that they can be sent and stored as they are. */
typedef struct {
    item_counts counts;
    uint64_t state;   /* a run_state */
    uint64_t on_gpu;  /* 0 or 1, in the latest attempt */
    uint64_t ranks;   /* in the latest attempt */
    uint64_t results; /* committed */
    uint64_t digest;  /* of those results, whatever their order */
    int64_t best;     /* score of the best result (see problem_goal); INT64_MAX if there is none */
    int64_t bound;    /* only scores below this are still wanted */
    double total_seconds, search_seconds;
    double fraction_done, seconds_left; /* estimates; negative when unknown */
    unstarted_work unstarted;           /* not stored, since the list of parts has it */
} run_figures;

/* The items that wait, made or not, apart from the unread rows of --input. */
int128 outcome_waiting(const run_figures *figures);

/* "running", "stopped" or "complete". */
const char *outcome_state_name(const run_figures *figures);

typedef struct {
    run_figures figures;
    totals totals;
    void *witness; /* a best result as one record of a result stream, or NULL; owned */
} run_outcome;

void outcome_free(run_outcome *self);

#endif
