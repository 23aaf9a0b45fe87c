/* Counts up from each of its first items, and misbehaves at one number in the way that it is told.
 */
#include <spillway.h>

#if SPW_HOST
SPW_WORKLOAD("Misbehave.", SPW_INTEGER("--fault", 0, 0, 6, "which way"));

void spw_setup(spw_host *host)
{
    const uint64_t fault = (uint64_t)spw_integer(host, "--fault");
    spw_data(host, "fault", &fault, sizeof fault);
    spw_first_count(host, 100);
}
#else
SPW_ITEM(counter, (uint32_t, number));
SPW_RESULT(sighting, (uint32_t, number));
#define SPW_PUSHES 1
#define SPW_KEEPS 1

SPW_INLINE void spw_first(spw_context *context, uint64_t index, counter *item)
{
    (void)context;
    item->number = (uint32_t)index * 1000;
}

SPW_INLINE void spw_step(spw_context *context, const counter *item)
{
    const volatile uint64_t *wanted = spw_data_of(context, uint64_t, fault);
    uint64_t fault = item->number == 99500 ? *wanted : 0;
    counter next = {item->number + 1};
    sighting seen = {item->number};
    if (next.number % 1000 != 0)
        spw_push(context, &next);
    if (fault == 1)
        spw_push(context, &next);
    for (int i = 0; fault == 2 && i < 2; i++)
        spw_keep(context, &seen);
    if (fault == 3)
        spw_fail(context, "an unlucky number", item->number);
    if (fault == 4)
        *(volatile uint32_t *)(fault * 4) = 1; // NOLINT(performance-no-int-to-ptr)
    while (fault == 5 && *wanted == 5)
        continue;
    while (fault == 6 && !spw_should_yield(context))
        continue;
}
#endif
