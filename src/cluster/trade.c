/* Joins the protocol to the mail, the clock and the rank's items. */
#include "base/clock.h"
#include "cluster/mail.h"
#include "cluster/world.h"

/* A steady stream of overflow must not keep the rank from its device. */
enum {
    PARCELS_A_POLL = 4
};

struct trade {
    cluster *ranks;
    trade_goods goods;
    mail *post; /* NULL in a cluster of one, whose protocol sends nothing */
    protocol *logic;
    double next_tick;
    uint64_t sweeps; /* completed */
    watchdog sweep_wait;
    bool eventful; /* in this poll */
};

static void send_note(void *owner, int to, const protocol_message *message)
{
    trade *self = owner;
    mail_send_note(self->post, to, message);
    self->eventful = true;
}

static bool can_ship(void *owner)
{
    trade *self = owner;
    return mail_parcel_space(self->post) != NULL;
}

static uint64_t ship(void *owner, int to, protocol_message *message)
{
    trade *self = owner;
    message->count = self->goods.take(self->goods.owner, protocol_ship_reason(message),
                                      mail_parcel_space(self->post), message->count);
    if (message->count > 0) {
        mail_send_parcel(self->post, to, message);
        self->eventful = true;
    }
    return message->count;
}

trade *trade_open(cluster *ranks, const trade_goods *goods)
{
    trade *self = alloc_zeroed(1, sizeof *self);
    self->ranks = ranks;
    self->goods = *goods;
    if (ranks->size > 1)
        self->post = mail_open(ranks, goods->item_size);
    protocol_setup setup = {.rank = ranks->rank,
                            .size = ranks->size,
                            .node_ranks = ranks->node_ranks,
                            .node_size = ranks->node_size,
                            .parcel_items = mail_parcel_items(goods->item_size)};
    protocol_port port = {.owner = self, .send = send_note, .can_ship = can_ship, .ship = ship};
    self->logic = protocol_open(&setup, &port);
    self->sweep_wait = watchdog_start(clock_now());
    return self;
}

static bool is_searching(const trade *self)
{
    return protocol_current_verdict(self->logic) == VERDICT_SEARCH;
}

static void read_mail(trade *self, bool has_failed)
{
    protocol_message message;
    const void *items = NULL;
    self->eventful = mail_advance(self->post);
    int parcels = 0;
    while (parcels < PARCELS_A_POLL && is_searching(self) &&
           mail_receive(self->post, &message, &items)) {
        if (protocol_carries_items(&message) && !has_failed) {
            self->goods.put(self->goods.owner, protocol_ship_reason(&message), items,
                            message.count);
            parcels++;
        }
        protocol_receive(self->logic, &message);
        self->eventful = true;
    }
}

static void take_turn(trade *self, const rank_status *status, double now)
{
    protocol_observe(self->logic, status);
    if (now >= self->next_tick) {
        self->next_tick = now + PROTOCOL_TICK_SECONDS;
        protocol_tick(self->logic);
    }
    if (self->post != NULL)
        read_mail(self, status->wishes & WISH_FAIL);
    protocol_act(self->logic);
}

static void watch_sweep(trade *self, const protocol_state *state, double now)
{
    int rank = protocol_awaited_rank(self->logic);
    if (state->view.number != self->sweeps || rank == self->ranks->rank) {
        self->sweeps = state->view.number;
        self->sweep_wait = watchdog_start(now);
    } else if (state->verdict == VERDICT_SEARCH) {
        const char *what = state->wishes != 0 ? "pausing the search" : "the state of the search";
        world_watch(self->ranks, &self->sweep_wait, now, (awaited){what, rank});
    }
}

trade_news trade_poll(trade *self, const rank_status *status)
{
    double now = clock_now();
    self->eventful = false;
    if (is_searching(self))
        take_turn(self, status, now);
    protocol_state state = protocol_read(self->logic);
    watch_sweep(self, &state, now);
    return (trade_news){.verdict = state.verdict,
                        .wishes = state.wishes,
                        .wants_spare = state.wants_spare,
                        .eventful = self->eventful,
                        .view = state.view};
}

void trade_resume(trade *self)
{
    protocol_resume(self->logic);
    self->sweep_wait = watchdog_start(clock_now());
}

void trade_close(trade *self)
{
    if (self->post != NULL)
        mail_close(self->post);
    protocol_close(self->logic);
    free(self);
}
