/* A worker is a warp. This is its state as each of its lanes holds it, in registers. */
#ifndef SCHEDULER_CONTEXT_H
#define SCHEDULER_CONTEXT_H

/* A step needs room for all its pushes but the last. */
#define SPW_LANE_SPARE ((SPW_PUSHES) > 1 ? (SPW_PUSHES)-1 : 0)
#define SPW_LANE_ROWS                                                                              \
    (SPW_LANES > 1 && SPW_LANE_ITEMS > SPW_LANE_SPARE ? SPW_LANE_ITEMS                             \
                                                      : SPW_LANE_ITEMS + SPW_LANE_SPARE)
#define SPW_LANE_ROW_WORDS (SPW_WORDS * SPW_LANES)

#define SPW_SHARED_SHARES (SPW_HAS_WIDTH(SPW_WARP) ? SPW_BLOCK_WARPS : 1U)
#define SPW_AT_LEAST_ONE(count) ((count) > 0 ? (count) : 1)

/* Stores to a stack go through to the second-level cache, which long items saturate, so these get a
 * window (see stack.h). It holds a batch and all that the batch sets aside. The last limit leaves
 * an H100 20 warps, and fits any card. */
#define SPW_LEAST_WINDOWED_BYTES 48U
#define SPW_MOST_WINDOWED_PUSHES 4
#define SPW_MOST_BYTES_WITH_WINDOWS (40U * 1024)
#define SPW_WINDOW_SLOTS (((SPW_PUSHES) <= 2 ? 2 : SPW_MOST_WINDOWED_PUSHES) * SPW_LANES)
#if SPW_LANES > 1 && !SPW_HAS_WIDE && !SPW_BREADTH_FIRST && SPW_LANE_ITEMS == 0
enum {
    SPW_BYTES_WITH_WINDOWS = SPW_TABLE_BYTES + (SPW_SHARED_BYTES) +
                             sizeof(spw_slot) * SPW_BLOCK_WARPS * SPW_WINDOW_SLOTS,
    SPW_HAS_WINDOW = sizeof(spw_slot) >= SPW_LEAST_WINDOWED_BYTES && (SPW_PUSHES) > 1 &&
                     SPW_MOST_WINDOWED_PUSHES >= (SPW_PUSHES) &&
                     SPW_BYTES_WITH_WINDOWS <= SPW_MOST_BYTES_WITH_WINDOWS,
    SPW_WINDOW_WORDS = SPW_HAS_WINDOW ? SPW_WINDOW_SLOTS * SPW_WORDS : 0
};
#else
#define SPW_HAS_WINDOW 0
#define SPW_WINDOW_WORDS 0
#endif

typedef struct __attribute__((aligned(16))) {
    uint32_t words[4];
} spw_quad;
#define SPW_QUADS(bytes) SPW_AT_LEAST_ONE(((bytes) + sizeof(spw_quad) - 1) / sizeof(spw_quad))

/* A block's shared memory. */
typedef struct {
    spw_quad tables[SPW_QUADS(SPW_TABLE_BYTES)];
    spw_quad for_steps[SPW_SHARED_SHARES][SPW_QUADS(SPW_SHARED_BYTES)];
#if SPW_LANE_ITEMS > 0
    /* The first row is read, and never used, by lanes that pop an empty stack. */
    spw_word lane_rows[1 + SPW_BLOCK_WARPS * SPW_LANE_ROWS][SPW_LANE_ROW_WORDS];
#endif
    spw_word windows[SPW_AT_LEAST_ONE(SPW_BLOCK_WARPS * SPW_WINDOW_WORDS)];
    uint64_t partial[SPW_BLOCK_WARPS]; /* each warp's share of a block-wide reduction */
    uint32_t top[SPW_BLOCK_WARPS];     /* where each worker's lanes push next */
    uint32_t benched[SPW_BLOCK_WARPS]; /* each worker's block-wide items, a bit a place */
    uint32_t bins[SPW_AT_LEAST_ONE(SPW_BINS)];
} spw_block_memory;

struct spw_context {
    const spw_launch *launch;
    spw_block_memory *memory;
    uint32_t lane, warp, worker;

    /* The worker's stack, a ring in device memory. Like all else that is not marked, these are the
     * same in every lane. */
    spw_word *stack;
    uint32_t bottom, count;
    uint32_t sill; /* the height from which its items are in the window */

    /* This lane's next item, and its own stack. Arrays stay outside this struct: one that is
     * indexed at run time would drag all of it out of the registers. */
    spw_held *next;
    uint32_t has_next; /* a bool would be packed with others, and cost instructions */
    int32_t lane_top;  /* in bytes from lane_stack */
    char *lane_stack;
    spw_slot *lane_free; /* the CPU's top: the slot above the newest item */
    uint32_t *top;       /* this worker's in the block's memory, during steps in lockstep */

    /* The running step, by lane. */
    uint32_t width;
    uint32_t owner;   /* the warp whose item it is */
    uint32_t push_at; /* a position on the owner's stack; each engine says which */
    uint32_t pushes, keeps;
    uint32_t halt; /* unless 0, the worker must leave after this step */
    int64_t bound;

    /* Counts for this launch, by lane. */
    uint64_t pushed, stepped, lane_slots;
    uint64_t sum_low[SPW_AT_LEAST_ONE(SPW_SUMS)];
    int64_t sum_high[SPW_AT_LEAST_ONE(SPW_SUMS)];
    int64_t extremes[SPW_AT_LEAST_ONE(SPW_EXTREMES)];
    int64_t *real_cells;
};

/* The worker whose item the running step has. */
SPW_INLINE uint32_t spw_owning_worker(spw_context *context)
{
    return context->worker - context->warp + context->owner;
}

/* Where that worker's items lie while wide steps run (see engine_wide.h). */
SPW_INLINE spw_slot *spw_bench(spw_context *context)
{
    return (spw_slot *)context->launch->benches + (size_t)spw_owning_worker(context) * SPW_BATCH;
}

/* Whether the worker finishes its items before it takes more, and sends all their children out. */
SPW_INLINE bool spw_by_levels(spw_context *context)
{
    return SPW_BREADTH_FIRST || context->launch->mode != SPW_SEARCH;
}

/* Ends the launch for all workers. */
SPW_INLINE void spw_stop_all(spw_context *context)
{
    spw_store(&context->launch->control->stop, 1);
}

/* Whether so many workers wait that items are worth sharing as soon as they appear. A few are found
 * soon enough anyway, and thousands who raced for them at every step would choke on one cache line.
 */
SPW_INLINE bool spw_is_scarce(const spw_launch *launch, uint32_t busy)
{
    return 4 * busy < 3 * launch->workers;
}

SPW_INLINE void spw_fail(spw_context *context, const char *message, int64_t value)
{
    spw_control *control = context->launch->control;
    if (spw_fetch_add(&control->failed, 1) == 0) {
        spw_copy_text(control->failure, message, SPW_MESSAGE_SIZE);
        control->failure_value = value;
    }
    context->halt = true;
}

/* A bit of `halt`. The failure is raised when the worker leaves, as that is too much code to have
 * at every push. */
#define SPW_OVERPUSHED 2U

/* Counts a push, and says whether the room that was reserved for the step holds it. */
SPW_INLINE bool spw_may_push(spw_context *context)
{
    if (context->pushes + 1 > (uint32_t)(SPW_PUSHES)) {
        context->halt = SPW_OVERPUSHED;
        return false;
    }
    context->pushes++;
    return true;
}

SPW_INLINE const void *spw_data_at(spw_context *context, uint32_t index)
{
    return context->launch->data[index];
}

SPW_INLINE const void *spw_table_at(spw_context *context, uint32_t offset)
{
    return (const char *)context->memory->tables + offset;
}

/* Runs the step of `slot`'s kind, if that kind has the given width. The names are prefixed because
 * the workload's own names appear among them. */
#define SPW_CALL_STEP(wanted, kind, width, step)                                                   \
    if ((width) == (wanted) && SPW_TAG_OF(spw_current) == SPW_TAG_##kind)                          \
        step(spw_self, &spw_current->as_##kind);

SPW_INLINE void spw_call_step(spw_context *spw_self, const spw_slot *spw_current,
                              uint32_t spw_width)
{
    spw_self->width = spw_width;
    spw_self->pushes = 0;
    spw_self->keeps = 0;
    SPW_EACH_KIND(SPW_CALL_STEP, spw_width)
}

#endif
