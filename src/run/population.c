#include "run/population.h"

#include <string.h>

#include "base/random.h"

void population_clear(population *self)
{
    self->count = 0;
    self->stride = 1;
    self->seen = 0;
    self->next = 0;
}

static void halve(population *self)
{
    size_t size = self->item_size;
    self->count /= 2;
    self->stride *= 2;
    for (uint64_t i = 0; i < self->count; i++)
        memmove(self->items + i * size,
                self->items + (2 * i + random_next(&self->random) % 2) * size, size);
}

void population_offer(population *self, const char *items, uint64_t count)
{
    size_t size = self->item_size;
    while (self->next < self->seen + count) {
        if (self->count == self->room)
            halve(self);
        else
            memcpy(self->items + self->count++ * size, items + (self->next - self->seen) * size,
                   size);
        /* A full sample is halved as soon as one more item comes, whichever would be drawn. */
        self->next = self->count * self->stride;
        if (self->count < self->room)
            self->next += random_next(&self->random) & (self->stride - 1);
    }
    self->seen += count;
}
