/* Lane primitives for the CPU back end, where a block is one warp and a warp is one lane. */
#ifndef SCHEDULER_LANES_SINGLE_H
#define SCHEDULER_LANES_SINGLE_H

#include "lanes_cpu.h"

#define SPW_LANES 1U

SPW_INLINE uint32_t spw_ballot(bool value)
{
    return value;
}

SPW_INLINE uint32_t spw_shuffle(uint32_t value, uint32_t lane)
{
    (void)lane;
    return value;
}

SPW_INLINE void spw_sync_warp(void)
{
}

SPW_INLINE bool spw_sync_block(bool value)
{
    return value;
}

SPW_INLINE void spw_rest(uint32_t looks, bool first_choice)
{
    (void)first_choice;
    spw_rest_thread(looks);
}

SPW_INLINE void spw_run_block(spw_thread_body *body, const spw_launch *launch, uint32_t block,
                              void *shared)
{
    body(launch, block, 0, shared);
}

#endif
