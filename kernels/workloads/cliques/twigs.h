/* The bottom of the search, where nearly all nodes are, with one lane a node.
 *
 * A twig is a subtree with at most 32 candidates, and 64 vertices in all. It is renumbered so that
 * a set of candidates is one word, and its small matrix goes to shared memory. The lanes draw the
 * nodes of several twigs from one stack, so that they stay busy across the ends of twigs. */
#ifndef CLIQUES_TWIGS_H
#define CLIQUES_TWIGS_H

#define TWIG_CANDIDATES 32U
#define TWIG_VERTICES 64U

/* Dense graphs fill a stack of 192 nodes, which idles half the lanes. With the slots this is 6 KiB
 * a warp, which leaves a multiprocessor some cache. */
#define TWIG_SLOTS 4U
#define STACK_NODES 320U

/* With this much room, one lane alone can finish any twig. */
#define STACK_RESERVE TWIG_CANDIDATES

#define TWIG_WORK 30U  /* renumbering one */
#define ROUND_WORK 20U /* a node in each lane */

#define SIZE_BITS 16U

/* Vertices 0 to 31, which include the candidates, and 32 to 63. */
typedef struct __attribute__((aligned(8))) {
    uint32_t low, high;
} twig_set;

/* A marked candidate is yet to get a child. A marked vertex that is no candidate is excluded. */
typedef struct __attribute__((aligned(16))) {
    uint32_t candidates;
    uint32_t marked_low, marked_high;
    uint32_t twig_and_size; /* the twig's number, above the size of the clique */
} twig_node;

typedef struct {
    twig_node stack[STACK_NODES];
    twig_set rows[TWIG_SLOTS][TWIG_CANDIDATES]; /* of each candidate: its neighbours and itself */
} twig_memory;

_Static_assert(sizeof(twig_memory) >= INDEX_BYTES, "the index uses the same memory");

typedef struct {
    uint32_t nodes;  /* on the stack */
    uint32_t next;   /* the number of the next twig; it takes slot `next % TWIG_SLOTS` */
    uint32_t oldest; /* no node on the stack is of an earlier twig */
} twig_pool;

SPW_INLINE void tally_clique(search *self, uint32_t size)
{
    self->cliques++;
    self->largest = size > self->largest ? size : self->largest;
    spw_count(self->context, sizes, size < SPW_BINS_OF_sizes - 1 ? size : SPW_BINS_OF_sizes - 1);
}

SPW_INLINE uint32_t take_highest(uint32_t *set)
{
    uint32_t vertex = spw_highest_bit(*set);
    *set ^= 1U << vertex;
    return vertex;
}

/* Completes `child`, whose marks are its excluded vertices so far. Candidates adjacent to all
 * others join the clique at once; of the rest, the one with the most neighbours is the pivot.
 * False if the child has no children. */
SPW_INLINE bool open_twig_node(search *self, const twig_set *rows, twig_node *child)
{
    uint32_t candidates = child->candidates;
    uint32_t count = spw_popcount(candidates);
    uint32_t most = child->twig_and_size % (1U << SIZE_BITS) + count;
    twig_set common = {child->marked_low | candidates, child->marked_high};
    uint32_t best = 0;
    for (uint32_t left = candidates; left != 0;) {
        uint32_t vertex = take_highest(&left);
        twig_set row = rows[vertex];
        /* Wraps around, so that it is least for a candidate adjacent to all others. */
        uint32_t rank = (spw_popcount(row.low & candidates) - count) * 32 + vertex;
        common.low &= row.low;
        common.high &= row.high;
        best = rank > best ? rank : best;
    }
    if (((common.low & ~candidates) | common.high) != 0 || most < self->settings.least_size)
        return false;
    if (common.low == candidates) {
        tally_clique(self, most);
        return false;
    }
    for (uint32_t left = common.low; left != 0;) {
        twig_set row = rows[take_highest(&left)];
        child->marked_low &= row.low;
        child->marked_high &= row.high;
    }
    child->candidates ^= common.low;
    child->twig_and_size += spw_popcount(common.low);
    child->marked_low |= (candidates & ~rows[best % 32].low) | 1U << best % 32;
    return true;
}

/* Each lane takes a node from the stack, and puts back what is left of it and one child. */
SPW_INLINE void run_twig_round(search *self, twig_pool *pool)
{
    spw_context *context = self->context;
    twig_memory *memory = (twig_memory *)spw_shared(context);
    /* Each node taken can become two, so fewer lanes run on a full stack. */
    uint32_t taken = pool->nodes < spw_lanes(context) ? pool->nodes : spw_lanes(context);
    if (pool->nodes + taken > STACK_NODES - STACK_RESERVE)
        taken = pool->nodes < STACK_NODES - STACK_RESERVE
                    ? STACK_NODES - STACK_RESERVE - pool->nodes
                    : 1;
    pool->nodes -= taken;

    twig_node rest = {0, 0, 0, 0};
    twig_node child = rest;
    bool has_children = false;
    if (spw_lane(context) < taken) {
        rest = memory->stack[pool->nodes + spw_lane(context)];
        const twig_set *rows = memory->rows[(rest.twig_and_size >> SIZE_BITS) % TWIG_SLOTS];
        uint32_t vertex = spw_highest_bit(rest.candidates & rest.marked_low);
        twig_set row = rows[vertex];
        child.marked_low = rest.marked_low & ~rest.candidates & row.low;
        child.marked_high = rest.marked_high & row.high;
        rest.candidates ^= 1U << vertex;
        child.candidates = rest.candidates & row.low;
        child.twig_and_size = rest.twig_and_size + 1;
        has_children = open_twig_node(self, rows, &child);
    }
    spw_barrier(context);

    bool has_more = (rest.candidates & rest.marked_low) != 0;
    uint32_t rest_place = claim_place(self, has_more, &pool->nodes);
    uint32_t child_place = claim_place(self, has_children, &pool->nodes);
    if (has_more)
        memory->stack[rest_place] = rest;
    if (has_children)
        memory->stack[child_place] = child;
    spw_barrier(context);
    self->work += ROUND_WORK;
}

/* Whether a slot is free. The stack holds less than a node for each lane. */
SPW_INLINE bool has_free_slot(const search *self, twig_pool *pool)
{
    if (pool->next - pool->oldest == TWIG_SLOTS) {
        const twig_memory *memory = (const twig_memory *)spw_shared(self->context);
        uint32_t lane = spw_lane(self->context);
        pool->oldest = spw_reduce_min32(
            self->context,
            lane < pool->nodes ? memory->stack[lane].twig_and_size >> SIZE_BITS : pool->next);
    }
    return pool->next - pool->oldest < TWIG_SLOTS;
}

/* Runs until the lanes want another twig and there is room for it, or else to the end. */
SPW_INLINE void run_twigs(search *self, twig_pool *pool, bool to_the_end)
{
    uint32_t enough = to_the_end ? 1 : spw_lanes(self->context);
    while (pool->nodes >= enough || !has_free_slot(self, pool))
        run_twig_round(self, pool);
}

/* Each lane holds the row of one vertex, so a vote on a candidate's column gives that candidate's
 * row in the new numbering. */
SPW_INLINE void renumber(const search *self, const frame *at, twig_set *rows)
{
    EACH_GROUP (self, base, at->count) {
        uint32_t vertex = base + spw_lane(self->context);
        bool present = vertex < at->count;
        const uint32_t *row = row_of(self, present ? self->lists[at->first + vertex] : 0U);
        uint32_t *target = base < 32 ? &rows->low : &rows->high;
        ALL_WORDS (self, word) {
            uint32_t neighbours = present ? row[word] : 0;
            SPW_NO_UNROLL
            for (uint32_t left = at->node.candidates[word]; left != 0; left &= left - 1) {
                uint32_t votes = spw_vote(self->context, (neighbours & left & -left) != 0);
                if (is_first_lane(self))
                    *target = (base % 32 == 0 ? 0 : *target) | votes << base % 32;
                target += 2;
            }
        }
    }
    spw_barrier(self->context);
}

/* Puts a frame's subtree in the pool, with a node for each branch. */
SPW_INLINE void add_twig(search *self, twig_pool *pool, const frame *at, uint32_t candidates)
{
    twig_memory *memory = (twig_memory *)spw_shared(self->context);
    twig_set *rows = memory->rows[pool->next % TWIG_SLOTS];
    renumber(self, at, rows);

    twig_node node = {first_bits(candidates), first_bits(at->count) & ~first_bits(candidates),
                      at->count > 32 ? first_bits(at->count - 32) : 0,
                      pool->next << SIZE_BITS | at->size};
    uint32_t branches = 0;
    EACH_GROUP (self, base, candidates) {
        uint32_t vertex = base + spw_lane(self->context);
        bool is_branch = false;
        if (vertex < candidates) {
            uint32_t column = self->lists[at->first + vertex];
            is_branch = (at->branches[column / 32] & bit_of(column)) != 0;
            rows[vertex].low |= 1U << vertex;
        }
        branches |= spw_vote(self->context, is_branch) << base;
        uint32_t before = branches & first_bits(vertex);
        if (is_branch) {
            twig_node own = node;
            own.candidates ^= before;
            own.marked_low |= before | 1U << vertex;
            memory->stack[pool->nodes + spw_popcount(before)] = own;
        }
    }
    spw_barrier(self->context);
    pool->nodes += spw_popcount(branches);
    pool->next++;
    self->work += TWIG_WORK;
}

#endif
