/* Finds the numbers whose scores (7919 i + 13) % 1009 are best. Each round tries `--count` more. */
#include <spillway.h>

#if SPW_HOST
SPW_WORKLOAD("Optimise over a range.",
             SPW_INTEGER("--count", 5000, 1, INT32_MAX, "numbers a round"),
             SPW_INTEGER("--rounds", 1, 1, 100000, "rounds"), SPW_FLAG("--highest", "maximise"),
             SPW_INTEGER("--keep", 1, -1, 1000, "as for spw_minimise"),
             SPW_INTEGER("--bound", 0, 0, 2000, "as for spw_set_bound"),
             SPW_FLAG("--until-found", "end with the first round that has a result"));

static void start_round(spw_host *host, uint64_t round)
{
    const uint64_t first = round * (uint64_t)spw_integer(host, "--count");
    spw_data(host, "first", &first, sizeof first);
    spw_first_count(host, (uint64_t)spw_integer(host, "--count"));
}

void spw_setup(spw_host *host)
{
    (spw_given(host, "--highest") ? spw_maximise : spw_minimise)(host, "score",
                                                                 spw_integer(host, "--keep"));
    if (spw_given(host, "--bound"))
        spw_set_bound(host, spw_integer(host, "--bound"));
    spw_total(host, "tried", SPW_SUM);
    start_round(host, 0);
}

bool spw_next_round(spw_host *host)
{
    uint32_t next = spw_get_round(host) + 1;
    if (spw_get_total(host, "tried") != next * spw_integer(host, "--count"))
        spw_refuse(host, "round %u sees the wrong total", next);
    int64_t best = 0;
    if (next == spw_integer(host, "--rounds") ||
        (spw_given(host, "--until-found") && spw_get_best(host, &best)))
        return false;
    start_round(host, next);
    return true;
}
#else
SPW_ITEM(candidate, (uint64_t, number));
SPW_RESULT(winner, (uint64_t, number), (int32_t, score));
#define SPW_PUSHES 0
#define SPW_KEEPS 1

SPW_INLINE void spw_first(spw_context *context, uint64_t index, candidate *item)
{
    item->number = *spw_data_of(context, uint64_t, first) + index;
}

SPW_INLINE void spw_step(spw_context *context, const candidate *item)
{
    winner scored = {item->number, (int32_t)((item->number * 7919 + 13) % 1009)};
    spw_add(context, tried, 1);
    spw_keep(context, &scored);
}
#endif
