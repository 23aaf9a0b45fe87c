#include "run/descent.h"

#include <math.h>

#include "base/random.h"

/* Queued items and --input are sampled in windows, as each costs a copy or a read. Neighbours are
 * alike, so the windows are many, and hold far more places than the sample has room for. A place in
 * a CSV file is only a byte. */
#define PLACES_AN_ITEM 32U
#define ITEMS_A_WINDOW 8U
#define LEAST_WINDOWS 4U
#define MOST_WINDOWS 256U

/* The first level in the making. */
typedef struct {
    population *sample;
    scouts *party;
    uint32_t power;           /* of what is being offered */
    double offered, expected; /* in places */
} intake;

static bool accept(intake *self, uint64_t count, uint64_t places, failure *error)
{
    self->offered += (double)places;
    return population_accept(self->sample, count, self->power,
                             fmin(self->offered / self->expected, 1), error);
}

/* Offers the workers' first items, and all that is on their stacks. */
static bool offer_shed(intake *self, crew *workers, failure *error)
{
    TRY(scouts_launch(self->party, workers, (spw_span){0}, population_vacancy(self->sample),
                      error));
    return accept(self, workers->control->output_used, workers->control->output_used, error);
}

/* Offers one of each 2^power first items from `begin` on, `rows` times. */
static bool offer_first_rows(intake *self, uint64_t begin, uint64_t rows, uint32_t power,
                             failure *error)
{
    while (rows > 0 && !scouts_are_late(self->party)) {
        /* No more than fit, so that one launch makes them all. */
        uint64_t count = LESSER(rows, population_vacancy(self->sample).end);
        crew *workers = scouts_employ(self->party, SPW_SHED, count / self->party->crew.build.batch);
        workers->launch.first_begin = begin;
        workers->launch.first_count = count;
        workers->launch.sample =
            (spw_sample){.first_seed = random_next(&self->sample->random), .first_power = power};
        TRY(offer_shed(self, workers, error));
        begin += count << power;
        rows -= count;
    }
    return true;
}

/* In a last row that is short, the draw may fall beyond the end. */
static bool offer_first(intake *self, const store_part *part, failure *error)
{
    uint64_t row_length = (uint64_t)1 << self->power;
    uint64_t rows = (part->end - part->begin) / row_length;
    uint64_t rest = part->begin + rows * row_length;
    uint64_t drawn = random_next(&self->sample->random) % row_length;
    return offer_first_rows(self, part->begin, rows, self->power, error) &&
           offer_first_rows(self, rest + drawn, drawn < part->end - rest, 0, error);
}

static bool offer_stacks(intake *self, failure *error)
{
    stack_loan loan;
    bool sound = scouts_borrow_stacks(self->party, &loan, error);
    while (sound && loan.workers.stacked > 0 && !scouts_are_late(self->party))
        sound = offer_shed(self, &loan.workers, error);
    return scouts_return_stacks(&loan, sound, error);
}

/* The queue's items are numbered like the rows of a PART_ITEMS. */
static bool offer_window(intake *self, part_kind kind, uint64_t begin, uint64_t end, failure *error)
{
    search *own = self->party->search;
    const tiers *owner = &own->queue.tiers;
    while (begin < end && !scouts_are_late(self->party)) {
        spw_span vacancy = population_vacancy(self->sample);
        uint64_t count = LESSER(LESSER(end - begin, owner->staging_items), vacancy.end);
        uint64_t from = begin;
        if (kind == PART_INPUT) {
            TRY(input_read(own->input, &begin, end, count, own->staging, &count, error));
        } else {
            TRY(queue_peek(&own->queue, begin, count, own->staging, error));
            begin += count;
        }
        TRY(device_copy(owner->device, TO_DEVICE, vacancy.items, own->staging,
                        count * owner->item_size, error));
        TRY(accept(self, count, begin - from, error));
    }
    return true;
}

/* Cuts the part into equal stretches, and takes a window at a random place of each, which may wrap
 * around its end. Every place then has the same chance. */
static bool offer_part(intake *self, const store_part *part, uint64_t window, failure *error)
{
    if (part->kind == PART_FIRST)
        return offer_first(self, part, error);
    if (self->power == 0)
        return offer_window(self, part->kind, part->begin, part->end, error);
    uint64_t stretch = window << self->power;
    for (uint64_t at = part->begin, length = 0; at < part->end; at += length) {
        length = LESSER(stretch, part->end - at);
        uint64_t from = random_next(&self->sample->random) % stretch;
        uint64_t wrapped = from + window - LESSER(from + window, stretch);
        TRY(offer_window(self, part->kind, at, at + LESSER(wrapped, length), error));
        TRY(offer_window(self, part->kind, at + LESSER(from, length),
                         at + LESSER(from + window, length), error));
    }
    return true;
}

static uint64_t count_places(const store_part *parts, size_t count)
{
    uint64_t places = 0;
    for (size_t i = 0; i < count; i++)
        places += parts[i].end - parts[i].begin;
    return places;
}

/* The power that brings so many places down to what a population is to be offered. */
static uint32_t choose_power(const population *sample, uint64_t places)
{
    uint32_t power = 0;
    while (places >> power > PLACES_AN_ITEM * sample->width)
        power++;
    return power;
}

static double count_offered(const population *sample, uint64_t places)
{
    return (double)(places >> choose_power(sample, places));
}

static bool offer_parts(intake *self, const store_part *parts, size_t count, failure *error)
{
    uint64_t places = count_places(parts, count);
    uint64_t windows = LESSER(LEAST_WINDOWS + self->sample->width / ITEMS_A_WINDOW, MOST_WINDOWS);
    self->power = choose_power(self->sample, places);
    for (size_t i = 0; i < count; i++)
        TRY(offer_part(self, &parts[i], (places >> self->power) / windows + 1, error));
    return true;
}

static bool offer_whole(intake *self, const store_part *whole, failure *error)
{
    self->expected = count_offered(self->sample, count_places(whole, 1));
    return offer_parts(self, whole, 1, error);
}

static bool offer_what_is_left(intake *self, failure *error)
{
    const search *own = self->party->search;
    const part_list *unstarted = &own->unstarted;
    store_part queued = {.kind = PART_ITEMS, .end = queue_count(&own->queue)};
    self->expected = (double)own->crew.stacked + count_offered(self->sample, queued.end) +
                     count_offered(self->sample, count_places(unstarted->at, unstarted->count));
    return offer_stacks(self, error) && offer_parts(self, &queued, 1, error) &&
           offer_parts(self, unstarted->at, unstarted->count, error);
}

static void count_level(descent *self, const population *sample)
{
    const generation *level = &sample->level;
    self->levels++;
    self->thinned = sample->most_power > 0;
    if (self->thinned && level->count > 0)
        self->depth += 1 / (double)level->count;
    self->steps += population_has_overflowed(sample) ? (double)INFINITY : level->weight;
    self->drift += level->weight * self->depth;
    self->finished = !sample->party->late && (level->count == 0 || isinf(self->steps));
}

bool descent_begin(descent *self, population *sample, const store_part *whole, uint64_t width,
                   failure *error)
{
    *self = (descent){.width = width};
    intake top = {.sample = sample, .party = sample->party};
    population_restart(sample, width);
    TRY(whole != NULL ? offer_whole(&top, whole, error) : offer_what_is_left(&top, error));
    TRY(population_settle(sample, error));
    count_level(self, sample);
    return true;
}

bool descent_go_on(descent *self, population *sample, failure *error)
{
    TRY(population_breed(sample, &self->results, error));
    count_level(self, sample);
    return true;
}
