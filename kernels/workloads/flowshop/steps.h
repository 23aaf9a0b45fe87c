/* What both kinds of step share. They number the jobs by their places in the guide, so the guide
 * itself is 0, 1, 2 and so on. */
#ifndef FLOWSHOP_STEPS_H
#define FLOWSHOP_STEPS_H

#include <spillway.h>

#include "plan.h"

SPW_RESULT(schedule, (int32_t, makespan), (uint16_t, order, JOBS));
#define SPW_KEEPS 1

/* Only makespans below this are wanted from the round. */
SPW_INLINE int32_t current_limit(spw_context *context)
{
    int32_t target = spw_table_of(context, round_plan, plan)->target;
    int32_t bound = (int32_t)spw_bound(context);
    return bound < target ? bound : target;
}

/* Gives the jobs the user's numbers. In a wide step, `found` is in shared memory. */
SPW_INLINE void keep_renamed(spw_context *context, schedule *found)
{
    const uint16_t *guide = spw_data_of(context, uint16_t, guide);
    SPW_NO_UNROLL
    for (uint32_t place = spw_lane(context); place < JOBS; place += spw_lanes(context))
        found->order[place] = (uint16_t)(guide[found->order[place]] + 1);
    spw_barrier(context);
    spw_keep(context, found);
}

/* For the root's step. `room` is overwritten. */
SPW_INLINE void keep_guide(spw_context *context, schedule *room)
{
    const round_plan *plan = spw_table_of(context, round_plan, plan);
    if (!plan->guide_is_new)
        return;
    if (spw_lane(context) == 0)
        room->makespan = plan->guide_makespan;
    SPW_NO_UNROLL
    for (uint32_t place = spw_lane(context); place < JOBS; place += spw_lanes(context))
        room->order[place] = (uint16_t)place;
    keep_renamed(context, room);
}

/* For a leaf. Keeps neither the guide nor an earlier round's schedule a second time. */
SPW_INLINE void keep_found(spw_context *context, schedule *found)
{
    if (found->makespan < spw_table_of(context, round_plan, plan)->floor)
        return;
    bool differs = false;
    SPW_NO_UNROLL
    for (uint32_t place = spw_lane(context); place < JOBS; place += spw_lanes(context))
        differs |= found->order[place] != place;
    if (!spw_any(context, differs))
        return;
    spw_add(context, schedules, spw_lane(context) == 0);
    keep_renamed(context, found);
}

/* How much search an end promises. `spread` is how far its first and last machines are apart:
 * weighing by it saves a tenth of the nodes, against taking the end with fewer children. */
SPW_INLINE uint64_t branching_cost(uint32_t children, uint32_t spread)
{
    return (uint64_t)children * (spread + 1);
}

#endif
