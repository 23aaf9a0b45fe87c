/* The leader's running account of a search: the progress line, the figures that `spillway status`
 * shows, and the samples behind `spillway report`. */
#ifndef RUN_PROGRESS_H
#define RUN_PROGRESS_H

#include "cluster/protocol.h"
#include "store/store.h"

typedef struct {
    bool silent, on_terminal;
    int64_t best;
    double attempt;
    double steps_before, results_before;       /* in earlier attempts */
    double shown_at, sampled_at, published_at; /* in seconds of the run */
    double started_at, steps_when_shown, steps_sampled;
    double expected_steps; /* of the whole run by the end of this round; 0 if unknown */
} progress;

void progress_init(progress *self, const manifest *state, uint64_t attempt, double seconds,
                   bool silent);

/* This attempt will have made about so many steps when the round ends. NaN changes nothing. */
void progress_expect(progress *self, double steps);

/* Forgets the estimates of the round before. */
void progress_begin_round(progress *self, manifest *state);

/* Does whichever of the three is due at this second of the run. */
void progress_update(progress *self, manifest *state, store *files, const cluster_view *view,
                     double seconds, double search_seconds);

/* Adds a sample from the ranks' latest reports. */
void progress_sample_reports(progress *self, manifest *state, double seconds);

#endif
