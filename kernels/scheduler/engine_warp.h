/* The general engine for workloads whose steps are all thread-wide. */
#ifndef SCHEDULER_ENGINE_WARP_H
#define SCHEDULER_ENGINE_WARP_H

#include "lockstep.h"

#define SPW_RESERVE (SPW_LANES * SPW_AT_LEAST_ONE((uint32_t)(SPW_PUSHES)))

/* A smaller gift would keep a whole warp busy with a few lanes. */
#define SPW_SURPLUS SPW_LANES

SPW_INLINE uint32_t spw_engine_run(spw_context *context, uint32_t steps, uint32_t enough)
{
    uint32_t done = 0;
    spw_run_lockstep(context, steps, enough, &done);
    return done;
}

SPW_INLINE uint32_t spw_engine_held(spw_context *context)
{
    return spw_popcount(spw_ballot(context->has_next));
}

SPW_INLINE void spw_engine_offer(spw_context *context)
{
    (void)context;
}

SPW_INLINE void spw_engine_park(spw_context *context)
{
    spw_empty_lanes(context);
}

#endif
