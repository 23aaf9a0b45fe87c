#include "cluster/steal.h"

enum {
    /* A neighbour answers soonest, but a node's ranks tend to run dry together. */
    NEIGHBOUR_ATTEMPTS = 1,

    /* A rank that is hungry again this soon after a meal passes over its neighbours. Otherwise
     * they would divide ever smaller crumbs among themselves while other nodes have plenty. */
    LEAN_TICKS = 10,

    /* In the simulator, more than this gain little, and fewer put more load on the lifelines. */
    RANDOM_ATTEMPTS = 4,

    /* After this long a hungry rank asks someone else: its victim may be writing a file, or its
     * lifelines may all hold work that cannot be split. */
    PATIENCE_TICKS = 2,

    /* Tickets below this are the numbers of lifelines. */
    FIRST_ASK_TICKET = 64
};

static bool is_lifeline(uint64_t ticket)
{
    return ticket < FIRST_ASK_TICKET;
}

void steal_free(stealer *self)
{
    free(self->thieves.at);
}

/* ---- The thief ---- */

void steal_tick(stealer *self)
{
    self->ticks_since_ask = LESSER(self->ticks_since_ask + 1, PATIENCE_TICKS);
    self->lean_ticks = GREATER(self->lean_ticks - 1, 0);
}

void steal_receive_answer(stealer *self, const protocol_message *answer)
{
    if (is_lifeline(answer->ticket))
        self->on_lifeline &= ~(UINT64_C(1) << answer->ticket);
    if (answer->ticket == FIRST_ASK_TICKET + self->asks)
        self->awaits_answer = false;
    if (answer->kind == MESSAGE_LOOT) {
        self->attempts = 0;
        self->lean_ticks = LEAN_TICKS;
    }
}

static void send_ask(member *rank, int victim, uint64_t ticket, uint64_t room)
{
    uint64_t most = LESSER(GREATER(room, 1), rank->setup.parcel_items);
    member_send(rank, victim,
                (protocol_message){.kind = MESSAGE_ASK, .ticket = ticket, .count = most});
}

static void ask(stealer *self, member *rank, int victim)
{
    self->asks++;
    self->attempts++;
    self->awaits_answer = true;
    self->ticks_since_ask = 0;
    send_ask(rank, victim, FIRST_ASK_TICKET + self->asks, rank->status.room);
}

/* Lifeline k is the rank 2^k below, so work reaches any rank from any other in log(ranks) hops.
 * All of them may answer at once, so each gets a share of the room. */
static void ask_lifelines(stealer *self, member *rank)
{
    int size = rank->setup.size;
    unsigned lifelines = 32U - (unsigned)__builtin_clz((unsigned)size - 1);
    for (unsigned lifeline = 0; lifeline < lifelines; lifeline++) {
        uint64_t bit = UINT64_C(1) << lifeline;
        if (self->on_lifeline & bit)
            continue;
        self->on_lifeline |= bit;
        int victim = (rank->setup.rank + size - (int)bit) % size;
        send_ask(rank, victim, lifeline, rank->status.room / lifelines);
    }
}

static void hunt(stealer *self, member *rank)
{
    bool is_impatient = self->ticks_since_ask == PATIENCE_TICKS;
    if (self->awaits_answer && !is_impatient)
        return;
    int near = self->lean_ticks > 0 ? 0 : LESSER(NEIGHBOUR_ATTEMPTS, rank->setup.node_size - 1);
    int all = LESSER(near + RANDOM_ATTEMPTS, rank->setup.size - 1);
    if (self->attempts >= all)
        ask_lifelines(self, rank);
    if (self->attempts < near)
        ask(self, rank, member_random_neighbour(rank));
    else if (self->attempts < all || is_impatient)
        ask(self, rank, member_random_rank(rank));
}

/* ---- The victim ---- */

void steal_receive_ask(stealer *self, const protocol_message *ask)
{
    waiting_thief thief = {.rank = ask->from, .ticket = ask->ticket, .most = ask->count};
    for (size_t index = 0; index < self->thieves.count; index++) {
        /* A thief that asks again has given up on its earlier request. */
        waiting_thief *known = &self->thieves.at[index];
        if (known->rank == thief.rank && !is_lifeline(known->ticket) &&
            !is_lifeline(thief.ticket)) {
            *known = thief.ticket > known->ticket ? thief : *known;
            return;
        }
    }
    LIST_ADD(self->thieves, thief);
}

static bool has_nothing(const rank_status *status)
{
    return status->spare == 0 && (status->barren || status->idle);
}

/* False if the thief must wait on. */
static bool serve(member *rank, const waiting_thief *thief)
{
    bool must_refuse = has_nothing(&rank->status);
    if (rank->status.spare > 0 && member_can_ship(rank)) {
        protocol_message loot = {
            .kind = MESSAGE_LOOT, .ticket = thief->ticket, .count = thief->most};
        if (member_ship(rank, thief->rank, loot) > 0)
            return true;
        must_refuse = true;
    }
    if (!must_refuse || is_lifeline(thief->ticket))
        return false;
    member_send(rank, thief->rank,
                (protocol_message){.kind = MESSAGE_REFUSAL, .ticket = thief->ticket});
    return true;
}

static void serve_all(stealer *self, member *rank)
{
    size_t kept = 0;
    for (size_t index = 0; index < self->thieves.count; index++)
        if (!serve(rank, &self->thieves.at[index]))
            self->thieves.at[kept++] = self->thieves.at[index];
    self->thieves.count = kept;
}

bool steal_wants_spare(const stealer *self, const member *rank)
{
    return self->thieves.count > 0 && rank->status.spare == 0 && !has_nothing(&rank->status);
}

void steal_act(stealer *self, member *rank)
{
    serve_all(self, rank);
    if (rank->status.hungry || rank->status.idle)
        hunt(self, rank);
    else if (!self->awaits_answer)
        self->attempts = 0;
}
