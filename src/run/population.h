/* A bounded, weighted sample of items. Whatever is offered to it counts in full on average.
 *
 * Most of a tree often lies below a few odd items: the shallow ones, or those with many choices
 * left. Nothing says which those are, but they tend to have a rare value, or a rare number of set
 * bits, in some field. So thinning spares such items, as stratified sampling would if it knew the
 * field. */
#ifndef RUN_POPULATION_H
#define RUN_POPULATION_H

#include <stdbool.h>
#include <stdint.h>

#include "spillway/shape.h"

typedef struct {
    const spw_record *layout;
    uint64_t width; /* about how many items thinning leaves */
    uint64_t random;

    char *items;
    double *weights; /* for how many each item stands: a power of 4, so that few weights occur */
    uint64_t count;
    bool thinned;
    bool overflowed; /* the weights outgrew a double, and all items were dropped */

    /* Of what is offered: the weight of each item, and the row that one item is drawn from. */
    double offered_weight;
    uint64_t row;
    uint64_t offered, next; /* items so far, and the number of the next to be looked at */
} population;

/* The memory that a population takes for each item of its width. */
uint64_t population_bytes(const spw_record *layout);

void population_open(population *self, const spw_record *layout, uint64_t width, uint64_t seed);
void population_close(population *self);

/* Says what the offers from now on stand for. Of each `row` items only one is looked at, which is
 * cheaper and cruder than thinning. Both numbers are powers of 4. */
void population_expect(population *self, double weight, uint64_t row);
void population_offer(population *self, const char *items, uint64_t count);

/* After the last offer: thins it if it is well above its width. */
void population_settle(population *self);

#endif
