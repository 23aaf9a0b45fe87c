/* How much work a search has left, with an interval, from independent descents. */
#ifndef RUN_FORECAST_H
#define RUN_FORECAST_H

#include "run/search.h"

/* From the spread of the descents, at 95%. `high` is infinite if they cannot be trusted. */
typedef struct {
    double value, low, high;
} interval;

/* A value is worth showing while `high` is at most this many times as much. The value itself is
 * usually far nearer the truth. */
#define MOST_DOUBT 10.0

typedef struct {
    interval steps, results;
    uint32_t descents; /* that the figures rest on; with none, they are 0 to infinity */
    uint64_t width;    /* about how many items a level the last of those kept */
    bool exact;        /* every item was stepped */
    bool beat_bound;   /* the figures are for a bound that is going to tighten */
} forecast;

/* Samples for up to about `seconds` at the search's quiet point, and leaves the search as it was.
 * `steps_a_second` is the search's speed. After a failure the search can go on, unless its device
 * is stuck. */
CHECKED bool forecast_make(search *own, double seconds, double steps_a_second, forecast *made,
                           failure *error);

#endif
