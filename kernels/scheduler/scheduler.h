/* The scheduler, written once for the GPU, the CPU and emulated lanes. It is compiled after the
 * workload's step, as one unit with it. docs/architecture.md gives the picture. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include <string.h>

/* Each of these builds on the ones before. */
// clang-format off
#include "launch.h"
#include "lanes.h"
#include "settings.h"
#include "slot.h"
#include "context.h"
#include "team.h"
#include "totals.h"
#include "draw.h"
#include "sieve.h"
#include "results.h"
#include "stack.h"
#include "engine.h"
#include "queue.h"
#include "sharing.h"
#include "worker.h"
// clang-format on

SPW_INLINE void spw_fill_block_memory(const spw_launch *launch, spw_block_memory *memory,
                                      uint32_t thread)
{
    const int threads = (int)SPW_BLOCK_THREADS;
    for (int i = (int)thread; i < SPW_TABLE_BYTES / (int)sizeof(spw_quad); i += threads)
        memory->tables[i] = ((const spw_quad *)launch->tables)[i];
    for (int i = (int)thread; SPW_BINS > 0 && i < SPW_BINS; i += threads)
        memory->bins[i] = 0;
    if (thread < SPW_BLOCK_WARPS) {
        memory->top[thread] = 0;
        memory->benched[thread] = 0;
    }
    spw_sync_block(false);
}

SPW_INLINE void spw_run_thread(const spw_launch *launch, uint32_t block, uint32_t thread,
                               void *shared)
{
    spw_held next;
    memset(&next, 0, sizeof next);
    int64_t real_cells[SPW_AT_LEAST_ONE(SPW_REAL_WORDS)];
    spw_context context = {.launch = launch};
    context.memory = (spw_block_memory *)shared;
    context.lane = thread % SPW_LANES;
    /* The shuffle tells the compiler that all lanes agree, which frees registers. */
    context.warp = spw_shuffle(thread / SPW_LANES, 0);
    context.owner = context.warp;
    context.worker = block * SPW_BLOCK_WARPS + context.warp;
    context.stack = (spw_word *)spw_hold_device_address(spw_stack_of(launch, context.worker));
    context.next = &next;
    context.real_cells = real_cells;
    context.bound =
        (int64_t)spw_shuffle64(spw_load64((const uint64_t *)&launch->control->bound), 0);
#if SPW_LANE_ITEMS > 0
    context.lane_stack = spw_hold_address(
        &context.memory->lane_rows[1 + context.warp * SPW_LANE_ROWS][context.lane], context.lane);
    context.lane_free = (spw_slot *)(void *)context.lane_stack;
#endif
    spw_clear_totals(&context);
    spw_fill_block_memory(launch, context.memory, thread);

    spw_live(&context);

    if (SPW_BINS > 0) {
        spw_sync_block(false);
        spw_report_bins(&context, thread);
    }
}

#define SPW_DESCRIBE_KIND(unused, kind, width, step) spw_describe_##kind,
#define SPW_DESCRIBE_LIST(field, type, name, most) SPW_DESCRIBE_FIELD(field, type, name, most, 0)

/* `build` starts zeroed. */
SPW_INLINE void spw_fill_build(spw_build *spw_built)
{
    SPW_HEAD(SPW_EACH_KIND(SPW_DESCRIBE_KIND, 0) 0)(&spw_built->shape.item);
    spw_built->shape.item.size = sizeof(spw_slot);
#ifdef SPW_KEEPS
    spw_describe_spw_result(&spw_built->shape.result);
#ifdef SPW_LIST
    SPW_APPLY(SPW_DESCRIBE_LIST, &spw_built->shape.list, SPW_LIST);
#endif
#endif
    spw_built->block_threads = SPW_BLOCK_THREADS;
    spw_built->block_workers = SPW_BLOCK_WARPS;
    spw_built->shared_bytes = sizeof(spw_block_memory);
    spw_built->batch = SPW_BATCH;
    spw_built->least_stack = 2 * SPW_RESERVE + 2 * SPW_BATCH;
    spw_built->bench_bytes = SPW_HAS_WIDE ? SPW_BATCH * sizeof(spw_slot) : 0;
    spw_built->scratch_shares = SPW_SCRATCH_SHARES;
    spw_built->result_slack = SPW_RESULT_SLACK;
}

#if SPW_GPU

extern "C" __global__ void spw_describe(spw_build *build)
{
    spw_fill_build(build);
}

extern "C" __global__ void SPW_LAUNCH_BOUNDS spw_work(const __grid_constant__ spw_launch launch)
{
    extern __shared__ spw_quad spw_block_quads[];
    spw_run_thread(&launch, blockIdx.x, threadIdx.x, spw_block_quads);
}

/* Within spw_work it would change how the steps' registers are allotted. */
extern "C" __global__ void __launch_bounds__(SPW_BLOCK_THREADS)
    spw_thin(const __grid_constant__ spw_launch launch)
{
    spw_run_sieve(&launch, blockIdx.x, threadIdx.x);
}

#else

#define SPW_EXPORT __attribute__((visibility("default")))
SPW_EXPORT void spw_describe(spw_build *build);
SPW_EXPORT void spw_work(const spw_launch *launch, uint32_t block, void *shared);

void spw_describe(spw_build *build)
{
    spw_fill_build(build);
}

static void spw_thread(const spw_launch *launch, uint32_t block, uint32_t thread, void *shared)
{
    spw_run_thread(launch, block, thread, shared);
}

static void spw_sieve_thread(const spw_launch *launch, uint32_t block, uint32_t thread,
                             void *shared)
{
    (void)shared;
    spw_run_sieve(launch, block, thread);
}

void spw_work(const spw_launch *launch, uint32_t block, void *shared)
{
    if (launch->mode >= SPW_TALLY)
        spw_run_block(spw_sieve_thread, launch, block, shared);
    else
        spw_run_block(spw_thread, launch, block, shared);
}

#endif
#endif
