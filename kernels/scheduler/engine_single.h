/* The engine for thread-wide steps on the CPU. The one lane searches on a short stack of its own,
 * which unlike the worker's ring needs only a pointer. */
#ifndef SCHEDULER_ENGINE_SINGLE_H
#define SCHEDULER_ENGINE_SINGLE_H

#define SPW_RESERVE ((uint32_t)SPW_LANE_ROWS)
#define SPW_SURPLUS 1U

SPW_INLINE spw_slot *spw_lane_base(spw_context *context)
{
    return (spw_slot *)(void *)context->lane_stack;
}

SPW_INLINE uint32_t spw_engine_held(spw_context *context)
{
    return (uint32_t)(context->lane_free - spw_lane_base(context));
}

SPW_INLINE void spw_set_aside(spw_context *context)
{
    *context->lane_free++ = context->next->slot;
}

/* Moves all but the newest `kept` items to the worker's stack. */
SPW_INLINE void spw_lower_lane(spw_context *context, uint32_t kept)
{
    spw_slot *base = spw_lane_base(context);
    uint32_t moved = spw_engine_held(context) - kept;
    for (uint32_t i = 0; i < moved; i++)
        spw_stack_up(context, true, base + i, 1);
    memmove(base, base + moved, kept * sizeof *base);
    context->lane_free = base + kept;
}

/* Makes the newest item the next, if there is one. */
SPW_INLINE bool spw_pop(spw_context *context, spw_context *worker)
{
    if (context->lane_free > spw_lane_base(context))
        context->next->slot = *--context->lane_free;
    else if (worker->count > 0)
        context->next->slot = *spw_stack_slot(worker, --worker->count);
    else
        return false;
    return true;
}

/* All that steps change in a context, and that outlasts them. */
SPW_INLINE void spw_copy_effects(spw_context *to, const spw_context *from)
{
    to->lane_free = from->lane_free;
    to->halt = from->halt;
    to->bound = from->bound;
    for (int i = 0; i < SPW_SUMS; i++) {
        to->sum_low[i] = from->sum_low[i];
        to->sum_high[i] = from->sum_high[i];
    }
    for (int i = 0; i < SPW_EXTREMES; i++)
        to->extremes[i] = from->extremes[i];
}

/* Returns how many steps it made. A CPU has few registers, so this is a function of its own, and
 * its steps get a copy of the context: nothing else of the worker's then competes for them. Each
 * branch has its own tests, so that a step goes straight from its last push to the next step. */
static __attribute__((noinline)) uint32_t spw_search(spw_context *worker, uint32_t steps)
{
    spw_held next;
    spw_context context = *worker;
    context.next = &next;
    context.halt = 0;
    const spw_slot *full = spw_lane_base(&context) + SPW_LANE_ITEMS;
    uint32_t left = steps;
    if (!spw_pop(&context, worker))
        return 0;
    for (;;) {
        spw_step_next(&context);
        if (context.has_next) {
            if (--left == 0 || context.halt || context.lane_free >= full) {
                spw_set_aside(&context);
                break;
            }
        } else if (--left == 0 || context.halt || !spw_pop(&context, worker)) {
            break;
        }
    }
    spw_copy_effects(worker, &context);
    return steps - left;
}

SPW_INLINE uint32_t spw_engine_run(spw_context *context, uint32_t steps, uint32_t enough)
{
    if (enough == SPW_SURPLUS)
        steps = spw_lesser(steps, SPW_EAGER_STEPS);
    uint32_t before = spw_engine_held(context) + context->count;
    uint32_t stepped = spw_search(context, steps);
    context->stepped += stepped;
    context->pushed += spw_engine_held(context) + context->count + stepped - before;

    /* A stack that overflowed is brought down to half, or it would overflow again at once. */
    if (spw_engine_held(context) > SPW_LANE_ITEMS)
        spw_lower_lane(context, SPW_LANE_ITEMS / 2);
    return stepped;
}

SPW_INLINE void spw_engine_offer(spw_context *context)
{
    if (context->count == 0)
        spw_lower_lane(context, spw_engine_held(context) - 1);
}

SPW_INLINE void spw_engine_park(spw_context *context)
{
    spw_lower_lane(context, 0);
}

#endif
