#include "run/descent.h"

#include "base/random.h"

/* Work that is numbered is sampled in windows, as each costs a launch or a read. Neighbours are
 * alike, so the windows are many, and hold far more places than the sample has room for. A place in
 * a CSV file is only a byte. */
#define PLACES_AN_ITEM 32U
#define ITEMS_A_WINDOW 4U
#define MOST_WINDOWS 256U

typedef struct {
    scouts *party;
    population level, below;
    uint64_t random;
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

/* Cuts the part into equal stretches, and takes a window at a random place of each, which may wrap
 * around its end. Every place then has the same chance, whose inverse is the weight. */
static bool offer_part(diver *self, const store_part *part, double *weight, failure *error)
{
    uint64_t extent = part->end - part->begin;
    uint64_t wanted = PLACES_AN_ITEM * self->below.room;
    *weight = 1;
    if (extent <= 2 * wanted)
        return offer_window(self, part->kind, part->begin, part->end, error);

    uint64_t windows = LESSER(self->below.room / ITEMS_A_WINDOW + 1, MOST_WINDOWS);
    uint64_t stretch = extent / windows + 1;
    uint64_t window = wanted / windows;
    *weight = (double)stretch / (double)window;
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

/* From the items in `below`, whose stream stood for `weight` times as many. */
static bool descend(diver *self, double weight, failure *error)
{
    scouts *party = self->party;
    descent *sum = self->sum;
    double drift = 0;
    while (self->below.count > 0 && !party->late) {
        population stepped = self->level;
        self->level = self->below;
        self->below = stepped;
        population_clear(&self->below);
        party->harvest.count = 0;
        TRY(scouts_step(party, &self->level, &self->below, error));

        double count = (double)self->level.count;
        weight *= (double)self->level.stride;
        drift += weight > 1 ? 1 / count : 0;
        sum->steps += weight * count;
        sum->results += weight * (double)party->harvest.count;
        sum->drift += weight * count * drift;
    }
    sum->thinned |= weight > 1;
    population_clear(&self->below);
    return true;
}

static bool descend_from_part(diver *self, const store_part *part, failure *error)
{
    double weight = 1;
    return offer_part(self, part, &weight, error) && descend(self, weight, error);
}

/* Each kind of work has a descent of its own, since a few items of one can outweigh the others. */
static bool descend_from_all(diver *self, failure *error)
{
    const search *own = self->party->search;
    if (own->crew.stacked > 0)
        TRY(scouts_copy_stacks(self->party, &self->below, error) && descend(self, 1, error));
    store_part queued = {.kind = PART_ITEMS, .end = queue_count(&own->queue)};
    TRY(descend_from_part(self, &queued, error));
    for (size_t i = 0; i < own->unstarted.count; i++)
        TRY(descend_from_part(self, &own->unstarted.at[i], error));
    return true;
}

static population make_population(size_t item_size, uint64_t width, uint64_t *random)
{
    population made = {.items = alloc_resize(NULL, width, item_size),
                       .item_size = item_size,
                       .room = width,
                       .random = random_next(random)};
    population_clear(&made);
    return made;
}

bool descent_make(scouts *party, uint64_t width, uint64_t seed, descent *made, failure *error)
{
    size_t item_size = party->search->queue.tiers.item_size;
    *made = (descent){0};
    diver self = {.party = party, .random = seed, .sum = made};
    self.level = make_population(item_size, width, &self.random);
    self.below = make_population(item_size, width, &self.random);
    bool descended = descend_from_all(&self, error);
    free(self.level.items);
    free(self.below.items);
    return descended;
}
