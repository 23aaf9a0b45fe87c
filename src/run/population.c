#include "run/population.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/random.h"
#include "base/record.h"

/* In widths. Thinning leaves about two at most, since it rounds the weights. */
#define ROOM 4U
#define SETTLED_ROOM 2U

/* An item is favoured by at most this share of the width, since each weight costs a launch, and a
 * small population cannot tell what is rare. */
#define MOST_FAVOUR_SHARE 0.125

#define MOST_TOTAL_WEIGHT 1e280

enum {
    STRATA = 64,
    MOST_RAISES = 32 /* one item in 4^31 is as good as none */
};

uint64_t population_bytes(const spw_record *layout)
{
    return ROOM * (layout->size + 3 * sizeof(double));
}

void population_open(population *self, const spw_record *layout, uint64_t width, uint64_t seed)
{
    *self = (population){.layout = layout,
                         .width = width,
                         .random = seed,
                         .items = alloc_resize(NULL, ROOM * width, layout->size),
                         .weights = alloc_resize(NULL, ROOM * width, sizeof(double))};
}

void population_close(population *self)
{
    free(self->items);
    free(self->weights);
}

static double read_number(const spw_field *field, const char *item)
{
    return record_real(field, item, 0);
}

static double count_bits(const spw_field *field, const char *item)
{
    const char *next = item + field->offset;
    const char *end = item + record_field_end(field);
    int bits = 0;
    for (uint64_t word = 0; next + sizeof word <= end; next += sizeof word) {
        memcpy(&word, next, sizeof word);
        bits += __builtin_popcountll(word);
    }
    uint64_t rest = 0;
    for (; next < end; next++)
        rest = rest << CHAR_BIT | (unsigned char)*next;
    return bits + __builtin_popcountll(rest);
}

/* Divides the range of a trait into strata, and gives each that has items the same share of an
 * importance of 1. An item's importance, for a unit of its weight, rises to that of its stratum. */
static void favour_rare(const population *self, const spw_field *field,
                        double (*trait)(const spw_field *, const char *), double most,
                        double *importance)
{
    double *values = alloc_resize(NULL, self->count, sizeof *values);
    double least = (double)INFINITY;
    double greatest = -(double)INFINITY;
    for (uint64_t i = 0; i < self->count; i++) {
        values[i] = trait(field, self->items + i * self->layout->size);
        least = LESSER(least, values[i]);
        greatest = GREATER(greatest, values[i]);
    }
    double scale = (STRATA - 1) / fmax(greatest - least, 1);
    double strata[STRATA] = {0};
    for (uint64_t i = 0; i < self->count; i++)
        strata[(int)((values[i] - least) * scale)] += self->weights[i];
    double occupied = 0;
    for (int i = 0; i < STRATA; i++)
        occupied += strata[i] > 0;
    for (int i = 0; i < STRATA; i++)
        strata[i] = strata[i] > 0 ? fmin(1 / (strata[i] * occupied), most) : 0;
    for (uint64_t i = 0; i < self->count; i++)
        importance[i] = GREATER(importance[i], strata[(int)((values[i] - least) * scale)]);
    free(values);
}

/* Sets each item's importance for a unit of its weight, and returns the sum over all weight. */
static double find_importance(const population *self, double total_weight, double *importance)
{
    const spw_record *layout = self->layout;
    double most = MOST_FAVOUR_SHARE * (double)self->width / total_weight;
    for (uint64_t i = 0; i < self->count; i++)
        importance[i] = 1 / total_weight;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const spw_field *field = &layout->fields[i];
        if (field->type != SPW_FLOATING && field->length == 0)
            favour_rare(self, field, read_number, most, importance);
        if (field->type == SPW_UNSIGNED && field->size >= sizeof(uint32_t))
            favour_rare(self, field, count_bits, most, importance);
    }
    double sum = 0;
    for (uint64_t i = 0; i < self->count; i++)
        sum += importance[i] * self->weights[i];
    return sum;
}

/* Of the items whose weight is to be raised by the same factor, one is drawn from each row of that
 * many. Neighbours are relatives, so this keeps more lines alive than independent draws would. */
typedef struct {
    uint64_t place, drawn;
} draw;

static bool survives(draw *row, uint64_t factor, uint64_t *random)
{
    uint64_t place = row->place++ & (factor - 1);
    if (place == 0)
        row->drawn = random_next(random) & (factor - 1);
    return place == row->drawn;
}

/* Keeps each item with about the given chance for a unit of its weight. */
static void keep_by_chance(population *self, const double *chances)
{
    size_t size = self->layout->size;
    draw rows[MOST_RAISES] = {0};
    uint64_t kept = 0;
    for (uint64_t i = 0; i < self->count; i++) {
        double weight = self->weights[i];
        unsigned raises = 0;
        for (; weight * chances[i] <= 0.5 && raises + 1 < MOST_RAISES; raises++)
            weight *= 4;
        if (!survives(&rows[raises], (uint64_t)1 << 2 * raises, &self->random))
            continue;
        memmove(self->items + kept * size, self->items + i * size, size);
        self->weights[kept++] = weight;
    }
    self->count = kept;
}

static void thin(population *self)
{
    double total_weight = 0;
    for (uint64_t i = 0; i < self->count; i++)
        total_weight += self->weights[i];
    if (total_weight > MOST_TOTAL_WEIGHT) {
        self->overflowed = true;
        self->count = 0;
        return;
    }
    double *chances = alloc_resize(NULL, self->count, sizeof *chances);
    double scale = (double)self->width / find_importance(self, total_weight, chances);
    for (uint64_t i = 0; i < self->count; i++)
        chances[i] *= scale;
    keep_by_chance(self, chances);
    free(chances);
    self->thinned = true;
}

static void draw_from_row(population *self, uint64_t first)
{
    self->next = first + (self->row > 1 ? random_next(&self->random) & (self->row - 1) : 0);
}

void population_expect(population *self, double weight, uint64_t row)
{
    self->offered_weight = weight * (double)row;
    self->thinned |= self->offered_weight > 1;
    self->row = row;
    self->offered = 0;
    draw_from_row(self, 0);
}

void population_offer(population *self, const char *items, uint64_t count)
{
    size_t size = self->layout->size;
    while (self->next < self->offered + count) {
        while (self->count == ROOM * self->width)
            thin(self);
        memcpy(self->items + self->count * size, items + (self->next - self->offered) * size, size);
        self->weights[self->count++] = self->offered_weight;
        draw_from_row(self, (self->next | (self->row - 1)) + 1);
    }
    self->offered += count;
}

void population_settle(population *self)
{
    if (self->count > SETTLED_ROOM * self->width)
        thin(self);
}
