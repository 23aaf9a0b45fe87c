/* The general engine for thread-wide steps. The lanes share the worker's stack and even out after
 * every step, so they are all busy while the worker has an item for each. */
#ifndef SCHEDULER_ENGINE_WARP_H
#define SCHEDULER_ENGINE_WARP_H

#define SPW_RESERVE (SPW_LANES * SPW_AT_LEAST_ONE((uint32_t)(SPW_PUSHES)))

/* A smaller gift would keep a whole warp busy with a few lanes. */
#ifndef SPW_SURPLUS
#define SPW_SURPLUS ((3 * SPW_LANES + 3) / 4)
#endif

/* `top` counts all items set aside in this launch, so it is never written back; `push_at` is what
 * turns that count into a height. */
SPW_INLINE void spw_set_aside(spw_context *context)
{
    uint32_t number = spw_block_fetch_add(&context->memory->top[context->warp], 1);
    spw_copy_slot(spw_stack_slot(context, context->push_at + number), SPW_STACK_STRIDE,
                  context->next->words, 1);
}

SPW_INLINE void spw_engine_run(spw_context *context, uint32_t steps, uint32_t enough)
{
    const uint32_t *top = &context->memory->top[context->warp];
    uint32_t set_aside = *top;
    uint32_t before = spw_popcount(spw_ballot(context->has_next)) + context->count;
    uint32_t stepped = 0;
    uint32_t done = 0;
    uint32_t active = spw_fill_lanes(context);
    do {
        context->push_at = context->count - set_aside;
        if (context->has_next)
            spw_step_next(context);
        spw_sync_warp();
        set_aside = *top;
        context->count = context->push_at + set_aside;
        stepped += active;
        done++;
        if (SPW_BREADTH_FIRST) {
            spw_empty_lanes(context);
            active = 0;
        } else {
            active = spw_fill_lanes(context);
        }
    } while (done < steps && active > 0 && context->count < enough && !spw_any_lane(context->halt));

    context->lane_slots += done;
    if (context->lane == 0) {
        context->stepped += stepped;
        context->pushed += active + context->count + stepped - before;
    }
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
