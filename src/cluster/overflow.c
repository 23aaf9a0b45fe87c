#include "cluster/overflow.h"

enum {
    /* When more ranks than this for each haven are crowded, the others try their luck at random. */
    SENDERS_A_HAVEN = 2,

    /* Their tries in one sweep. */
    RANDOM_PROSPECTS = 2
};

/* ---- The receiver ---- */

void overflow_receive_offer(spiller *self, member *rank, const protocol_message *offer)
{
    uint64_t granted = LESSER(offer->count, left_after(rank->status.room, self->promised));
    self->promised += granted;
    member_send(
        rank, offer->from,
        (protocol_message){.kind = MESSAGE_GRANT, .ticket = offer->ticket, .granted = granted});
}

void overflow_receive_items(spiller *self, const protocol_message *overflow)
{
    self->promised -= overflow->granted;
}

/* ---- The sender ---- */

static void add_prospect(spiller *self, const member *rank, int prospect)
{
    if (prospect != rank->setup.rank)
        self->prospects[self->prospect_count++] = prospect;
}

/* Senders start at different havens, and only as many turn to them as they can serve. */
static void choose_prospects(spiller *self, member *rank, const sweep_tally *result)
{
    int havens = 0;
    while (havens < MOST_HAVENS && result->havens[havens].room > 0)
        havens++;
    if (havens == 0)
        return;
    int crowded = GREATER((int)result->crowded, 1);
    if (member_random(rank, crowded) >= havens * SENDERS_A_HAVEN) {
        for (int tries = 0; tries < RANDOM_PROSPECTS; tries++)
            add_prospect(self, rank, member_random_rank(rank));
        return;
    }
    int first = member_random(rank, LESSER(crowded, havens));
    for (int later = havens - 1; later >= 0; later--)
        add_prospect(self, rank, result->havens[(first + later) % havens].rank);
}

void overflow_survey(spiller *self, member *rank, const sweep_tally *result)
{
    int proven = self->last_is_proven ? self->prospects[self->prospect_count - 1] : -1;
    self->prospect_count = 0;
    self->last_is_proven = false;
    choose_prospects(self, rank, result);
    if (proven >= 0)
        add_prospect(self, rank, proven);
}

void overflow_receive_grant(spiller *self, const protocol_message *grant)
{
    overflow_deal *deal = &self->deals[grant->ticket];
    if (self->prospect_count > 0 && self->prospects[self->prospect_count - 1] == grant->from) {
        self->last_is_proven = grant->granted == deal->count;
        if (!self->last_is_proven)
            self->prospect_count--;
    }
    deal->count = grant->granted;
    deal->stage = grant->granted > 0 ? DEAL_GRANTED : DEAL_NONE;
}

/* The surplus may have shrunk since the offer, but the receiver must get its room back. */
static void settle(overflow_deal *deal, member *rank)
{
    protocol_message overflow = {.kind = MESSAGE_OVERFLOW,
                                 .count = LESSER(deal->count, rank->status.surplus),
                                 .granted = deal->count};
    if (overflow.count > 0 && !member_can_ship(rank))
        return;
    if (overflow.count == 0 || member_ship(rank, deal->receiver, overflow) == 0) {
        overflow.count = 0;
        member_send(rank, deal->receiver, overflow);
    }
    deal->stage = DEAL_NONE;
}

static uint64_t unoffered_surplus(const spiller *self, const member *rank)
{
    uint64_t surplus = rank->status.surplus;
    for (int ticket = 0; ticket < MOST_DEALS; ticket++)
        if (self->deals[ticket].stage != DEAL_NONE)
            surplus = left_after(surplus, self->deals[ticket].count);
    return surplus;
}

static void offer(spiller *self, member *rank, uint64_t ticket)
{
    uint64_t surplus = unoffered_surplus(self, rank);
    if (surplus == 0 || self->prospect_count == 0)
        return;
    overflow_deal *deal = &self->deals[ticket];
    *deal = (overflow_deal){.stage = DEAL_OFFERED,
                            .receiver = self->prospects[self->prospect_count - 1],
                            .count = LESSER(surplus, rank->setup.parcel_items)};
    member_send(rank, deal->receiver,
                (protocol_message){.kind = MESSAGE_OFFER, .ticket = ticket, .count = deal->count});
}

void overflow_act(spiller *self, member *rank)
{
    for (uint64_t ticket = 0; ticket < MOST_DEALS; ticket++) {
        if (self->deals[ticket].stage == DEAL_GRANTED)
            settle(&self->deals[ticket], rank);
        if (self->deals[ticket].stage == DEAL_NONE)
            offer(self, rank, ticket);
    }
}
