/* One rank's side of each exchange. The simulator tests the ranks together. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cluster/protocol.h"

enum {
    RANKS = 1024,
    LEAF = 1000, /* it has no children in the tree of the sweeps */
    PARCEL_ITEMS = 100
};

static const int node_ranks[] = {LEAF, LEAF + 1};

typedef struct {
    protocol *logic;
    int sent[MESSAGE_OVERFLOW + 1]; /* of each kind, in the latest turn */
    int last_receiver;
    protocol_message last;
} bench;

static void record(void *owner, int to, const protocol_message *message)
{
    bench *self = owner;
    self->sent[message->kind]++;
    self->last_receiver = to;
    self->last = *message;
}

static bool can_ship(void *owner)
{
    (void)owner;
    return true;
}

static uint64_t ship(void *owner, int to, protocol_message *message)
{
    record(owner, to, message);
    return message->count;
}

static void open_bench(bench *self, int size, uint64_t seed)
{
    protocol_setup setup = {.rank = size == 1 ? 0 : LEAF,
                            .size = size,
                            .node_ranks = node_ranks,
                            .node_size = LESSER(size, 2),
                            .parcel_items = PARCEL_ITEMS,
                            .seed = seed};
    *self = (bench){.logic = protocol_open(&setup, &(protocol_port){self, record, can_ship, ship})};
}

static protocol_state turn(bench *self, rank_status status, const protocol_message *message)
{
    *self = (bench){.logic = self->logic};
    protocol_observe(self->logic, &status);
    if (message != NULL)
        protocol_receive(self->logic, message);
    protocol_act(self->logic);
    return protocol_read(self->logic);
}

static void a_rank_alone_reaches_each_verdict_in_one_turn(void **state)
{
    (void)state;
    bench rank;
    open_bench(&rank, 1, 0);
    assert_int_equal(turn(&rank, (rank_status){.bound = 7}, NULL).view.bound, 7);
    protocol_state cut = turn(&rank, (rank_status){.wishes = WISH_STOP}, NULL);
    assert_int_equal(cut.verdict, VERDICT_CUT);
    assert_int_equal(cut.wishes, WISH_STOP);
    protocol_resume(rank.logic);
    assert_int_equal(turn(&rank, (rank_status){0}, NULL).verdict, VERDICT_SEARCH);
    rank_status finished = {.idle = true, .wishes = WISH_CHECKPOINT};
    assert_int_equal(turn(&rank, finished, NULL).verdict, VERDICT_DONE);
    protocol_close(rank.logic);

    open_bench(&rank, 1, 0);
    finished.wishes = WISH_FAIL;
    assert_int_equal(turn(&rank, finished, NULL).verdict, VERDICT_FAILED);
    protocol_close(rank.logic);
}

static void a_thief_tries_its_node_then_others_then_lifelines(void **state)
{
    (void)state;
    bench rank;
    open_bench(&rank, RANKS, 0);
    rank_status hungry = {.hungry = true, .room = 1000};
    turn(&rank, hungry, NULL);
    assert_int_equal(rank.last_receiver, LEAF + 1);
    while (rank.sent[MESSAGE_ASK] == 1)
        turn(&rank, hungry,
             &(protocol_message){.kind = MESSAGE_REFUSAL, .ticket = rank.last.ticket});
    assert_int_equal(rank.sent[MESSAGE_ASK], 10);
    turn(&rank, hungry, NULL);
    assert_int_equal(rank.sent[MESSAGE_ASK], 0);
    protocol_close(rank.logic);
}

static void a_thief_gives_up_on_a_silent_victim(void **state)
{
    (void)state;
    bench rank;
    open_bench(&rank, RANKS, 0);
    rank_status hungry = {.hungry = true};
    turn(&rank, hungry, NULL);
    turn(&rank, hungry, NULL);
    assert_int_equal(rank.sent[MESSAGE_ASK], 0);
    protocol_tick(rank.logic);
    protocol_tick(rank.logic);
    turn(&rank, hungry, NULL);
    assert_int_equal(rank.sent[MESSAGE_ASK], 1);
    protocol_close(rank.logic);
}

static void a_barren_victim_refuses_a_thief_but_keeps_a_lifeline(void **state)
{
    (void)state;
    bench rank;
    open_bench(&rank, RANKS, 0);
    protocol_message lifeline = {.kind = MESSAGE_ASK, .from = 1, .ticket = 0, .count = 5};
    protocol_message ask = {.kind = MESSAGE_ASK, .from = 2, .ticket = 100, .count = 5};
    turn(&rank, (rank_status){0}, &lifeline);
    assert_true(turn(&rank, (rank_status){0}, &ask).wants_spare);
    assert_int_equal(rank.sent[MESSAGE_REFUSAL], 0);
    assert_false(turn(&rank, (rank_status){.barren = true}, NULL).wants_spare);
    assert_int_equal(rank.sent[MESSAGE_REFUSAL], 1);
    assert_int_equal(rank.last_receiver, 2);
    assert_true(turn(&rank, (rank_status){0}, NULL).wants_spare);
    assert_false(turn(&rank, (rank_status){.spare = 5}, NULL).wants_spare);
    assert_int_equal(rank.sent[MESSAGE_LOOT], 1);
    assert_int_equal(rank.last_receiver, 1);
    protocol_close(rank.logic);
}

static void room_is_promised_once_and_comes_back_if_unused(void **state)
{
    (void)state;
    bench rank;
    open_bench(&rank, RANKS, 0);
    rank_status roomy = {.room = 150};
    protocol_message offer = {.kind = MESSAGE_OFFER, .count = 100};
    turn(&rank, roomy, NULL);
    const uint64_t grants[] = {100, 50, 0};
    for (size_t index = 0; index < COUNT_OF(grants); index++) {
        turn(&rank, roomy, &offer);
        assert_int_equal(rank.last.granted, grants[index]);
    }
    turn(&rank, roomy, &(protocol_message){.kind = MESSAGE_OVERFLOW, .granted = 50});
    turn(&rank, roomy, &offer);
    assert_int_equal(rank.last.granted, 50);
    protocol_close(rank.logic);
}

/* How many of `crowded` ranks turn to rank 5, the only one that a sweep found to have room. */
static int herd_among(int crowded)
{
    protocol_message result = {
        .kind = MESSAGE_RESULT,
        .tally = {.busy = RANKS, .crowded = (uint32_t)crowded, .view.number = 1}};
    result.tally.havens[0] = (overflow_haven){.room = 1000, .rank = 5};
    int herd = 0;
    for (int sender = 0; sender < crowded; sender++) {
        bench rank;
        open_bench(&rank, RANKS, (uint64_t)sender);
        turn(&rank, (rank_status){.surplus = 10}, &result);
        assert_int_equal(rank.sent[MESSAGE_OFFER], 1);
        assert_int_equal(rank.sent[MESSAGE_OVERFLOW], 0);
        herd += rank.last_receiver == 5;
        protocol_close(rank.logic);
    }
    return herd;
}

static void crowded_ranks_find_the_room_but_do_not_herd(void **state)
{
    (void)state;
    assert_int_equal(herd_among(2), 2);
    assert_true(herd_among(1000) < 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_alone_reaches_each_verdict_in_one_turn),
        cmocka_unit_test(a_thief_tries_its_node_then_others_then_lifelines),
        cmocka_unit_test(a_thief_gives_up_on_a_silent_victim),
        cmocka_unit_test(a_barren_victim_refuses_a_thief_but_keeps_a_lifeline),
        cmocka_unit_test(room_is_promised_once_and_comes_back_if_unused),
        cmocka_unit_test(crowded_ranks_find_the_room_but_do_not_herd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
