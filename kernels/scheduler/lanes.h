/* The primitives that the scheduler is written over. Each set provides:
 *
 *   SPW_LANES                   lanes in a warp
 *   spw_ballot, spw_shuffle     made by all lanes of a warp together
 *   spw_sync_warp               also orders the lanes' memory accesses
 *   spw_sync_block              the same for a block; gives whether any thread passed true
 *   spw_load*, spw_store*, spw_fetch_*    single accesses to memory that other blocks share
 *   spw_block_fetch_*           the same for memory that only this block uses
 *   spw_hold_*address           an address in shared or device memory, kept in registers
 *   spw_rest, spw_nanoseconds   waiting, and a rough clock */
#ifndef SCHEDULER_LANES_H
#define SCHEDULER_LANES_H

#if SPW_GPU
#include "lanes_gpu.h"
#elif SPW_EMULATED
#include "lanes_emulated.h"
#else
#include "lanes_single.h"
#endif

SPW_INLINE bool spw_any_lane(bool value)
{
    return spw_ballot(value) != 0;
}

/* How many of the lanes in `votes` come before `lane`. */
SPW_INLINE uint32_t spw_place(uint32_t votes, uint32_t lane)
{
    return spw_popcount(votes & ((1U << lane) - 1U));
}

SPW_INLINE uint64_t spw_shuffle64(uint64_t value, uint32_t lane)
{
    uint64_t high = spw_shuffle((uint32_t)(value >> 32U), lane);
    return high << 32U | spw_shuffle((uint32_t)value, lane);
}

SPW_INLINE uint32_t spw_lesser(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

#endif
