/* A frontier of a chosen size: each of many 64-byte items passes through a number of levels. */
#include <spillway.h>

#if SPW_HOST
SPW_WORKLOAD("Pass items through levels.", SPW_INTEGER("--items", 1000, 1, INT64_MAX, "items"),
             SPW_INTEGER("--levels", 2, 1, 1000, "steps that each makes"),
             SPW_FLAG("--keep", "keep each item at its last level"));

void spw_setup(spw_host *host)
{
    const uint64_t plan[] = {(uint64_t)spw_integer(host, "--levels"), spw_given(host, "--keep")};
    spw_table(host, "plan", plan, sizeof plan);
    spw_first_count(host, (uint64_t)spw_integer(host, "--items"));
    spw_total(host, "sum", SPW_SUM);
}
#else
#define WORDS 7
SPW_ITEM(parcel, (uint64_t, level), (uint64_t, words, WORDS));
SPW_RESULT(arrival, (uint64_t, level), (uint64_t, words, WORDS));
#define SPW_PUSHES 1
#define SPW_KEEPS 1

SPW_INLINE void spw_first(spw_context *context, uint64_t index, parcel *item)
{
    (void)context;
    for (int i = 0; i < WORDS; i++)
        item->words[i] = index;
}

/* The sum comes to WORDS times that of the indices, if every item arrives whole and once. */
SPW_INLINE void spw_step(spw_context *context, const parcel *item)
{
    const uint64_t *plan = spw_table_of(context, uint64_t, plan);
    parcel next = *item;
    if (++next.level < plan[0]) {
        spw_push(context, &next);
        return;
    }
    arrival last = {next.level, {0}};
    for (int i = 0; i < WORDS; i++) {
        spw_add(context, sum, (int64_t)item->words[i]);
        last.words[i] = item->words[i];
    }
    if (plan[1])
        spw_keep(context, &last);
}
#endif
