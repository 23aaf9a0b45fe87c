/* Good schedules without proof: the insertion heuristic of Nawaz, Enscore and Ham, and the iterated
 * greedy search of Ruiz and Stützle. Effort is counted, never timed, so every run gets the same. */
#ifndef FLOWSHOP_HEURISTIC_H
#define FLOWSHOP_HEURISTIC_H

#include <string.h>

#include "shop.h"

enum {
    REMOVED_JOBS = 4,      /* in each iteration, as Ruiz and Stützle found best */
    TOLERANCE_DIVISOR = 12 /* a schedule worse by up to this part of a mean time may be taken */
};

typedef struct {
    uint32_t length;
    int32_t makespan;
    uint16_t jobs[MOST_JOBS];
} job_order;

typedef struct {
    const flow_shop *shop;
    int32_t *tails; /* a row for each place, and one more */
    int64_t effort; /* cells of the table left to visit */
    uint64_t random;
} local_search;

static local_search start_search(spw_host *host, const flow_shop *shop, int64_t effort)
{
    size_t cells = (size_t)(shop->jobs + 1) * shop->machines;
    return (local_search){.shop = shop,
                          .tails = spw_alloc(host, cells, sizeof(int32_t)),
                          .effort = effort,
                          .random = spw_get_round(host)};
}

static uint32_t random_below(local_search *search, uint32_t count)
{
    search->random = search->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((search->random >> 32U) * count >> 32U);
}

static void find_tails(local_search *search, const job_order *order)
{
    size_t machines = search->shop->machines;
    memset(search->tails + order->length * machines, 0, machines * sizeof *search->tails);
    for (size_t place = order->length; place-- > 0;) {
        const int32_t *times = times_of(search->shop, order->jobs[place]);
        int32_t *tails = search->tails + place * machines;
        int32_t tail = 0;
        for (size_t k = machines; k-- > 0;) {
            tail = greater(tail, tails[machines + k]) + times[k];
            tails[k] = tail;
        }
    }
}

/* Puts a job where it costs least. Heads and tails price all places in one pass (Taillard). */
static void insert_job(local_search *search, job_order *order, uint16_t job)
{
    size_t machines = search->shop->machines;
    const int32_t *times = times_of(search->shop, job);
    int32_t heads[MOST_MACHINES] = {0};
    uint32_t best_place = 0;
    uint32_t ties = 0;
    find_tails(search, order);
    order->makespan = INT32_MAX;
    order->jobs[order->length] = job;
    for (uint32_t place = 0; place <= order->length; place++) {
        const int32_t *tails = search->tails + place * machines;
        const int32_t *passed_times = times_of(search->shop, order->jobs[place]);
        int32_t finish = 0;
        int32_t passed_finish = 0;
        int32_t makespan = 0;
        for (size_t k = 0; k < machines; k++) {
            finish = greater(finish, heads[k]) + times[k];
            makespan = greater(makespan, finish + tails[k]);
            passed_finish = greater(passed_finish, heads[k]) + passed_times[k];
            heads[k] = passed_finish;
        }
        if (makespan < order->makespan) {
            order->makespan = makespan;
            ties = 0;
        }
        if (makespan == order->makespan && random_below(search, ++ties) == 0)
            best_place = place;
    }
    memmove(order->jobs + best_place + 1, order->jobs + best_place,
            (order->length - best_place) * sizeof job);
    order->jobs[best_place] = job;
    order->length++;
    search->effort -= (int64_t)(order->length * machines);
}

static uint16_t remove_random_job(local_search *search, job_order *order)
{
    uint32_t place = random_below(search, order->length);
    uint16_t job = order->jobs[place];
    order->length--;
    memmove(order->jobs + place, order->jobs + place + 1, (order->length - place) * sizeof job);
    return job;
}

/* Moves single jobs, until as many moves as there are jobs have gained nothing. */
static void descend(local_search *search, job_order *order)
{
    for (uint32_t failures = 0; failures < order->length && search->effort > 0;) {
        int32_t before = order->makespan;
        insert_job(search, order, remove_random_job(search, order));
        failures = order->makespan < before ? 0 : failures + 1;
    }
}

static void rebuild_part(local_search *search, job_order *order)
{
    uint16_t removed[REMOVED_JOBS];
    uint32_t count = 0;
    while (count < REMOVED_JOBS && order->length > 0)
        removed[count++] = remove_random_job(search, order);
    while (count > 0)
        insert_job(search, order, removed[--count]);
}

/* Inserts the jobs, longest first. Fills in `jobs`, and gives the makespan. */
static int32_t first_schedule(spw_host *host, const flow_shop *shop, uint16_t *jobs)
{
    int32_t totals[MOST_JOBS] = {0};
    for (uint32_t job = 0; job < shop->jobs; job++)
        totals[job] = total_time(shop, job);
    local_search search = start_search(host, shop, 0);
    job_order order = {0};
    while (order.length < shop->jobs) {
        uint32_t longest = 0;
        for (uint32_t job = 1; job < shop->jobs; job++)
            longest = totals[job] > totals[longest] ? job : longest;
        totals[longest] = -1;
        insert_job(&search, &order, (uint16_t)longest);
    }
    memcpy(jobs, order.jobs, shop->jobs * sizeof *jobs);
    return order.makespan;
}

/* Replaces `jobs`, which takes `makespan`, only by a better order, and gives the makespan. Stops at
 * `floor`, or when it has visited `effort` cells. */
static int32_t improve_schedule(spw_host *host, const flow_shop *shop, uint16_t *jobs,
                                int32_t makespan, int32_t floor, int64_t effort)
{
    local_search search = start_search(host, shop, effort);
    job_order current = {.length = shop->jobs, .makespan = makespan};
    memcpy(current.jobs, jobs, shop->jobs * sizeof *jobs);
    uint32_t tolerances = mean_time(shop) / TOLERANCE_DIVISOR + 1;
    while (search.effort > 0 && makespan > floor) {
        job_order trial = current;
        rebuild_part(&search, &trial);
        descend(&search, &trial);
        int32_t tolerance = (int32_t)random_below(&search, tolerances);
        if (trial.makespan - current.makespan <= tolerance)
            current = trial;
        if (trial.makespan < makespan) {
            makespan = trial.makespan;
            memcpy(jobs, trial.jobs, shop->jobs * sizeof *jobs);
        }
    }
    return makespan;
}

#endif
