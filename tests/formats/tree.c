/* A binary tree, which makes a wide frontier, beside a chain, which takes time on any processor. */
#include <spillway.h>

#if SPW_HOST

SPW_WORKLOAD("Walks a binary tree and a chain.",
             SPW_INTEGER("--depth", 4, 0, 24, "depth of the tree"),
             SPW_INTEGER("--links", 4, 1, 1000000000, "length of the chain"),
             SPW_INTEGER("--every", 1, 1, 1000000, "keep one node in this many"),
             SPW_INTEGER("--node-work", 0, 0, 1000000000, "rounds of arithmetic for a node"),
             SPW_INTEGER("--link-work", 0, 0, 1000000000, "rounds of arithmetic for a link"),
             SPW_INTEGER("--best", 0, 0, 1000000, "keep only so many of the highest numbers"),
             SPW_FLAG("--lists", "give each result a list"));

void spw_setup(spw_host *host)
{
    const char *const options[] = {"--depth", "--links", "--every", "--node-work", "--link-work"};
    uint32_t sizes[5];
    for (int i = 0; i < 5; i++)
        sizes[i] = (uint32_t)spw_integer(host, options[i]);
    spw_data(host, "sizes", sizes, sizeof sizes);
    spw_constant(host, "LISTS", spw_given(host, "--lists"));
    spw_first_count(host, 2);
    spw_total(host, "nodes", SPW_SUM);
    spw_total(host, "mix", SPW_SUM);
    spw_total(host, "halves", SPW_REAL_SUM);
    spw_histogram(host, "kinds", 2);
    if (spw_integer(host, "--best") > 0)
        spw_maximise(host, "number", spw_integer(host, "--best"));
    if (spw_given(host, "--lists")) {
        const char *const colours[] = {"red", "green", "blue"};
        spw_labels(host, "colours", "colours", colours, 3);
    }
}

#else

enum {
    DEPTH,
    LINKS,
    EVERY,
    NODE_WORK,
    LINK_WORK
};

#define SPW_KEEPS 1
#if LISTS
#define SPW_LIST (uint16_t, colours, 3)
#endif

SPW_ITEM(node, (uint32_t, number), (uint32_t, is_link), (uint32_t, ballast, 62));
SPW_RESULT(visit, (uint8_t, is_link), (uint32_t, number));

SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *item)
{
    (void)context;
    item->number = 1;
    item->is_link = (uint32_t)index;
}

SPW_INLINE void keep_visit(spw_context *context, const node *item)
{
    visit result = {(uint8_t)item->is_link, item->number};
#if LISTS
    uint16_t colours[3] = {2, 1, 0};
    spw_keep_list(context, &result, colours, item->number % 4);
#else
    spw_keep(context, &result);
#endif
}

SPW_INLINE void spw_step(spw_context *context, const node *item)
{
    const uint32_t *sizes = spw_data_of(context, uint32_t, sizes);
    uint32_t mix = item->number + item->ballast[61];
    for (uint32_t i = sizes[item->is_link ? LINK_WORK : NODE_WORK]; i > 0; i--)
        mix = (mix ^ mix >> 15U) * 0x2c1b3c6dU + 1;
    spw_add(context, nodes, 1);
    spw_add(context, mix, mix);
    spw_add_real(context, halves, 0.5);
    spw_count(context, kinds, item->is_link);
    if (item->is_link || item->number % sizes[EVERY] == 0)
        keep_visit(context, item);

    node next = *item;
    next.ballast[61] = item->number;
    if (item->is_link && item->number < sizes[LINKS]) {
        next.number++;
        spw_push(context, &next);
    } else if (!item->is_link && item->number >> sizes[DEPTH] == 0) {
        next.number *= 2;
        spw_push(context, &next);
        next.number++;
        spw_push(context, &next);
    }
}

#endif
