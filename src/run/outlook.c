#include "run/outlook.h"

#include <math.h>

#include "base/clock.h"
#include "run/forecast.h"

/* The share of a round's time that estimates may have taken. The rest of 1% is for the last step of
 * a sample, which may overrun, and for the workers to get going again. */
#define TIME_SHARE 0.008
#define MOST_SAMPLE_SECONDS 5.0

/* The wait is as long as the round has lasted, within these. The first earns the time for a descent
 * of a hundred levels. */
#define LEAST_WAIT_SECONDS 4.0
#define MOST_WAIT_SECONDS 1800.0

/* A pause lasts about as long as a step, and a sample is worth starting with time for this many. */
#define LEAST_PAUSES_A_SAMPLE 4.0

/* A time left is worth showing while its range reaches at most this many times as far. */
#define MOST_DOUBT 10.0

typedef struct {
    double made;
    interval left;
} rank_outlook;

void outlook_init(outlook *self, const search *own)
{
    double now = clock_now();
    *self = (outlook){
        .began = now, .due_at = now + LEAST_WAIT_SECONDS, .steps_before = own->load.steps};
}

static double allowance(const outlook *self, double now)
{
    return fmin(TIME_SHARE * (now - self->began) - self->spent_seconds, MOST_SAMPLE_SECONDS);
}

/* The size of a tree says nothing of when its first hit will come. */
bool outlook_is_due(const outlook *self, const search *own)
{
    double now = clock_now();
    return now >= self->due_at && own->harvest.goal.keep != SPW_FIRST_HIT &&
           allowance(self, now) > LEAST_PAUSES_A_SAMPLE * own->pause_seconds;
}

/* The pause is not charged to the sample, as it mostly writes results that were due anyway. */
static interval sample_own_work(outlook *self, search *own, failure *error)
{
    const interval unknown = {.high = (double)INFINITY};
    if (error->status != STATUS_OK || !search_pause(own, error))
        return unknown;
    double began = clock_now();
    double seconds = allowance(self, began);
    double rate = (own->load.steps - self->steps_before) / (began - self->began);
    forecast_request request = {
        .seconds = seconds, .look_seconds = seconds, .steps_a_second = rate};
    forecast made;
    failure of_sample = {0};
    bool sampled = forecast_make(own, &request, &made, &of_sample);
    self->spent_seconds += clock_now() - began;
    if (sampled)
        return made.beat_bound || made.frail ? unknown : made.steps;
    /* A step that fails in a sample is for the search to find, if it ever comes to that item. */
    if (own->crew.device->stuck)
        *error = of_sample;
    return unknown;
}

/* The ranks' errors are independent. */
static double add_up(const rank_outlook *all, int count)
{
    double made = 0;
    double left = 0;
    double squares = 0;
    for (int rank = 0; rank < count; rank++) {
        made += all[rank].made;
        left += all[rank].left.value;
        squares += pow(all[rank].left.high - all[rank].left.value, 2);
    }
    return left + sqrt(squares) <= MOST_DOUBT * left ? made + left : (double)NAN;
}

double outlook_estimate(outlook *self, search *own, cluster *ranks, failure *error)
{
    rank_outlook report = {.left = sample_own_work(self, own, error)};
    report.made = own->load.steps;
    rank_outlook *all = cluster_gather_all(ranks, &report, sizeof report);
    double steps = add_up(all, cluster_size(ranks));
    free(all);

    double now = clock_now();
    self->due_at = now + fmin(now - self->began, MOST_WAIT_SECONDS);
    return steps;
}
