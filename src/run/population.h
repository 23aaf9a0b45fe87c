/* A bounded sample of a stream of items, in which each has the same chance to be.
 *
 * One item is drawn from every `stride` in a row, and the stride doubles whenever the sample is
 * full. Neighbours in a search are relatives, so this keeps more lines of descent alive than
 * independent draws would. */
#ifndef RUN_POPULATION_H
#define RUN_POPULATION_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *items; /* borrowed */
    size_t item_size;
    uint64_t room; /* in items; even */
    uint64_t random;

    uint64_t count;
    uint64_t stride; /* items of the stream that each one here stands for */
    uint64_t seen;
    uint64_t next; /* the place in the stream of the next to be drawn */
} population;

/* Starts another stream. The caller has set the first four members. */
void population_clear(population *self);
void population_offer(population *self, const char *items, uint64_t count);

#endif
