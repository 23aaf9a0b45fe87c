/* The trees of the Unbalanced Tree Search benchmark 2.1 (Olivier and others, LCPC 2006), with its
 * SHA-1 generator. */
#include <spillway.h>

#include "uts/sha1.h"

#define BINOMIAL 0
#define GEOMETRIC 1
#define HYBRID 2
#define BALANCED 3

#define MOST_CHILDREN 100U /* except at a binomial root, and in balanced trees */
#define GUIDE_BITS 8U

/* The geometric rule at one depth, without floating point, so that all processors agree. */
typedef struct {
    uint32_t more_from[MOST_CHILDREN + 1]; /* the least random number with more children than i */
    uint8_t guide[1U << GUIDE_BITS];       /* the fewest children for these leading bits */
} depth_rule;

typedef struct {
    uint32_t root[5];
    uint32_t root_children;
    uint32_t rows;          /* depths that follow the geometric rule, or have balanced children */
    uint32_t fertile_below; /* binomial rule: a lower random number means children */
    uint32_t children;      /* of a fertile binomial node, or an inner balanced one */
    uint32_t one;           /* see sha1_of_block */
} tree_rules;

#if SPW_HOST
#include "uts/setup.h"
#else

/* The children `first` to `last` of the node with this state; they lie at `depth`. */
SPW_ITEM(siblings, (uint32_t, state, 5), (uint32_t, depth), (uint32_t, first), (uint32_t, last));

/* A thin tree is only as fast as its longest path, so on a GPU no child of a binomial node waits
 * for a sibling: there are this many, and each is an item of its own. */
#define SEPARATE (SPW_GPU && TYPE == BINOMIAL && FEW_CHILDREN > 0 ? FEW_CHILDREN : 1U)
#define SPW_PUSHES (2 + SEPARATE)

/* A thin tree wants the quickest step, and a bushy one more warps. */
#define SPW_REGISTERS (TYPE == BINOMIAL ? 96 : 80)

/* More siblings than this are split in two, so that several lanes can work on them. */
#define MOST_IN_A_ROW (TYPE == BINOMIAL || SPW_BREADTH_FIRST ? 2U : MOST_CHILDREN)

SPW_INLINE uint32_t geometric_children(spw_context *context, uint32_t depth, uint32_t random)
{
    const depth_rule *rule = spw_data_of(context, depth_rule, depth_rules) + depth;
    uint32_t count = rule->guide[random >> (31U - GUIDE_BITS)];
    while (rule->more_from[count] <= random)
        count++;
    return count;
}

SPW_INLINE uint32_t count_children(spw_context *context, uint32_t depth, uint32_t random)
{
    const tree_rules *rules = spw_table_of(context, tree_rules, rules);
    if (TYPE != BINOMIAL && depth < rules->rows)
        return TYPE == BALANCED ? rules->children : geometric_children(context, depth, random);
    if (ENDLESS && !LONE_ROOT)
        spw_fail(context, "against all odds, the power-law tree reached depth", depth);
    /* The last level of the other trees takes this rule too, with no fertile numbers. Otherwise the
     * compiler would skip its hashes, which the benchmark counts as work. */
    return random < rules->fertile_below ? rules->children : 0;
}

SPW_INLINE void spw_first(spw_context *context, uint64_t index, siblings *item)
{
    (void)index;
    const tree_rules *rules = spw_table_of(context, tree_rules, rules);
    for (int i = 0; i < 5; i++)
        item->state[i] = rules->root[i];
    item->depth = rules->root_children > 0;
    item->last = rules->root_children - item->depth;
    spw_add(context, nodes, item->depth);
}

SPW_INLINE void push_later_siblings(spw_context *context, const siblings *item)
{
    siblings later = *item;
    bool can_be_long = TYPE != GEOMETRIC || MOST_IN_A_ROW < MOST_CHILDREN;
    if (can_be_long && item->last - item->first >= MOST_IN_A_ROW) {
        later.first = item->first + 1 + (item->last - item->first) / 2;
        spw_push(context, &later);
        later.last = later.first - 1;
    }
    later.first = item->first + 1;
    if (later.first <= later.last)
        spw_push(context, &later);
}

/* Visits the first of the siblings. A childless root stands in as its own only sibling. */
SPW_INLINE void spw_step(spw_context *context, const siblings *item)
{
    if (SEPARATE == 1)
        push_later_siblings(context, item);

    siblings below;
    sha1_of_child(below.state, item->state, item->first,
                  SPW_GPU ? spw_table_of(context, tree_rules, rules)->one : 1);
    for (uint32_t repeat = 1; repeat < HASHES; repeat++)
        sha1_again(below.state, item->state, item->first);
    uint32_t children = count_children(context, item->depth, below.state[4] & INT32_MAX);
    if (LONE_ROOT)
        children = 0;

    spw_add(context, nodes, 1U);
    spw_add(context, leaves, (uint32_t)(children == 0));
    spw_max(context, depth, item->depth);
    if (children > 0) {
        below.depth = item->depth + 1;
        SPW_UNROLL
        for (uint32_t child = 0; child < SEPARATE; child++) {
            below.first = child;
            below.last = SEPARATE > 1 ? child : children - 1;
            spw_push(context, &below);
        }
    }
    /* Rare, and last, so that the compiler knows where each child goes. */
    if (SEPARATE > 1 && item->first < item->last)
        push_later_siblings(context, item);
}
#endif
