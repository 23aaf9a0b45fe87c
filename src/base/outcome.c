#include "base/outcome.h"

bool outcome_counts_balance(const item_counts *counts)
{
    return counts->first + counts->pushed == counts->stepped + counts->pending;
}

int128 outcome_waiting(const run_figures *figures)
{
    return figures->counts.pending + figures->unstarted.first;
}

const char *outcome_state_name(const run_figures *figures)
{
    if (figures->state == RUN_COMPLETE)
        return "complete";
    return figures->state == RUN_RUNNING ? "running" : "stopped";
}

void outcome_free(run_outcome *self)
{
    totals_free(&self->totals);
    free(self->witness);
    self->witness = NULL;
}
