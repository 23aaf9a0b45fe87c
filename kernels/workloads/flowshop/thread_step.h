/* The search with one thread a node, all in registers.
 *
 * Machines are folded into pairs: machine k in the low half of a word, and its mirror image
 * MACHINES - 1 - k in the high half. A job placed at the front meets the low halves on its way in
 * to the fold, and the high halves on its way out. At the back, where time runs backwards, it is
 * the other way round. So one pass in and out, with the halves swapped at the fold, tries a job at
 * both ends, and reads each of its times once. An odd middle machine pairs with one of no work. */
#ifndef FLOWSHOP_THREAD_STEP_H
#define FLOWSHOP_THREAD_STEP_H

#include "steps.h"

/* ---- Pairs of times, each below its half's top bit ---- */

#if HALF_BITS == 16
typedef uint32_t pair;

SPW_INLINE pair add_max(pair a, pair b, pair c)
{
    return spw_add_max_halves(a, b, c);
}
#else
typedef uint64_t pair;

SPW_INLINE pair add_max(pair a, pair b, pair c)
{
    int32_t low = spw_add_max((int32_t)a, (int32_t)b, (int32_t)c);
    int32_t high = spw_add_max((int32_t)(a >> 32U), (int32_t)(b >> 32U), (int32_t)(c >> 32U));
    return (pair)high << 32U | (uint32_t)low;
}
#endif

#define LOW_HALF (((pair)1 << HALF_BITS) - 1)
#define TOP_BIT ((pair)1 << (HALF_BITS - 1))

SPW_INLINE pair swap_halves(pair both)
{
    return both << HALF_BITS | both >> HALF_BITS;
}

/* All ones if the high half has its top bit set, or else 0. */
SPW_INLINE uint32_t spread_top_bit(pair both)
{
    return 0U - (uint32_t)(both >> (2 * HALF_BITS - 1));
}

/* ---- Nodes ---- */

#define PAIRS ((MACHINES + 1) / 2)
#define SET_WORDS ((JOBS + 31) / 32)

/* The moves fill the item to a multiple of 16 bytes, which the scheduler copies fastest. */
#define OTHER_WORDS (3 * PAIRS * HALF_BITS / 16 + 2 * SET_WORDS + 1)
#define MOVE_WORDS ((OTHER_WORDS + (JOBS + 3) / 4 + 3) / 4 * 4 - OTHER_WORDS)

enum {
    ROOT,
    FRONT,
    BACK,
    BACK_MOVE = 128 /* added to the job */
};

/* `inward` is when the front frees the low machine and how long the back needs from the high one;
 * `outward` is the back's need from the low machine and the front's time on the high one. `work`
 * is that of the `free` jobs. `untried` is the children yet to be searched, all at `end`. `moves`
 * has a byte for each job placed, the latest lowest. */
SPW_ITEM(node, (pair, inward, PAIRS), (pair, outward, PAIRS), (pair, work, PAIRS),
         (uint32_t, free, SET_WORDS), (uint32_t, untried, SET_WORDS), (uint32_t, end),
         (uint32_t, moves, MOVE_WORDS));

typedef struct __attribute__((aligned(16))) {
    pair times[ROW_PAIRS];
} table_row;

SPW_INLINE bool is_empty(const uint32_t *set)
{
    uint32_t any = 0;
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        any |= set[word];
    return any == 0;
}

SPW_INLINE uint32_t size_of(const uint32_t *set)
{
    uint32_t size = 0;
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        size += spw_popcount(set[word]);
    return size;
}

SPW_INLINE void remove_job(uint32_t *set, uint32_t job)
{
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        set[word] &= ~(job / 32 == word ? 1U << job % 32 : 0);
}

SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *item)
{
    (void)index;
    const table_row *root = spw_table_of(context, table_row, times) + JOBS;
    SPW_UNROLL
    for (uint32_t k = 0; k < PAIRS; k++) {
        pair front = root[ROOT_FRONT].times[k];
        pair back = root[ROOT_BACK].times[k];
        item->inward[k] = (front & LOW_HALF) | (back & ~LOW_HALF);
        item->outward[k] = (back & LOW_HALF) | (front & ~LOW_HALF);
        item->work[k] = root[ROOT_WORK].times[k];
    }
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        item->free[word] = UINT32_MAX >> (word + 1 == SET_WORDS ? 32 * SET_WORDS - JOBS : 0);
}

/* The untried job that the guide has nearest to the node's end. */
SPW_INLINE uint32_t next_job(const node *parent)
{
    uint32_t first = 0;
    uint32_t last = 0;
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++) {
        uint32_t mirrored = SET_WORDS - 1 - word;
        if (parent->untried[mirrored] != 0)
            first = mirrored * 32 + spw_lowest_bit(parent->untried[mirrored]);
        if (parent->untried[word] != 0)
            last = word * 32 + spw_highest_bit(parent->untried[word]);
    }
    return parent->end == FRONT ? first : last;
}

/* The other end gets a job of no work, which leaves it as it is. */
SPW_INLINE void place_job(spw_context *context, node *child, uint32_t job)
{
    const table_row row = spw_table_of(context, table_row, times)[job];
    pair half = child->end == FRONT ? LOW_HALF : ~LOW_HALF;
    pair finish = 0;
    SPW_UNROLL
    for (uint32_t k = 0; k < PAIRS; k++) {
        finish = add_max(finish, 0, child->inward[k]) + (row.times[k] & half);
        child->inward[k] = finish;
        child->work[k] -= row.times[k];
    }
    finish = swap_halves(finish);
    SPW_UNROLL
    for (int32_t k = PAIRS - 1; k >= 0; k--) {
        finish = add_max(finish, 0, child->outward[k]) + (row.times[k] & ~half);
        child->outward[k] = finish;
    }

    remove_job(child->free, job);
    SPW_UNROLL
    for (uint32_t word = MOVE_WORDS - 1; word > 0; word--)
        child->moves[word] = spw_shift_pair(child->moves[word], child->moves[word - 1], 24);
    child->moves[0] = child->moves[0] << 8U | job | (child->end == FRONT ? 0U : BACK_MOVE);
}

/* ---- Bounding ---- */

/* What must follow a job's start on each machine, raised so that the sum sets a half's top bit if
 * it reaches the limit. Sums and ORs leave the unit that takes maxima to the recurrence. */
typedef struct {
    pair inward[PAIRS];
    pair outward[PAIRS];
} remainder_times;

/* TOP_BIT of the high half is set if the job cannot go to the front; of the low, to the back. */
SPW_INLINE pair try_job(const node *parent, const remainder_times *after, const table_row *row)
{
    pair start = parent->inward[0];
    pair late = 0;
    SPW_UNROLL
    for (uint32_t k = 1; k < PAIRS; k++) {
        start = add_max(start, row->times[k - 1], parent->inward[k]);
        late |= start + after->inward[k];
    }
    start = add_max(swap_halves(start + row->times[PAIRS - 1]), 0, parent->outward[PAIRS - 1]);
    late = swap_halves(late) | (start + after->outward[PAIRS - 1]);
    SPW_UNROLL
    for (uint32_t k = PAIRS - 1; k > 0; k--) {
        start = add_max(start, row->times[k], parent->outward[k - 1]);
        late |= start + after->outward[k - 1];
    }
    return late;
}

/* Each job is one long chain of maxima, and the registers leave room for few warps to hide it. So
 * a turn takes a job from each end of the word, unless two rows of times would spill. */
#define JOBS_A_TURN (PAIRS * sizeof(pair) <= 40 ? 2U : 1U)

/* Tries the free jobs of one word of the set, and gives those that fit each end. */
SPW_INLINE void try_jobs(const node *parent, const remainder_times *after, const table_row *rows,
                         uint32_t left, uint32_t *fronts, uint32_t *backs)
{
    *fronts = left;
    *backs = left;
    SPW_NO_UNROLL
    while (left != 0) {
        const uint32_t lowest = left & -left;
        const uint32_t jobs[] = {spw_highest_bit(left), spw_highest_bit(lowest)};
        const uint32_t bits[] = {1U << jobs[0], lowest};
        SPW_UNROLL
        for (uint32_t i = 0; i < JOBS_A_TURN; i++) {
            const table_row row = rows[jobs[i]];
            pair late = try_job(parent, after, &row);
            *fronts &= ~(bits[i] & spread_top_bit(late));
            *backs &= ~(bits[i] & spread_top_bit(late << HALF_BITS));
            left &= ~bits[i];
        }
    }
}

/* Sets `end` and `untried`, which is empty if no job fits one of the ends. */
SPW_INLINE void find_children(spw_context *context, node *parent)
{
    pair raise = TOP_BIT - (pair)current_limit(context);
    raise |= raise << HALF_BITS;
    remainder_times after;
    SPW_UNROLL
    for (uint32_t k = 0; k < PAIRS; k++) {
        after.inward[k] = parent->work[k] + parent->outward[k] + raise;
        after.outward[k] = parent->work[k] + parent->inward[k] + raise;
    }

    uint32_t fronts[SET_WORDS];
    uint32_t backs[SET_WORDS];
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        try_jobs(parent, &after, spw_table_of(context, table_row, times) + word * 32,
                 parent->free[word], &fronts[word], &backs[word]);

    pair spreads = swap_halves(parent->outward[0]) - parent->inward[0];
    bool front = branching_cost(size_of(fronts), (uint32_t)(spreads & LOW_HALF)) <=
                 branching_cost(size_of(backs), (uint32_t)(spreads >> HALF_BITS));
    parent->end = front ? FRONT : BACK;
    SPW_UNROLL
    for (uint32_t word = 0; word < SET_WORDS; word++)
        parent->untried[word] = front ? fronts[word] : backs[word];
}

/* ---- The step ---- */

SPW_INLINE void keep_leaf(spw_context *context, const node *leaf)
{
    pair longest = 0;
    SPW_UNROLL
    for (uint32_t k = 0; k < PAIRS; k++)
        longest = add_max(leaf->inward[k], leaf->outward[k], longest);
    schedule found;
    found.makespan = (int32_t)(add_max(swap_halves(longest), 0, longest) & LOW_HALF);

    /* A copy, because an index that varies would move the whole node out of the registers. */
    uint32_t moves[MOVE_WORDS];
    SPW_UNROLL
    for (uint32_t word = 0; word < MOVE_WORDS; word++)
        moves[word] = leaf->moves[word];
    uint32_t front = 0;
    uint32_t back = JOBS;
    SPW_NO_UNROLL
    for (uint32_t age = JOBS; age-- > 0;) {
        uint32_t move = moves[age / 4] >> age % 4 * 8;
        found.order[move & BACK_MOVE ? --back : front++] = (uint16_t)(move % BACK_MOVE);
    }
    keep_found(context, &found);
}

/* Searches one child and leaves the others in the parent. All lanes thus bound one node a step,
 * and the half of all nodes that have no children never reach memory. */
SPW_INLINE void spw_step(spw_context *context, const node *item)
{
    node current = *item;
    if (current.end == ROOT) {
        schedule room;
        keep_guide(context, &room);
    } else {
        uint32_t job = next_job(&current);
        remove_job(current.untried, job);
        if (!is_empty(current.untried))
            spw_push(context, &current);
        place_job(context, &current, job);
        if (is_empty(current.free))
            keep_leaf(context, &current);
    }
    spw_add(context, nodes, 1);
    find_children(context, &current);
    if (!is_empty(current.untried))
        spw_push(context, &current);
}

#endif
