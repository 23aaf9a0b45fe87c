/* Ranges are halved by threads, and their short pieces go to warps and blocks in turn, which use
 * every cooperative call on the values (7919 i) % 1000 - 500. */
#include <spillway.h>

#define PIECE 200
#ifndef PADDING
#define PADDING 90
#endif

#if SPW_HOST
SPW_WORKLOAD("Summarise a sequence with three kinds of item.",
             SPW_INTEGER("--pieces", 64, 1, 1 << 20, "pieces of the sequence"),
             SPW_INTEGER("--scratch", 1024, 1024, INT64_MAX, "bytes of scratch"));

void spw_setup(spw_host *host)
{
    const uint32_t pieces = (uint32_t)spw_integer(host, "--pieces");
    spw_data(host, "pieces", &pieces, sizeof pieces);
    spw_scratch_size(host, (size_t)spw_integer(host, "--scratch"));
    spw_total(host, "sum", SPW_SUM);
    spw_total(host, "huge", SPW_SUM);
    spw_total(host, "least", SPW_MIN);
    spw_total(host, "most", SPW_MAX);
    spw_total(host, "real", SPW_REAL_SUM);
    spw_histogram(host, "residues", 7);
}
#else
SPW_KIND(range, (uint32_t, begin), (uint32_t, end));
SPW_KIND(for_warp, (uint32_t, piece));
SPW_KIND(for_block, (uint32_t, piece), (uint16_t, padding, PADDING));
SPW_RESULT(summary, (uint32_t, piece), (int64_t, sum), (int32_t, least), (int32_t, most),
           (double, real));
#define SPW_KINDS                                                                                  \
    (range, SPW_THREAD, halve), (for_warp, SPW_WARP, step_warp), (for_block, SPW_BLOCK, step_block)
#define SPW_LIST (uint16_t, positive, PIECE)
#define SPW_KEEPS 1
#define SPW_SHARED_BYTES (PIECE * 4)

SPW_INLINE void spw_first(spw_context *context, uint64_t index, range *item)
{
    (void)index;
    item->end = *spw_data_of(context, uint32_t, pieces);
}

SPW_INLINE void halve(spw_context *context, const range *item)
{
    if (item->end - item->begin > 1) {
        range low = {item->begin, (item->begin + item->end) / 2};
        range high = {low.end, item->end};
        spw_push_as(context, range, &low);
        spw_push_as(context, range, &high);
    } else if (item->begin % 2 == 0) {
        for_warp work = {item->begin};
        spw_push_as(context, for_warp, &work);
    } else {
        for_block work = {item->begin, {0}};
        spw_push_as(context, for_block, &work);
    }
}

/* Lists the places of the positive values, in order, in scratch. */
SPW_INLINE uint32_t list_positive(spw_context *context, const int32_t *values)
{
    uint16_t *places = (uint16_t *)spw_scratch(context);
    uint32_t count = 0;
    for (uint32_t base = 0; base < PIECE; base += spw_lanes(context)) {
        uint32_t i = base + spw_lane(context);
        uint32_t positive = i < PIECE && values[i] > 0;
        uint32_t place = count + spw_prefix_sum(context, positive);
        if (positive)
            places[place] = (uint16_t)i;
        count += spw_reduce_sum32(context, positive);
    }
    return count;
}

SPW_INLINE void summarise(spw_context *context, uint32_t piece)
{
    int32_t *values = (int32_t *)spw_shared(context);
    for (uint32_t i = spw_lane(context); i < PIECE; i += spw_lanes(context))
        values[PIECE - 1 - i] =
            (int32_t)((uint64_t)(piece * PIECE + PIECE - 1 - i) * 7919 % 1000) - 500;
    spw_barrier(context);

    summary own = {piece, 0, INT32_MAX, INT32_MIN, 0};
    for (uint32_t i = spw_lane(context); i < PIECE; i += spw_lanes(context)) {
        own.sum += values[i];
        own.least = values[i] < own.least ? values[i] : own.least;
        own.most = values[i] > own.most ? values[i] : own.most;
        spw_add(context, huge, INT64_MAX - values[i] - 500);
        spw_add_real(context, real, values[i] * (i % 2 ? 1e-3 : 1e17));
        spw_count(context, residues, (uint32_t)(values[i] + 500) % 7);
    }
    spw_add(context, sum, own.sum);
    spw_min(context, least, own.least);
    spw_max(context, most, own.most);
    summary all = {
        piece, spw_reduce_sum(context, own.sum), (int32_t)spw_reduce_min(context, own.least),
        (int32_t)spw_reduce_max(context, own.most), spw_reduce_real(context, (double)own.sum / 2)};

    uint32_t last = spw_lanes(context) - 1;
    if (spw_broadcast(context, spw_lane(context), last) != last ||
        spw_reduce_max32(context, spw_lane(context)) != last ||
        spw_reduce_min32(context, spw_lane(context) + 5) != 5 ||
        !spw_any(context, spw_lane(context) == last) || spw_any(context, false))
        spw_fail(context, "the lanes disagree in piece", piece);
    uint32_t count = list_positive(context, values);
    spw_keep_list(context, &all, spw_scratch(context), count);
}

SPW_INLINE void step_warp(spw_context *context, const for_warp *item)
{
    summarise(context, item->piece);
}

SPW_INLINE void step_block(spw_context *context, const for_block *item)
{
    summarise(context, item->piece);
}
#endif
