/* Finds the fastest tuning for a rehearsal's step, by coordinate descent. */
#ifndef RUN_TUNER_H
#define RUN_TUNER_H

#include "run/rehearsal.h"

/* A shorter search is mostly the spreading of its first items, and says little of a long one. */
#define LEAST_TELLING_SECONDS 0.005

typedef struct {
    step_tuning tuning;
    uint32_t workers, block_workers; /* 0 if it does not fit the device */
    double cost; /* seconds of a whole search, or else of a step; infinite if it has none */
} candidate;

/* Fails, naming the difference, unless two complete searches gave the same answer. */
typedef bool answer_check(const problem *source, const run_outcome *of_default,
                          const step_tuning *tuning, const run_outcome *found, failure *error);

typedef struct {
    rehearsal *stage;
    step_tuning fixed;    /* its members that are set are not varied */
    double trial_seconds; /* for one candidate */
    answer_check *check;
} tuner_setup;

typedef struct {
    bool whole;            /* each trial was a whole search, and its answer was checked */
    LIST(candidate) tried; /* the default comes first; the caller frees the list */
    size_t best;           /* others may be quicker, by too little to count */
    bool wins;             /* the best beat the default in every trial of the two, and by enough */
} tuner_result;

/* The rehearsal is left in the round that was timed, with any of the candidates loaded. */
CHECKED bool tuner_run(const tuner_setup *setup, tuner_result *result, failure *error);

#endif
