#include "base/totals.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "scheduler/launch.h"

enum {
    LIMB_BITS = 32,
    LEAST_EXPONENT = -1074, /* of the last bit of the least double */
    CARRY_LIMBS = 4         /* room for what the 128-bit cells carry out */
};

static const int128 LIMB = (int128)1 << LIMB_BITS;

static uint32_t first_extreme(const totals *self)
{
    return self->sums * SPW_SUM_CELLS;
}

static bool is_extreme(const totals *self, uint32_t cell)
{
    return cell >= first_extreme(self) && cell < first_extreme(self) + self->extremes;
}

static uint32_t next_index(totals *self, const total_entry *declared)
{
    switch (declared->kind) {
    case SPW_SUM:
        return self->sums++;
    case SPW_REAL_SUM:
        return self->reals++;
    case SPW_HISTOGRAM:
        self->bins += declared->bins;
        return self->bins - declared->bins;
    default:
        return self->extremes++;
    }
}

static uint32_t first_cell(const totals *self, spw_total_kind kind, uint32_t index)
{
    uint32_t first_real = first_extreme(self) + self->extremes;
    switch (kind) {
    case SPW_SUM:
        return index * SPW_SUM_CELLS;
    case SPW_REAL_SUM:
        return first_real + index * SPW_REAL_CELLS;
    case SPW_HISTOGRAM:
        return first_real + self->reals * SPW_REAL_CELLS + index;
    default:
        return first_extreme(self) + index;
    }
}

void totals_init(totals *self, const problem *source)
{
    *self = (totals){0};
    for (size_t i = 0; i < source->entries.count && self->count < MOST_TOTALS; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (entry->kind != ENTRY_TOTAL)
            continue;
        const total_entry *declared = entry->bytes;
        named_total *total = &self->named[self->count++];
        snprintf(total->name, sizeof total->name, "%s", entry->name);
        total->kind = (spw_total_kind)declared->kind;
        total->bins = declared->bins;
        total->index = next_index(self, declared);
    }
    for (uint32_t i = 0; i < self->count; i++)
        self->named[i].cell = first_cell(self, self->named[i].kind, self->named[i].index);
    self->cell_count = first_cell(self, SPW_HISTOGRAM, self->bins);
    self->cells = alloc_zeroed(self->cell_count, sizeof *self->cells);
    totals_clear(self);
}

void totals_free(totals *self)
{
    free(self->cells);
    *self = (totals){0};
}

static int64_t blank(const totals *self, uint32_t cell)
{
    return is_extreme(self, cell) ? INT64_MIN : 0;
}

void totals_clear(totals *self)
{
    for (uint32_t i = 0; i < self->cell_count; i++)
        self->cells[i] = blank(self, i);
}

void totals_blank_launch(const totals *self, int64_t *cells)
{
    for (uint32_t i = 0; i < self->cell_count; i++)
        cells[i] = blank(self, i);
}

static void merge_cell(totals *self, uint32_t cell, int128 value)
{
    int128 *own = &self->cells[cell];
    *own = is_extreme(self, cell) ? GREATER(*own, value) : *own + value;
}

void totals_merge_launch(totals *self, const int64_t *cells)
{
    for (uint32_t i = 0; i < self->cell_count; i++)
        merge_cell(self, i, cells[i]);
}

void totals_merge(totals *self, const int128 *cells)
{
    for (uint32_t i = 0; i < self->cell_count; i++)
        merge_cell(self, i, cells[i]);
}

const named_total *totals_find(const totals *self, const char *name)
{
    for (uint32_t i = 0; i < self->count; i++)
        if (strcmp(self->named[i].name, name) == 0)
            return &self->named[i];
    return NULL;
}

int128 totals_integer(const totals *self, const named_total *total, uint32_t bin)
{
    const int128 *cells = &self->cells[total->cell];
    switch (total->kind) {
    case SPW_SUM:
        return (cells[2] * LIMB + cells[1]) * LIMB + cells[0];
    case SPW_MIN:
        return ~cells[0];
    default:
        return cells[bin];
    }
}

/* Writes sign * cells as limbs of 32 bits, and says whether that number is negative. */
static bool carry_limbs(const int128 *cells, int sign, uint32_t *limbs)
{
    int128 carry = 0;
    for (int i = 0; i < SPW_REAL_CELLS + CARRY_LIMBS; i++) {
        if (i < SPW_REAL_CELLS)
            carry += sign * cells[i];
        limbs[i] = (uint32_t)carry;
        carry = (carry - limbs[i]) / LIMB;
    }
    return carry < 0;
}

double totals_real(const totals *self, const named_total *total)
{
    uint32_t limbs[SPW_REAL_CELLS + CARRY_LIMBS];
    bool negative = carry_limbs(&self->cells[total->cell], 1, limbs);
    if (negative)
        carry_limbs(&self->cells[total->cell], -1, limbs);

    int top = SPW_REAL_CELLS + CARRY_LIMBS - 1;
    while (top > 2 && limbs[top] == 0)
        top--;
    /* Three limbs hold more bits than a double. One set bit below them settles a seeming tie. */
    int128 leading = (limbs[top] * LIMB + limbs[top - 1]) * LIMB + limbs[top - 2];
    for (int i = 0; i < top - 2; i++)
        leading |= limbs[i] != 0;
    double magnitude = ldexp((double)leading, (top - 2) * LIMB_BITS + LEAST_EXPONENT);
    return negative ? -magnitude : magnitude;
}
