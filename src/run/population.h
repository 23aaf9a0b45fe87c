/* A bounded, weighted sample of items, which lives on the device. Candidates are offered to it, and
 * are thinned to its next level, where they count in full on average.
 *
 * Most of a tree often lies below a few odd items: the shallow ones, or those with many choices
 * left. Nothing says which those are, but they tend to have a rare value, or a rare number of set
 * bits, in some field. So thinning spares such items, as stratified sampling would if it knew the
 * field. */
#ifndef RUN_POPULATION_H
#define RUN_POPULATION_H

#include "run/scouts.h"

typedef struct {
    char *items;
    spw_bunch *bunches;
    uint32_t count, bunch_count;
    double weight; /* how many items they stand for */
} generation;

typedef struct {
    scouts *party;
    uint64_t room;  /* for items in a generation */
    uint64_t width; /* thinning leaves this many items, and as many again that it spares */
    uint64_t random;

    generation level, next;
    char *candidates;
    uint8_t *powers;
    uint64_t candidate_count;
    double share_sifted; /* of all the candidates for the next level */
    uint32_t most_power; /* so far; above 0 once any item stands for others */

    spw_sieve sieve;
    spw_sieve *device_sieve;
} population;

/* Takes all the memory that the scouts have to spare. */
CHECKED bool population_open(population *self, scouts *party, uint64_t seed, failure *error);

uint64_t population_most_width(const population *self);

/* Whether the weights have outgrown what a power can say. The sample is worthless then. */
bool population_has_overflowed(const population *self);

/* Empties it. */
void population_restart(population *self, uint64_t width);

/* The room for more candidates, which is never empty. */
spw_span population_vacancy(const population *self);

/* Accepts items that have been put in the vacancy, each of which stands for 2^power. `share` is
 * about how much of all the candidates for the next level has been offered by now. */
CHECKED bool population_accept(population *self, uint64_t count, uint32_t power, double share,
                               failure *error);

/* After the last candidate: the survivors become the level. */
CHECKED bool population_settle(population *self, failure *error);

/* Steps the level, settles its children, and adds what its results stand for to `results`. */
CHECKED bool population_breed(population *self, double *results, failure *error);

#endif
