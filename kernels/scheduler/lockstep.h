/* Thread-wide steps from registers. The lanes share the worker's stack and even out after every
 * step, so they are all busy while the worker has an item for each. */
#ifndef SCHEDULER_LOCKSTEP_H
#define SCHEDULER_LOCKSTEP_H

/* `top` counts all items set aside in this launch, so it is never written back; `push_at` is what
 * turns that count into a height. */
SPW_INLINE void spw_set_aside(spw_context *context)
{
    uint32_t number = spw_block_fetch_add(context->top, 1);
    spw_copy_slot(spw_new_slot(context, context->push_at + number), SPW_STACK_STRIDE,
                  context->next->words, 1);
}

SPW_INLINE bool spw_holds_wide(spw_context *context)
{
    return SPW_HAS_WIDE && context->has_next && !spw_is_of_width(&context->next->slot, SPW_THREAD);
}

/* Like spw_engine_run, but counts `done` up to `steps`, and also ends when a wide item turns up.
 * Those that come first go to the bench, and count as stepped. Returns whether this lane's did. */
SPW_INLINE bool spw_run_lockstep(spw_context *context, uint32_t steps, uint32_t enough,
                                 uint32_t *done)
{
    /* Shuffled values stay in registers. The compiler also no longer sees that the lanes share one
     * `top`, and leaves it to the hardware to combine their additions, which is quicker. */
    context->top =
        (uint32_t *)(void *)spw_hold_address(&context->memory->top[context->warp], context->lane);
    steps = spw_shuffle(steps, 0);
    enough = spw_shuffle(enough, 0);

    uint32_t set_aside = *context->top;
    uint32_t before = spw_popcount(spw_ballot(context->has_next)) + context->count;
    uint32_t stepped = 0;
    context->sill = context->count;
    uint32_t active = spw_fill_lanes(context);
    bool seated = spw_holds_wide(context);
    if (seated) {
        spw_bench(context)[context->lane] = context->next->slot;
        context->has_next = false;
    }
    if (SPW_HAS_WIDE && spw_any_lane(seated))
        steps = 0;
    do {
        spw_lower_window(context, SPW_WINDOW_SLOTS - SPW_LANES * SPW_LANE_SPARE);
        context->push_at = context->count - set_aside;
        if (context->has_next)
            spw_step_next(context);
        spw_sync_warp();
        set_aside = *context->top;
        context->count = context->push_at + set_aside;
        stepped += active;
        ++*done;
        if (SPW_BREADTH_FIRST) {
            spw_empty_lanes(context);
            active = 0;
        } else {
            active = spw_fill_lanes(context);
        }
    } while (*done < steps && active > 0 && context->count < enough &&
             !spw_any_lane(context->halt || spw_holds_wide(context)));

    spw_lower_window(context, 0);
    if (context->lane == 0) {
        context->stepped += stepped;
        context->pushed += active + context->count + stepped - before;
    }
    return seated;
}

#endif
