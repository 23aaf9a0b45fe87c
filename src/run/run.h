/* One run, from its command line or its checkpoint to its last commit. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include <semaphore.h>

#include "base/target.h"
#include "cluster/cluster.h"
#include "device/device.h"
#include "store/store.h"
#include "workload/workload.h"

typedef enum {
    START_NEW,
    START_REPLACE,         /* run --force */
    START_NEW_OR_CONTINUE, /* run --resume */
    START_CONTINUE         /* resume */
} start_mode;

typedef enum {
    ORDER_UNSAID, /* depth, or what a resumed run had */
    ORDER_DEPTH,
    ORDER_BREADTH
} search_order;

/* Where a rank sits among the others. */
typedef struct {
    uint32_t node_rank, node_ranks, device_sharers;
} rank_place;

/* What a batch lends to the runs that one thread makes, each on cluster_alone(). */
typedef struct {
    rank_place place;  /* of the rank that this process works for */
    uint32_t runs;     /* at once in this process, which divide its memory */
    uint32_t searches; /* how many of those divide the processors */
    sem_t *turns;      /* starts at `searches` */

    /* The latest run's device and what it was opened for. The batch closes it. */
    device *device;
    backend_kind backend;
    uint32_t threads;
    double gpu_share;
} batch_slot;

/* All strings are borrowed. Zero is the default of every member but `output` and `workload`. */
typedef struct {
    start_mode start;
    const char *output;
    workload_spec workload; /* under START_CONTINUE, `name` is --workload, or NULL */
    word_list words;        /* the workload's own options and arguments */
    bool stored_source;
    const char *input;
    const char *command; /* the whole command line, for the record */

    backend_kind backend;
    uint32_t threads;
    double gpu_share; /* a fraction */
    batch_slot *slot; /* NULL outside a batch */
    step_tuning tuning;
    search_order order;
    memory_cap device_memory, host_memory;
    const char *spill_dir;
    bool keep_parts;

    double checkpoint_seconds, time_limit_seconds, stall_seconds;
    double first_commit_seconds; /* of searching before the attempt's first commit, at most */
    double patience_seconds;     /* a run that has searched for longer in all is set aside */
} run_options;

typedef struct {
    manifest state;     /* the last commit; on rank 0 alone */
    workload *workload; /* for workload_present; on rank 0 alone, and NULL if it was not needed */
    bool complete;      /* on every rank; false if the run stopped and can be resumed */
    bool set_aside;     /* it stopped for `patience_seconds` */
    bool needed_device; /* it was set up and not yet complete; valid after a failure too */
} run_result;

/* Collective. On failure every rank has the same error, and the last commit stands. */
CHECKED bool run_execute(cluster *ranks, const run_options *options, run_result *result,
                         failure *error);
void run_result_free(run_result *self);

/* From now on SIGINT, SIGTERM and SIGUSR1 make this process's runs checkpoint and stop.
 * Call it before cluster_open. */
void run_catch_signals(void);

#endif
