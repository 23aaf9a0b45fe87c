/* As much of the step API as thread-wide counting workloads need, and a kernel that steps an array
 * of items. `workload.h` is written by designs.py: it holds the constants and data of one run, and
 * includes the workload's own source. */
#ifndef BENCH_STAND_IN_CUH
#define BENCH_STAND_IN_CUH

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "standard/dialect.h" /* after the system headers, since it redefines words */
#include "workload.h"

#ifndef SPW_PUSHES
#define SPW_PUSHES 2
#endif

constexpr uint32_t THREADS = 256;
constexpr uint32_t TOTALS = SPW_SUMS + SPW_EXTREMES;
constexpr uint32_t MOST_BLOCKS = 4096;

/* Aligned, so that items move in the widest loads and stores. */
struct alignas(16) slot {
    spw_item item;
};

/* All in registers. Maxima start from zero. */
struct spw_context {
    slot pushed[SPW_PUSHES];
    uint32_t count;
    long long totals[TOTALS];
};

/* A row for each block, so that their atomics do not meet. */
__device__ long long block_totals[MOST_BLOCKS][TOTALS];

SPW_INLINE void spw_push_spw_item(spw_context *context, const spw_item *item)
{
    SPW_UNROLL
    for (uint32_t i = 0; i < SPW_PUSHES; i++)
        if (i == context->count)
            context->pushed[i].item = *item;
    context->count++;
}

SPW_INLINE void spw_add_at(spw_context *context, uint32_t index, int64_t value)
{
    context->totals[index] += value;
}

SPW_INLINE void spw_raise_at(spw_context *context, uint32_t index, int64_t value)
{
    context->totals[index] = max(context->totals[index], (long long)value);
}

SPW_INLINE const void *spw_data_at(spw_context *, uint32_t offset)
{
    return stored_data + offset;
}

SPW_INLINE const void *spw_table_at(spw_context *, uint32_t offset)
{
    return stored_tables + offset;
}

SPW_INLINE void spw_fail(spw_context *, const char *, int64_t)
{
    __trap();
}

SPW_INLINE void publish_totals(const spw_context &context)
{
    namespace groups = cooperative_groups;
    auto warp = groups::tiled_partition<32>(groups::this_thread_block());
    SPW_UNROLL
    for (uint32_t i = 0; i < TOTALS; i++) {
        long long *cell = &block_totals[blockIdx.x][i];
        long long own = context.totals[i];
        long long all = i < SPW_SUMS ? groups::reduce(warp, own, groups::plus<long long>())
                                     : groups::reduce(warp, own, groups::greater<long long>());
        if (warp.thread_rank() == 0 && i < SPW_SUMS)
            atomicAdd((unsigned long long *)cell, all);
        else if (warp.thread_rank() == 0)
            atomicMax(cell, all);
    }
}

__global__ void make_first(slot *items)
{
    spw_context context = {};
    for (uint64_t i = blockIdx.x * THREADS + threadIdx.x; i < FIRST_COUNT;
         i += gridDim.x * THREADS) {
        slot first = {};
        spw_first(&context, i, &first.item);
        items[i] = first;
    }
    publish_totals(context);
}

/* Steps each item. All threads of a block then call store(index, context) together. */
template <typename Store>
__global__ __launch_bounds__(THREADS) void step_all(const slot *items, uint32_t count, Store store)
{
    spw_context context = {};
    for (uint32_t tile = blockIdx.x * THREADS; tile < count; tile += gridDim.x * THREADS) {
        uint32_t index = tile + threadIdx.x;
        context.count = 0;
        if (index < count) {
            slot own = items[index];
            spw_step(&context, &own.item);
        }
        store(index, context);
    }
    publish_totals(context);
}

#endif
