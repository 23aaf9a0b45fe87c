/* The simulator's command line. It prints one JSON object, or the promise that was broken.
 *
 *     simulate schedules FIRST_SEED COUNT    small runs under hostile conditions
 *     simulate scale RANKS SECONDS           a GPU cluster, with that much work for each rank
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "chance.h"
#include "simulation.h"

/* Few items and long delays, so that the rare orders of events near the end are common. */
static scenario hostile_scenario(uint64_t seed)
{
    uint64_t state = ~seed;
    scenario plan = {.seed = seed, .shortest_poll = 50e-6, .longest_poll = 1e-3};
    plan.ranks = (int)chance_scale(&state, 1, 160);
    plan.ranks_a_node = (int)chance_scale(&state, 1, 9);
    plan.steps = (uint64_t)chance_scale(&state, 1, 50000) - 1;

    double serial_seconds = chance_scale(&state, 1e-3, 0.5);
    plan.device.rate = 500 + (double)plan.steps / serial_seconds;
    plan.device.pause_seconds = chance_scale(&state, 10e-6, 500e-6);
    plan.device.grain = (uint64_t)chance_scale(&state, 1, 10);
    plan.device.capacity = (uint64_t)chance_scale(&state, 2, 100);
    plan.device.is_breadth_first = chance_of(&state, 0.5);
    plan.slow_fraction = chance_between(&state, 0, 0.5);
    plan.slowdown = 10;
    plan.memory_spread = 100;

    plan.node_latency = chance_scale(&state, 1e-6, 100e-6);
    plan.network_latency = chance_scale(&state, 1e-6, 2e-3);
    plan.item_seconds = chance_scale(&state, 1e-8, 1e-4);
    plan.parcel_items = (uint64_t)chance_scale(&state, 1, 300);

    plan.longest_delay = chance_scale(&state, 1e-3, 0.2);
    plan.delay_chance = chance_scale(&state, 1e-3, 0.5);
    plan.absences_a_second = chance_scale(&state, 0.01, 1) / plan.longest_delay;
    plan.wishes_a_second = chance_of(&state, 0.6) ? chance_scale(&state, 3, 300) : 0;
    plan.failures_a_second = chance_of(&state, 0.1) ? chance_scale(&state, 3, 300) : 0;
    plan.stall_limit = 20;
    return plan;
}

/* docs/protocol.md states these figures. */
static scenario cluster_scenario(int ranks, double seconds)
{
    device_model gpu = {.rate = 1e9, .pause_seconds = 200e-6, .grain = 50000, .capacity = 1 << 20};
    return (scenario){.seed = 1,
                      .ranks = ranks,
                      .ranks_a_node = 4,
                      .steps = (uint64_t)(ranks * seconds * gpu.rate),
                      .device = gpu,
                      .slow_fraction = 0.1,
                      .slowdown = 4,
                      .memory_spread = 4,
                      .shortest_poll = 50e-6,
                      .longest_poll = 1e-3,
                      .node_latency = 2e-6,
                      .network_latency = 20e-6,
                      .item_seconds = 20e-6,
                      .parcel_items = 64,
                      .longest_delay = 10e-3,
                      .delay_chance = 1e-3,
                      .stall_limit = 1};
}

static bool is_sound(const scenario *plan, const simulation_result *result)
{
    if (result->violation != NULL)
        fprintf(stderr, "seed %" PRIu64 ", %d ranks, at %.6f s: %s\n", plan->seed, plan->ranks,
                result->seconds, result->violation);
    return result->violation == NULL;
}

static bool run_schedules(uint64_t first_seed, uint64_t count)
{
    simulation_result sum = {0};
    uint64_t failed = 0;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        scenario plan = hostile_scenario(seed);
        simulation_result result = simulate(&plan);
        TRY(is_sound(&plan, &result));
        failed += result.verdict == VERDICT_FAILED;
        sum.cuts += result.cuts;
        sum.stolen += result.stolen;
        sum.overflow += result.overflow;
        sum.seconds = GREATER(sum.seconds, result.seconds);
    }
    printf("{\"done\": %" PRIu64 ", \"failed\": %" PRIu64 ", \"cuts\": %" PRIu64
           ", \"stolen\": %" PRIu64 ", \"overflow\": %" PRIu64 ", \"longest_seconds\": %.3f}\n",
           count - failed, failed, sum.cuts, sum.stolen, sum.overflow, sum.seconds);
    return true;
}

static bool run_at_scale(int ranks, double seconds)
{
    scenario plan = cluster_scenario(ranks, seconds);
    simulation_result result = simulate(&plan);
    TRY(is_sound(&plan, &result));
    printf("{\"ranks\": %d, \"seconds\": %.3f, \"efficiency\": %.4f, \"sweep_messages\": %.0f, "
           "\"trade_messages\": %.0f, \"most_trade_messages\": %" PRIu64 "}\n",
           ranks, result.seconds, result.efficiency, (double)result.sweep_messages / ranks,
           (double)result.trade_messages / ranks, result.most_trade_messages);
    return true;
}

int main(int count, char **arguments)
{
    const char *command = count == 4 ? arguments[1] : "";
    if (strcmp(command, "schedules") == 0)
        return !run_schedules(strtoull(arguments[2], NULL, 10), strtoull(arguments[3], NULL, 10));
    if (strcmp(command, "scale") == 0) {
        long ranks = strtol(arguments[2], NULL, 10);
        double seconds = strtod(arguments[3], NULL);
        if (ranks > 0 && ranks <= 1 << 20 && seconds > 0 && seconds <= 3600)
            return !run_at_scale((int)ranks, seconds);
    }
    fputs("usage: simulate schedules FIRST_SEED COUNT\n"
          "       simulate scale RANKS SECONDS    (up to 1048576 and 3600)\n",
          stderr);
    return STATUS_USAGE;
}
