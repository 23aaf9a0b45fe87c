/* Usage: uts DEPTH, for the geometric tree T1L with that depth */
#undef SPW_HOST
#define TYPE GEOMETRIC
#define FEW_CHILDREN 0
#define ENDLESS 0
#define LONE_ROOT 0
#define HASHES 1
#define SPW_BREADTH_FIRST 0

/* Of the step part's data and totals, this program uses only these two. */
#define SPW_TABLE_rules 0
#define SPW_DATA_depth_rules 0
#define SPW_SUM_nodes 0
#define SPW_SUM_leaves 0
#define SPW_MAX_depth 0

#include <spillway/host.h>
#include <string.h>

#include "../../kernels/workloads/uts.c" // NOLINT(bugprone-suspicious-include)
#include "../../kernels/workloads/uts/setup.h"
#include "plain.h"

#define MOST_DEPTH 20

struct spw_context {
    tree_rules rules;
    depth_rule depth_rules[MOST_DEPTH];
    uint64_t nodes, leaves;
    uint32_t depth;
};

SPW_INLINE const void *spw_table_at(spw_context *context, uint32_t offset)
{
    (void)offset;
    return &context->rules;
}

SPW_INLINE const void *spw_data_at(spw_context *context, uint32_t index)
{
    (void)index;
    return context->depth_rules;
}

static void visit(spw_context *tree, const uint32_t *parent, uint32_t siblings, uint32_t depth)
{
    tree->nodes += siblings;
    tree->depth = depth > tree->depth ? depth : tree->depth;
    for (uint32_t number = 0; number < siblings; number++) {
        uint32_t state[5];
        sha1_of_child(state, parent, number, 1);
        uint32_t children = count_children(tree, depth, state[4] & INT32_MAX);
        if (children == 0)
            tree->leaves++;
        else
            visit(tree, state, children, depth + 1);
    }
}

int main(int count, char **words)
{
    static spw_context tree = {.nodes = 1};
    const tree_flags *flags = samples;
    while (strcmp(flags->name, "T1L") != 0)
        flags++;
    tree.rules.rows = count == 2 ? (uint32_t)strtoul(words[1], NULL, 10) : 0;
    if (tree.rules.rows < 1 || tree.rules.rows > MOST_DEPTH)
        return 2;
    double began = seconds();
    for (uint32_t depth = 0; depth < tree.rules.rows; depth++)
        fill_rule(&tree.depth_rules[depth], flags->branching);
    sha1_of_root(tree.rules.root, (uint32_t)flags->seed);
    visit(&tree, tree.rules.root, count_root_children(flags, &tree.rules), 1);
    REPORT(began, "\"nodes\": %" PRIu64 ", \"leaves\": %" PRIu64 ", \"depth\": %u", tree.nodes,
           tree.leaves, tree.depth);
    return 0;
}
