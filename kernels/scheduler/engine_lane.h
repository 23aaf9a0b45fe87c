/* The engine for steps of a few instructions. Each lane searches on a small stack of its own in
 * shared memory, with no word to the others until the quantum ends. */
#ifndef SCHEDULER_ENGINE_LANE_H
#define SCHEDULER_ENGINE_LANE_H

#define SPW_RESERVE (SPW_LANES * ((uint32_t)SPW_LANE_ROWS + 1))
#define SPW_SURPLUS 1U

#define SPW_ROW_BYTES ((int32_t)(SPW_LANE_ROW_WORDS * sizeof(spw_word)))
#define SPW_HIGHEST_TOP ((int32_t)(SPW_LANE_ROWS - SPW_LANE_SPARE) * SPW_ROW_BYTES)

/* A stack that overflowed is brought down to half, or it would overflow again at once. */
#define SPW_RELIEVED_TOP (SPW_HIGHEST_TOP / SPW_ROW_BYTES / 2 * SPW_ROW_BYTES)

SPW_INLINE spw_word *spw_lane_slot(spw_context *context, int32_t top)
{
    return (spw_word *)(void *)(context->lane_stack + top);
}

SPW_INLINE void spw_set_aside(spw_context *context)
{
    spw_copy_slot(spw_lane_slot(context, context->lane_top), SPW_LANES, context->next->words, 1);
    context->lane_top += SPW_ROW_BYTES;
}

SPW_INLINE uint32_t spw_lane_items(spw_context *context)
{
    return (uint32_t)(context->lane_top / SPW_ROW_BYTES) + context->has_next;
}

/* Each lane moves its oldest items to the worker's stack, until its top is at most `top`. */
SPW_INLINE void spw_lower_lanes(spw_context *context, int32_t top)
{
    int32_t moved = 0;
    for (int32_t row = 0; spw_any_lane(context->lane_top - row > top); row += SPW_ROW_BYTES) {
        bool moving = context->lane_top - row > top;
        spw_stack_up(context, moving, spw_lane_slot(context, row), SPW_LANES);
        moved += moving ? SPW_ROW_BYTES : 0;
    }
    context->lane_top -= moved;
    for (int32_t row = 0; moved > 0 && row < context->lane_top; row += SPW_ROW_BYTES)
        spw_copy_slot(spw_lane_slot(context, row), SPW_LANES, spw_lane_slot(context, row + moved),
                      SPW_LANES);
}

SPW_INLINE void spw_lower_lanes_by_one(spw_context *context)
{
    spw_lower_lanes(context, context->lane_top > 0 ? context->lane_top - SPW_ROW_BYTES : 0);
}

/* Returns how many steps this lane made. One comparison finds both an empty and a full stack. */
SPW_INLINE uint32_t spw_search_lane(spw_context *context, uint32_t steps)
{
    uint32_t left = steps;
    do {
        spw_step_next(context);
        if (!context->has_next) {
            context->lane_top -= SPW_ROW_BYTES;
            spw_copy_slot(context->next->words, 1, spw_lane_slot(context, context->lane_top),
                          SPW_LANES);
        }
        left--;
    } while (left > 0 && (uint32_t)context->lane_top <= (uint32_t)SPW_HIGHEST_TOP &&
             !context->halt);
    context->has_next = context->lane_top >= 0;
    if (!context->has_next)
        context->lane_top = 0;
    return steps - left;
}

SPW_INLINE uint32_t spw_engine_run(spw_context *context, uint32_t steps, uint32_t enough)
{
    if (enough == SPW_SURPLUS)
        steps = spw_lesser(steps, SPW_EAGER_STEPS);
    if (spw_popcount(spw_ballot(!context->has_next)) > context->count)
        spw_lower_lanes_by_one(context);
    spw_fill_lanes(context);

    uint32_t before = spw_lane_items(context);
    uint32_t stepped = 0;
    /* Cleared here, where the compiler sees it, so that a step that cannot halt never tests it. */
    context->halt = false;
    if (context->has_next)
        stepped = spw_search_lane(context, steps);
    context->stepped += stepped;
    context->pushed += spw_lane_items(context) + stepped - before;

    spw_lower_lanes(context, context->lane_top > SPW_HIGHEST_TOP ? SPW_RELIEVED_TOP : INT32_MAX);
    return spw_across_warp32(context->lane, stepped, SPW_GREATEST);
}

SPW_INLINE uint32_t spw_engine_held(spw_context *context)
{
    return spw_across_warp32(context->lane, spw_lane_items(context), SPW_ADD);
}

SPW_INLINE void spw_engine_offer(spw_context *context)
{
    if (context->count < SPW_LANES)
        spw_lower_lanes_by_one(context);
}

SPW_INLINE void spw_engine_park(spw_context *context)
{
    spw_lower_lanes(context, 0);
    spw_empty_lanes(context);
}

#endif
