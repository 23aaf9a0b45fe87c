/* An engine steps a worker's items. The workload decides which is compiled. Each provides:
 *
 *   SPW_RESERVE       the room that the stack must have before a run
 *   SPW_SURPLUS       the items on the stack at which some are worth giving away
 *   SPW_PUSH(...)     the body of a push
 *   spw_engine_run    up to `steps` steps in each lane; ends early when the worker must halt, or
 *                     once the stack holds `enough` items. Returns the most that a lane made
 *   spw_engine_held   how many items it holds apart from the stack
 *   spw_engine_offer  moves what others could use to the stack
 *   spw_engine_park   moves all to the stack
 *   spw_engine_serve  the block's part; called by all its warps after each turn. Returns whether
 *                     the block had no time for some of this worker's items */
#ifndef SCHEDULER_ENGINE_H
#define SCHEDULER_ENGINE_H

SPW_INLINE void spw_set_aside(spw_context *context);

/* The last item that a step pushes stays in registers, and displaces the one before. */
#define SPW_HOLD(context, member, tag, item)                                                       \
    if (spw_may_push(context)) {                                                                   \
        if ((context)->has_next)                                                                   \
            spw_set_aside(context);                                                                \
        (context)->next->slot.member = *(item);                                                    \
        SPW_SET_TAG(&(context)->next->slot, tag);                                                  \
        (context)->has_next = true;                                                                \
    }

#if SPW_HAS_WIDE
#include "engine_wide.h"
#else

#define SPW_PUSH(context, kind, member, tag, item) SPW_HOLD(context, member, tag, item)

SPW_INLINE bool spw_engine_serve(spw_context *context)
{
    (void)context;
    return false;
}

#if SPW_LANE_ITEMS > 0 && SPW_LANES == 1
#include "engine_single.h"
#elif SPW_LANE_ITEMS > 0
#include "engine_lane.h"
#else
#include "engine_warp.h"
#endif
#endif

#define SPW_DEFINE_PUSH(unused, kind, width, step)                                                 \
    SPW_INLINE void spw_push_##kind(spw_context *spw_self, const kind *spw_pushed)                 \
    {                                                                                              \
        SPW_PUSH(spw_self, kind, as_##kind, SPW_TAG_##kind, spw_pushed)                            \
    }
SPW_EACH_KIND(SPW_DEFINE_PUSH, 0)

#endif
