#include "run/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "base/random.h"
#include "run/descent.h"

/* Wide descents are what tames an uneven tree, and a handful of them give an interval. */
#define WANTED_DESCENTS 10.0
#define LEAST_DESCENTS 3U
#define MOST_DESCENTS 256U

/* The first descent is meant to be quick: it is as wide as the search makes steps in this share of
 * the time. The width then grows while the time allows. */
#define FIRST_WIDTH_SHARE 1e-3
#define LEAST_WIDTH 8U
#define MOST_FIRST_WIDTH 1024U
#define MOST_GROWTH 4.0

/* Narrow descents nearly always fall short, and would make the interval look better founded. */
#define NARROWEST_USED_DIVISOR 4U

/* Both levels of a descent fit in this even when the host tier is full. */
#define LEAST_POPULATION_BYTES (64 * KIB)

/* Beyond this drift few lines of descent survive, and the rare ones that hold most of the tree are
 * missed by all descents alike. That is harmless only if the descents agree closely, as they do on
 * long chains of even length. */
#define MOST_DRIFT 0.25
#define CLOSE_AGREEMENT 0.15

typedef struct {
    descent found;
    uint64_t width;
} sample;

typedef LIST(sample) sample_list;

static uint64_t most_width(const search *own)
{
    const page_pool *host = &own->queue.tiers.pools[TIER_HOST];
    bool host_has_room = host->used + host->idle.count < host->limit;
    uint64_t bytes = GREATER(host_has_room ? host->page_bytes : 0, LEAST_POPULATION_BYTES);
    return GREATER(bytes / 2 / own->queue.tiers.item_size, 2);
}

static uint64_t even_width(double wanted, uint64_t most)
{
    return (uint64_t)fmin(fmax(wanted, LEAST_WIDTH), (double)most) / 2 * 2;
}

static bool take_samples(scouts *party, double steps_a_second, sample_list *samples, failure *error)
{
    double began = clock_now();
    double seconds = party->deadline - began;
    uint64_t most = most_width(party->search);
    uint64_t width =
        even_width(fmin(FIRST_WIDTH_SHARE * seconds * steps_a_second, MOST_FIRST_WIDTH), most);
    uint64_t random = (uint64_t)(began * 1e9);
    while (samples->count < MOST_DESCENTS) {
        sample taken = {.width = width};
        TRY(descent_make(party, width, random_next(&random), &taken.found, error));
        if (party->late)
            break;
        LIST_ADD(*samples, taken);
        if (!taken.found.thinned)
            break;
        double now = clock_now();
        double growth = fmin(seconds / WANTED_DESCENTS / (now - began), MOST_GROWTH);
        /* Where launches cost more than steps, width is free; only trying shows that. */
        if (samples->count == 1 || growth > 1)
            width = even_width((double)width * fmax(growth, 2), most);
        began = now;
    }
    return true;
}

/* The 97.5% point of Student's t distribution, by a fit that is within 2% from 2 degrees on. */
static double student(double degrees)
{
    return 1.96 + 2.4 / degrees + 4.5 / (degrees * degrees);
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

/* The figures are skewed, so the interval is symmetric in their logarithm. */
static interval surround(double mean, double error, size_t count)
{
    double factor = exp(error * student((double)count - 1));
    return isfinite(factor) ? (interval){mean, mean / factor, mean * factor}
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
    made->too_deep = drift > MOST_DRIFT * steps && spread > CLOSE_AGREEMENT;
    if (made->too_deep)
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
