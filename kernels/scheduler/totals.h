/* Named totals. Lanes count by themselves, and add to the cells of the launch when they leave. */
#ifndef SCHEDULER_TOTALS_H
#define SCHEDULER_TOTALS_H

#define SPW_FIRST_EXTREME (SPW_SUMS * SPW_SUM_CELLS)
#define SPW_FIRST_REAL (SPW_FIRST_EXTREME + SPW_EXTREMES)
#define SPW_FIRST_BIN (SPW_FIRST_REAL + SPW_REALS * SPW_REAL_CELLS)
#define SPW_LOW_HALF 0xffffffffU
#define SPW_NOT_FINITE 0x7ffU /* a double's highest exponent */

/* A CPU has the room to collect the terms of a real sum by sign and exponent, with one addition
 * each. A bucket goes into the cells when it is half full, and at the end. */
#define SPW_BUCKETS (SPW_LANES == 1 ? 4096 : 0)
#define SPW_REAL_WORDS (SPW_REALS * (SPW_REAL_CELLS + SPW_BUCKETS))

SPW_INLINE uint64_t *spw_cell(spw_context *context, uint32_t cell)
{
    return (uint64_t *)(context->launch->control + 1) + cell;
}

/* Neither half overflows within a launch, and the high one compiles away for a uint32_t. */
SPW_INLINE void spw_add_at(spw_context *context, uint32_t index, int64_t value)
{
    context->sum_low[index] += (uint32_t)value;
    context->sum_high[index] += value >> 32U;
}

SPW_INLINE void spw_raise_at(spw_context *context, uint32_t index, int64_t value)
{
    if (value > context->extremes[index])
        context->extremes[index] = value;
}

/* Adds `digits`, with the sign and exponent of a double whose top 12 bits are `head`, exactly, to a
 * fixed-point number wide enough for any. */
SPW_INLINE void spw_add_digits(spw_context *context, uint32_t index, uint32_t head, uint64_t digits)
{
    uint32_t exponent = head & SPW_NOT_FINITE;
    uint32_t position = exponent > 0 ? exponent - 1 : 0;
    int64_t sign = head > SPW_NOT_FINITE ? -1 : 1;

    int64_t *cells = context->real_cells + index * SPW_REAL_CELLS + position / 32;
    uint64_t above = digits >> (32 - position % 32);
    cells[0] += sign * (int64_t)(uint32_t)(digits << position % 32);
    cells[1] += sign * (int64_t)(above & SPW_LOW_HALF);
    cells[2] += sign * (int64_t)(above >> 32U);
}

SPW_INLINE uint64_t *spw_buckets(spw_context *context, uint32_t index)
{
    return (uint64_t *)context->real_cells + SPW_REALS * SPW_REAL_CELLS + index * SPW_BUCKETS;
}

SPW_INLINE void spw_add_real_at(spw_context *context, uint32_t index, double value)
{
    const uint32_t fraction_bits = 52;
    spw_real_bits term;
    term.real = value;
    uint32_t head = (uint32_t)(term.bits >> fraction_bits);
    uint32_t exponent = head & SPW_NOT_FINITE;
    if (exponent == SPW_NOT_FINITE) {
        spw_fail(context, "a step added an infinity or a NaN to real sum number", index + 1);
        return;
    }
    uint64_t implied = (uint64_t)1 << fraction_bits;
    uint64_t digits = (term.bits & (implied - 1)) | (exponent > 0 ? implied : 0);
    if (SPW_BUCKETS > 0) {
        uint64_t *bucket = spw_buckets(context, index) + head;
        *bucket += digits;
        if (*bucket <= INT64_MAX)
            return;
        digits = *bucket;
        *bucket = 0;
    }
    spw_add_digits(context, index, head, digits);
}

SPW_INLINE void spw_empty_buckets(spw_context *context, uint32_t index)
{
    const uint64_t *buckets = spw_buckets(context, index);
    for (int head = 0; head < SPW_BUCKETS; head++)
        if (buckets[head] != 0)
            spw_add_digits(context, index, (uint32_t)head, buckets[head]);
}

SPW_INLINE void spw_count_at(spw_context *context, uint32_t first, uint32_t bins, uint32_t bin)
{
    if (bin >= bins)
        spw_fail(context, "a step counted in a bin that its histogram lacks", bin);
    else if (spw_block_fetch_add(&context->memory->bins[first + bin], 1) == UINT32_MAX)
        spw_fetch_add64(spw_cell(context, SPW_FIRST_BIN + first + bin), (uint64_t)1 << 32U);
}

SPW_INLINE void spw_clear_totals(spw_context *context)
{
    SPW_UNROLL
    for (int i = 0; i < SPW_SUMS; i++) {
        context->sum_low[i] = 0;
        context->sum_high[i] = 0;
    }
    SPW_UNROLL
    for (int i = 0; i < SPW_EXTREMES; i++)
        context->extremes[i] = INT64_MIN;
    for (int i = 0; i < SPW_REAL_WORDS; i++)
        context->real_cells[i] = 0;
}

/* Adds up the lanes' values in a word that all workers share. */
SPW_INLINE void spw_report(spw_context *context, uint64_t *word, uint64_t value)
{
    if (!spw_any_lane(value != 0))
        return;
    value = spw_across_warp(context->lane, value, SPW_ADD);
    if (context->lane == 0)
        spw_fetch_add64(word, value);
}

/* A cell gets only 32 bits from each lane and the next cell the rest, so that none overflows. */
SPW_INLINE int64_t spw_report_limb(spw_context *context, uint32_t cell, int64_t value)
{
    spw_report(context, spw_cell(context, cell), (uint32_t)value);
    return value >> 32U;
}

SPW_INLINE void spw_report_totals(spw_context *context)
{
    SPW_UNROLL
    for (int i = 0; i < SPW_SUMS; i++) {
        uint32_t cell = (uint32_t)i * SPW_SUM_CELLS;
        int64_t carry = spw_report_limb(context, cell, (int64_t)context->sum_low[i]);
        carry = spw_report_limb(context, cell + 1, context->sum_high[i] + carry);
        spw_report(context, spw_cell(context, cell + 2), (uint64_t)carry);
    }
    SPW_UNROLL
    for (int i = 0; i < SPW_EXTREMES; i++) {
        uint64_t most =
            spw_across_warp(context->lane, (uint64_t)context->extremes[i], SPW_GREATEST);
        int64_t *cell = (int64_t *)spw_cell(context, SPW_FIRST_EXTREME + (uint32_t)i);
        if (context->lane == 0 && (int64_t)most != INT64_MIN)
            spw_fetch_max64(cell, (int64_t)most);
    }
    for (int i = 0; i < SPW_REALS; i++) {
        spw_empty_buckets(context, (uint32_t)i);
        uint32_t first = (uint32_t)i * SPW_REAL_CELLS;
        int64_t carry = 0;
        SPW_NO_UNROLL
        for (uint32_t limb = first; limb + 1 < first + SPW_REAL_CELLS; limb++)
            carry =
                spw_report_limb(context, SPW_FIRST_REAL + limb, context->real_cells[limb] + carry);
        spw_report(context, spw_cell(context, SPW_FIRST_REAL + first + SPW_REAL_CELLS - 1),
                   (uint64_t)carry);
    }
}

/* By all threads of the block, once none of them counts any more. */
SPW_INLINE void spw_report_bins(spw_context *context, uint32_t thread)
{
    for (int bin = (int)thread; bin < SPW_BINS; bin += (int)SPW_BLOCK_THREADS)
        if (context->memory->bins[bin] > 0)
            spw_fetch_add64(spw_cell(context, SPW_FIRST_BIN + (uint32_t)bin),
                            context->memory->bins[bin]);
}

#endif
