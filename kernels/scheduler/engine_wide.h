/* The engine for workloads with warp-wide or block-wide steps. A worker moves a batch from its
 * stack to its bench, where items stay while they run: thread-wide ones side by side, then
 * warp-wide ones in turn, then block-wide ones, with the help of the block's other workers. `top`
 * holds the ring position of the next push. Small thread-wide items skip the bench, and run in
 * lockstep until a wide one turns up. */
#ifndef SCHEDULER_ENGINE_WIDE_H
#define SCHEDULER_ENGINE_WIDE_H

#include "lockstep.h"

#define SPW_RESERVE (SPW_BATCH * SPW_AT_LEAST_ONE((uint32_t)(SPW_PUSHES)))
#define SPW_SURPLUS 2U

/* All kinds share one size of slot, and a longer one would crowd a lane's registers. */
#define SPW_MOST_HELD_BYTES 64U
enum {
    SPW_IN_LOCKSTEP = SPW_HAS_WIDTH(SPW_THREAD) && sizeof(spw_slot) <= SPW_MOST_HELD_BYTES
};

/* Only one wide step at a time pushes on a stack, so its lanes can count for themselves. */
SPW_INLINE spw_slot *spw_next_slot(spw_context *context)
{
    uint32_t position = context->width == SPW_THREAD
                            ? spw_block_fetch_add(&context->memory->top[context->warp], 1)
                            : context->push_at + context->pushes - 1;
    spw_word *stack = spw_stack_of(context->launch, spw_owning_worker(context));
    return (spw_slot *)(void *)spw_ring_slot(stack, context->launch->stack_size, position);
}

#define SPW_PUSH(context, kind, member, tag, item)                                                 \
    if (SPW_IN_LOCKSTEP && (context)->width == SPW_THREAD) {                                       \
        SPW_HOLD(context, member, tag, item)                                                       \
    } else if (spw_may_push(context)) {                                                            \
        spw_slot *spw_target = spw_next_slot(context);                                             \
        spw_barrier(context);                                                                      \
        SPW_TEAM_ASSIGN(context, kind, &spw_target->member, item);                                 \
        if (spw_lane(context) == 0)                                                                \
            SPW_SET_TAG(spw_target, tag);                                                          \
        spw_barrier(context);                                                                      \
    }

/* A team's time at the benches. Nobody else can have the items there, so it lasts one quantum. */
typedef struct {
    uint32_t began;
    bool is_over;
} spw_sitting;

/* Whether a sitting of a team of this width can have more than one item. */
#define SPW_ITEMS_WAIT_FOR(width) (SPW_BATCH > 1 || ((width) == SPW_BLOCK && SPW_BLOCK_WARPS > 1))

SPW_INLINE spw_sitting spw_begin_sitting(uint32_t width)
{
    spw_sitting sitting = {SPW_ITEMS_WAIT_FOR(width) ? (uint32_t)spw_nanoseconds() : 0, false};
    return sitting;
}

/* The team steps the items at the given places of the owner's bench, in turn. Returns the places
 * that are left. */
SPW_INLINE uint32_t spw_step_together(spw_context *context, uint32_t places, uint32_t width,
                                      spw_sitting *sitting)
{
    uint32_t *top = &context->memory->top[context->owner];
    context->width = width;
    context->push_at = *top;
    if (SPW_SENSE && (SPW_SEVERAL_KINDS || width == SPW_BLOCK))
        context->bound = spw_reduce_min(context, context->bound);
    do {
        spw_call_step(context, spw_bench(context) + spw_lowest_bit(places), width);
        context->push_at += context->pushes;
        spw_barrier(context);
        places = SPW_BATCH > 1 ? places & (places - 1) : 0;
        if (SPW_ITEMS_WAIT_FOR(width) && !spw_by_levels(context)) {
            uint32_t took = (uint32_t)spw_nanoseconds() - sitting->began;
            sitting->is_over = spw_any(context, took > SPW_LONG_QUANTUM_NS);
        }
    } while (places != 0 && !sitting->is_over);
    if (spw_lane(context) == 0)
        *top = context->push_at;
    return places;
}

/* Takes items that have not run back from the given places of this worker's bench. */
SPW_INLINE void spw_unseat(spw_context *context, uint32_t places)
{
    if (places == 0)
        return;
    bool rises = places >> context->lane & 1U;
    spw_stack_up(context, rises, (spw_word *)(void *)(spw_bench(context) + context->lane), 1);
    context->stepped -= rises;
}

SPW_INLINE void spw_begin_pushes(spw_context *context)
{
    if (context->lane == 0)
        context->memory->top[context->warp] = context->bottom + context->count;
    spw_sync_warp();
}

SPW_INLINE void spw_end_pushes(spw_context *context)
{
    spw_sync_warp();
    uint32_t count = context->memory->top[context->warp] - context->bottom;
    if (context->lane == 0)
        context->pushed += count - context->count;
    context->count = count;
    spw_sync_warp();
}

/* Fills the bench, and steps its thread-wide items. Returns whether this lane's place is taken. */
SPW_INLINE bool spw_seat_batch(spw_context *context)
{
    spw_slot *bench = spw_bench(context);
    uint32_t batch = spw_lesser(context->count, SPW_BATCH);
    SPW_FOR_SLOTS(place, batch, context->lane)
    spw_move_slot(context->lane, (spw_word *)(void *)(bench + place), 1,
                  spw_stack_slot(context, spw_height_in_line(context, place)), 1);
    spw_drop_next(context, batch);
    spw_begin_pushes(context);

    bool seated = context->lane < batch;
    if (SPW_HAS_WIDTH(SPW_THREAD) && seated)
        spw_call_step(context, bench + context->lane, SPW_THREAD);
    context->stepped += seated;
    return seated;
}

/* Steps a batch, or several in lockstep, and counts them. Returns the block-wide items' places. */
SPW_INLINE uint32_t spw_step_batch(spw_context *context, uint32_t steps, uint32_t enough,
                                   uint32_t *done)
{
    bool seated = false;
    if (SPW_IN_LOCKSTEP) {
        seated = spw_run_lockstep(context, steps, enough, done);
        spw_empty_lanes(context);
        spw_begin_pushes(context);
    } else {
        seated = spw_seat_batch(context);
        ++*done;
    }
    spw_sync_warp();
    const spw_slot *own = spw_bench(context) + (seated ? context->lane : 0);
    uint32_t for_warp = spw_ballot(seated && spw_is_of_width(own, SPW_WARP));
    uint32_t left = 0;
    if (SPW_HAS_WIDTH(SPW_WARP) && for_warp != 0) {
        spw_sitting sitting = spw_begin_sitting(SPW_WARP);
        left = spw_step_together(context, for_warp, SPW_WARP, &sitting);
    }
    uint32_t for_block = spw_ballot(seated && spw_is_of_width(own, SPW_BLOCK));
    spw_end_pushes(context);
    spw_unseat(context, left);
    return for_block;
}

/* Wide steps differ so much in length that a quantum fitted to the last ones may take far too long,
 * and beside them a look at the clock is cheap. */
SPW_INLINE uint32_t spw_engine_run(spw_context *context, uint32_t steps, uint32_t enough)
{
    uint64_t deadline = spw_nanoseconds() + SPW_LONG_QUANTUM_NS;
    uint32_t for_block = 0;
    uint32_t done = 0;
    do
        for_block = spw_step_batch(context, steps, enough, &done);
    while (done < steps && for_block == 0 && context->count > 0 && context->count < enough &&
           !spw_any_lane(context->halt || spw_nanoseconds() > deadline));
    if (context->lane == 0)
        context->memory->benched[context->warp] = for_block;
    return done;
}

SPW_INLINE bool spw_engine_serve(spw_context *context)
{
    if (!SPW_HAS_WIDTH(SPW_BLOCK))
        return false;
    uint32_t *benched = context->memory->benched;
    spw_begin_pushes(context);
    spw_sync_block(false);
    spw_sitting sitting = spw_begin_sitting(SPW_BLOCK);
    uint32_t own_left = 0;
    for (context->owner = 0; context->owner < SPW_BLOCK_WARPS; context->owner++) {
        uint32_t left = benched[context->owner];
        if (left != 0 && !sitting.is_over)
            left = spw_step_together(context, left, SPW_BLOCK, &sitting);
        own_left = context->owner == context->warp ? left : own_left;
    }
    context->owner = context->warp;
    spw_sync_block(false);
    if (context->lane == 0)
        benched[context->warp] = 0;
    spw_end_pushes(context);
    spw_unseat(context, own_left);
    return own_left != 0;
}

/* The bench is empty between turns. */
SPW_INLINE uint32_t spw_engine_held(spw_context *context)
{
    (void)context;
    return 0;
}

SPW_INLINE void spw_engine_offer(spw_context *context)
{
    (void)context;
}

SPW_INLINE void spw_engine_park(spw_context *context)
{
    (void)context;
}

#endif
