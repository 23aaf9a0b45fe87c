/* Exercises src/cluster on real ranks, with no device: `mpirun exercise CASE NUMBER`. Each case
 * checks itself, and rank 0 prints what tests/test_cluster.py compares. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "cluster/cluster.h"

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "exercise.c:%d: expected %s\n", line, text);
    abort();
}

static bool is_last(const cluster *ranks)
{
    return cluster_rank(ranks) == cluster_size(ranks) - 1;
}

static void meet(cluster *ranks, const char *what)
{
    failure error = {0};
    EXPECT(cluster_agree(ranks, true, what, &error));
}

static uint64_t sum_over(cluster *ranks, uint64_t own)
{
    uint64_t *all = cluster_gather_all(ranks, &own, sizeof own);
    uint64_t sum = 0;
    for (int rank = 0; rank < cluster_size(ranks); rank++)
        sum += all[rank];
    free(all);
    return sum;
}

/* ---- Collective calls ---- */

static void count_up(uint64_t *words, size_t count, uint64_t first)
{
    for (size_t index = 0; index < count; index++)
        words[index] = first + index;
}

static void expect_counting(const uint64_t *words, size_t size, size_t count)
{
    EXPECT(size == count * sizeof *words);
    for (size_t index = 0; index < count; index++)
        EXPECT(words[index] == index);
}

static void broadcast(cluster *ranks, uint64_t bytes)
{
    size_t count = bytes / sizeof(uint64_t);
    size_t size = 0;
    void *block = NULL;
    if (is_last(ranks) && count > 0) {
        size = count * sizeof(uint64_t);
        block = alloc_zeroed(size, 1);
        count_up(block, count, 0);
    }
    cluster_broadcast_block(ranks, cluster_size(ranks) - 1, &block, &size);
    EXPECT((block == NULL) == (count == 0));
    expect_counting(block, block == NULL ? 0 : size, count);
    free(block);
}

/* Rank r gives r units, so rank 0's block is empty. */
static void gather(cluster *ranks, size_t unit)
{
    size_t rank = (size_t)cluster_rank(ranks);
    size_t all = (size_t)cluster_size(ranks);
    uint64_t *own = alloc_zeroed(rank * unit, sizeof *own);
    count_up(own, rank * unit, unit * (rank * (rank - 1) / 2));
    size_t size = 0;
    uint64_t *gathered = cluster_gather(ranks, own, rank * unit * sizeof *own, &size);
    EXPECT((gathered != NULL) == (rank == 0));
    if (gathered != NULL)
        expect_counting(gathered, size, unit * (all * (all - 1) / 2));
    free(gathered);
    free(own);
}

static void collectives(cluster *ranks, uint64_t bytes)
{
    broadcast(ranks, 0);
    broadcast(ranks, bytes);
    gather(ranks, 1);
    gather(ranks, bytes / sizeof(uint64_t));
    EXPECT(cluster_node_rank(ranks) < cluster_node_size(ranks));

    failure error = {0};
    bool succeeded = cluster_rank(ranks) < cluster_size(ranks) / 2 ||
                     REFUSE(&error, "fault %d", cluster_rank(ranks));
    EXPECT(!cluster_agree(ranks, succeeded, "a fault", &error));
    EXPECT(error.status == STATUS_USAGE);
    if (cluster_rank(ranks) == 0)
        printf("%s\n", error.message);
}

/* ---- A search: each item is the height of a full binary tree ---- */

enum {
    STEPS_A_POLL = 200,
    STEPS_A_CUT = 20000,
    ROUNDS = 3
};

typedef struct {
    LIST(uint32_t) stack;
    uint64_t stepped, stolen;
} forest;

static uint64_t take_trees(void *owner, ship_reason reason, void *items, uint64_t most)
{
    forest *self = owner;
    EXPECT(reason == SHIP_STOLEN);
    size_t count = LESSER(most, self->stack.count / 2);
    self->stack.count -= count;
    memcpy(items, self->stack.at, count * sizeof(uint32_t));
    memmove(self->stack.at, self->stack.at + count, self->stack.count * sizeof(uint32_t));
    return count;
}

static void put_trees(void *owner, ship_reason reason, const void *items, uint64_t count)
{
    forest *self = owner;
    EXPECT(reason == SHIP_STOLEN);
    self->stolen += count;
    for (uint64_t index = 0; index < count; index++)
        LIST_ADD(self->stack, ((const uint32_t *)items)[index]);
}

static rank_status step_trees(forest *self)
{
    for (int step = 0; step < STEPS_A_POLL && self->stack.count > 0; step++) {
        uint32_t height = self->stack.at[--self->stack.count];
        self->stepped++;
        for (int child = 0; child < 2 && height > 1; child++)
            LIST_ADD(self->stack, height - 1);
    }
    return (rank_status){.idle = self->stack.count == 0,
                         .barren = self->stack.count < 2,
                         .spare = self->stack.count / 2,
                         .room = MIB,
                         .load.steps = (double)self->stepped};
}

static uint64_t nodes_of(uint64_t height)
{
    return (UINT64_C(1) << height) - 1;
}

static uint64_t nodes_held(const forest *self)
{
    uint64_t nodes = self->stepped;
    for (size_t index = 0; index < self->stack.count; index++)
        nodes += nodes_of(self->stack.at[index]);
    return nodes;
}

static trade *open_forest(cluster *ranks, forest *trees, uint64_t height)
{
    if (is_last(ranks))
        LIST_ADD(trees->stack, (uint32_t)height);
    return trade_open(ranks, &(trade_goods){trees, sizeof(uint32_t), take_trees, put_trees});
}

static trade_news poll_and_nap(trade *market, const rank_status *status)
{
    trade_news news = trade_poll(market, status);
    clock_sleep(news.eventful ? 10e-6 : 100e-6);
    return news;
}

static void search_round(cluster *ranks, uint64_t height)
{
    forest trees = {0};
    trade *market = open_forest(ranks, &trees, height);
    uint64_t cuts = 0;
    trade_news news = {0};
    for (uint64_t next_cut = STEPS_A_CUT; news.verdict != VERDICT_DONE;) {
        rank_status status = step_trees(&trees);
        status.wishes = trees.stepped >= next_cut ? WISH_CHECKPOINT : 0;
        status.bound = 100 - cluster_rank(ranks);
        news = poll_and_nap(market, &status);
        if (news.verdict == VERDICT_SEARCH)
            continue;
        EXPECT(sum_over(ranks, nodes_held(&trees)) == nodes_of(height));
        if (news.verdict == VERDICT_CUT) {
            EXPECT(news.wishes == WISH_CHECKPOINT);
            cuts++;
            next_cut = trees.stepped + STEPS_A_CUT;
            trade_resume(market);
        }
    }
    trade_close(market);
    EXPECT(news.view.bound == 101 - cluster_size(ranks));
    uint64_t stolen = sum_over(ranks, trees.stolen);
    if (cluster_rank(ranks) == 0)
        printf("%.0f %" PRIu64 " %" PRIu64 "\n", news.view.load.steps, stolen, cuts);
    free(trees.stack.at);
}

static void search(cluster *ranks, uint64_t height)
{
    for (int round = 0; round < ROUNDS; round++)
        search_round(ranks, height);
}

/* In a search that would never end, the last rank fails or stops polling after some steps. */
static void break_search(cluster *ranks, uint64_t steps, bool falls_silent)
{
    forest trees = {0};
    trade *market = open_forest(ranks, &trees, 60);
    trade_news news = {0};
    while (news.verdict == VERDICT_SEARCH) {
        rank_status status = step_trees(&trees);
        bool is_broken = is_last(ranks) && trees.stepped >= steps;
        if (is_broken && falls_silent)
            clock_sleep(1000);
        status.wishes = is_broken ? WISH_FAIL : 0;
        news = poll_and_nap(market, &status);
    }
    trade_close(market);
    EXPECT(news.verdict == VERDICT_FAILED);
    free(trees.stack.at);
}

static void fail(cluster *ranks, uint64_t steps)
{
    break_search(ranks, steps, false);
    search_round(ranks, 10);
}

static void stall_search(cluster *ranks, uint64_t steps)
{
    cluster_set_stall_limit(ranks, 1);
    break_search(ranks, steps, true);
}

static void stall_collective(cluster *ranks, uint64_t seconds)
{
    cluster_set_stall_limit(ranks, (double)seconds);
    if (is_last(ranks))
        clock_sleep(1000);
    meet(ranks, "a meeting");
}

/* ---- Overflow: rank 0 has room for nothing, and the others for just enough ---- */

enum {
    BALE_SIZE = 16 * KIB
};

typedef struct {
    uint64_t surplus, room;
    uint64_t serial_sum; /* of the bales received */
} barn;

static uint64_t take_bales(void *owner, ship_reason reason, void *items, uint64_t most)
{
    barn *self = owner;
    EXPECT(reason == SHIP_OVERFLOW && most <= self->surplus && most * BALE_SIZE <= 4 * MIB);
    for (uint64_t index = 0; index < most; index++)
        count_up((uint64_t *)items + index * BALE_SIZE / 8, BALE_SIZE / 8, self->surplus--);
    return most;
}

static void put_bales(void *owner, ship_reason reason, const void *items, uint64_t count)
{
    barn *self = owner;
    EXPECT(reason == SHIP_OVERFLOW && count <= self->room);
    self->room -= count;
    for (uint64_t index = 1; index <= count; index++)
        self->serial_sum += ((const uint64_t *)items)[index * BALE_SIZE / 8 - 1];
    self->serial_sum -= count * (BALE_SIZE / 8 - 1);
}

static void overflow(cluster *ranks, uint64_t bales_a_rank)
{
    uint64_t bales = bales_a_rank * (uint64_t)(cluster_size(ranks) - 1);
    barn store = cluster_rank(ranks) == 0 ? (barn){.surplus = bales} : (barn){.room = bales_a_rank};
    trade *market = trade_open(ranks, &(trade_goods){&store, BALE_SIZE, take_bales, put_bales});
    double start = clock_now();
    for (trade_news news = {0}; news.verdict == VERDICT_SEARCH;) {
        rank_status status = {.idle = store.surplus == 0,
                              .barren = true,
                              .surplus = store.surplus,
                              .room = store.room};
        news = poll_and_nap(market, &status);
    }
    double seconds = clock_now() - start;
    trade_close(market);
    EXPECT(store.room == 0);
    EXPECT(sum_over(ranks, store.serial_sum) == bales * (bales + 1) / 2);
    if (cluster_rank(ranks) == 0)
        printf("%" PRIu64 " bales, %.2f GB/s\n", bales, 1e-9 * BALE_SIZE * (double)bales / seconds);
}

static const struct {
    const char *name;
    void (*run)(cluster *ranks, uint64_t number);
} cases[] = {{"collectives", collectives},
             {"broadcast", broadcast},
             {"search", search},
             {"fail", fail},
             {"stall-search", stall_search},
             {"stall-collective", stall_collective},
             {"overflow", overflow}};

int main(int count, char **arguments)
{
    EXPECT(count == 3);
    size_t chosen = 0;
    while (strcmp(cases[chosen].name, arguments[1]) != 0)
        EXPECT(++chosen < COUNT_OF(cases));
    failure error = {0};
    cluster *ranks = NULL;
    if (!cluster_open(&ranks, &error)) {
        log_warning("%s", error.message);
        return (int)error.status;
    }
    cases[chosen].run(ranks, strtoull(arguments[2], NULL, 10));
    cluster_close(ranks);
    return 0;
}
