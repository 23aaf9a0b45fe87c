/* Each round adds up `factor * (numbers[i] + offset)`, and changes one thing about the next: the
 * contents of its data, their size, its table, its scratch or its constant. The data `one` is never
 * given again. */
#include <spillway.h>

#if SPW_HOST
SPW_WORKLOAD("Changes the problem from round to round.");

typedef struct {
    uint32_t first, count, offset, scratch, factor;
} plan;

static const plan plans[] = {
    {0, 10, 0, 64, 1},        {5, 10, 0, 64, 1},   {7, 3, 0, 64, 1},
    {0, 5000, 0, 64, 1},      {0, 5000, 9, 64, 1}, {0, 5000, 9, 64, 2},
    {0, 5000, 9, 1 << 16, 2}, {0, 0, 9, 64, 2},    {1, 10, 9, 64, 1},
};

static void start_round(spw_host *host, const plan *next)
{
    static uint32_t numbers[5000];
    for (uint32_t i = 0; i < next->count; i++)
        numbers[i] = next->first + i;
    const uint32_t settings[] = {next->offset, next->scratch};
    spw_data(host, "numbers", numbers, next->count * sizeof *numbers);
    spw_table(host, "settings", settings, sizeof settings);
    spw_scratch_size(host, next->scratch);
    spw_constant(host, "FACTOR", next->factor);
    spw_first_count(host, next->count);
}

void spw_setup(spw_host *host)
{
    spw_total(host, "sum", SPW_SUM);
    spw_data(host, "one", &(uint32_t){1}, sizeof(uint32_t));
    start_round(host, plans);
}

bool spw_next_round(spw_host *host)
{
    uint32_t next = spw_get_round(host) + 1;
    spw_print(host, "%lld\n", (long long)spw_get_total(host, "sum"));
    if (next == sizeof plans / sizeof *plans)
        return false;
    start_round(host, &plans[next]);
    return true;
}
#else
SPW_ITEM(place, (uint32_t, index));
#define SPW_PUSHES 0

SPW_INLINE void spw_first(spw_context *context, uint64_t index, place *item)
{
    (void)context;
    item->index = (uint32_t)index;
}

SPW_INLINE void spw_step(spw_context *context, const place *item)
{
    const uint32_t *settings = spw_table_of(context, uint32_t, settings);
    volatile uint32_t *last = (uint32_t *)spw_scratch(context) + settings[1] / 4 - 1;
    *last =
        spw_data_of(context, uint32_t, numbers)[item->index] * *spw_data_of(context, uint32_t, one);
    spw_add(context, sum, FACTOR * (int64_t)(*last + settings[0]));
}
#endif
