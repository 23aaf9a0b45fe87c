/* A tree of thread-wide steps whose leaves now and then start a block-wide step. With --only, one
 * of the two runs alone, as a workload of one kind. The totals of the two add up to the mix's. */
#include <spillway.h>

#define LEAVES_A_SUM 4096U
#define TERMS_A_SUM (1U << 19)
#define HASHES_A_NODE 64

#if SPW_HOST

SPW_WORKLOAD("Mixes thread-wide and block-wide steps.",
             SPW_INTEGER("--depth", 16, 12, 31, "of the tree"),
             SPW_INTEGER("--only", 0, 0, 2, "1 for the tree alone, 2 for the sums alone"));

void spw_setup(spw_host *host)
{
    uint32_t leaves = 1U << spw_integer(host, "--depth");
    spw_data(host, "leaves", &leaves, sizeof leaves);
    spw_constant(host, "ONLY", spw_integer(host, "--only"));
    spw_first_count(host, spw_integer(host, "--only") == 2 ? leaves / LEAVES_A_SUM : 1);
    spw_total(host, "hashes", SPW_SUM);
}

#else

SPW_INLINE uint32_t hash(uint32_t word)
{
    return (word ^ word >> 15) * 0x2c1b3c6dU;
}

#if ONLY != 1
SPW_KIND(sum, (uint32_t, number));

SPW_INLINE void add_up(spw_context *context, const sum *item)
{
    uint32_t share = 0;
    for (uint32_t i = spw_lane(context); i < TERMS_A_SUM; i += spw_lanes(context))
        share += hash(hash(item->number + i));
    share = spw_reduce_sum32(context, share);
    spw_add(context, hashes, spw_lane(context) == 0 ? share : 0);
}
#endif

#if ONLY == 2
#define SPW_KINDS (sum, SPW_BLOCK, add_up)

void spw_first(spw_context *context, uint64_t index, sum *item)
{
    item->number = *spw_data_of(context, uint32_t, leaves) + (uint32_t)index * LEAVES_A_SUM;
}
#else
SPW_KIND(node, (uint32_t, number));
#if ONLY == 1
#define SPW_KINDS (node, SPW_THREAD, branch)
#else
#define SPW_KINDS (node, SPW_THREAD, branch), (sum, SPW_BLOCK, add_up)
#endif

void spw_first(spw_context *context, uint64_t index, node *item)
{
    item->number = 1;
}

SPW_INLINE void branch(spw_context *context, const node *item)
{
    uint32_t word = item->number;
    for (int i = 0; i < HASHES_A_NODE; i++)
        word = hash(word);
    spw_add(context, hashes, word);
    if (item->number < *spw_data_of(context, uint32_t, leaves)) {
        node left = {2 * item->number};
        node right = {2 * item->number + 1};
        spw_push_as(context, node, &left);
        spw_push_as(context, node, &right);
    }
#if ONLY == 0
    else if (item->number % LEAVES_A_SUM == 0) {
        sum next = {item->number};
        spw_push_as(context, sum, &next);
    }
#endif
}
#endif

#endif
