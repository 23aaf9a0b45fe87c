/* The device queue as one launch sees it: input that the host laid out before, first items to be
 * made, and output that the host will sort into later input. Each is claimed with one atomic
 * addition, and nothing in them is read and written in the same launch. */
#ifndef SCHEDULER_QUEUE_H
#define SCHEDULER_QUEUE_H

/* Claims up to `wanted` of `limit` places, from `*at`. Returns how many it got. */
SPW_INLINE uint32_t spw_claim(spw_context *context, uint64_t *claimed, uint64_t limit,
                              uint32_t wanted, uint64_t *at)
{
    if (limit == 0 || wanted == 0)
        return 0;
    uint64_t first = 0;
    if (context->lane == 0)
        first = spw_fetch_add64(claimed, wanted);
    *at = spw_shuffle64(first, 0);
    if (*at >= limit)
        return 0;
    return limit - *at < wanted ? (uint32_t)(limit - *at) : wanted;
}

SPW_INLINE spw_word *spw_span_slot(const spw_span *spans, uint64_t number)
{
    uint32_t span = 0;
    SPW_UNROLL
    for (uint32_t stride = SPW_MOST_SPANS / 2; stride > 0; stride /= 2)
        span += spans[span + stride - 1].end <= number ? stride : 0;
    uint64_t begin = span > 0 ? spans[span - 1].end : 0;
    return (spw_word *)spans[span].items + (number - begin) * SPW_WORDS;
}

SPW_INLINE uint32_t spw_take_queued(spw_context *context, uint32_t wanted)
{
    const spw_launch *launch = context->launch;
    uint64_t at = 0;
    uint32_t got =
        spw_claim(context, &launch->control->input_taken, launch->input_count, wanted, &at);
    if (launch->mode == SPW_EXPAND && got > 0)
        got = spw_open_bunch(context, &at);
    SPW_FOR_SLOTS(i, got, context->lane)
    spw_move_slot(context->lane, spw_stack_slot(context, context->count + i), SPW_STACK_STRIDE,
                  spw_span_slot(launch->input, at + i), 1);
    context->count += got;
    spw_sync_warp();
    return got;
}

#define SPW_IF_FIRST_KIND(unused, kind, width, step) &spw_made->as_##kind,
#define SPW_HEAD(...) SPW_HEAD_NOW(__VA_ARGS__)
#define SPW_HEAD_NOW(head, ...) head

SPW_INLINE void spw_make_first(spw_context *context, uint64_t index, spw_slot *spw_made)
{
    memset(spw_made, 0, sizeof *spw_made);
    context->width = SPW_THREAD;
    spw_first(context, index, SPW_HEAD(SPW_EACH_KIND(SPW_IF_FIRST_KIND, 0) 0));
}

/* The lowest index goes where it will run first. */
SPW_INLINE uint32_t spw_take_first(spw_context *context, uint32_t wanted)
{
    const spw_launch *launch = context->launch;
    uint64_t at = 0;
    uint32_t got =
        spw_claim(context, &launch->control->first_taken, launch->first_count, wanted, &at);
    SPW_KEEP_ROLLED
    for (uint32_t i = context->lane; i < got; i += SPW_LANES) {
        spw_word *slot =
            spw_stack_slot(context, context->count + (SPW_BREADTH_FIRST ? i : got - 1 - i));
#if SPW_HAS_WIDE
        spw_make_first(context, spw_first_index(launch, at + i), (spw_slot *)(void *)slot);
#else
        spw_held made;
        spw_make_first(context, spw_first_index(launch, at + i), &made.slot);
        spw_copy_slot(slot, SPW_STACK_STRIDE, made.words, 1);
#endif
    }
    context->count += got;
    spw_sync_warp();
    return got;
}

/* Stacks up to `wanted` more items, and returns how many. None means none for the whole launch. */
SPW_INLINE uint32_t spw_take_input(spw_context *context, uint32_t wanted)
{
    uint32_t got = spw_take_queued(context, wanted);
    return got > 0 ? got : spw_take_first(context, wanted);
}

/* Moves the oldest or the newest `count` items to the output; false if some did not fit. */
SPW_INLINE bool spw_spill(spw_context *context, uint32_t count, bool newest)
{
    const spw_launch *launch = context->launch;
    uint64_t at = 0;
    uint32_t got =
        spw_claim(context, &launch->control->output_used, launch->output_room, count, &at);
    if (launch->mode == SPW_EXPAND)
        spw_weigh_children(context, at, got);
    uint32_t lowest = newest ? context->count - got : 0;
    SPW_FOR_SLOTS(i, got, context->lane)
    spw_move_slot(context->lane, spw_span_slot(launch->output, at + i), 1,
                  spw_stack_slot(context, lowest + i), SPW_STACK_STRIDE);
    if (newest)
        context->count -= got;
    else
        spw_drop_oldest(context, got);
    spw_sync_warp();
    return got == count;
}

/* Whether a new launch would have input, now that this one has no more. */
SPW_INLINE bool spw_host_has_more(spw_context *context)
{
    const spw_launch *launch = context->launch;
    return launch->more_input != 0 ||
           spw_any_lane(context->lane == 0 && spw_load64(&launch->control->output_used) > 0);
}

#endif
