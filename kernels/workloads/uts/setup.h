/* The host part of uts: the benchmark's flags, its sample trees, and the rule at each depth. */
#ifndef UTS_SETUP_H
#define UTS_SETUP_H

#include <math.h>
#include <strings.h>

SPW_WORKLOAD(
    "Counts the nodes of a tree of the Unbalanced Tree Search benchmark.",
    SPW_TEXT("--tree", NULL,
             "a sample tree: T1 to T5, T1L to T3L, T1XL, T1XXL to T3XXL, T1WL to T3WL"),
    SPW_INTEGER("-t", 1, 0, 3, "type: 0 binomial, 1 geometric, 2 hybrid, 3 balanced"),
    SPW_REAL("-b", 4.0, 0, INT32_MAX, "branching factor at the root"),
    SPW_INTEGER("-r", 0, 0, INT32_MAX, "seed of the root"),
    SPW_INTEGER("-a", 0, 0, 3, "geometric shape: 0 linear, 1 power law, 2 cyclic, 3 fixed"),
    SPW_INTEGER("-d", 6, 0, 100000, "depth parameter"),
    SPW_REAL("-q", 0.234375, 0, 1, "binomial: probability that a node has children"),
    SPW_INTEGER("-m", 4, 0, INT32_MAX, "binomial: children of such a node"),
    SPW_REAL("-f", 0.5, 0, 1000, "hybrid: fraction of the depth at which the rule changes"),
    SPW_INTEGER("-g", 1, INT32_MIN, INT32_MAX, "times that each hash is computed"),
    SPW_INTEGER("-v", 1, INT32_MIN, INT32_MAX, "ignored, like the benchmark's verbosity"),
    SPW_INTEGER("-x", 0, INT32_MIN, INT32_MAX, "ignored, like the benchmark's debugging level"));

enum {
    LINEAR,
    POWER_LAW,
    CYCLIC,
    FIXED
};

enum {
    MOST_FEW = 8,
    MOST_ROWS = 500001 /* what a cyclic tree of the greatest depth parameter needs */
};

#define RANDOM_RANGE 2147483648.0

/* In the order of the flags -t -a -d -b -r -q -m -f. */
typedef struct {
    const char *name;
    double type, shape, depth, branching, seed, probability, children, fraction;
} tree_flags;

static const tree_flags samples[] = {
    {"T1", 1, 3, 10, 4, 19, 0.234375, 4, 0.5},
    {"T2", 1, 2, 16, 6, 502, 0.234375, 4, 0.5},
    {"T3", 0, 0, 6, 2000, 42, 0.124875, 8, 0.5},
    {"T4", 2, 0, 16, 6, 1, 0.234375, 4, 0.5},
    {"T5", 1, 0, 20, 4, 34, 0.234375, 4, 0.5},
    {"T1L", 1, 3, 13, 4, 29, 0.234375, 4, 0.5},
    {"T2L", 1, 2, 23, 7, 220, 0.234375, 4, 0.5},
    {"T3L", 0, 0, 6, 2000, 7, 0.200014, 5, 0.5},
    {"T1XL", 1, 3, 15, 4, 29, 0.234375, 4, 0.5},
    {"T1XXL", 1, 3, 15, 4, 19, 0.234375, 4, 0.5},
    {"T2XXL", 0, 0, 6, 2000, 0, 0.499999995, 2, 0.5},
    {"T3XXL", 0, 0, 6, 2000, 316, 0.499995, 2, 0.5},
    {"T1WL", 1, 3, 18, 4, 19, 0.234375, 4, 0.5},
    {"T2WL", 0, 0, 6, 2000, 559, 0.4999999995, 2, 0.5},
    {"T3WL", 0, 0, 6, 2000, 559, 0.4999995, 2, 0.5},
};

static const tree_flags *find_sample(spw_host *host)
{
    const char *name = spw_text(host, "--tree");
    if (name == NULL)
        return NULL;
    for (size_t i = 0; i < sizeof samples / sizeof samples[0]; i++)
        if (strcasecmp(samples[i].name, name) == 0)
            return &samples[i];
    spw_refuse(host, "--tree: there is no sample tree \"%s\"; --help lists them", name);
}

/* A flag that is given overrides the sample tree's. */
static tree_flags read_flags(spw_host *host)
{
    const tree_flags *sample = find_sample(host);
#define FLAG(read, name, member)                                                                   \
    .member = sample != NULL && !spw_given(host, name) ? sample->member : (double)read(host, name)
    return (tree_flags){
        FLAG(spw_integer, "-t", type),     FLAG(spw_integer, "-a", shape),
        FLAG(spw_integer, "-d", depth),    FLAG(spw_real, "-b", branching),
        FLAG(spw_integer, "-r", seed),     FLAG(spw_real, "-q", probability),
        FLAG(spw_integer, "-m", children), FLAG(spw_real, "-f", fraction),
    };
#undef FLAG
}

/* The order of the operations here and in the next function is part of the trees' definition. */
static double mean_children(const tree_flags *tree, double depth)
{
    if (depth == 0)
        return tree->branching;
    switch ((int)tree->shape) {
    case LINEAR:
        return tree->branching * (1.0 - depth / tree->depth);
    case POWER_LAW:
        return tree->branching * pow(depth, (-log(tree->branching)) / log(tree->depth));
    case CYCLIC:
        if (depth > 5 * tree->depth)
            return 0;
        return pow(tree->branching, sin(((2.0 * 3.141592653589793) * depth) / tree->depth));
    default:
        return depth < tree->depth ? tree->branching : 0;
    }
}

static double geometric_count(double mean, uint32_t random)
{
    return floor(log(1.0 - random / RANDOM_RANGE) / log(1.0 - 1.0 / (1.0 + mean)));
}

/* The count never falls as the random number grows, so the formula's inverse gives a guess that a
 * step or two makes exact. */
static uint32_t least_random_above(double mean, uint32_t count)
{
    double guess = RANDOM_RANGE * -expm1((count + 1) * log(1.0 - 1.0 / (1.0 + mean)));
    uint32_t random = (uint32_t)fmin(fmax(guess, 0), RANDOM_RANGE);
    while (random > 0 && geometric_count(mean, random - 1) > count)
        random--;
    while (random <= INT32_MAX && geometric_count(mean, random) <= count)
        random++;
    return random;
}

static void fill_rule(depth_rule *rule, double mean)
{
    uint32_t *more_from = rule->more_from;
    for (uint32_t count = 0; count <= MOST_CHILDREN; count++) {
        bool possible = count < MOST_CHILDREN && (count == 0 || more_from[count - 1] <= INT32_MAX);
        more_from[count] = possible ? least_random_above(mean, count) : UINT32_MAX;
    }
    uint8_t fewest = 0;
    for (uint32_t leading = 0; leading < sizeof rule->guide; leading++) {
        while (more_from[fewest] <= leading << (31U - GUIDE_BITS))
            fewest++;
        rule->guide[leading] = fewest;
    }
}

/* A power-law tree has no last depth. Its rows end where the mean is below 1 and the expected width
 * of the tree below e^-100; the step fails rather than go deeper. */
static uint32_t count_rows(spw_host *host, const tree_flags *tree)
{
    const double negligible = -100;
    double log_width = 0;
    for (uint32_t depth = 0; depth <= MOST_ROWS; depth++) {
        if (tree->type == HYBRID && depth >= tree->fraction * tree->depth)
            return depth;
        double mean = mean_children(tree, depth);
        if (!(mean >= 0 && mean <= INT32_MAX))
            spw_refuse(host, "these flags give no valid mean number of children at depth %u",
                       depth);
        if (tree->type == HYBRID)
            continue;
        log_width += log(mean);
        if (mean == 0 || (tree->shape == POWER_LAW && mean < 1 && log_width < negligible))
            return depth;
    }
    spw_refuse(host, "these flags give a tree that does not thin out within %d levels", MOST_ROWS);
}

static uint32_t count_root_children(const tree_flags *tree, const tree_rules *rules)
{
    uint32_t random = rules->root[4] & INT32_MAX;
    if (tree->type == BINOMIAL)
        return (uint32_t)tree->branching;
    if (rules->rows == 0)
        return tree->type == HYBRID && random < rules->fertile_below ? rules->children : 0;
    if (tree->type == BALANCED)
        return rules->children;
    return (uint32_t)fmin(geometric_count(tree->branching, random), MOST_CHILDREN);
}

void spw_setup(spw_host *host)
{
    tree_flags tree = read_flags(host);
    bool geometric = tree.type == GEOMETRIC || tree.type == HYBRID;
    bool binomial = tree.type == BINOMIAL || tree.type == HYBRID;
    tree_rules rules = {
        .one = 1,
        .rows = geometric ? count_rows(host, &tree) : (uint32_t)tree.depth,
        .fertile_below = binomial ? (uint32_t)ceil(tree.probability * RANDOM_RANGE) : 0,
        .children =
            (uint32_t)(tree.type == BALANCED ? tree.branching : fmin(tree.children, MOST_CHILDREN)),
    };
    sha1_of_root(rules.root, (uint32_t)tree.seed);
    rules.root_children = count_root_children(&tree, &rules);
    spw_table(host, "rules", &rules, sizeof rules);

    size_t rows = geometric ? rules.rows : 0;
    depth_rule *depth_rules = spw_alloc(host, rows + 1, sizeof *depth_rules);
    for (size_t depth = 0; depth < rows; depth++)
        fill_rule(&depth_rules[depth], mean_children(&tree, (double)depth));
    spw_data(host, "depth_rules", depth_rules, rows * sizeof *depth_rules);

    spw_constant(host, "TYPE", (int64_t)tree.type);
    spw_constant(host, "FEW_CHILDREN",
                 tree.type == BINOMIAL && rules.children <= MOST_FEW ? rules.children : 0);
    spw_constant(host, "ENDLESS", tree.type == GEOMETRIC && tree.shape == POWER_LAW);
    spw_constant(host, "LONE_ROOT", rules.root_children == 0);
    spw_constant(host, "HASHES", spw_integer(host, "-g") > 1 ? spw_integer(host, "-g") : 1);
    spw_total(host, "nodes", SPW_SUM);
    spw_total(host, "leaves", SPW_SUM);
    spw_total(host, "depth", SPW_MAX);
}

#endif
