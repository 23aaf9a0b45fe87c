/* What a run did over time, for `spillway report`. Every member is a double. */
#ifndef BASE_HISTORY_H
#define BASE_HISTORY_H

#include "base/alloc.h"

/* One rank's state, or the sum over all ranks. */
typedef struct {
    double steps;        /* so far */
    double lane_slots;   /* steps that the lanes could have made in the time they spent stepping */
    double busy_seconds; /* with work on the device */
    double results;      /* kept so far */
    double pending;      /* items now */
    double device_bytes, host_bytes, disk_bytes; /* in use now */
    double stolen, overflow, to_host, to_disk;   /* items moved so far */
} rank_load;

typedef struct {
    double seconds; /* of running, over all attempts */
    double attempt; /* from 1; the counts in `load` start at zero in each attempt */
    double ranks;
    double best; /* in the workload's own sense; NaN if there is none */
    rank_load load;
} history_sample;

typedef enum {
    EVENT_START,
    EVENT_CHECKPOINT,
    EVENT_ROUND,
    EVENT_STOP,
    EVENT_COMPLETE
} event_kind;

typedef struct {
    double seconds;
    double kind;     /* an event_kind */
    double date;     /* seconds since 1970 */
    double duration; /* of a checkpoint */
    double held;     /* the part of it for which rank 0's device stood still */
} history_event;

typedef struct {
    double seconds; /* in the latest attempt, as is `load` */
    rank_load load;
} history_rank;

enum {
    MOST_SAMPLES = 2048,
    MOST_EVENTS = 2048
};

typedef struct {
    LIST(history_sample) samples; /* thinned to at most MOST_SAMPLES */
    LIST(history_event) events;   /* thinned to at most MOST_EVENTS */
    LIST(history_rank) ranks;
} run_history;

/* Adds `other` to `self`, member by member. */
void history_add_load(rank_load *self, const rank_load *other);

/* These thin the lists evenly when they are full; starts and ends are the last to go. */
void history_add_sample(run_history *self, history_sample sample);
void history_add_event(run_history *self, history_event event);
void history_free(run_history *self);

#endif
