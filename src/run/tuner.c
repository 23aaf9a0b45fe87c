#include "run/tuner.h"

#include <math.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"
#include "run/placement.h"
#include "run/tuning.h"
#include "workload/compile.h"

/* A second sweep finds what one choice changes about another; a third rarely finds more. */
#define MOST_SWEEPS 2
#define MOST_VALUES 8

/* Smaller gains are not told from noise, nor worth a departure from the default. */
#define LEAST_GAIN 1.02

/* Short searches are repeated within a trial's time, and the quickest counts. */
#define MOST_REPEATS 3

/* A whole search is given up after this many times a trial's time. */
#define PATIENCE 3.0

/* Of two equal tunings, one would be the quicker in all these trials once in 252 times. */
#define FINAL_TRIALS 5

typedef enum {
    AXIS_LANE_DEPTH,
    AXIS_REGISTERS,
    AXIS_WARPS,
    AXIS_BLOCKS,
    AXIS_QUANTUM,
    AXIS_COUNT
} axis_name;

/* The values end with the first 0, which stands for the default and is tried too. */
static const struct {
    size_t member;
    bool for_gpus_only;
    int32_t values[MOST_VALUES];
} axes[AXIS_COUNT] = {
    [AXIS_LANE_DEPTH] = {offsetof(step_tuning, lane_depth), false, {-1, 4, 8, 10, 12, 16, 32}},
    [AXIS_REGISTERS] = {offsetof(step_tuning, registers), true, {32, 40, 48, 64, 96, 128, 168}},
    [AXIS_WARPS] = {offsetof(step_tuning, block_warps), true, {1, 2, 4, 8, 16, 32}},
    /* In quarters of the blocks that fit. */
    [AXIS_BLOCKS] = {offsetof(step_tuning, blocks_per_sm), true, {1, 2, 3}},
    [AXIS_QUANTUM] = {offsetof(step_tuning, quantum), false, {8, 32, 64, 256, 1024}},
};

typedef struct {
    const tuner_setup *setup;
    tuner_result *result;
    run_outcome answer; /* the default's */
} tuner;

typedef struct {
    const problem *source;
    step_target target;
    pthread_t thread;
    bool in_thread;
} compilation;

/* The code goes to the cache. A failure will come again when it is asked for. */
static void *compile_ahead(void *argument)
{
    compilation *job = argument;
    step_code code = {0};
    if (compile_step(job->source, &job->target, &code, &(failure){0}))
        free(code.bytes);
    return NULL;
}

/* All are compiled before any is timed, so that they do not disturb it. */
static void compile_together(const rehearsal *stage, const candidate *candidates, size_t count)
{
    compilation jobs[MOST_VALUES];
    for (size_t i = 0; i < count; i++) {
        jobs[i].source = &stage->problem;
        jobs[i].target =
            placement_target(stage->step.device, &stage->problem, &candidates[i].tuning);
        jobs[i].in_thread = pthread_create(&jobs[i].thread, NULL, compile_ahead, &jobs[i]) == 0;
    }
    for (size_t i = 0; i < count; i++)
        if (jobs[i].in_thread)
            pthread_join(jobs[i].thread, NULL);
}

static bool load(rehearsal *stage, const step_tuning *tuning, failure *error)
{
    loaded_step *step = &stage->step;
    step_target target = placement_target(step->device, &stage->problem, tuning);
    step_code code = {0};
    bool loaded = compile_step(&stage->problem, &target, &code, error) &&
                  step->device->methods->load(step->device, &code, tuning, &step->build,
                                              &step->most_workers, error);
    free(code.bytes);
    step->tuning = *tuning;
    return loaded;
}

static bool time_once(const tuner *self, double *cost, failure *error)
{
    const tuner_setup *setup = self->setup;
    const rehearsal *stage = setup->stage;
    bool whole = self->result->whole;
    rehearsed made;
    bool sound =
        rehearsal_search(stage, setup->trial_seconds * (whole ? PATIENCE : 1), &made, error);
    const run_figures *figures = &made.outcome.figures;
    *cost = whole ? (double)INFINITY : made.device_seconds / (double)figures->counts.stepped;
    if (sound && whole && figures->state == RUN_COMPLETE) {
        *cost = made.device_seconds;
        sound =
            setup->check(&stage->problem, &self->answer, &stage->step.tuning, &made.outcome, error);
    }
    outcome_free(&made.outcome);
    return sound;
}

static bool time_loaded(const tuner *self, double *cost, failure *error)
{
    double began = clock_now();
    *cost = (double)INFINITY;
    for (int repeat = 1; repeat <= MOST_REPEATS; repeat++) {
        double once = 0;
        TRY(time_once(self, &once, error));
        *cost = fmin(*cost, once);
        if ((clock_now() - began) / repeat * (repeat + 1) > self->setup->trial_seconds)
            break;
    }
    return true;
}

/* A refusal means that the candidate needs more registers or memory than there are. */
static bool try_candidate(tuner *self, candidate *tried, failure *error)
{
    rehearsal *stage = self->setup->stage;
    log_progress(tuning_describe(&tried->tuning).text);
    failure cause = {0};
    if (load(stage, &tried->tuning, &cause) && time_loaded(self, &tried->cost, &cause)) {
        tried->workers = stage->step.most_workers;
        tried->block_workers = stage->step.build.block_workers;
        return true;
    }
    tried->cost = (double)INFINITY;
    if (cause.status == STATUS_USAGE && tried != self->result->tried.at)
        return true;
    *error = cause;
    return false;
}

static size_t find_or_add(tuner_result *result, const step_tuning *tuning)
{
    for (size_t i = 0; i < result->tried.count; i++)
        if (tuning_equals(&result->tried.at[i].tuning, tuning))
            return i;
    LIST_ADD(result->tried, (candidate){.tuning = *tuning});
    return result->tried.count - 1;
}

static int32_t *member_of(step_tuning *tuning, axis_name axis)
{
    return (int32_t *)(void *)((char *)tuning + axes[axis].member);
}

static bool is_open(const tuner *self, axis_name axis)
{
    const rehearsal *stage = self->setup->stage;
    step_tuning fixed = self->setup->fixed;
    bool has_lane_stacks =
        stage->step.build.bench_bytes == 0 && !stage->problem.settings.breadth_first;
    return *member_of(&fixed, axis) == 0 && (axis != AXIS_LANE_DEPTH || has_lane_stacks) &&
           (!axes[axis].for_gpus_only || stage->step.device->identity.backend == BACKEND_GPU);
}

static void add_neighbours(tuner *self, axis_name axis)
{
    const candidate best = self->result->tried.at[self->result->best];
    uint32_t processors = self->setup->stage->step.device->identity.processors;
    step_tuning neighbour = best.tuning;
    /* A limit on blocks was found for one size of block, and other sizes start without it. */
    if (axis == AXIS_WARPS)
        neighbour.blocks_per_sm = self->setup->fixed.blocks_per_sm;
    const int32_t *value = axes[axis].values;
    do {
        *member_of(&neighbour, axis) = *value;
        if (axis == AXIS_BLOCKS)
            neighbour.blocks_per_sm =
                neighbour.blocks_per_sm * best.workers / best.block_workers / processors / 4;
        find_or_add(self->result, &neighbour);
    } while (*value++ != 0);
}

/* Times the candidates from `first` on, and moves to the best if it gains enough. */
static bool try_from(tuner *self, size_t first, failure *error)
{
    tuner_result *result = self->result;
    candidate *tried = result->tried.at;
    compile_together(self->setup->stage, tried + first, result->tried.count - first);
    size_t least = result->best;
    for (size_t i = first; i < result->tried.count; i++) {
        TRY(try_candidate(self, &tried[i], error));
        least = tried[i].cost < tried[least].cost ? i : least;
    }
    if (tried[least].cost * LEAST_GAIN < tried[result->best].cost)
        result->best = least;
    return true;
}

static bool descend(tuner *self, failure *error)
{
    tuner_result *result = self->result;
    find_or_add(result, &(step_tuning){0});
    size_t start = find_or_add(result, &self->setup->fixed);
    TRY(try_from(self, 0, error));
    result->best = start;
    if (result->tried.at[start].workers == 0)
        return REFUSE(error, "--tuning %s does not fit this device",
                      tuning_describe(&self->setup->fixed).text);
    for (int step = 0; step < MOST_SWEEPS * AXIS_COUNT; step++) {
        axis_name axis = (axis_name)(step % AXIS_COUNT);
        size_t first = result->tried.count;
        if (is_open(self, axis))
            add_neighbours(self, axis);
        TRY(try_from(self, first, error));
    }
    return true;
}

static int compare_costs(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The best of many timings is lucky, so it is timed afresh, in turn with the default. */
static bool hold_final(tuner *self, failure *error)
{
    tuner_result *result = self->result;
    candidate *rivals[] = {&result->tried.at[0], &result->tried.at[result->best]};
    double costs[2][FINAL_TRIALS];
    for (int trial = 0; trial < 2 * FINAL_TRIALS; trial++) {
        TRY(load(self->setup->stage, &rivals[trial % 2]->tuning, error));
        TRY(time_loaded(self, &costs[trial % 2][trial / 2], error));
    }
    for (int i = 0; i < 2; i++) {
        qsort(costs[i], FINAL_TRIALS, sizeof costs[i][0], compare_costs);
        rivals[i]->cost = costs[i][FINAL_TRIALS / 2];
    }
    result->wins =
        costs[1][FINAL_TRIALS - 1] < costs[0][0] && rivals[1]->cost * LEAST_GAIN < rivals[0]->cost;
    if (rivals[0]->cost <= rivals[1]->cost)
        result->best = 0;
    return true;
}

/* Searches the current round under the default. This also warms the device up. */
static bool search_by_default(tuner *self, double *seconds, failure *error)
{
    rehearsal *stage = self->setup->stage;
    rehearsed made;
    TRY(load(stage, &(step_tuning){0}, error));
    TRY(rehearsal_search(stage, self->setup->trial_seconds, &made, error));
    outcome_free(&self->answer);
    self->answer = made.outcome;
    self->result->whole = made.outcome.figures.state == RUN_COMPLETE;
    *seconds = made.device_seconds;
    return true;
}

/* Iterative deepening starts with rounds that are too short to time. An optimisation's next round
 * may need the best result, which a rehearsal drops. */
static bool reach_telling_round(tuner *self, run_outcome *so_far, failure *error)
{
    rehearsal *stage = self->setup->stage;
    double deadline = clock_now() + PATIENCE * self->setup->trial_seconds;
    for (bool again = true; again;) {
        double seconds = 0;
        TRY(search_by_default(self, &seconds, error));
        if (!self->result->whole || seconds >= LEAST_TELLING_SECONDS || clock_now() > deadline ||
            stage->problem.settings.goal.sense != 0)
            return true;
        totals_merge(&so_far->totals, self->answer.totals.cells);
        so_far->figures.results += self->answer.figures.results;
        TRY(rehearsal_next_round(stage, so_far, &again, error));
    }
    return true;
}

static bool find_answer(tuner *self, failure *error)
{
    rehearsal *stage = self->setup->stage;
    run_outcome so_far = {0};
    totals_init(&so_far.totals, &stage->problem);
    bool reached = reach_telling_round(self, &so_far, error);
    outcome_free(&so_far);
    TRY(reached);
    stage->scatters = !self->result->whole;
    return self->answer.figures.counts.stepped > 0 ||
           REFUSE(error,
                  "the search made no step, so there is nothing to time; choose a larger problem");
}

bool tuner_run(const tuner_setup *setup, tuner_result *result, failure *error)
{
    *result = (tuner_result){0};
    tuner self = {.setup = setup, .result = result};
    bool tuned = find_answer(&self, error) && descend(&self, error) &&
                 (result->best == 0 || hold_final(&self, error));
    log_clear_progress();
    outcome_free(&self.answer);
    return tuned;
}
