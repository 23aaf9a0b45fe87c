/* `spillway estimate`: what a run would cost, from a short search and samples of its tree. */
#include <math.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/json.h"
#include "run/forecast.h"
#include "run/rehearsal.h"

#define USUAL_SAMPLE_SECONDS 5.0

/* Shares of the time. A short search gives the speed, and a look at the tree follows. Sampling then
 * goes on to the end, unless a longer search would cover much of the tree. What that has left is
 * sampled last. */
#define FIRST_SEARCH_SHARE 0.12
#define LOOK_SHARE 0.18
#define LAST_LOOK_SHARE 0.15

/* "Much" is one part in so many. */
#define MOST_TREE_A_SEARCH 3.0

/* A figure is given while its range reaches at most this many times as high. The figure itself is
 * usually far nearer the truth. */
#define MOST_DOUBT 100.0

/* The speed of a short search is off from a whole one's by up to about this factor. */
#define SPEED_DOUBT 1.25

/* Steps that split their work for idle workers make a search up to about this many times as long
 * as its samples say. */
#define MOST_SPLITTING 2.0

typedef enum {
    BASIS_EXACT,
    BASIS_SAMPLED,
    BASIS_FURTHER_ROUNDS,
    BASIS_BOUND_MOVES,
    BASIS_FIRST_HIT,
    BASIS_UNKNOWN
} basis;

static const struct {
    const char *name, *meaning;
} bases[] = {
    [BASIS_EXACT] = {"exact", "Every item was stepped."},
    [BASIS_SAMPLED] =
        {"sampled",
         "The ranges come from the samples' spread. A rare large subtree can exceed them."},
    [BASIS_FURTHER_ROUNDS] =
        {"further rounds",
         "Further rounds follow, which cannot be sampled before the first has ended."},
    [BASIS_BOUND_MOVES] = {"bound moves",
                           "The bound is still tightening, and sampling cannot tell how far. For a "
                           "firm estimate, give a bound that nothing beats."},
    [BASIS_FIRST_HIT] = {"first hit", "The run ends at its first hit, which may come at any time."},
    [BASIS_UNKNOWN] = {"unknown", "This tree defeats sampling: it is too deep or too uneven for "
                                  "the time given. A longer --sample-time may help."},
};

/* A `value` is NaN where only limits are known. */
typedef struct {
    basis basis;
    interval steps, results, seconds;
    double steps_a_second; /* of one device */
    uint32_t descents;
    uint64_t width;
    uint32_t gpus; /* 0 on the CPU */
} estimate;

static interval between(double low, double high)
{
    return (interval){(double)NAN, low, fmax(low, high)};
}

/* What the real search has seen is there for certain, and can refute the samples. */
static interval at_least(interval sampled, bool frail, double seen)
{
    bool refuted = (frail ? sampled.value : MOST_SPLITTING * sampled.high) < seen;
    if (refuted || !isfinite(sampled.high) || sampled.high > MOST_DOUBT * sampled.value)
        return between(sampled.value > 0 ? seen : fmax(sampled.low, seen), (double)INFINITY);
    return (interval){fmax(sampled.value, seen), fmax(sampled.low, seen), fmax(sampled.high, seen)};
}

/* A search and the samples taken beside it. */
typedef struct {
    const rehearsal *stage;
    search own;
    rehearsed trial;
    forecast sampled; /* of the whole tree */
} survey;

static bool is_complete(const survey *self)
{
    return self->trial.outcome.figures.state == RUN_COMPLETE;
}

static interval plus(interval sampled, double counted, double doubt)
{
    return (interval){counted + sampled.value, counted + sampled.low,
                      counted + sampled.high * doubt};
}

/* What the search has done is certain, so this is better founded than samples of the whole tree. */
static bool sample_the_rest(survey *self, double seconds, failure *error)
{
    const run_figures *figures = &self->trial.outcome.figures;
    forecast_request request = {
        .seconds = seconds, .look_seconds = seconds, .steps_a_second = self->trial.steps_a_second};
    forecast rest;
    TRY(forecast_make(&self->own, &request, &rest, error));
    rest.beat_bound |= self->sampled.beat_bound;
    self->sampled.beat_bound = rest.beat_bound;
    if (rest.frail || rest.steps.high > MOST_DOUBT * rest.steps.value)
        return true;

    /* If the first look has turned out too low, this one may be as much. */
    double stepped = (double)figures->counts.stepped;
    double surprise =
        rest.exact ? 1 : fmax((stepped + rest.steps.low) / self->sampled.steps.high, 1);
    rest.steps = plus(rest.steps, stepped, surprise);
    rest.results = plus(rest.results, (double)figures->results, surprise);
    self->sampled = rest;
    return true;
}

static bool search_and_sample(survey *self, double seconds, failure *error)
{
    double deadline = clock_now() + seconds;
    TRY(rehearsal_advance(self->stage, &self->own, FIRST_SEARCH_SHARE * seconds, &self->trial,
                          error));
    if (is_complete(self))
        return true;

    double rate = self->trial.steps_a_second;
    double in_reach = (1 - LOOK_SHARE - LAST_LOOK_SHARE) * seconds * rate;
    forecast_request request = {.whole = &self->stage->whole,
                                .seconds = deadline - clock_now(),
                                .steps_a_second = rate,
                                .look_seconds = LOOK_SHARE * seconds,
                                .worthy_steps = MOST_TREE_A_SEARCH * in_reach};
    TRY(forecast_make(&self->own, &request, &self->sampled, error));
    double to_search = deadline - LAST_LOOK_SHARE * seconds - clock_now();
    if (!self->sampled.cut_short || to_search <= 0)
        return true;
    TRY(rehearsal_advance(self->stage, &self->own, to_search, &self->trial, error));
    return is_complete(self) || sample_the_rest(self, deadline - clock_now(), error);
}

static void take_from_search(const survey *done, estimate *made)
{
    const run_figures *figures = &done->trial.outcome.figures;
    made->steps = interval_exactly((double)figures->counts.stepped);
    made->results = interval_exactly((double)figures->results);
    /* An optimisation keeps results on the way that better ones will displace. */
    if (done->stage->problem.settings.goal.sense != 0 && figures->results > 1)
        made->results = between(1, (double)figures->results);
}

static void take_from_samples(const survey *done, estimate *made)
{
    const run_figures *searched = &done->trial.outcome.figures;
    const forecast *sampled = &done->sampled;
    double steps_seen = (double)(searched->counts.stepped + searched->counts.pending);
    made->descents = sampled->descents;
    made->width = sampled->width;
    made->steps = at_least(sampled->steps, sampled->frail, steps_seen);
    made->results = at_least(sampled->results, sampled->frail, (double)searched->results);
    made->basis = isnan(made->steps.value) ? BASIS_UNKNOWN
                  : sampled->exact         ? BASIS_EXACT
                                           : BASIS_SAMPLED;

    const problem_goal *goal = &done->stage->problem.settings.goal;
    if (goal->keep == SPW_FIRST_HIT || sampled->beat_bound || searched->bound < goal->bound) {
        made->basis = goal->keep == SPW_FIRST_HIT ? BASIS_FIRST_HIT : BASIS_BOUND_MOVES;
        made->steps = between((double)searched->counts.stepped, steps_seen + made->steps.high);
        made->results = between(0, (double)INFINITY);
    }
}

/* Asks the workload what it would do if the round ended now, with nothing found. This is the last
 * use of the problem, which that changes. */
static bool has_further_rounds(rehearsal *stage, run_outcome *outcome)
{
    bool again = false;
    outcome->figures.best = INT64_MAX;
    return !rehearsal_next_round(stage, outcome, &again, &(failure){0}) || again;
}

static void convert_to_time(const rehearsal *stage, estimate *made)
{
    double rate = made->steps_a_second * GREATER(made->gpus, 1);
    double setup = stage->setup_seconds;
    if (made->steps.high == 0)
        made->seconds = interval_exactly(setup);
    else
        made->seconds = (interval){setup + made->steps.value / rate,
                                   setup + made->steps.low / rate / SPEED_DOUBT,
                                   setup + made->steps.high / rate * SPEED_DOUBT};
}

static bool make_estimate(rehearsal *stage, double seconds, estimate *made, failure *error)
{
    survey done = {.stage = stage};
    stage->scatters = true;
    bool succeeded =
        rehearsal_open_search(stage, &done.own, error) && search_and_sample(&done, seconds, error);
    search_close(&done.own);
    if (succeeded) {
        made->steps_a_second = done.trial.steps_a_second;
        (is_complete(&done) ? take_from_search : take_from_samples)(&done, made);
        if (has_further_rounds(stage, &done.trial.outcome)) {
            made->basis = BASIS_FURTHER_ROUNDS;
            made->steps = between(made->steps.low, (double)INFINITY);
            made->results = between(0, (double)INFINITY);
        }
        convert_to_time(stage, made);
    }
    outcome_free(&done.trial.outcome);
    return succeeded;
}

static void print_interval(const char *label, interval figure, short_text (*write)(double))
{
    printf("  %-8s ", label);
    if (figure.low == figure.high)
        puts(write == units_rough ? units_decimal((int128)figure.low).text
                                  : write(figure.low).text);
    else if (!isnan(figure.value))
        printf("about %s (%s to %s)\n", write(figure.value).text, write(figure.low).text,
               write(figure.high).text);
    else if (isfinite(figure.high))
        printf("between %s and %s\n", write(figure.low).text, write(figure.high).text);
    else if (figure.low > 0)
        printf("unknown; at least %s\n", write(figure.low).text);
    else
        puts("unknown");
}

static void print_estimate(const rehearsal *stage, const estimate *made)
{
    const char *device_name = stage->step.device->identity.name;
    if (made->gpus > 0)
        printf("%s on %u x %s\n", stage->problem.settings.workload, made->gpus, device_name);
    else
        printf("%s on this CPU\n", stage->problem.settings.workload);
    print_interval("steps", made->steps, units_rough);
    if (stage->step.build.shape.result.size > 0)
        print_interval("results", made->results, units_rough);
    print_interval("time", made->seconds, units_time);
    puts(bases[made->basis].meaning);
    if (made->basis == BASIS_SAMPLED && stage->problem.settings.goal.sense != 0)
        puts("No sample beat the bound. If the run does, it will cost less.");
    const char *speed_of =
        made->gpus == 0   ? "this CPU, not a GPU; for the time on GPUs, estimate on one of them"
        : made->gpus == 1 ? "this GPU"
                          : "one GPU, and assumes that all are kept as busy";
    printf("The time is from %s steps a second on %s.\n", units_rough(made->steps_a_second).text,
           speed_of);
}

static void print_json_interval(const char *name, interval figure)
{
    printf(", \"%s\": {\"estimate\": ", name);
    json_real(figure.value, stdout);
    fputs(", \"low\": ", stdout);
    json_real(figure.low, stdout);
    fputs(", \"high\": ", stdout);
    json_real(figure.high, stdout);
    putchar('}');
}

static void print_json(const rehearsal *stage, const estimate *made)
{
    fputs("{\"workload\": ", stdout);
    json_text(stage->problem.settings.workload, stdout);
    printf(", \"basis\": \"%s\", \"backend\": \"%s\", \"gpus\": %u", bases[made->basis].name,
           made->gpus > 0 ? "gpu" : "cpu", made->gpus);
    print_json_interval("steps", made->steps);
    print_json_interval("results", made->results);
    print_json_interval("seconds", made->seconds);
    fputs(", \"steps_a_second\": ", stdout);
    json_real(made->steps_a_second, stdout);
    printf(", \"descents\": %u, \"width\": %s}\n", made->descents, units_decimal(made->width).text);
}

static bool execute_estimate(invocation *call, failure *error)
{
    const arguments *given = &call->given;
    double seconds = given->sample_seconds > 0 ? given->sample_seconds : USUAL_SAMPLE_SECONDS;
    rehearsal stage;
    estimate made = {0};
    bool succeeded = rehearsal_open(&stage, &given->run, error);
    if (succeeded && stage.step.device->identity.backend == BACKEND_GPU)
        made.gpus = GREATER(given->gpus, 1);
    succeeded = succeeded && make_estimate(&stage, seconds, &made, error);
    if (succeeded)
        (given->json ? print_json : print_estimate)(&stage, &made);
    rehearsal_close(&stage);
    return succeeded;
}

static const option estimate_options[] = {
    VALUE_OPTION("--gpus", "N", count_value, gpus,
                 "give the time for this many GPUs like this one (default 1)"),
    VALUE_OPTION("--sample-time", "TIME", time_value, sample_seconds,
                 "how long to search and sample (default 5s)"),
    {0}};

const command estimate_command = {
    .name = "estimate",
    .summary = "predict a run's steps, results and time",
    .details = "Samples the workload's tree through its ordinary step, and times a short search. "
               "Gives each figure with a range, or says why it cannot. Writes no file.",
    .syntax = {.operand = "WORKLOAD",
               .has_workload = true,
               .tables = {estimate_options, problem_options, source_options, device_options,
                          json_options, quiet_options}},
    .execute = execute_estimate,
};
