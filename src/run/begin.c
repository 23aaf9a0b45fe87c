/* The start of an attempt: the output is claimed, and every rank learns the problem. */
#include "run/attempt.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

/* FILE or FILE:/DATASET, such that it can be opened from any folder. */
static bool absolute_input(const char *given, char *absolute, failure *error)
{
    char folder[PATH_SIZE] = "";
    if (given[0] != '/' && getcwd(folder, sizeof folder) == NULL)
        return FAIL(error, "cannot tell the working folder: %s", strerror(errno));
    return snprintf(absolute, PATH_SIZE, "%s%s%s", folder, given[0] == '/' ? "" : "/", given) <
               PATH_SIZE ||
           REFUSE(error, "--input: the path is too long");
}

static bool set_up_new(attempt *self, problem *parsed, failure *error)
{
    const run_options *options = self->options;
    manifest *state = &self->state;
    if (options->input != NULL && input_is_file(options->input, options->output))
        return REFUSE(error, "%s: the run would replace its own --input; choose another output",
                      options->output);
    claim_mode mode = options->start == START_REPLACE ? CLAIM_REPLACE : CLAIM_NEW;
    TRY(store_claim(options->output, mode, &self->store, &self->ticket, state, error));
    state->problem = *parsed;
    *parsed = (problem){0};
    state->command = alloc_format("%s", options->command != NULL ? options->command : "");

    run_figures *figures = &state->outcome.figures;
    *figures = (run_figures){.best = INT64_MAX, .fraction_done = -1, .seconds_left = -1};
    warm_up_begin(&self->warm_up, self->ranks, options);
    TRY(workload_setup(self->workload, &state->problem, &figures->search_seconds, error));
    figures->bound = state->problem.settings.goal.bound;
    totals_init(&state->outcome.totals, &state->problem);
    return true;
}

/* `parsed` is the command line's problem, if it gave one. */
static bool continue_stored(attempt *self, const problem *parsed, failure *error)
{
    const run_options *options = self->options;
    manifest *state = &self->state;
    TRY(store_claim(options->output, CLAIM_CONTINUE, &self->store, &self->ticket, state, error));
    self->seconds_before = state->outcome.figures.total_seconds;
    bool had_input = state->problem.settings.input_path[0] != 0;
    if (options->input != NULL ? !had_input : parsed != NULL && had_input)
        return REFUSE(error, "%s was begun %s --input", options->output,
                      had_input ? "with" : "without");

    if (parsed != NULL) {
        if (!workload_is_other_release(&state->problem, parsed))
            return workload_check_same(&state->problem, parsed, error);
        TRY(workload_check_same_options(&state->problem, parsed, error));
        workload_close(self->workload);
    }

    /* A finished run needs its workload only to present the answer. */
    bool complete = state->outcome.figures.state == RUN_COMPLETE;
    failure unneeded = {0};
    return workload_reopen(&state->problem, options->workload.name, options->stored_source,
                           &self->workload, complete ? &unneeded : error) ||
           complete;
}

static bool lead_beginning(attempt *self, failure *error)
{
    const run_options *options = self->options;
    bool stored = options->start == START_CONTINUE ||
                  (options->start == START_NEW_OR_CONTINUE && access(options->output, F_OK) == 0);
    problem parsed = {0};
    bool begun = options->start == START_CONTINUE
                     ? continue_stored(self, NULL, error)
                     : workload_open(&options->workload, &self->workload, error) &&
                           workload_parse(self->workload, &options->words, &parsed, error) &&
                           (stored ? continue_stored(self, &parsed, error)
                                   : set_up_new(self, &parsed, error));
    problem_free(&parsed);
    TRY(begun);

    problem_settings *settings = &self->state.problem.settings;
    if (options->order != ORDER_UNSAID)
        settings->breadth_first = options->order == ORDER_BREADTH;
    return options->input == NULL || absolute_input(options->input, settings->input_path, error);
}

void attempt_share_state(attempt *self)
{
    manifest *state = &self->state;
    if (cluster_size(self->ranks) == 1)
        return;
    size_t size = 0;
    void *packed = self->leader ? problem_pack(&state->problem, &size) : NULL;
    cluster_broadcast_block(self->ranks, 0, &packed, &size);
    if (!self->leader)
        problem_unpack(&state->problem, packed, size);
    free(packed);
    cluster_broadcast(self->ranks, 0, &state->outcome.figures, sizeof state->outcome.figures);
    cluster_broadcast(self->ranks, 0, &state->shape, sizeof state->shape);
    cluster_broadcast(self->ranks, 0, &state->merged, sizeof state->merged);
}

bool attempt_begin(attempt *self, failure *error)
{
    const run_options *options = self->options;
    /* Reading the instance may take any time. */
    cluster_set_stall_limit(self->ranks, 0);
    if (!self->leader && options->start != START_CONTINUE)
        warm_up_begin(&self->warm_up, self->ranks, options);
    bool begun = cluster_agree(self->ranks, !self->leader || lead_beginning(self, error),
                               "the set-up", error);
    warm_up_end(&self->warm_up);
    TRY(begun);
    self->stall_seconds = options->stall_seconds > 0 ? options->stall_seconds : USUAL_STALL_SECONDS;

    /* A batch asks once for all its small runs. */
    bool asks = self->leader && (options->slot == NULL || options->slot->runs == 1);
    double job_seconds = asks ? alarms_ask_slurm() : (double)INFINITY;
    cluster_broadcast(self->ranks, 0, &job_seconds, sizeof job_seconds);
    alarms_init(&self->alarms, self->began, options->time_limit_seconds,
                options->checkpoint_seconds, job_seconds);
    cluster_broadcast(self->ranks, 0, &self->ticket, sizeof self->ticket);
    attempt_share_state(self);
    if (!self->leader)
        self->store = store_join(options->output, self->ticket, cluster_rank(self->ranks));
    return true;
}

/* The leader of a new run lists the whole input as its work; that of a resumed one compares it. */
static bool check_input(attempt *self, bool new_run, failure *error)
{
    problem_settings *settings = &self->state.problem.settings;
    uint64_t fingerprint = 0;
    TRY(input_fingerprint(self->input, &fingerprint, error));
    if (!new_run)
        return fingerprint == settings->input_fingerprint ||
               REFUSE(error,
                      "%s has changed since the run began; restore it, name a true copy with "
                      "--input, or begin again with `spillway run --force`",
                      settings->input_path);
    settings->input_fingerprint = fingerprint;
    store_part whole = {.kind = PART_INPUT};
    input_extent(self->input, &whole.begin, &whole.end);
    LIST_ADD(self->state.parts, whole);
    return true;
}

bool attempt_open_input(attempt *self, bool new_run, failure *error)
{
    const char *path = self->state.problem.settings.input_path;
    bool needed = path[0] != 0 && (new_run || self->state.outcome.figures.unstarted.input > 0);
    if (!needed)
        return true;
    bool opened = input_open(path, &self->step.build.shape.item, &self->input, error) &&
                  (!self->leader || check_input(self, new_run, error));
    return cluster_agree(self->ranks, opened, "the input to be checked", error);
}
