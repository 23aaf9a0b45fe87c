#include "run/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "base/random.h"
#include "run/descent.h"

/* Wide descents are what tames an uneven tree, and a handful of them give an interval. */
#define WANTED_DESCENTS 8.0
#define LEAST_DESCENTS 2U
#define MOST_DESCENTS 256U

/* The first descent is meant to be quick: it is as wide as the search makes steps in this share of
 * the time, though the host can sift only so many. The width then grows while the time allows. */
#define FIRST_WIDTH_SHARE 1e-3
#define SIFTED_A_SECOND 5e6
#define LEAST_WIDTH 4U
#define MOST_FIRST_WIDTH 1024U
#define MOST_GROWTH 4.0

/* Narrow descents nearly always fall short, and would make the interval look better founded. */
#define NARROWEST_USED_DIVISOR 4U

/* A descent takes the room that the host tier has left, within these. */
#define LEAST_POPULATION_BYTES (64 * KIB)
#define MOST_POPULATION_BYTES (256 * MIB)

/* Beyond this drift few lines of descent survive, and the rare ones that hold most of the tree are
 * missed by all descents alike. That is harmless only if the descents agree closely, as they do on
 * long chains of even length. */
#define MOST_DRIFT 0.5
#define CLOSE_AGREEMENT 0.15

/* Most descents fall short and a few far over, so the interval is taken in the logarithm, and
 * reaches this much further up than down. */
#define SKEW 1.5

typedef struct {
    descent found;
    uint64_t width;
} sample;

typedef LIST(sample) sample_list;

static uint64_t most_width(const search *own)
{
    const page_pool *host = &own->queue.tiers.pools[TIER_HOST];
    uint64_t pages = host->limit - LESSER(host->limit, host->used + host->idle.count);
    uint64_t bytes =
        LESSER(GREATER(pages * host->page_bytes, LEAST_POPULATION_BYTES), MOST_POPULATION_BYTES);
    return GREATER(bytes / 2 / population_bytes(&own->crew.build.shape.item), LEAST_WIDTH);
}

static uint64_t bounded_width(double wanted, uint64_t most)
{
    return (uint64_t)fmin(fmax(wanted, LEAST_WIDTH), (double)most);
}

/* The 97.5% point of Student's t distribution, by a fit that is within 6%. */
static double student(double degrees)
{
    return 1.96 + (2.4 + (2.5 + 5.85 / degrees) / degrees) / degrees;
}

/* The mean of one figure of the samples, each weighted by its width, and its relative error. */
static double average(const sample_list *samples, double (*figure)(const descent *), double *error)
{
    double widths = 0;
    double sum = 0;
    for (const sample *one = samples->at; one < samples->at + samples->count; one++) {
        widths += (double)one->width;
        sum += (double)one->width * figure(&one->found);
    }
    double mean = sum / widths;
    double squares = 0;
    for (const sample *one = samples->at; one < samples->at + samples->count; one++)
        squares += (double)one->width * pow(figure(&one->found) / mean - 1, 2);
    bool known = samples->count >= LEAST_DESCENTS && mean > 0 && isfinite(mean);
    *error = known ? sqrt(squares / widths / (double)(samples->count - 1)) : (double)INFINITY;
    return mean;
}

static interval surround(double mean, double error, size_t count)
{
    double factor = exp(error * student((double)count - 1));
    return isfinite(factor) ? (interval){mean, mean / factor, mean * pow(factor, SKEW)}
                            : (interval){mean, 0, (double)INFINITY};
}

static double steps_of(const descent *found)
{
    return found->steps;
}

static double results_of(const descent *found)
{
    return found->results;
}

static double drift_of(const descent *found)
{
    return found->drift;
}

/* A descent that has found much takes long, so leaving out those that time cuts short would favour
 * the others. What it has counted so far is better than nothing, once that is above the mean. */
static void add_unfinished(sample_list *samples, sample taken)
{
    double error = 0;
    taken.found.thinned = true;
    if (samples->count > 0 && taken.found.steps > average(samples, steps_of, &error))
        LIST_ADD(*samples, taken);
}

/* `fitting` is the width that would use the time well, if time went by width. */
static uint64_t next_width(const sample_list *samples, double fitting, uint64_t most)
{
    double width = (double)samples->at[samples->count - 1].width;
    /* Where launches cost more than steps, width is free, and only trying shows that. */
    if (samples->count == 1 && fitting > width / 2)
        fitting = fmax(fitting, 2 * width);
    return bounded_width(fmin(fmax(fitting, width), MOST_GROWTH * width), most);
}

static bool take_samples(scouts *party, double steps_a_second, sample_list *samples, failure *error)
{
    double began = clock_now();
    double seconds = party->deadline - began;
    double quick = FIRST_WIDTH_SHARE * seconds * fmin(steps_a_second, SIFTED_A_SECOND);
    uint64_t most = most_width(party->search);
    uint64_t width = bounded_width(fmin(quick, MOST_FIRST_WIDTH), most);
    uint64_t random = (uint64_t)(began * 1e9);
    for (double widths = 0; samples->count < MOST_DESCENTS;) {
        sample taken = {.width = width};
        TRY(descent_make(party, width, random_next(&random), &taken.found, error));
        if (party->late) {
            add_unfinished(samples, taken);
            break;
        }
        LIST_ADD(*samples, taken);
        if (!taken.found.thinned)
            break;
        widths += (double)width;
        width =
            next_width(samples, seconds / WANTED_DESCENTS * widths / (clock_now() - began), most);
    }
    return true;
}

static void drop_narrow(sample_list *samples, uint64_t widest)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (samples->at[i].width * NARROWEST_USED_DIVISOR >= widest)
            samples->at[kept++] = samples->at[i];
    samples->count = kept;
}

static void conclude(sample_list *samples, forecast *made)
{
    const sample *last = &samples->at[samples->count - 1];
    made->width = last->width;
    made->exact = !last->found.thinned;
    if (made->exact) {
        made->descents = 1;
        made->steps = (interval){last->found.steps, last->found.steps, last->found.steps};
        made->results = (interval){last->found.results, last->found.results, last->found.results};
        return;
    }
    drop_narrow(samples, made->width);
    made->descents = (uint32_t)samples->count;
    double error = 0;
    double drift = average(samples, drift_of, &error);
    double results = average(samples, results_of, &error);
    made->results = surround(results, error, samples->count);
    double steps = average(samples, steps_of, &error);
    made->steps = surround(steps, error, samples->count);
    double spread = error * sqrt((double)samples->count);
    bool agree = fmax(spread, log(steps / made->steps.low) / 2) < CLOSE_AGREEMENT;
    if (drift > MOST_DRIFT * steps && !agree)
        made->steps.high = made->results.high = (double)INFINITY;
}

bool forecast_make(search *own, double seconds, double steps_a_second, forecast *made,
                   failure *error)
{
    *made = (forecast){.steps.high = (double)INFINITY, .results.high = (double)INFINITY};
    scouts party;
    sample_list samples = {0};
    bool sampled = scouts_open(&party, own, clock_now() + seconds, error) &&
                   take_samples(&party, steps_a_second, &samples, error);
    if (sampled && samples.count > 0)
        conclude(&samples, made);
    if (own->crew.build.shape.result.size == 0)
        made->results = (interval){0};
    made->beat_bound = party.beat_bound;
    scouts_close(&party);
    free(samples.at);
    return sampled;
}
