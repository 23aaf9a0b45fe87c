#include "cluster/sweep.h"

/* Each level of the tree costs a poll interval each way; this gives 4,096 ranks four levels. */
enum {
    TREE_RADIX = 8
};

static const sweep_tally empty_tally = {.view = {.bound = INT64_MAX, .best = INT64_MAX}};

static int parent_of(const member *rank)
{
    return (rank->setup.rank - 1) / TREE_RADIX;
}

static int first_child_of(const member *rank)
{
    return rank->setup.rank * TREE_RADIX + 1;
}

static int children_of(const member *rank)
{
    int later_ranks = GREATER(rank->setup.size - first_child_of(rank), 0);
    return LESSER(later_ranks, TREE_RADIX);
}

sweeper sweep_start(void)
{
    return (sweeper){.result = empty_tally, .tally = empty_tally, .is_due = true};
}

static void add_haven(overflow_haven *havens, overflow_haven added)
{
    for (int place = 0; place < MOST_HAVENS && added.room > 0; place++) {
        if (added.room > havens[place].room) {
            overflow_haven displaced = havens[place];
            havens[place] = added;
            added = displaced;
        }
    }
}

static void add_view(cluster_view *sum, const cluster_view *part)
{
    sum->bound = LESSER(sum->bound, part->bound);
    sum->best = LESSER(sum->best, part->best);
    history_add_load(&sum->load, &part->load);
    sum->unstarted.first += part->unstarted.first;
    sum->unstarted.input += part->unstarted.input;
    sum->room += LESSER(part->room, UINT64_MAX - sum->room);
}

static void add_tally(sweep_tally *sum, const sweep_tally *part)
{
    sum->sent += part->sent;
    sum->received += part->received;
    sum->busy += part->busy;
    sum->crowded += part->crowded;
    sum->wishes |= part->wishes;
    add_view(&sum->view, &part->view);
    for (int place = 0; place < MOST_HAVENS; place++)
        add_haven(sum->havens, part->havens[place]);
}

static sweep_tally own_tally(const member *rank)
{
    const rank_status *status = &rank->status;
    return (sweep_tally){.sent = rank->sent,
                         .received = rank->received,
                         .busy = !status->idle,
                         .crowded = status->surplus > 0,
                         .wishes = status->wishes,
                         .view = {.bound = status->bound,
                                  .best = status->best,
                                  .load = status->load,
                                  .unstarted = status->unstarted,
                                  .room = status->room},
                         .havens = {{.room = status->room, .rank = rank->setup.rank}}};
}

static bool is_at_rest(const sweep_tally *result)
{
    return result->busy == 0 && result->sent == result->received;
}

/* Ranks are counted at different moments, so one sweep alone proves nothing. Its counts hold for a
 * single moment if the sweep before found the same, or had already stopped all sending. */
static protocol_verdict judge(const sweeper *self, const sweep_tally *result)
{
    const sweep_tally *earlier = &self->result;
    if (result->wishes & WISH_FAIL)
        return VERDICT_FAILED;
    if (self->wishes != 0 && result->sent == result->received)
        return result->busy == 0 ? VERDICT_DONE : VERDICT_CUT;
    bool agrees = earlier->view.number > 0 && is_at_rest(earlier) && earlier->sent == result->sent;
    return agrees && is_at_rest(result) ? VERDICT_DONE : VERDICT_SEARCH;
}

void sweep_receive_report(sweeper *self, const protocol_message *report)
{
    add_tally(&self->tally, &report->tally);
    self->reported |= 1U << ((unsigned)(report->from - 1) % TREE_RADIX);
}

void sweep_receive_result(sweeper *self, member *rank, const sweep_tally *result)
{
    for (int child = 0; child < children_of(rank); child++)
        member_send(rank, first_child_of(rank) + child,
                    (protocol_message){.kind = MESSAGE_RESULT, .tally = *result});
    self->verdict = judge(self, result);
    self->wishes |= result->wishes;
    self->result = *result;
    self->tally = empty_tally;
    self->reported = 0;
    self->has_joined = false;
}

static int first_silent_child(const sweeper *self)
{
    return __builtin_ctz(~self->reported);
}

/* Busy ranks set the pace, so that sweeps run back to back only when something hangs on them. */
static bool should_join(const sweeper *self, const member *rank)
{
    if (self->verdict != VERDICT_SEARCH || self->has_joined)
        return false;
    if (first_silent_child(self) < children_of(rank))
        return false;
    return self->is_due || rank->status.idle || rank->status.wishes != 0 || self->wishes != 0;
}

static void join(sweeper *self, member *rank)
{
    sweep_tally sum = own_tally(rank);
    add_tally(&sum, &self->tally);
    sum.view.number = self->result.view.number + 1;
    self->has_joined = true;
    self->is_due = false;
    if (rank->setup.rank == 0)
        sweep_receive_result(self, rank, &sum);
    else
        member_send(rank, parent_of(rank),
                    (protocol_message){.kind = MESSAGE_REPORT, .tally = sum});
}

void sweep_act(sweeper *self, member *rank)
{
    /* A rank alone has nobody to wait for, and reaches its verdict in one turn. */
    while (should_join(self, rank))
        join(self, rank);
}

int sweep_awaited_rank(const sweeper *self, const member *rank)
{
    if (self->has_joined)
        return parent_of(rank);
    int child = first_silent_child(self);
    return child < children_of(rank) ? first_child_of(rank) + child : rank->setup.rank;
}
