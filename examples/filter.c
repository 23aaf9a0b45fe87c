/* A filter: each list of numbers is kept, discarded, or changed and queued again.
 *
 *     spillway run filter.c --input lists.csv
 *
 * It finds the ways to split a list into two parts of equal sum, by Karmarkar and Karp's
 * differencing: the first two numbers either go into the same part, and act as their sum, or into
 * different ones, and act as their difference. Lists are padded with zeros, and are fastest in
 * falling order. Without --input the list is 20, 19, ..., 1, which splits in 7636 ways. */
#include <spillway.h>

#define LENGTH 20

SPW_INLINE uint64_t sum_of_rest(const uint32_t *numbers)
{
    uint64_t sum = 0;
    SPW_UNROLL
    for (int i = 1; i < LENGTH; i++)
        sum += numbers[i];
    return sum;
}

SPW_INLINE uint32_t difference(uint32_t a, uint32_t b)
{
    return a > b ? a - b : b - a;
}

/* Replaces the first two numbers with `merged`, which sinks to its place. A zero is no padding, as
 * it stands for numbers that can go either way round, so it stays in front. */
SPW_INLINE void merge(uint32_t *to, const uint32_t *from, uint32_t merged)
{
    uint32_t sinking = merged > from[2] || merged == 0 ? from[2] : merged;
    to[0] = merged > from[2] || merged == 0 ? merged : from[2];
    SPW_UNROLL
    for (int i = 3; i < LENGTH; i++) {
        to[i - 2] = sinking > from[i] ? sinking : from[i];
        sinking = sinking > from[i] ? from[i] : sinking;
    }
    to[LENGTH - 2] = sinking;
    to[LENGTH - 1] = 0;
}

#if SPW_HOST

SPW_WORKLOAD("Keeps a list's id once for each way to split the list into equal sums.");

void spw_setup(spw_host *host)
{
    spw_total(host, "discarded", SPW_SUM);
}

#else

/* The columns of the input have the names of these fields. */
SPW_ITEM(list, (uint32_t, id), (uint32_t, numbers, LENGTH));
SPW_RESULT(split, (uint32_t, id));
#define SPW_PUSHES 2
#define SPW_KEEPS 1

void spw_first(spw_context *context, uint64_t index, list *item)
{
    for (uint32_t i = 0; i < LENGTH; i++)
        item->numbers[i] = LENGTH - i;
}

void spw_step(spw_context *context, const list *item)
{
    const uint32_t *numbers = item->numbers;
    uint64_t rest = sum_of_rest(numbers);
    if (numbers[0] > rest) {
        spw_add(context, discarded, 1);
    } else if (numbers[0] == rest) {
        split found = {item->id};
        spw_keep(context, &found);
    } else if (numbers[0] + rest > UINT32_MAX) {
        spw_fail(context, "the numbers add up to 2^32 or more in the list with id", item->id);
    } else {
        list shorter;
        shorter.id = item->id;
        merge(shorter.numbers, numbers, difference(numbers[0], numbers[1]));
        spw_push(context, &shorter);
        merge(shorter.numbers, numbers, numbers[0] + numbers[1]);
        spw_push(context, &shorter);
    }
}

#endif
