/* The life of an attempt: begin, search round after round, and finish. */
#include "config.h"

#include "base/clock.h"
#include "base/log.h"
#include "run/attempt.h"
#include "run/placement.h"

static bool begin_searching(attempt *self, failure *error)
{
    manifest *state = &self->state;
    TRY(placement_open(self->ranks, self->options, &self->step.device, &self->budget, error));
    TRY(attempt_start_round(self, error));

    const device_identity *identity = &self->step.device->identity;
    state->outcome.figures.on_gpu = identity->backend == BACKEND_GPU;
    state->outcome.figures.ranks = (uint64_t)cluster_size(self->ranks);
    free(state->versions);
    state->versions = alloc_format("%s; %s; %s", PACKAGE_STRING, cluster_library(), identity->name);
    progress_init(&self->progress, state, self->ticket.attempt, attempt_seconds(self),
                  self->options->slot != NULL);
    attempt_note(self, EVENT_START, 0, 0);
    return attempt_commit_start(self, error);
}

static bool search_rounds(attempt *self, failure *error)
{
    TRY(begin_searching(self, error));
    for (bool again = true; again;) {
        bool stopped = false;
        TRY(attempt_search(self, &stopped, error));
        if (stopped)
            return true;
        TRY(attempt_next_round(self, &again, error));
    }
    /* The merge has use for the memory. */
    search_close(&self->search);
    return attempt_finish(self, error);
}

static bool is_complete(const attempt *self)
{
    return self->state.outcome.figures.state == RUN_COMPLETE;
}

static bool has_outlasted_patience(const attempt *self)
{
    double patience = self->options->patience_seconds;
    return patience > 0 && self->seconds_before > 0 &&
           self->state.outcome.figures.search_seconds > patience;
}

bool run_execute(cluster *ranks, const run_options *options, run_result *result, failure *error)
{
    attempt *self = alloc_zeroed(1, sizeof *self);
    self->ranks = ranks;
    self->options = options;
    self->leader = cluster_rank(ranks) == 0;
    self->began = clock_now();

    bool succeeded = attempt_begin(self, error);
    bool unfinished = succeeded && !is_complete(self);
    self->set_aside = unfinished && has_outlasted_patience(self);
    bool needed_device = unfinished && !self->set_aside;
    if (needed_device)
        succeeded = search_rounds(self, error);
    else if (succeeded && !unfinished)
        succeeded = attempt_merge(self, error);
    log_clear_progress();
    search_close(&self->search);
    input_close(self->input);
    if (options->slot == NULL)
        device_close(self->step.device);
    store_close(self->store);

    *result = (run_result){.state = self->state,
                           .workload = self->workload,
                           .complete = is_complete(self),
                           .set_aside = self->set_aside};
    if (!succeeded)
        run_result_free(result);
    result->needed_device = needed_device;
    free(self->prelude);
    free(self);
    return succeeded;
}

void run_result_free(run_result *self)
{
    manifest_free(&self->state);
    workload_close(self->workload);
    *self = (run_result){0};
}
