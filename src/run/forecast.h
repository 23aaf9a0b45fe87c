/* How much work a search has, with an interval, from independent descents. */
#ifndef RUN_FORECAST_H
#define RUN_FORECAST_H

#include "run/search.h"

/* From the spread of the descents, at 95%. `high` is infinite if they cannot be trusted. */
typedef struct {
    double value, low, high;
} interval;

static inline interval interval_exactly(double value)
{
    return (interval){value, value, value};
}

typedef struct {
    const store_part
        *whole; /* the first items of a tree, or NULL for all that the search has left */
    double seconds;
    double steps_a_second; /* of the search */

    /* Sampling ends after `look_seconds`, unless by then it has found more than `worthy_steps`, and
     * has not beaten the bound. */
    double look_seconds, worthy_steps;
} forecast_request;

typedef struct {
    interval steps, results;
    uint32_t descents; /* that the figures rest on; with none, they have only a `low` */
    uint64_t width;    /* about how many items a level the last of those kept */
    bool exact;        /* every item was stepped */
    bool beat_bound;   /* the figures are for a bound that is going to tighten */
    bool cut_short;    /* after the look */

    /* Few lines of descent survived. The figures may be right, but those of a tree that only just
     * survives by itself look the same, and are far too low. */
    bool frail;
} forecast;

/* Samples at the search's quiet point, and leaves the search as it was. After a failure the search
 * can go on, unless its device is stuck. */
CHECKED bool forecast_make(search *own, const forecast_request *request, forecast *made,
                           failure *error);

#endif
