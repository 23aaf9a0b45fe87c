#include "cluster/protocol.h"

#include "base/random.h"
#include "cluster/overflow.h"
#include "cluster/steal.h"
#include "cluster/sweep.h"

struct protocol {
    member rank;
    sweeper sweep;
    stealer steal;
    spiller overflow;
    uint64_t surveyed; /* the number of the sweep that `overflow` goes by */
};

protocol *protocol_open(const protocol_setup *setup, const protocol_port *port)
{
    protocol *self = alloc_zeroed(1, sizeof *self);
    uint64_t seed = setup->seed;
    self->rank = (member){.setup = *setup, .port = *port};
    self->rank.random_state = random_next(&seed) + (uint64_t)setup->rank;
    self->sweep = sweep_start();
    return self;
}

void protocol_close(protocol *self)
{
    steal_free(&self->steal);
    free(self);
}

void protocol_observe(protocol *self, const rank_status *status)
{
    self->rank.status = *status;
    if (status->wishes & WISH_FAIL)
        self->rank.status.room = 0;
}

void protocol_tick(protocol *self)
{
    self->sweep.is_due = true;
    steal_tick(&self->steal);
}

void protocol_receive(protocol *self, const protocol_message *message)
{
    if (protocol_carries_items(message))
        member_accept(&self->rank, message->count);
    switch (message->kind) {
    case MESSAGE_REPORT:
        sweep_receive_report(&self->sweep, message);
        break;
    case MESSAGE_RESULT:
        sweep_receive_result(&self->sweep, &self->rank, &message->tally);
        break;
    case MESSAGE_ASK:
        steal_receive_ask(&self->steal, message);
        break;
    case MESSAGE_REFUSAL:
    case MESSAGE_LOOT:
        steal_receive_answer(&self->steal, message);
        break;
    case MESSAGE_OFFER:
        overflow_receive_offer(&self->overflow, &self->rank, message);
        break;
    case MESSAGE_GRANT:
        overflow_receive_grant(&self->overflow, message);
        break;
    case MESSAGE_OVERFLOW:
        overflow_receive_items(&self->overflow, message);
        break;
    }
}

static bool may_trade(const protocol *self)
{
    bool is_draining = self->sweep.wishes != 0;
    bool has_failed = self->rank.status.wishes & WISH_FAIL;
    return self->sweep.verdict == VERDICT_SEARCH && !is_draining && !has_failed;
}

void protocol_act(protocol *self)
{
    sweep_act(&self->sweep, &self->rank);
    if (self->rank.setup.size == 1 || !may_trade(self))
        return;
    if (self->surveyed != self->sweep.result.view.number) {
        self->surveyed = self->sweep.result.view.number;
        overflow_survey(&self->overflow, &self->rank, &self->sweep.result);
    }
    steal_act(&self->steal, &self->rank);
    overflow_act(&self->overflow, &self->rank);
}

void protocol_resume(protocol *self)
{
    self->sweep.verdict = VERDICT_SEARCH;
    self->sweep.wishes = 0;
}

protocol_state protocol_read(const protocol *self)
{
    return (protocol_state){.verdict = self->sweep.verdict,
                            .wishes = self->sweep.wishes,
                            .wants_spare =
                                may_trade(self) && steal_wants_spare(&self->steal, &self->rank),
                            .view = self->sweep.result.view};
}

protocol_verdict protocol_current_verdict(const protocol *self)
{
    return self->sweep.verdict;
}

int protocol_awaited_rank(const protocol *self)
{
    return sweep_awaited_rank(&self->sweep, &self->rank);
}
