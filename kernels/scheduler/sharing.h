/* Balance between the workers of a device. An idle worker sets its bit and watches its own header.
 * A busy one clears that bit, which makes the idle stack its own, fills the stack and writes the
 * header. Nobody waits for a particular worker, so none need be resident; and a gift to one that
 * has left simply lies on its stack at the next launch. */
#ifndef SCHEDULER_SHARING_H
#define SCHEDULER_SHARING_H

/* One look covers a word of bits for each lane. */
#define SPW_GROUP_WORKERS (32U * SPW_LANES)

/* Enough for the taker to share in turn; more would only keep it waiting. */
#define SPW_MOST_GIVEN 256U

#define SPW_NOBODY UINT32_MAX

/* Where a busy worker looks for idle ones. */
typedef struct {
    uint32_t group;
    uint32_t random;
} spw_lookout;

SPW_INLINE void spw_look_further(spw_context *context, spw_lookout *lookout)
{
    bool more = (lookout->group + 1) * SPW_GROUP_WORKERS < context->launch->workers;
    lookout->group = more ? lookout->group + 1 : 0;
}

SPW_INLINE uint32_t spw_some_bit(uint32_t bits, uint32_t random)
{
    return (spw_lowest_bit(spw_shift_pair(bits, bits, random)) + random) % 32;
}

/* Of a word of idle bits, those of the first workers of blocks that are wholly idle. */
SPW_INLINE uint32_t spw_idle_blocks(uint32_t bits)
{
    uint32_t firsts = (uint32_t)(UINT32_MAX / (((uint64_t)1 << SPW_BLOCK_WARPS) - 1));
    SPW_UNROLL
    for (uint32_t warp = 0; warp < SPW_BLOCK_WARPS; warp++)
        firsts &= bits >> warp;
    return firsts;
}

/* Low numbers are preferred, because blocks are dealt to the multiprocessors in turn: scarce work
 * then spreads over all of them. Among those the choice is random, so that givers rarely clash. */
SPW_INLINE uint32_t spw_find_idle(spw_context *context, spw_lookout *lookout, bool whole_block)
{
    uint32_t first_word = lookout->group * SPW_LANES;
    uint32_t bits = spw_load(&context->launch->control->idle[first_word + context->lane]);
    bits = whole_block ? spw_idle_blocks(bits) : bits;
    uint32_t words = spw_ballot(bits != 0);
    spw_look_further(context, lookout);
    if (words == 0)
        return SPW_NOBODY;
    lookout->random = lookout->random * 1664525U + 1013904223U;
    uint32_t low_words = words & 0xffffU;
    uint32_t word = low_words != 0
                        ? spw_some_bit(low_words * 0x10001U, lookout->random >> 27U) % 16
                        : spw_some_bit(words | words >> 16U, lookout->random >> 27U) | 16U;
    return (first_word + word) * 32 + spw_some_bit(spw_shuffle(bits, word), lookout->random >> 22U);
}

SPW_INLINE bool spw_claim_idle(spw_context *context, uint32_t taker)
{
    uint32_t bit = 1U << taker % 32;
    uint32_t *word = &context->launch->control->idle[taker / 32];
    bool won = spw_any_lane(context->lane == 0 && (spw_fetch_and_acquire(word, ~bit) & bit) != 0);
    spw_sync_warp();
    return won;
}

/* Moves `given` of the oldest items, every `spacing`-th, to an idle worker's stack. */
SPW_INLINE void spw_hand_over(spw_context *context, uint32_t taker, uint32_t given,
                              uint32_t spacing)
{
    const spw_launch *launch = context->launch;
    /* The taker counts as busy before it can have finished the gift. */
    if (context->lane == 0)
        spw_fetch_add(&launch->control->busy, 1);
    spw_word *stack = spw_stack_of(launch, taker);
    SPW_FOR_SLOTS(i, given, context->lane)
    spw_move_slot(context->lane, spw_ring_slot(stack, launch->stack_size, i), SPW_STACK_STRIDE,
                  spw_stack_slot(context, i * spacing), SPW_STACK_STRIDE);
    spw_sync_warp();
    if (context->lane == 0)
        spw_store_release(&launch->headers[taker].count, given);

    /* What was passed over below height `given` fills the gaps above it. */
    SPW_FOR_SLOTS(i, spacing == 2 ? given / 2 : 0, context->lane)
    spw_move_slot(context->lane, spw_stack_slot(context, given + given % 2 + 2 * i),
                  SPW_STACK_STRIDE, spw_stack_slot(context, 2 * i + 1), SPW_STACK_STRIDE);
    spw_drop_oldest(context, given);
    spw_sync_warp();
}

/* Gives up to half of this worker's items to an idle one, if there is one. Returns how many. */
SPW_INLINE uint32_t spw_share(spw_context *context, spw_lookout *lookout)
{
    uint32_t half = (context->count + spw_engine_held(context)) / 2;
    if (half == 0 || (SPW_LANE_ITEMS == 0 && context->count < SPW_SURPLUS))
        return 0;
    uint32_t taker = spw_find_idle(context, lookout, false);
    if (taker == SPW_NOBODY)
        return 0;
    spw_engine_offer(context);

    /* The oldest items of a deep stack hold nearly all of its work, so the two take turns at them.
     */
    uint32_t spacing = context->count >= (SPW_LANE_ITEMS > 0 ? 2 : 2 * SPW_BATCH) ? 2 : 1;
    uint32_t given = spw_lesser(spw_lesser(half, context->count / spacing), SPW_MOST_GIVEN);
    if (given == 0 || !spw_claim_idle(context, taker))
        return 0;
    spw_hand_over(context, taker, given, spacing);
    lookout->group = 0;
    return given;
}

/* A worker keeps its last item, unless that waits behind the long steps of others in the block.
 * Then a block with nothing to do may have it. Returns how many items went. */
SPW_INLINE uint32_t spw_pass_on_last(spw_context *context, spw_lookout *lookout)
{
    uint32_t taker = SPW_NOBODY;
    lookout->group = 0;
    do
        taker = spw_find_idle(context, lookout, true);
    while (taker == SPW_NOBODY && lookout->group != 0);
    if (taker == SPW_NOBODY || !spw_claim_idle(context, taker))
        return 0;
    spw_hand_over(context, taker, 1, 1);
    return 1;
}

/* The last worker to go idle ends the launch. */
SPW_INLINE void spw_go_idle(spw_context *context)
{
    spw_control *control = context->launch->control;
    context->bottom = 0;
    spw_sync_warp();
    if (context->lane != 0)
        return;
    spw_stack_header *header = &context->launch->headers[context->worker];
    header->bottom = 0;
    spw_store(&header->count, 0);
    spw_or_release(&control->idle[context->worker / 32], 1U << context->worker % 32);
    if (spw_fetch_add(&control->busy, UINT32_MAX) == 1)
        spw_stop_all(context);
}

/* Takes over what has been given to this idle worker, if anything. */
SPW_INLINE uint32_t spw_receive(spw_context *context)
{
    const uint32_t *letterbox = &context->launch->headers[context->worker].count;
    uint32_t count = 0;
    /* Acquiring empties the multiprocessor's cache, so it is not for every look. */
    if (context->lane == 0 && spw_load(letterbox) != 0)
        count = spw_load_acquire(letterbox);
    context->count = spw_shuffle(count, 0);
    spw_sync_warp();
    return context->count;
}

#endif
