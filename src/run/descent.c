#include "run/descent.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

/* Work that is numbered is sampled in windows, as each costs a launch or a read. Neighbours are
 * alike, so the windows are many, and hold far more places than the sample has room for. A place in
 * a CSV file is only a byte. */
#define PLACES_AN_ITEM 32U
#define ITEMS_A_WINDOW 8U
#define LEAST_WINDOWS 4U
#define MOST_WINDOWS 256U

typedef struct {
    scouts *party;
    population level, below;
    uint64_t random;
    double drift; /* so far; see `descent` */
    descent *sum;
} diver;

/* The queue's items are numbered like the rows of a PART_ITEMS. */
static bool offer_window(diver *self, part_kind kind, uint64_t begin, uint64_t end, failure *error)
{
    search *own = self->party->search;
    if (kind == PART_FIRST)
        return scouts_make_first(self->party, begin, end, &self->below, error);
    while (begin < end && !scouts_are_late(self->party)) {
        uint64_t count = LESSER(end - begin, own->queue.tiers.staging_items);
        if (kind == PART_INPUT) {
            TRY(input_read(own->input, &begin, end, count, own->staging, &count, error));
        } else {
            TRY(queue_peek(&own->queue, begin, count, own->staging, error));
            begin += count;
        }
        population_offer(&self->below, own->staging, count);
    }
    return true;
}

/* The power of 4 that brings so many places down to what a population is to be offered. */
static uint64_t choose_weight(const diver *self, uint64_t places)
{
    uint64_t weight = 1;
    while (places / weight > PLACES_AN_ITEM * self->below.width)
        weight *= 4;
    return weight;
}

/* Cuts the part into equal stretches, and takes a window at a random place of each, which may wrap
 * around its end. Every place then has the same chance. */
static bool offer_part(diver *self, const store_part *part, failure *error)
{
    uint64_t extent = part->end - part->begin;
    uint64_t weight = choose_weight(self, extent);
    population_expect(&self->below, (double)weight, 1);
    if (weight == 1)
        return offer_window(self, part->kind, part->begin, part->end, error);

    uint64_t windows = LESSER(LEAST_WINDOWS + self->below.width / ITEMS_A_WINDOW, MOST_WINDOWS);
    uint64_t window = extent / weight / windows + 1;
    uint64_t stretch = window * weight;
    for (uint64_t at = part->begin, length = 0; at < part->end; at += length) {
        length = LESSER(stretch, part->end - at);
        uint64_t from = random_next(&self->random) % stretch;
        uint64_t wrapped = from + window - LESSER(from + window, stretch);
        TRY(offer_window(self, part->kind, at, at + LESSER(wrapped, length), error));
        TRY(offer_window(self, part->kind, at + LESSER(from, length),
                         at + LESSER(from + window, length), error));
    }
    return true;
}

static bool offer_all_work(diver *self, failure *error)
{
    const search *own = self->party->search;
    population_expect(&self->below, 1, choose_weight(self, own->crew.stacked));
    TRY(own->crew.stacked == 0 || scouts_copy_stacks(self->party, &self->below, error));
    TRY(offer_part(self, &(store_part){.kind = PART_ITEMS, .end = queue_count(&own->queue)},
                   error));
    for (size_t i = 0; i < own->unstarted.count; i++)
        TRY(offer_part(self, &own->unstarted.at[i], error));
    return true;
}

/* Steps the items that are gathered in the staging buffer. */
static bool step_gathered(diver *self, uint64_t count, double weight, failure *error)
{
    scouts *party = self->party;
    population_expect(&self->below, weight, 1);
    TRY(scouts_step(party, party->search->staging, count, &self->below, error));
    self->sum->steps += weight * (double)count;
    self->sum->results += weight * (double)party->harvest.count;
    self->sum->drift += weight * (double)count * self->drift;
    return true;
}

/* A launch does not say whose child is which, so it takes only items of one weight, which their
 * children inherit. Moves `*weight` on to the next greater one. */
static bool step_one_weight(diver *self, double *weight, failure *error)
{
    const population *level = &self->level;
    const tiers *owner = &self->party->search->queue.tiers;
    uint64_t most = LESSER(owner->staging_items, self->party->input.end);
    double next = (double)INFINITY;
    uint64_t count = 0;
    for (uint64_t i = 0; i < level->count; i++) {
        if (level->weights[i] > *weight)
            next = LESSER(next, level->weights[i]);
        if (level->weights[i] != *weight)
            continue;
        memcpy(owner->staging + count * owner->item_size, level->items + i * owner->item_size,
               owner->item_size);
        if (++count == most) {
            TRY(step_gathered(self, count, *weight, error));
            count = 0;
        }
    }
    TRY(count == 0 || step_gathered(self, count, *weight, error));
    *weight = next;
    return true;
}

static bool descend(diver *self, failure *error)
{
    TRY(offer_all_work(self, error));
    population_settle(&self->below);
    while (self->below.count > 0 && !self->below.overflowed && !self->party->late) {
        population spent = self->level;
        self->level = self->below;
        self->below = spent;
        self->below.count = 0;
        self->below.thinned = self->level.thinned;
        self->drift += self->level.thinned ? 1 / (double)self->level.count : 0;
        for (double weight = 1; isfinite(weight) && !self->party->late;)
            TRY(step_one_weight(self, &weight, error));
        population_settle(&self->below);
    }
    self->sum->thinned = self->below.thinned;
    self->sum->steps += self->below.overflowed ? (double)INFINITY : 0;
    return true;
}

bool descent_make(scouts *party, uint64_t width, uint64_t seed, descent *made, failure *error)
{
    const spw_record *layout = &party->crew.build.shape.item;
    *made = (descent){0};
    diver self = {.party = party, .random = seed, .sum = made};
    population_open(&self.level, layout, width, random_next(&self.random));
    population_open(&self.below, layout, width, random_next(&self.random));
    bool descended = descend(&self, error);
    population_close(&self.level);
    population_close(&self.below);
    return descended;
}
