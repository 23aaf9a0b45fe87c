#include "run/population.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/record.h"

/* Each trait spares up to a width of items, but they largely spare the same ones. */
#define WIDTHS_A_GENERATION 5U
#define UNTHINNED_WIDTHS 2.0
#define CANDIDATES_A_SURVIVOR 2U
#define LEAST_ROOM 16U
#define MOST_ROOM (1U << 28U) /* the sieve counts in 32 bits */

/* The weights of the strata need only be rough, and a stratum too rare to be seen is spared. */
#define TALLIED_DIVISOR 8U
#define LEAST_TALLIED 1024U
#define MOST_TALLIED 32768U

/* Fewer candidates than a row for each lane of a warp are not worth a worker. */
#define CANDIDATES_A_WORKER 32U

/* Weights are tallied over this many powers, which leaves 64 bits room for their sum. */
#define TALLIED_POWERS 44U

static void add_trait(spw_sieve *sieve, spw_reading reading, const spw_field *field)
{
    if (sieve->trait_count < SPW_MOST_TRAITS)
        sieve->traits[sieve->trait_count++] = (spw_trait){
            .reading = reading,
            .offset = field->offset,
            .size = (uint32_t)record_field_end(field) - field->offset,
        };
}

/* The first trait reads nothing, so that its one stratum holds all items. */
static void choose_traits(spw_sieve *sieve, const spw_record *layout)
{
    add_trait(sieve, SPW_VALUE, &(spw_field){0});
    for (const spw_field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        if (field->type != SPW_FLOATING && field->length == 0) {
            add_trait(sieve, SPW_VALUE, field);
            add_trait(sieve, SPW_BIT_LENGTH, field);
        }
        if (field->type == SPW_UNSIGNED && field->size >= sizeof(uint32_t))
            add_trait(sieve, SPW_BITS_SET, field);
    }
}

static size_t sieve_bytes(const population *self)
{
    return offsetof(spw_sieve, traits) + self->sieve.trait_count * sizeof(spw_trait);
}

static uint64_t item_size(const population *self)
{
    return self->party->crew.build.shape.item.size;
}

static generation allot_generation(population *self)
{
    generation made = {.items = scouts_allot(self->party, self->room * item_size(self))};
    made.bunches = scouts_allot(self->party, self->room * sizeof(spw_bunch));
    return made;
}

bool population_open(population *self, scouts *party, uint64_t seed, failure *error)
{
    const uint64_t allotments = 7;
    *self = (population){.party = party, .random = seed};
    choose_traits(&self->sieve, &party->crew.build.shape.item);
    uint64_t fixed = sieve_bytes(self) + allotments * SCOUTS_ALIGNMENT;
    uint64_t each =
        2 * (item_size(self) + sizeof(spw_bunch)) + CANDIDATES_A_SURVIVOR * (item_size(self) + 1);
    if (party->spare_bytes < fixed + LEAST_ROOM * each)
        return scouts_fail_for_memory(error);
    self->room = LESSER((party->spare_bytes - fixed) / each, MOST_ROOM);
    self->device_sieve = scouts_allot(party, sieve_bytes(self));
    self->level = allot_generation(self);
    self->next = allot_generation(self);
    self->candidates = scouts_allot(party, CANDIDATES_A_SURVIVOR * self->room * item_size(self));
    self->powers = scouts_allot(party, CANDIDATES_A_SURVIVOR * self->room);
    return true;
}

uint64_t population_most_width(const population *self)
{
    return self->room / WIDTHS_A_GENERATION;
}

bool population_has_overflowed(const population *self)
{
    return self->most_power == SPW_POWERS - 1;
}

static generation emptied(const generation *old)
{
    return (generation){.items = old->items, .bunches = old->bunches};
}

void population_restart(population *self, uint64_t width)
{
    self->width = width;
    self->level = emptied(&self->level);
    self->next = emptied(&self->next);
    self->candidate_count = 0;
    self->share_sifted = 0;
    self->most_power = 0;
}

spw_span population_vacancy(const population *self)
{
    return (spw_span){self->candidates + self->candidate_count * item_size(self),
                      CANDIDATES_A_SURVIVOR * self->room - self->candidate_count};
}

/* Takes the sieve to the device and back, if the launch uses it. Starting awaits the first copy. */
static bool launch(population *self, crew *workers, spw_span from, spw_span to, failure *error)
{
    spw_sieve *sieve = &self->sieve;
    size_t size = sieve_bytes(self);
    sieve->seed = random_next(&self->random);
    memset(sieve->counts, 0, sizeof sieve->counts);
    workers->launch.sample.sieve = self->device_sieve;
    if (workers->launch.mode == SPW_EXPAND && workers->build.shape.result.size == 0)
        return scouts_launch(self->party, workers, from, to, error);
    workers->device->methods->copy(workers->device, TO_DEVICE, self->device_sieve, sieve, size);
    return scouts_launch(self->party, workers, from, to, error) &&
           device_copy(workers->device, TO_HOST, sieve, self->device_sieve, size, error);
}

static double weigh_counts(const spw_sieve *sieve)
{
    double weight = 0;
    for (int power = SPW_POWERS; power-- > 0;)
        weight = 2 * weight + (double)sieve->counts[power];
    return weight;
}

static bool launch_over_candidates(population *self, spw_mode mode, uint64_t looked_at,
                                   failure *error)
{
    crew *sifters = scouts_employ(self->party, mode, looked_at / CANDIDATES_A_WORKER + 1);
    sifters->launch.sample = (spw_sample){.powers = self->powers, .bunches = self->next.bunches};
    return launch(self, sifters, (spw_span){self->candidates, self->candidate_count},
                  (spw_span){self->next.items, self->room}, error);
}

/* Gives the strata that have items equal shares of the quota. */
static void choose_powers(spw_trait *trait, double unit, double quota)
{
    double occupied = 0;
    for (int i = 0; i < SPW_STRATA; i++)
        occupied += trait->weights[i] > 0;
    for (int i = 0; i < SPW_STRATA; i++) {
        double each = unit * (double)trait->weights[i] * occupied / quota;
        trait->powers[i] = each > 1 ? (uint8_t)fmin(round(log2(each)), SPW_POWERS - 1) : 0;
    }
}

static bool plan_thinning(population *self, double quota, failure *error)
{
    spw_sieve *sieve = &self->sieve;
    uint64_t count = self->candidate_count;
    uint64_t tallied = LESSER(GREATER(count / TALLIED_DIVISOR, LEAST_TALLIED), MOST_TALLIED);
    sieve->stride = (uint32_t)GREATER(count / tallied, 1);
    sieve->unit_power = self->most_power - LESSER(self->most_power, TALLIED_POWERS);
    for (uint32_t i = 0; i < sieve->trait_count; i++)
        memset(sieve->traits[i].weights, 0, sizeof sieve->traits[i].weights);
    TRY(launch_over_candidates(self, SPW_TALLY, LESSER(count, tallied), error));
    for (uint32_t i = 0; i < sieve->trait_count; i++)
        choose_powers(&sieve->traits[i], ldexp(sieve->stride, (int)sieve->unit_power), quota);
    self->most_power = GREATER(self->most_power, sieve->traits[0].powers[0]);
    return true;
}

/* Sifting leaves the candidates as they are, so it can be tried again until the survivors fit. */
static bool sift(population *self, double share, failure *error)
{
    spw_sieve *sieve = &self->sieve;
    generation *next = &self->next;
    double quota = fmax((share - self->share_sifted) * (double)self->width, 1);
    do {
        sieve->traits[0].powers[0] = 0;
        if ((double)self->candidate_count > UNTHINNED_WIDTHS * quota)
            TRY(plan_thinning(self, quota, error));
        sieve->survivors = next->count;
        sieve->bunches = next->bunch_count;
        TRY(launch_over_candidates(self, SPW_SIFT, self->candidate_count / SPW_SIFT_ROWS, error));
        quota /= 2;
    } while (sieve->survivors > self->room && !scouts_are_late(self->party));

    self->candidate_count = 0;
    self->share_sifted = share;
    if (sieve->survivors <= self->room) {
        next->count = sieve->survivors;
        next->bunch_count = sieve->bunches;
        next->weight += weigh_counts(sieve);
    }
    return true;
}

static bool count_candidates(population *self, uint64_t count, double share, failure *error)
{
    self->candidate_count += count;
    return population_vacancy(self).end > 0 || sift(self, share, error);
}

bool population_accept(population *self, uint64_t count, uint32_t power, double share,
                       failure *error)
{
    const search *own = self->party->search;
    memset(own->staging, (int)power, LESSER(count, own->staging_bytes));
    for (uint64_t at = 0; at < count; at += own->staging_bytes)
        TRY(device_copy(own->crew.device, TO_DEVICE, self->powers + self->candidate_count + at,
                        own->staging, LESSER(count - at, own->staging_bytes), error));
    self->most_power = GREATER(self->most_power, power);
    return count_candidates(self, count, share, error);
}

bool population_settle(population *self, failure *error)
{
    TRY(self->candidate_count == 0 || sift(self, 1, error));
    generation spent = emptied(&self->level);
    self->level = self->next;
    self->next = spent;
    self->share_sifted = 0;
    return true;
}

/* Some children of the bunches taken may still be on the stacks. */
static double share_bred(const population *self, uint64_t taken, uint64_t children)
{
    double unsifted = (double)taken / self->level.bunch_count - self->share_sifted;
    double arrived = (double)(self->candidate_count + children);
    return self->share_sifted +
           unsifted * arrived / fmax(arrived + (double)self->party->crew.stacked, 1);
}

/* A launch ends early when the candidates fill their room, and leaves the rest for the next. */
bool population_breed(population *self, double *results, failure *error)
{
    scouts *party = self->party;
    const generation *level = &self->level;
    for (uint64_t taken = 0;
         (taken < level->bunch_count || party->crew.stacked > 0) && !scouts_are_late(party);) {
        crew *workers = scouts_employ(party, SPW_EXPAND, level->bunch_count);
        workers->launch.sample = (spw_sample){.powers = self->powers + self->candidate_count,
                                              .bunches = level->bunches + taken};
        TRY(launch(self, workers, (spw_span){level->items, level->bunch_count - taken},
                   population_vacancy(self), error));
        taken += workers->control->input_taken;
        *results += weigh_counts(&self->sieve);
        party->beat_bound |= party->search->harvest.goal.keep > 1 && *results > 0;
        uint64_t children = workers->control->output_used;
        TRY(count_candidates(self, children, share_bred(self, taken, children), error));
    }
    return population_settle(self, error);
}
