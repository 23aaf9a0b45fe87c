/* Finds the order of jobs that takes a permutation flow shop the least time, and proves it best.
 *
 * Branch and bound fixes jobs at both ends of the order. No machine can finish sooner than the
 * front, its remaining work and the back take together. Each node tries that bound on every free
 * job at both ends, and branches at the end where less survives.
 *
 * The tree grows fast with the bound, so the search runs in rounds whose target rises from below,
 * and the first round to find a schedule is the last. Between rounds the host improves a "guide"
 * schedule, which caps the target, orders the children and serves a run that is stopped early. */
#include <spillway.h>

#include "flowshop/plan.h"

#if SPW_HOST

#include "flowshop/heuristic.h"
#include "flowshop/reader.h"
#include "flowshop/tables.h"
#include "flowshop/taillard.h"

SPW_WORKLOAD("Finds a permutation flow shop schedule of least makespan, and proves it optimal.",
             SPW_ARGUMENT("FILE", "an instance file, or ta001 to ta120 for Taillard's instances"),
             SPW_INTEGER("--instance", 1, 1, INT32_MAX, "which of a file's instances to solve"),
             SPW_INTEGER("--bound", INT32_MAX, 0, INT32_MAX, "look only for makespans below this"),
             SPW_FLAG("--all", "keep every optimal schedule"),
             SPW_INTEGER("--top", 1, 1, 1000000, "keep this many of the best schedules"));

enum {
    /* The first rise of the target, as a part of the way from the lower bound to the guide. */
    FIRST_RISE_DIVISOR = 64,

    /* Each round should have this many times the nodes of the last. Less repeats more work, and
     * more overshoots the optimum further. */
    LEAST_GROWTH = 4,
    MOST_GROWTH = 16,

    /* The heuristic's effort after a round, in cells of the table of times: some passes over all
     * insertions, and about a tenth of the time that the round takes on a GPU. The caps are about
     * 50 ms and 2 s, since the run answers no signal meanwhile. */
    PASSES = 200,
    MOST_PASS_CELLS = 20000000,
    NODES_PER_TABLE = 200000,
    MOST_CELLS = 800000000,

    /* The fields of a child's rank have room for sums of mean times up to this. */
    MOST_RANKED_TIME = 100
};

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static flow_shop load_shop(spw_host *host)
{
    const char *name = spw_text(host, "FILE");
    int64_t instance = spw_integer(host, "--instance");
    uint32_t number = taillard_number(name);
    if (number == 0)
        return read_shop(host, name, instance);
    if (instance != 1)
        spw_refuse(host, "%s names one generated instance; for a file of that name, write ./%s",
                   name, name);
    return taillard_shop(host, number);
}

/* No round needs a higher target than this. */
static int32_t last_target(const round_plan *plan)
{
    if (plan->wanted > 1)
        return plan->ceiling;
    return (int32_t)lesser(plan->ceiling, (int64_t)plan->guide_makespan + plan->wants_ties);
}

static void raise_target(round_plan *plan)
{
    int32_t last = last_target(plan);
    if (last <= plan->floor)
        plan->target = 0; /* the guide is optimal, and the round has only to keep it */
    else if (last - plan->floor <= plan->rise + plan->rise / 2)
        plan->target = last;
    else
        plan->target = (int32_t)(plan->floor + plan->rise);
}

static void start_round(spw_host *host, const flow_shop *shop, const uint16_t *guide,
                        const round_plan *plan)
{
    spw_table(host, "plan", plan, sizeof *plan);
    spw_data(host, "guide", guide, shop->jobs * sizeof *guide);
    describe_shop(host, shop, guide);
    spw_first_count(host, 1);
}

void spw_setup(spw_host *host)
{
    bool all = spw_given(host, "--all");
    int64_t wanted = spw_integer(host, "--top");
    int64_t bound = spw_integer(host, "--bound");
    if (all && spw_given(host, "--top"))
        spw_refuse(host, "--all and --top ask for different schedules; give one of them");
    flow_shop shop = load_shop(host);
    spw_data(host, "shop", shop.times, (size_t)shop.jobs * shop.machines * sizeof *shop.times);
    spw_total(host, "nodes", SPW_SUM);
    spw_total(host, "schedules", SPW_SUM);
    spw_minimise(host, "makespan", all ? SPW_ALL_BEST : wanted);
    spw_set_bound(host, bound);

    uint16_t *guide = spw_alloc(host, shop.jobs, sizeof *guide);
    round_plan plan = {.floor = lower_bound(&shop),
                       .guide_makespan = first_schedule(host, &shop, guide),
                       .guide_is_new = 1,
                       .wanted = (int32_t)wanted,
                       .wants_ties = all,
                       .bound = (int32_t)bound,
                       .ceiling = (int32_t)lesser(bound, horizon(&shop) + 1)};
    plan.rise = 1 + (plan.guide_makespan - plan.floor) / FIRST_RISE_DIVISOR;
    while (mean_time(&shop) >> plan.rank_shift > MOST_RANKED_TIME)
        plan.rank_shift++;
    raise_target(&plan);
    if (wanted == 1 && bound <= plan.guide_makespan)
        plan.target = plan.ceiling; /* the user knows better, so one round settles it */
    start_round(host, &shop, guide, &plan);
}

static int64_t heuristic_effort(const flow_shop *shop, int64_t nodes)
{
    int64_t cells = (int64_t)shop->jobs * shop->machines;
    int64_t passes = lesser(PASSES * cells * shop->jobs, MOST_PASS_CELLS);
    return lesser(passes + nodes / NODES_PER_TABLE * cells, MOST_CELLS);
}

bool spw_next_round(spw_host *host)
{
    round_plan plan = *(const round_plan *)spw_get_data(host, "plan", NULL);
    int64_t found = spw_get_total(host, "schedules") + (plan.guide_makespan < plan.target);
    if (found >= plan.wanted || plan.target == 0 || plan.target >= last_target(&plan))
        return false;

    int64_t nodes = spw_get_total(host, "nodes") - plan.earlier_nodes;
    if (nodes / LEAST_GROWTH < plan.last_nodes)
        plan.rise *= 2;
    else if (nodes / MOST_GROWTH > plan.last_nodes)
        plan.rise = (plan.rise + 1) / 2;
    plan.earlier_nodes += nodes;
    plan.last_nodes = nodes;
    plan.floor = plan.target;

    flow_shop shop = {.jobs = (uint32_t)spw_get_constant(host, "JOBS"),
                      .machines = (uint32_t)spw_get_constant(host, "MACHINES"),
                      .times = spw_get_data(host, "shop", NULL)};
    uint16_t *guide = spw_alloc(host, shop.jobs, sizeof *guide);
    memcpy(guide, spw_get_data(host, "guide", NULL), shop.jobs * sizeof *guide);
    plan.guide_is_new = 0;
    /* Under --top an earlier guide stays among the results, and would be found a second time. */
    if (plan.wanted == 1) {
        int32_t makespan = improve_schedule(host, &shop, guide, plan.guide_makespan, plan.floor,
                                            heuristic_effort(&shop, nodes));
        plan.guide_is_new = makespan < plan.guide_makespan;
        plan.guide_makespan = makespan;
    }
    raise_target(&plan);
    start_round(host, &shop, guide, &plan);
    return true;
}

void spw_present(spw_host *host)
{
    const round_plan *plan = spw_get_data(host, "plan", NULL);
    int64_t best = 0;
    if (!spw_get_best(host, &best)) {
        if (spw_is_complete(host))
            spw_print(host, "no schedule has a makespan below %d\n", plan->bound);
        else
            spw_print(host, "no schedule found so far; none has a makespan below %d\n",
                      plan->floor);
        return;
    }
    if (spw_is_complete(host) || best <= plan->floor)
        spw_print(host, "makespan %lld (optimal)\n", (long long)best);
    else
        spw_print(host, "makespan %lld (unproven; the optimum is at least %d)\n", (long long)best,
                  plan->floor);
    spw_print(host, "order");
    for (int64_t place = 0; place < spw_get_constant(host, "JOBS"); place++)
        spw_print(host, " %lld", (long long)spw_get_witness(host, "order", (size_t)place));
    spw_print(host, "\n");
}

#elif HALF_BITS
#include "flowshop/thread_step.h"
#else
#include "flowshop/warp_step.h"
#endif
