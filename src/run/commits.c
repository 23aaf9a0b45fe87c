/* When a run commits, apart from its checkpoints, and the merge that ends it. A commit costs a few
 * milliseconds, which is as much as a small run's search, so each must be worth that. */
#include "run/attempt.h"

bool attempt_commit(attempt *self, run_state state, failure *error)
{
    run_figures *figures = &self->state.outcome.figures;
    figures->state = state;
    figures->total_seconds = attempt_seconds(self);
    bool committed = !self->leader || store_commit(self->store, &self->state, error);
    return cluster_agree(self->ranks, committed, "the commit", error);
}

bool attempt_commit_start(attempt *self, failure *error)
{
    double delay = self->options->first_commit_seconds;
    if (delay == 0)
        return attempt_commit(self, RUN_RUNNING, error);
    alarms_hasten_checkpoint(&self->alarms, delay);
    return true;
}

/* Makes all ranks' results durable, and lists them on the leader. */
static bool collect_results(attempt *self, failure *error)
{
    part_list parts = {0};
    bool sealed = store_seal_results(self->store, &parts, error) &&
                  (parts.count == 0 || store_sync(self->store, error));
    sealed = cluster_agree(self->ranks, sealed, "the other ranks to save their results", error);
    if (sealed) {
        size_t size = 0;
        store_part *all =
            cluster_gather(self->ranks, parts.at, parts.count * sizeof *parts.at, &size);
        for (size_t i = 0; i < size / sizeof *all; i++)
            LIST_ADD(self->state.parts, all[i]);
        free(all);
    }
    free(parts.at);
    return sealed;
}

bool attempt_commit_best(attempt *self, failure *error)
{
    return collect_results(self, error) && attempt_commit(self, RUN_RUNNING, error);
}

/* Succeeds without `merged` when the disk has no room. */
static bool merge(attempt *self, bool *merged, failure *error)
{
    cluster *ranks = self->ranks;
    void *plan = NULL;
    size_t size = 0;
    bool begun = !self->leader || store_begin_merge(self->store, &self->state, &plan, &size, error);
    TRY(cluster_agree(ranks, begun, "the merge to begin", error));
    cluster_broadcast_block(ranks, 0, &plan, &size);
    *merged = plan != NULL;
    if (!*merged)
        return true;
    bool copied =
        store_merge_share(self->store, plan, cluster_rank(ranks), cluster_size(ranks), error);
    free(plan);
    TRY(cluster_agree(ranks, copied, "the merge", error));
    return cluster_agree(ranks, !self->leader || store_end_merge(self->store, &self->state, error),
                         "the merge to end", error);
}

bool attempt_merge(attempt *self, failure *error)
{
    return self->state.merged || self->options->keep_parts || merge(self, &(bool){false}, error);
}

bool attempt_finish(attempt *self, failure *error)
{
    attempt_note(self, EVENT_COMPLETE, 0, 0);
    TRY(collect_results(self, error));
    run_figures *figures = &self->state.outcome.figures;
    figures->state = RUN_COMPLETE;
    figures->total_seconds = attempt_seconds(self);
    figures->unstarted = (unstarted_work){0};
    figures->fraction_done = 1;
    figures->seconds_left = 0;

    /* With no results to copy, the merge writes what the last commit would, and stands in for it.
     */
    bool needs_commit = self->state.parts.count > 0 || self->options->keep_parts;
    cluster_broadcast(self->ranks, 0, &needs_commit, sizeof needs_commit);
    if (needs_commit)
        return attempt_commit(self, RUN_COMPLETE, error) && attempt_merge(self, error);
    bool merged = false;
    TRY(merge(self, &merged, error));
    return merged || attempt_commit(self, RUN_COMPLETE, error);
}
