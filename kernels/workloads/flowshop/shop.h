/* An instance on the host, and what can be said of its makespan at a glance. */
#ifndef FLOWSHOP_SHOP_H
#define FLOWSHOP_SHOP_H

#include <spillway.h>

enum {
    /* The largest published instances have 800 jobs and 60 machines. */
    MOST_JOBS = 1000,
    MOST_MACHINES = 100,
    MOST_HORIZON = 2000000000 /* the search counts time in 31 bits */
};

typedef struct {
    uint32_t jobs;
    uint32_t machines;
    const int32_t *times; /* job by job */
} flow_shop;

static inline const int32_t *times_of(const flow_shop *shop, uint32_t job)
{
    return shop->times + (size_t)job * shop->machines;
}

static inline int32_t greater(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* No order takes longer. A critical path enters a new job or a new machine with each operation. */
static inline int64_t horizon(const flow_shop *shop)
{
    int32_t machine_longest[MOST_MACHINES] = {0};
    int64_t path = 0;
    int64_t all = 0;
    for (uint32_t job = 0; job < shop->jobs; job++) {
        int32_t longest = 0;
        for (uint32_t machine = 0; machine < shop->machines; machine++) {
            int32_t time = times_of(shop, job)[machine];
            longest = greater(longest, time);
            machine_longest[machine] = greater(machine_longest[machine], time);
            all += time;
        }
        path += longest;
    }
    for (uint32_t machine = 0; machine < shop->machines; machine++)
        path += machine_longest[machine];
    return path < all ? path : all;
}

static inline int32_t total_time(const flow_shop *shop, uint32_t job)
{
    int32_t total = 0;
    for (uint32_t machine = 0; machine < shop->machines; machine++)
        total += times_of(shop, job)[machine];
    return total;
}

static inline uint32_t mean_time(const flow_shop *shop)
{
    uint64_t all = 0;
    for (uint32_t job = 0; job < shop->jobs; job++)
        all += (uint64_t)total_time(shop, job);
    return (uint32_t)(all / shop->jobs / shop->machines);
}

#endif
