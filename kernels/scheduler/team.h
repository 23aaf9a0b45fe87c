/* The lanes that run one step together: a thread, a warp or a block. */
#ifndef SCHEDULER_TEAM_H
#define SCHEDULER_TEAM_H

typedef enum {
    SPW_ADD,
    SPW_LEAST,
    SPW_GREATEST,
    SPW_ADD_REAL
} spw_operation;

typedef union {
    uint64_t bits;
    double real;
} spw_real_bits;

SPW_INLINE uint64_t spw_combine(uint64_t a, uint64_t b, spw_operation operation)
{
    if (operation == SPW_ADD)
        return a + b;
    if (operation != SPW_ADD_REAL)
        return ((int64_t)a < (int64_t)b) == (operation == SPW_LEAST) ? a : b;
    spw_real_bits sum = {a};
    spw_real_bits term = {b};
    sum.real += term.real;
    return sum.bits;
}

SPW_INLINE uint64_t spw_across_warp(uint32_t lane, uint64_t value, spw_operation operation)
{
    SPW_UNROLL
    for (uint32_t distance = SPW_LANES / 2; distance > 0; distance /= 2)
        value = spw_combine(value, spw_shuffle64(value, lane ^ distance), operation);
    return value;
}

SPW_INLINE uint32_t spw_across_warp32(uint32_t lane, uint32_t value, spw_operation operation)
{
#ifdef SPW_WARP_REDUCE
    (void)lane;
    if (operation == SPW_ADD)
        return SPW_WARP_REDUCE(add, value);
    return operation == SPW_LEAST ? SPW_WARP_REDUCE(min, value) : SPW_WARP_REDUCE(max, value);
#else
    return (uint32_t)spw_across_warp(lane, value, operation);
#endif
}

/* Lets all threads of the block read each warp's value in `partial`, until their next barrier. */
SPW_INLINE const uint64_t *spw_post_partial(spw_context *context, uint64_t of_warp)
{
    spw_sync_block(false);
    if (context->lane == 0)
        context->memory->partial[context->warp] = of_warp;
    spw_sync_block(false);
    return context->memory->partial;
}

SPW_INLINE uint64_t spw_finish_reduce(spw_context *context, uint64_t of_warp,
                                      spw_operation operation)
{
    if (context->width != SPW_BLOCK)
        return of_warp;
    const uint64_t *partial = spw_post_partial(context, of_warp);
    uint64_t value = partial[0];
    for (uint32_t warp = 1; warp < SPW_BLOCK_WARPS; warp++)
        value = spw_combine(value, partial[warp], operation);
    return value;
}

SPW_INLINE uint64_t spw_reduce(spw_context *context, uint64_t value, spw_operation operation)
{
    if (context->width == SPW_THREAD)
        return value;
    return spw_finish_reduce(context, spw_across_warp(context->lane, value, operation), operation);
}

SPW_INLINE uint32_t spw_reduce32(spw_context *context, uint32_t value, spw_operation operation)
{
    if (context->width == SPW_THREAD)
        return value;
    value = spw_across_warp32(context->lane, value, operation);
    return (uint32_t)spw_finish_reduce(context, value, operation);
}

SPW_INLINE uint32_t spw_lanes(spw_context *context)
{
    if (context->width == SPW_THREAD)
        return 1;
    return context->width == SPW_WARP ? SPW_LANES : SPW_BLOCK_THREADS;
}

SPW_INLINE uint32_t spw_lane(spw_context *context)
{
    return (context->warp * SPW_LANES + context->lane) % spw_lanes(context);
}

SPW_INLINE void spw_barrier(spw_context *context)
{
    if (context->width == SPW_WARP)
        spw_sync_warp();
    if (context->width == SPW_BLOCK)
        spw_sync_block(false);
}

SPW_INLINE bool spw_any(spw_context *context, bool value)
{
    if (context->width == SPW_THREAD)
        return value;
    return context->width == SPW_WARP ? spw_any_lane(value) : spw_sync_block(value);
}

SPW_INLINE uint32_t spw_vote(spw_context *context, bool value)
{
    return context->width == SPW_THREAD ? value : spw_ballot(value);
}

SPW_INLINE int64_t spw_broadcast(spw_context *context, int64_t value, uint32_t from_lane)
{
    if (context->width == SPW_THREAD)
        return value;
    uint64_t of_warp = spw_shuffle64((uint64_t)value, from_lane % SPW_LANES);
    if (context->width == SPW_WARP)
        return (int64_t)of_warp;
    return (int64_t)spw_post_partial(context, of_warp)[from_lane / SPW_LANES % SPW_BLOCK_WARPS];
}

SPW_INLINE int64_t spw_reduce_sum(spw_context *context, int64_t value)
{
    return (int64_t)spw_reduce(context, (uint64_t)value, SPW_ADD);
}

SPW_INLINE int64_t spw_reduce_min(spw_context *context, int64_t value)
{
    return (int64_t)spw_reduce(context, (uint64_t)value, SPW_LEAST);
}

SPW_INLINE int64_t spw_reduce_max(spw_context *context, int64_t value)
{
    return (int64_t)spw_reduce(context, (uint64_t)value, SPW_GREATEST);
}

SPW_INLINE uint32_t spw_reduce_sum32(spw_context *context, uint32_t value)
{
    return spw_reduce32(context, value, SPW_ADD);
}

SPW_INLINE uint32_t spw_reduce_min32(spw_context *context, uint32_t value)
{
    return spw_reduce32(context, value, SPW_LEAST);
}

SPW_INLINE uint32_t spw_reduce_max32(spw_context *context, uint32_t value)
{
    return spw_reduce32(context, value, SPW_GREATEST);
}

SPW_INLINE double spw_reduce_real(spw_context *context, double value)
{
    spw_real_bits sum;
    sum.real = value;
    sum.bits = spw_reduce(context, sum.bits, SPW_ADD_REAL);
    return sum.real;
}

SPW_INLINE uint32_t spw_prefix_sum(spw_context *context, uint32_t value)
{
    if (context->width == SPW_THREAD)
        return 0;
    uint32_t through = value;
    SPW_UNROLL
    for (uint32_t distance = 1; distance < SPW_LANES; distance *= 2) {
        uint32_t earlier = spw_shuffle(through, (context->lane - distance) % SPW_LANES);
        through += context->lane >= distance ? earlier : 0;
    }
    if (context->width == SPW_BLOCK) {
        const uint64_t *partial = spw_post_partial(context, spw_shuffle(through, SPW_LANES - 1));
        for (uint32_t warp = 0; warp < context->warp; warp++)
            through += (uint32_t)partial[warp];
    }
    return through - value;
}

SPW_INLINE uint32_t spw_atomic_add(uint32_t *word, uint32_t value)
{
    return spw_block_fetch_add(word, value);
}

SPW_INLINE uint32_t spw_atomic_or(uint32_t *word, uint32_t value)
{
    return spw_block_fetch_or(word, value);
}

SPW_INLINE bool spw_should_yield(spw_context *context)
{
    const uint32_t *stop = &context->launch->control->stop;
    bool wanted = spw_any(context, spw_lane(context) == 0 && spw_load(stop) != 0);
    context->halt |= wanted;
    return wanted;
}

/* Workers that run out of a sample's items say nothing of the search that it stands for. */
SPW_INLINE bool spw_should_split(spw_context *context)
{
    const spw_launch *launch = context->launch;
    return spw_any(context, spw_lane(context) == 0 && launch->mode == SPW_SEARCH &&
                                spw_is_scarce(launch, spw_load(&launch->control->busy)));
}

SPW_INLINE void *spw_shared(spw_context *context)
{
    return context->memory->for_steps[context->width == SPW_WARP ? context->warp : 0];
}

/* Scratch comes in as many shares as the narrowest kind needs; a team has its first thread's. */
#define SPW_SCRATCH_SHARES (SPW_HAS_WIDTH(SPW_THREAD) ? SPW_BLOCK_THREADS : SPW_SHARED_SHARES)

SPW_INLINE void *spw_scratch(spw_context *context)
{
    uint64_t first_thread = context->worker * SPW_LANES + context->lane - spw_lane(context);
    uint64_t share = first_thread / (SPW_BLOCK_THREADS / SPW_SCRATCH_SHARES);
    return (char *)context->launch->scratch + share * context->launch->scratch_size;
}

/* The team copies `size` bytes, a multiple of `unit`, to which both ends are aligned. */
#define SPW_TEAM_COPY(type)                                                                        \
    for (uint32_t i = spw_lane(context); i < size / sizeof(type); i += spw_lanes(context))         \
    ((type *)to)[i] = ((const type *)from)[i]

SPW_INLINE void spw_team_copy(spw_context *context, void *to, const void *from, uint32_t size,
                              uint32_t unit)
{
    if (unit % 4 == 0)
        SPW_TEAM_COPY(uint32_t);
    else if (unit % 2 == 0)
        SPW_TEAM_COPY(uint16_t);
    else
        SPW_TEAM_COPY(uint8_t);
}

/* A short record may be in each lane's registers, which only a plain assignment leaves there. */
#define SPW_MOST_ASSIGNED_BYTES 128U
#define SPW_TEAM_ASSIGN(context, type, to, from)                                                   \
    do {                                                                                           \
        if (sizeof(type) > SPW_MOST_ASSIGNED_BYTES && spw_lanes(context) > 1)                      \
            spw_team_copy(context, to, from, sizeof(type), __alignof__(type));                     \
        else if (spw_lane(context) == 0)                                                           \
            *(to) = *(from);                                                                       \
    } while (0)

#endif
