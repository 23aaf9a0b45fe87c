/* A worker's stack: a ring of slots in device memory, which is also where its items stay between
 * launches. The oldest are at the bottom, and are the ones given away. During steps in lockstep,
 * the newest may lie in a window, which is a short ring in shared memory. */
#ifndef SCHEDULER_STACK_H
#define SCHEDULER_STACK_H

/* Lanes that each move one item meet neighbouring words if a warp's worth of slots is interleaved.
 * Wide steps want whole items. */
#define SPW_STACK_STRIDE (SPW_HAS_WIDE ? 1U : SPW_LANES)

/* A stack has under 2^32 words, unless steps push very many. Its addresses are then cheaper. */
#define SPW_SHORT_STACKS ((uint64_t)(SPW_PUSHES)*SPW_WORDS < 1U << 24U)

SPW_INLINE spw_word *spw_stack_of(const spw_launch *launch, uint32_t worker)
{
    return (spw_word *)launch->stacks + (size_t)worker * launch->stack_size * SPW_WORDS;
}

SPW_INLINE spw_word *spw_ring_slot(spw_word *ring, uint32_t size, uint32_t position)
{
    uint32_t slot = position & (size - 1);
    uint32_t within = slot % SPW_STACK_STRIDE;
    size_t word = (size_t)(slot - within) * SPW_WORDS + within;
    return ring + (SPW_SHORT_STACKS ? (uint32_t)word : word);
}

/* The slot at `height` above the bottom of this worker's stack. */
SPW_INLINE spw_word *spw_stack_slot(spw_context *context, uint32_t height)
{
    return spw_ring_slot(context->stack, context->launch->stack_size, context->bottom + height);
}

SPW_INLINE spw_word *spw_window_slot(spw_context *context, uint32_t height)
{
    spw_word *window = &context->memory->windows[context->warp * SPW_WINDOW_WORDS];
    return spw_ring_slot(window, SPW_WINDOW_SLOTS, height);
}

/* Where an item that is set aside goes. */
SPW_INLINE spw_word *spw_new_slot(spw_context *context, uint32_t height)
{
    return SPW_HAS_WINDOW ? spw_window_slot(context, height) : spw_stack_slot(context, height);
}

/* Where the item at `height` lies during steps in lockstep. */
SPW_INLINE spw_word *spw_old_slot(spw_context *context, uint32_t height)
{
    return SPW_HAS_WINDOW && height >= context->sill ? spw_window_slot(context, height)
                                                     : spw_stack_slot(context, height);
}

/* Moves the window's oldest items to the stack's own ring, until at most `most` are left. */
SPW_INLINE void spw_lower_window(spw_context *context, uint32_t most)
{
    if (!SPW_HAS_WINDOW)
        return;
    context->sill = spw_lesser(context->sill, context->count);
    SPW_KEEP_ROLLED
    while (context->count - context->sill > most) {
        uint32_t height = context->sill + context->lane;
        if (height < context->count)
            spw_copy_slot(spw_stack_slot(context, height), SPW_STACK_STRIDE,
                          spw_window_slot(context, height), SPW_STACK_STRIDE);
        context->sill = spw_lesser(context->sill + SPW_LANES, context->count);
        spw_sync_warp();
    }
}

SPW_INLINE void spw_drop_oldest(spw_context *context, uint32_t count)
{
    context->bottom += count;
    context->count -= count;
}

/* The height of the item that is `place`-th in line to run. */
SPW_INLINE uint32_t spw_height_in_line(spw_context *context, uint32_t place)
{
    return SPW_BREADTH_FIRST ? place : context->count - 1 - place;
}

SPW_INLINE void spw_drop_next(spw_context *context, uint32_t count)
{
    if (SPW_BREADTH_FIRST)
        spw_drop_oldest(context, count);
    else
        context->count -= count;
}

/* Each lane with `adding` set adds the item at `item`, whose words are `stride` apart. */
SPW_INLINE void spw_stack_up(spw_context *context, bool adding, const spw_word *item,
                             uint32_t stride)
{
    uint32_t adders = spw_ballot(adding);
    if (adding) {
        spw_word *slot = spw_stack_slot(context, context->count + spw_place(adders, context->lane));
        spw_copy_slot(slot, SPW_STACK_STRIDE, item, stride);
    }
    context->count += spw_popcount(adders);
    spw_sync_warp();
}

/* Gives each lane without a next item one from the stack, while there are any. Returns how many
 * lanes then have one. */
SPW_INLINE uint32_t spw_fill_lanes(spw_context *context)
{
    uint32_t empty = spw_ballot(!context->has_next);
    uint32_t place = spw_place(empty, context->lane);
    if (!context->has_next && place < context->count) {
        const spw_word *slot = spw_old_slot(context, spw_height_in_line(context, place));
        spw_copy_slot(context->next->words, 1, slot, SPW_STACK_STRIDE);
        context->has_next = true;
    }
    uint32_t filled = spw_lesser(spw_popcount(empty), context->count);
    spw_drop_next(context, filled);
    spw_sync_warp();
    return SPW_LANES - spw_popcount(empty) + filled;
}

SPW_INLINE void spw_empty_lanes(spw_context *context)
{
    spw_stack_up(context, context->has_next, context->next->words, 1);
    context->has_next = false;
}

/* Steps this lane's next item. */
SPW_INLINE void spw_step_next(spw_context *context)
{
    spw_held current = *context->next;
    context->has_next = false;
    spw_call_step(context, &current.slot, SPW_THREAD);
}

#endif
