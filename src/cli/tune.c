/* `spillway tune`: times launch settings, and remembers the best. */
#include <math.h>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/trial.h"
#include "run/placement.h"
#include "run/tuner.h"
#include "run/tuning.h"

#define USUAL_TRIAL_SECONDS 0.5

static bool check_answer(const problem *source, const run_outcome *of_default,
                         const step_tuning *tuning, const run_outcome *found, failure *error)
{
    tuning_text title = tuning_describe(tuning);
    trial other = {.title = title.text,
                   .suspects = "the steps may depend on their order, or on memory that they did "
                               "not write; try `spillway check`"};
    return trial_compare(&(trial){.title = "default"},
                         &(manifest){.problem = *source, .outcome = *of_default}, &other,
                         &(manifest){.problem = *source, .outcome = *found}, error);
}

static bool is_telling(const tuner_result *result)
{
    return !result->whole || result->tried.at[0].cost >= LEAST_TELLING_SECONDS;
}

/* How much longer than the quickest it takes, as a fraction. */
static double distance(const tuner_result *result, const candidate *tried)
{
    double least = tried->cost;
    for (size_t i = 0; i < result->tried.count; i++)
        least = fmin(least, result->tried.at[i].cost);
    return tried->cost / least - 1;
}

static void print_row(const tuner_result *result, const candidate *tried)
{
    const candidate *best = &result->tried.at[result->best];
    tuning_text title = tuning_describe(&tried->tuning);
    if (!isfinite(tried->cost)) {
        printf("%14s %8s %8s  %s\n", tried->workers == 0 ? "does not fit" : "too slow", "", "",
               title.text);
        return;
    }
    printf("%14s %+7.1f%% %8u  %s%s\n",
           result->whole ? units_time(tried->cost).text : units_rough(1 / tried->cost).text,
           100 * distance(result, tried), tried->workers, title.text,
           tried == best ? "  (chosen)" : "");
}

static void print_table(const rehearsal *stage, const tuner_result *result)
{
    printf("%s on %s\n%14s %8s %8s  tuning\n", stage->problem.settings.workload,
           stage->step.device->identity.name, result->whole ? "whole search" : "steps a second",
           "slower", "workers");
    for (size_t i = 0; i < result->tried.count; i++)
        print_row(result, &result->tried.at[i]);
    puts(result->whole ? "Every finished search gave the same answer."
                       : "Answers were not compared, as the search outlasts --trial-time.");
    printf("The default takes %.1f%% longer than the quickest.\n",
           100 * distance(result, result->tried.at));
    if (!is_telling(result))
        puts("The search is too short to tell; choose a larger problem. Nothing was changed.");
    else if (result->wins)
        printf("Runs will use %s from now on.\n",
               tuning_describe(&result->tried.at[result->best].tuning).text);
    else
        puts("Nothing beat the default by more than the noise, so runs will use the default.");
}

static void print_json(const rehearsal *stage, const tuner_result *result)
{
    fputs("{\"workload\": ", stdout);
    json_text(stage->problem.settings.workload, stdout);
    fputs(", \"device\": ", stdout);
    json_text(stage->step.device->identity.name, stdout);
    printf(
        ", \"answers_checked\": %s, \"remembered\": %s, \"best\": \"%s\", \"default_slower_by\": ",
        result->whole ? "true" : "false", result->wins && is_telling(result) ? "true" : "false",
        tuning_describe(&result->tried.at[result->best].tuning).text);
    json_real(distance(result, result->tried.at), stdout);
    fputs(", \"candidates\": [", stdout);
    for (size_t i = 0; i < result->tried.count; i++) {
        const candidate *tried = &result->tried.at[i];
        printf("%s{\"tuning\": \"%s\", \"workers\": %u, \"%s\": ", i > 0 ? ", " : "",
               tuning_describe(&tried->tuning).text, tried->workers,
               result->whole ? "seconds" : "seconds_a_step");
        json_real(tried->cost, stdout);
        putchar('}');
    }
    puts("]}");
}

/* Remembering the default forgets an earlier winner. */
static bool remember(const rehearsal *stage, const tuner_result *result, failure *error)
{
    const device *processor = stage->step.device;
    const candidate *chosen = &result->tried.at[result->wins ? result->best : 0];
    step_target target = placement_target(processor, &stage->problem, &chosen->tuning);
    return !is_telling(result) ||
           tuning_remember(&stage->problem, &target, processor->identity.name, error);
}

static bool execute_tune(invocation *call, failure *error)
{
    const arguments *given = &call->given;
    rehearsal stage;
    tuner_setup setup = {&stage, given->run.tuning,
                         given->sample_seconds > 0 ? given->sample_seconds : USUAL_TRIAL_SECONDS,
                         check_answer};
    tuner_result result = {0};
    bool tuned = rehearsal_open(&stage, &given->run, error) && tuner_run(&setup, &result, error) &&
                 remember(&stage, &result, error);
    if (tuned)
        (given->json ? print_json : print_table)(&stage, &result);
    free(result.tried.at);
    rehearsal_close(&stage);
    return tuned;
}

static const option tune_options[] = {
    VALUE_OPTION("--trial-time", "TIME", time_value, sample_seconds,
                 "how long each candidate is timed (default 0.5s)"),
    {0}};

const command tune_command = {
    .name = "tune",
    .summary = "find and remember the fastest launch settings for a workload",
    .details = "Times the settings of --tuning on this device, one at a time, apart from those "
               "that are given. "
               "If the best clearly beats the default, later runs of the same source and constants "
               "on the same kind of device use it.",
    .syntax = {.operand = "WORKLOAD",
               .has_workload = true,
               .tables = {tune_options, problem_options, source_options, device_options,
                          json_options, quiet_options}},
    .execute = execute_tune,
};
