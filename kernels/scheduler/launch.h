/* The contract between the host and the scheduler.
 *
 * A step is compiled from a prelude of macros, the workload's file, and scheduler/scheduler.h.
 * The prelude defines:
 *
 *   SPW_HOST 0, the workload's constants and the command line's -D
 *   SPW_EMULATED              1 for emulated lanes, else 0
 *   SPW_BREADTH_FIRST         0 or 1
 *   SPW_TUNED_BLOCK_WARPS, SPW_TUNED_REGISTERS, SPW_TUNED_QUANTUM, SPW_TUNED_LANE_DEPTH
 *                             as in step_tuning
 *   SPW_DATA_name             the array's index, counting ENTRY_DATA in order
 *   SPW_TABLE_name            its offset, with ENTRY_TABLE laid in order at multiples of 16 bytes
 *   SPW_TABLE_BYTES           their size, a multiple of 16; 0 if there are none
 *   SPW_SUM_name, SPW_MIN_name, SPW_MAX_name, SPW_REAL_SUM_name, SPW_HISTOGRAM_name
 *                             named_total.index; SPW_BINS_OF_name for a histogram
 *   SPW_SUMS, SPW_EXTREMES, SPW_REALS, SPW_BINS   as in `totals`
 *   SPW_SENSE                 problem_goal.sense; unless 0, also SPW_SCORE (the field's name) and
 *                             SPW_KEEP_BEST (problem_goal.keep, with any count above 1 given as 2)
 *
 * The code exports spw_describe(spw_build *) and spw_work: on a GPU, kernels; on the CPU,
 * functions. On a GPU, the kernel spw_thin serves the modes from SPW_TALLY on. */
#ifndef SCHEDULER_LAUNCH_H
#define SCHEDULER_LAUNCH_H

#include "../spillway/shape.h"
#include "sample.h"

enum {
    SPW_MOST_DATA = 16,
    SPW_MOST_SPANS = 32,
    SPW_MOST_WORKERS = 16384,
    SPW_MESSAGE_SIZE = 200
};

/* The cells of the totals are int64_t: those of the sums, one for each extreme, those of the real
 * sums, then one for each bin. Extremes merge by maximum (a minimum is held as its complement), and
 * all others by addition. Cell i of a sum weighs 2^(32 i); of a real sum, 2^(32 i - 1074). */
enum {
    SPW_SUM_CELLS = 3,
    SPW_REAL_CELLS = 68
};

/* What the host needs to know of a compiled step. */
typedef struct {
    spw_shape shape;
    uint32_t block_threads, block_workers;
    uint32_t shared_bytes;   /* a block's */
    uint32_t batch;          /* items that a worker steps at once */
    uint32_t least_stack;    /* items that a worker's stack must hold */
    uint32_t bench_bytes;    /* a worker's room for the items of running wide steps */
    uint32_t scratch_shares; /* steps that can run at once in a block */
    uint32_t result_slack;   /* bytes that a worker can keep after the results are full */
} spw_build;

typedef enum {
    SPW_SEARCH, /* step items until there is a reason to stop */
    SPW_SHED,   /* step nothing; move items to the output */
    SPW_EXPAND, /* step a sample once, claiming bunches; all that it pushes goes to the output */
    SPW_TALLY,  /* add up the weight of a sample's strata */
    SPW_SIFT    /* copy some of a sample to the output, weighted to make up for the rest */
} spw_mode;

/* Items, one after the other. A list of spans numbers its items from 0; `end` is the number after
 * this span's last. */
typedef struct {
    void *items;
    uint64_t end;
} spw_span;

/* A worker's stack between launches, and its letterbox while it is idle. One cache line. */
typedef struct {
    uint32_t bottom, count;
    uint32_t power; /* in SPW_EXPAND */
    uint32_t unused[29];
} spw_stack_header;

/* What workers share and change. The host writes it before a launch and reads it afterwards, and in
 * between only sets `stop`. Words that are hot for different reasons are on different lines. */
typedef struct {
    uint32_t stop;
    uint32_t failed;
    int64_t bound;
    uint64_t unused_1[14];

    uint32_t busy; /* workers that have not gone idle */
    uint32_t unused_2[31];

    /* These count claims, and so may pass the end of what there is to claim. */
    uint64_t input_taken, unused_3[15];
    uint64_t first_taken, unused_4[15];
    uint64_t output_used, unused_5[15];
    uint64_t result_bytes, unused_6[15];

    uint64_t pushed, stepped, lane_slots;
    uint64_t stacked_change; /* items now on the stacks less those before, modulo 2^64 */
    int64_t failure_value;
    char failure[SPW_MESSAGE_SIZE];
    uint64_t unused_7[2];

    uint32_t idle[SPW_MOST_WORKERS / 32]; /* a bit for each worker that waits for items */
    /* The cells of the totals follow. */
} spw_control;

/* What stays fixed during a launch. */
typedef struct {
    spw_control *control;
    spw_stack_header *headers;
    void *stacks, *benches, *scratch, *results;
    const void *tables;
    const void *data[SPW_MOST_DATA];
    uint64_t scratch_size;
    uint64_t result_room; /* in bytes, without the slack */
    uint64_t first_begin, first_count;
    uint64_t input_count, output_room;
    uint64_t nanoseconds; /* the launch ends by itself after about this long */
    uint32_t mode;        /* an spw_mode */
    uint32_t workers;
    uint32_t stack_size; /* in items; a power of two */
    uint32_t take;       /* items that a worker takes from the input at once */
    uint32_t shed;       /* SPW_SHED: the most items from each stack */
    uint32_t more_input; /* 1 if the host could supply input beyond this */
    spw_span input[SPW_MOST_SPANS], output[SPW_MOST_SPANS];
    spw_sample sample;
} spw_launch;

#endif
