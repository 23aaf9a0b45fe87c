#include "run/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "run/descent.h"

/* Wide descents are what tames an uneven tree, and a handful of them give an interval. */
#define WANTED_DESCENTS 8.0
#define WANTED_FRAIL_DESCENTS 4.0
#define LEAST_DESCENTS 2U
#define MOST_DESCENTS 256U

/* The first descent is meant to be quick: it is as wide as the search makes steps in this share of
 * the time. It has an item for each worker, and is no wider than the device steps at once, or a CPU
 * in a moment. The width then grows while the time allows. */
#define FIRST_WIDTH_SHARE 5e-4
#define SAMPLED_A_WORKER_SECOND 4e6 /* at most, however cheap the step */
#define LEAST_WIDTH 3U
#define QUICK_WIDTH 1024U
#define MOST_GROWTH 4.0

/* Narrow descents nearly always fall short, and would make the interval look better founded. */
#define NARROWEST_USED_DIVISOR 4U

/* Beyond this drift few lines of descent survive. That is harmless if the descents agree closely,
 * as they do on long chains of even length. Those of a tree that only just survives spread about as
 * widely as their mean, and a few of them may agree by luck. */
#define FRAIL_DRIFT 0.5
#define CLOSE_AGREEMENT 0.15
#define MOST_LUCK 5e-4

/* Frail descents that drift further than this, or whose range reaches so many times as high, have
 * probably all missed the rare lines that hold most of the tree. */
#define MOST_DRIFT 2.0
#define MOST_FRAIL_DOUBT 5.0

/* A lone descent has no spread. If it has hardly drifted, it is taken to be within this factor. */
#define MOST_LONE_DRIFT 0.05
#define LONE_DOUBT 2.5

/* Most descents fall short and a few far over, so the interval is taken in the logarithm, and
 * reaches this much further up than down. */
#define SKEW 1.5

typedef LIST(descent) descent_list;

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
static double average(const descent_list *samples, double (*figure)(const descent *), double *error)
{
    double widths = 0;
    double sum = 0;
    for (const descent *one = samples->at; one < samples->at + samples->count; one++) {
        widths += (double)one->width;
        sum += (double)one->width * figure(one);
    }
    double mean = sum / widths;
    double squares = 0;
    for (const descent *one = samples->at; one < samples->at + samples->count; one++)
        squares += (double)one->width * pow(figure(one) / mean - 1, 2);
    bool known = samples->count >= LEAST_DESCENTS && mean > 0 && isfinite(mean);
    *error = known ? sqrt(squares / widths / (double)(samples->count - 1)) : (double)INFINITY;
    return mean;
}

static interval surround(double mean, double factor)
{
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
 * the others. What it has counted so far is better than nothing, once that is above the mean. That
 * holds for each figure by itself: the results may all lie in the level that was cut short, and the
 * drift comes late. But it may have any size, so it lends no range to a lone one that has none. */
static void add_unfinished(descent_list *samples, descent taken)
{
    double error = 0;
    if (samples->count == 0 || !(taken.steps > average(samples, steps_of, &error)))
        return;
    double drift = average(samples, drift_of, &error) / average(samples, steps_of, &error);
    if (samples->count < LEAST_DESCENTS && drift >= MOST_LONE_DRIFT)
        return;
    taken.thinned = true;
    taken.drift = fmax(taken.drift, drift * taken.steps);
    taken.results = fmax(taken.results, average(samples, results_of, &error));
    LIST_ADD(*samples, taken);
}

/* `fitting` is the width that would use the time well, if time went by width. */
static uint64_t next_width(const descent_list *samples, double fitting, uint64_t most)
{
    double width = (double)samples->at[samples->count - 1].width;
    /* Where launches cost more than steps, width is free, and only trying shows that. */
    if (samples->count == 1 && fitting > width / 2)
        fitting = fmax(fitting, 2 * width);
    return bounded_width(fmin(fmax(fitting, width), MOST_GROWTH * width), most);
}

typedef struct {
    const forecast_request *request;
    scouts party;
    population sample;
    descent_list samples;
    double began;
    double widths;      /* of all descents so far */
    double seconds;     /* those of the look, until it has found enough */
    double least_steps; /* by a descent that did not finish */
    bool cut_short;
} sampler;

/* The geometric mean, which one descent that far overshoots hardly moves. */
static double typical_steps(const descent_list *samples)
{
    double logarithms = 0;
    for (const descent *one = samples->at; one < samples->at + samples->count; one++)
        logarithms += log1p(one->steps);
    return expm1(logarithms / (double)samples->count);
}

/* Slow steps can keep the first descent near the top of a huge tree. It is then credited with what
 * it would find in the whole time, if its levels stayed as they are. */
static double steps_in_sight(const sampler *self, const descent *current)
{
    if (self->samples.count > 0)
        return typical_steps(&self->samples);
    double more_levels = (double)current->levels * (self->request->seconds / self->seconds - 1);
    return current->steps + more_levels * self->sample.level.weight;
}

static bool may_go_on(sampler *self, const descent *current)
{
    const forecast_request *request = self->request;
    if (self->seconds < request->seconds && clock_now() > self->began + self->seconds) {
        self->cut_short =
            self->party.beat_bound || steps_in_sight(self, current) <= request->worthy_steps;
        self->seconds = request->seconds;
    }
    return !self->cut_short && !self->party.late;
}

static uint64_t first_width(const sampler *self)
{
    const scouts *party = &self->party;
    double at_once = fmax((double)party->most_workers * party->crew.build.batch, QUICK_WIDTH);
    double rate =
        fmin(self->request->steps_a_second, SAMPLED_A_WORKER_SECOND * party->most_workers);
    double quick = FIRST_WIDTH_SHARE * self->request->seconds * rate;
    double for_all = (double)party->most_workers / 2;
    return bounded_width(fmin(fmax(quick, for_all), at_once), population_most_width(&self->sample));
}

static bool take_samples(sampler *self, failure *error)
{
    uint64_t width = first_width(self);
    while (self->samples.count < MOST_DESCENTS) {
        descent taken;
        TRY(descent_begin(&taken, &self->sample, self->request->whole, width, error));
        while (!taken.finished && may_go_on(self, &taken))
            TRY(descent_go_on(&taken, &self->sample, error));
        if (!taken.finished) {
            add_unfinished(&self->samples, taken);
            if (taken.drift < MOST_LONE_DRIFT * taken.steps)
                self->least_steps = taken.steps / LONE_DOUBT;
            break;
        }
        LIST_ADD(self->samples, taken);
        if (!taken.thinned)
            break;
        self->widths += (double)width;
        double wanted =
            taken.drift > FRAIL_DRIFT * taken.steps ? WANTED_FRAIL_DESCENTS : WANTED_DESCENTS;
        double fitting = self->seconds / wanted * self->widths / (clock_now() - self->began);
        width = next_width(&self->samples, fitting, population_most_width(&self->sample));
    }
    return true;
}

static void drop_narrow(descent_list *samples, uint64_t widest)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (samples->at[i].width * NARROWEST_USED_DIVISOR >= widest)
            samples->at[kept++] = samples->at[i];
    samples->count = kept;
}

static void conclude(descent_list *samples, forecast *made)
{
    const descent *last = &samples->at[samples->count - 1];
    made->width = last->width;
    made->exact = !last->thinned;
    if (made->exact) {
        made->descents = 1;
        made->steps = interval_exactly(last->steps);
        made->results = interval_exactly(last->results);
        return;
    }
    drop_narrow(samples, made->width);
    made->descents = (uint32_t)samples->count;
    double error = 0;
    double drift = average(samples, drift_of, &error);
    double results = average(samples, results_of, &error);
    double degrees = (double)samples->count - 1;
    made->results = surround(results, exp(error * student(degrees)));
    double steps = average(samples, steps_of, &error);
    made->steps = surround(steps, exp(error * student(degrees)));
    if (samples->count == 1 && drift < MOST_LONE_DRIFT * steps) {
        made->steps = surround(steps, LONE_DOUBT);
        made->results = results > 0 ? surround(results, LONE_DOUBT) : made->results;
    }
    double spread = error * sqrt((double)samples->count);
    bool agree = spread < CLOSE_AGREEMENT && pow(spread, degrees) < MOST_LUCK;
    made->frail = drift > FRAIL_DRIFT * steps && !agree;
    if (made->frail && (drift > MOST_DRIFT * steps || made->steps.high > MOST_FRAIL_DOUBT * steps))
        made->steps.high = made->results.high = (double)INFINITY;
}

bool forecast_make(search *own, const forecast_request *request, forecast *made, failure *error)
{
    *made = (forecast){.steps.high = (double)INFINITY, .results.high = (double)INFINITY};
    sampler self = {.request = request, .began = clock_now(), .seconds = request->look_seconds};
    bool sampled =
        scouts_open(&self.party, own, self.began + request->seconds, error) &&
        population_open(&self.sample, &self.party, (uint64_t)(self.began * 1e9), error) &&
        take_samples(&self, error);
    if (sampled && self.samples.count > 0)
        conclude(&self.samples, made);
    else
        made->steps.low = self.least_steps;
    if (own->crew.build.shape.result.size == 0)
        made->results = (interval){0};
    made->beat_bound = self.party.beat_bound;
    made->cut_short = self.cut_short;
    scouts_close(&self.party);
    free(self.samples.at);
    return sampled;
}
