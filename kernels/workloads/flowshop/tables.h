/* Chooses the kind of step, and lays out the times for it. */
#ifndef FLOWSHOP_TABLES_H
#define FLOWSHOP_TABLES_H

#include <string.h>

#include "plan.h"
#include "shop.h"

enum {
    /* What a thread's registers hold: a move takes a byte, and a node needs three rows. */
    MOST_THREAD_JOBS = 128,
    MOST_THREAD_ROW_BYTES = 80,
    VECTOR_BYTES = 16
};

typedef struct {
    int32_t rows[ROOT_ROWS][MOST_MACHINES];
} root_node;

/* While an end is empty, each machine still waits for the quickest job to reach it. */
static root_node root_of(const flow_shop *shop)
{
    root_node root = {0};
    for (uint32_t job = 0; job < shop->jobs; job++) {
        int32_t head = 0;
        int32_t tail = total_time(shop, job);
        for (uint32_t machine = 0; machine < shop->machines; machine++) {
            int32_t time = times_of(shop, job)[machine];
            tail -= time;
            if (job == 0 || head < root.rows[ROOT_FRONT][machine])
                root.rows[ROOT_FRONT][machine] = head;
            if (job == 0 || tail < root.rows[ROOT_BACK][machine])
                root.rows[ROOT_BACK][machine] = tail;
            root.rows[ROOT_WORK][machine] += time;
            head += time;
        }
    }
    return root;
}

/* No order takes less time than the busiest machine or the longest job. */
static int32_t lower_bound(const flow_shop *shop)
{
    root_node root = root_of(shop);
    int32_t bound = 0;
    for (uint32_t k = 0; k < shop->machines; k++)
        bound = greater(bound, root.rows[ROOT_FRONT][k] + root.rows[ROOT_WORK][k] +
                                   root.rows[ROOT_BACK][k]);
    for (uint32_t job = 0; job < shop->jobs; job++)
        bound = greater(bound, total_time(shop, job));
    return bound;
}

/* Rows of machine pairs, as thread_step.h explains. A row is an odd number of vectors long, so
 * that neighbouring jobs lie in different banks of shared memory. */
static void describe_for_threads(spw_host *host, const int32_t *const *rows, uint32_t row_count,
                                 uint32_t machines, size_t half_bytes)
{
    size_t pairs = (machines + 1) / 2;
    size_t vectors = (2 * pairs * half_bytes + VECTOR_BYTES - 1) / VECTOR_BYTES;
    size_t row_bytes = (vectors | 1U) * VECTOR_BYTES;
    char *table = spw_alloc(host, row_count, row_bytes);
    for (uint32_t row = 0; row < row_count; row++) {
        for (uint32_t machine = 0; machine < machines; machine++) {
            size_t half = machine < pairs ? 2 * machine : 2 * (machines - 1 - machine) + 1;
            /* Little-endian, as every GPU is. */
            memcpy(table + row * row_bytes + half * half_bytes, &rows[row][machine], half_bytes);
        }
    }
    spw_constant(host, "HALF_BITS", (int64_t)(8 * half_bytes));
    spw_constant(host, "ROW_PAIRS", (int64_t)(row_bytes / (2 * half_bytes)));
    spw_table(host, "times", table, row_count * row_bytes);
}

/* Machine by machine, so that the lanes of a warp read neighbouring words. */
static void describe_for_warps(spw_host *host, const int32_t *const *rows, uint32_t row_count,
                               uint32_t machines)
{
    int32_t *times = spw_alloc(host, (size_t)row_count * machines, sizeof *times);
    for (uint32_t row = 0; row < row_count; row++)
        for (uint32_t machine = 0; machine < machines; machine++)
            times[machine * row_count + row] = rows[row][machine];
    spw_constant(host, "HALF_BITS", 0);
    spw_data(host, "times", times, (size_t)row_count * machines * sizeof *times);
}

static void describe_shop(spw_host *host, const flow_shop *shop, const uint16_t *guide)
{
    root_node root = root_of(shop);
    const int32_t *rows[MOST_JOBS + ROOT_ROWS];
    for (uint32_t place = 0; place < shop->jobs; place++)
        rows[place] = times_of(shop, guide[place]);
    for (uint32_t row = 0; row < ROOT_ROWS; row++)
        rows[shop->jobs + row] = root.rows[row];

    spw_constant(host, "JOBS", shop->jobs);
    spw_constant(host, "MACHINES", shop->machines);
    size_t half_bytes = horizon(shop) <= INT16_MAX ? sizeof(int16_t) : sizeof(int32_t);
    if (shop->jobs <= MOST_THREAD_JOBS && shop->machines * half_bytes <= MOST_THREAD_ROW_BYTES)
        describe_for_threads(host, rows, shop->jobs + ROOT_ROWS, shop->machines, half_bytes);
    else
        describe_for_warps(host, rows, shop->jobs + ROOT_ROWS, shop->machines);
}

#endif
