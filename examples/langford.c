/* Counts Langford sequences, as docs/tutorial.md explains. There are 216288 for n = 12. */
#include <spillway.h>

#if SPW_HOST

SPW_WORKLOAD("Counts Langford sequences.", SPW_INTEGER("-n", 12, 1, 31, "the number of pairs"));

void spw_setup(spw_host *host)
{
    spw_constant(host, "N", spw_integer(host, "-n"));
    spw_total(host, "sequences", SPW_SUM);
}

#else

SPW_ITEM(partial, (uint64_t, empty), (uint32_t, unused));
#define SPW_PUSHES N

void spw_first(spw_context *context, uint64_t index, partial *item)
{
    item->empty = (1ULL << 2 * N) - 1;
    item->unused = (1U << N) - 1;
}

void spw_step(spw_context *context, const partial *item)
{
    if (item->unused == 0) {
        spw_add(context, sequences, 1);
        return;
    }
    uint64_t empty = item->empty >> spw_lowest_bit64(item->empty) >> 1;
    for (uint32_t fit = item->unused & (uint32_t)(empty >> 1); fit != 0; fit &= fit - 1) {
        uint32_t bit = fit & -fit;
        partial next = {empty ^ (uint64_t)bit << 1, item->unused ^ bit};
        spw_push(context, &next);
    }
}

#endif
