#include "simulation.h"

#include "agenda.h"
#include "chance.h"

enum {
    PARCEL_BUFFERS = 4 /* as in the transport */
};

typedef struct {
    double arrival;
    protocol_message message;
    item_list items;
} letter;

typedef struct simulation simulation;

typedef struct {
    simulation *world;
    int number;
    protocol *logic;
    modelled_device device;
    LIST(letter) inbox; /* with those that are still on their way */
    double poll_seconds, next_tick, last_turn;
    double away_until;
    uint32_t wishes;
    int parcels_out;
    uint64_t room;     /* as the protocol has been told */
    uint64_t promised; /* of that room, by its grants */
    uint64_t credit;   /* granted by others */
    uint64_t trade_messages;
} modelled_rank;

struct simulation {
    const scenario *plan;
    uint64_t random_state;
    double now, last_step;
    modelled_rank *ranks;
    int *rank_numbers;
    agenda turns;
    uint64_t items_in_flight;
    int halted;             /* ranks that have seen the coming verdict */
    protocol_state verdict; /* as the first of them saw it */
    bool has_failure, is_over;
    simulation_result result;
};

static void check(simulation *self, bool holds, const char *violation)
{
    if (!holds && self->result.violation == NULL)
        self->result.violation = violation;
}

static double random_delay(simulation *self)
{
    return chance_scale(&self->random_state, self->plan->longest_delay / 100,
                        self->plan->longest_delay);
}

static bool is_halted(const modelled_rank *rank)
{
    return protocol_current_verdict(rank->logic) != VERDICT_SEARCH;
}

/* A rank polls at fixed intervals. Only the polls at which something can happen are simulated. */
static void wake(modelled_rank *rank, double time)
{
    double earliest = GREATER(time, rank->away_until) - rank->last_turn;
    double polls = GREATER(ceil(earliest / rank->poll_seconds), 1);
    double turn = rank->last_turn + polls * rank->poll_seconds;
    if (!is_halted(rank) && turn < agenda_time(&rank->world->turns, rank->number))
        agenda_set(&rank->world->turns, rank->number, turn);
}

/* ---- The protocol's port ---- */

static double travel_time(simulation *self, int from, int to, size_t items)
{
    const scenario *plan = self->plan;
    bool is_near = from / plan->ranks_a_node == to / plan->ranks_a_node;
    double latency = is_near ? plan->node_latency : plan->network_latency;
    double seconds = chance_between(&self->random_state, latency, 2 * latency);
    if (chance_of(&self->random_state, plan->delay_chance))
        seconds += random_delay(self);
    return seconds + (double)items * plan->item_seconds;
}

static void post(modelled_rank *sender, int to, const protocol_message *message, item_list items)
{
    simulation *self = sender->world;
    check(self, to != sender->number, "a rank sent a message to itself");
    if (message->kind == MESSAGE_REPORT || message->kind == MESSAGE_RESULT)
        self->result.sweep_messages++;
    else
        sender->trade_messages++;
    if (message->kind == MESSAGE_GRANT && message->granted > 0) {
        sender->promised += message->granted;
        check(self, sender->promised <= sender->room, "a rank granted more than its room");
    }
    if (message->kind == MESSAGE_OVERFLOW) {
        check(self, message->count <= message->granted && message->granted <= sender->credit,
              "overflow was sent without a grant");
        sender->credit -= message->granted;
    }
    double arrival = self->now + travel_time(self, sender->number, to, items.count);
    LIST_ADD(self->ranks[to].inbox, (letter){arrival, *message, items});
    wake(&self->ranks[to], arrival);
}

static void send_note(void *owner, int to, const protocol_message *message)
{
    post(owner, to, message, (item_list){0});
}

static bool can_ship(void *owner)
{
    const modelled_rank *rank = owner;
    return rank->parcels_out < PARCEL_BUFFERS;
}

static uint64_t ship(void *owner, int to, protocol_message *message)
{
    modelled_rank *rank = owner;
    simulation *self = rank->world;
    check(self, can_ship(rank) && message->count <= self->plan->parcel_items,
          "a parcel had no buffer to fit it");
    check(self, !(rank->wishes & WISH_FAIL), "items were taken from a failed rank");
    check(self, self->halted == 0 || self->has_failure, "items were sent after a verdict");
    ship_reason reason = protocol_ship_reason(message);
    item_list items = modelled_take(&rank->device, reason, message->count);
    message->count = items.count;
    if (items.count > 0) {
        rank->parcels_out++;
        self->items_in_flight += items.count;
        *(reason == SHIP_STOLEN ? &self->result.stolen : &self->result.overflow) += items.count;
        post(rank, to, message, items);
    }
    return items.count;
}

/* ---- Verdicts ---- */

static int64_t bound_of(const modelled_rank *rank)
{
    return -rank->number;
}

static void check_account(simulation *self)
{
    uint64_t stepped = 0;
    uint64_t pending = 0;
    for (int number = 0; number < self->plan->ranks; number++) {
        stepped += self->ranks[number].device.stepped;
        pending += modelled_count_work(&self->ranks[number].device);
    }
    check(self, stepped + pending == self->plan->steps, "items were lost or doubled");
    check(self, self->verdict.view.bound == bound_of(&self->ranks[self->plan->ranks - 1]),
          "a sweep missed the best bound");
    if (self->verdict.verdict == VERDICT_DONE) {
        check(self, pending == 0, "the search ended early");
        check(self, self->verdict.view.load.steps == (double)stepped, "a sweep miscounted steps");
    }
}

/* Ranks leave the collective calls of a checkpoint at different times. */
static void resume_all(simulation *self)
{
    self->halted = 0;
    self->result.cuts++;
    for (modelled_rank *rank = self->ranks; rank < self->ranks + self->plan->ranks; rank++) {
        rank->wishes &= ~self->verdict.wishes;
        rank->away_until = self->now + random_delay(self);
        modelled_hold(&rank->device, rank->away_until - rank->last_turn);
        protocol_resume(rank->logic);
        wake(rank, rank->away_until);
    }
}

static void halt(simulation *self, const protocol_state *state)
{
    if (self->halted++ == 0)
        self->verdict = *state;
    check(self,
          state->verdict == self->verdict.verdict && state->wishes == self->verdict.wishes &&
              state->view.number == self->verdict.view.number,
          "ranks reached different verdicts");
    if (state->verdict == VERDICT_FAILED)
        check(self, self->has_failure, "the search failed with no cause");
    else
        check(self, self->items_in_flight == 0, "items were in flight at a verdict");
    if (self->halted < self->plan->ranks)
        return;
    if (state->verdict != VERDICT_FAILED)
        check_account(self);
    self->is_over = state->verdict != VERDICT_CUT;
    if (!self->is_over)
        resume_all(self);
}

/* ---- A rank's turn ---- */

static void deliver(modelled_rank *rank, letter *arrived)
{
    simulation *self = rank->world;
    const protocol_message *message = &arrived->message;
    if (message->kind == MESSAGE_GRANT)
        rank->credit += message->granted;
    if (message->kind == MESSAGE_OVERFLOW)
        rank->promised -= message->granted;
    if (arrived->items.count > 0) {
        modelled_put(&rank->device, &arrived->items);
        rank->room -= LESSER(rank->room, arrived->items.count);
        self->items_in_flight -= arrived->items.count;
        self->ranks[message->from].parcels_out--;
        wake(&self->ranks[message->from], self->now);
        free(arrived->items.at);
    }
    protocol_receive(rank->logic, message);
}

/* In no particular order. */
static void read_inbox(modelled_rank *rank)
{
    for (size_t index = 0; index < rank->inbox.count && !is_halted(rank);) {
        if (rank->inbox.at[index].arrival > rank->world->now) {
            index++;
            continue;
        }
        letter arrived = rank->inbox.at[index];
        rank->inbox.at[index] = rank->inbox.at[--rank->inbox.count];
        deliver(rank, &arrived);
    }
}

static void raise_wishes(modelled_rank *rank, double elapsed)
{
    simulation *self = rank->world;
    const scenario *plan = self->plan;
    if (chance_of(&self->random_state, elapsed * plan->wishes_a_second / plan->ranks))
        rank->wishes |= 1U << (random_next(&self->random_state) % 3);
    if (chance_of(&self->random_state, elapsed * plan->failures_a_second / plan->ranks)) {
        rank->wishes |= WISH_FAIL;
        self->has_failure = true;
        modelled_hold(&rank->device, INFINITY);
    }
}

static void plan_next_turn(modelled_rank *rank, bool has_shed)
{
    simulation *self = rank->world;
    double next = LESSER(rank->next_tick, modelled_next_change(&rank->device, self->now));
    for (size_t index = 0; index < rank->inbox.count; index++)
        next = LESSER(next, rank->inbox.at[index].arrival);
    agenda_set(&self->turns, rank->number, INFINITY);
    wake(rank, has_shed ? self->now : next);
}

static void take_turn(simulation *self, modelled_rank *rank)
{
    double elapsed = LESSER(self->now - rank->last_turn, PROTOCOL_TICK_SECONDS);
    rank->last_turn = self->now;
    if (modelled_run(&rank->device, self->now) > 0)
        self->last_step = self->now;
    raise_wishes(rank, elapsed);
    rank_status status = modelled_status(&rank->device, self->now);
    status.wishes = rank->wishes;
    status.bound = bound_of(rank);
    rank->room = status.room;

    protocol_observe(rank->logic, &status);
    if (self->now >= rank->next_tick) {
        rank->next_tick = self->now + PROTOCOL_TICK_SECONDS;
        protocol_tick(rank->logic);
    }
    read_inbox(rank);
    protocol_act(rank->logic);

    protocol_state state = protocol_read(rank->logic);
    if (state.wants_spare)
        modelled_shed(&rank->device, self->now);
    /* The host itself does the work of a pause. */
    rank->away_until = rank->wishes & WISH_FAIL ? self->now : rank->device.time;
    if (chance_of(&self->random_state, elapsed * self->plan->absences_a_second)) {
        double absence = random_delay(self);
        rank->away_until = GREATER(rank->away_until, self->now) + absence;
        modelled_hold(&rank->device, absence);
    }
    plan_next_turn(rank, state.wants_spare);
    if (state.verdict != VERDICT_SEARCH)
        halt(self, &state);
}

/* ---- The whole run ---- */

static void open_rank(simulation *self, int number)
{
    const scenario *plan = self->plan;
    uint64_t *random_state = &self->random_state;
    device_model model = plan->device;
    if (chance_of(random_state, plan->slow_fraction))
        model.rate /= chance_scale(random_state, 1, plan->slowdown);
    model.capacity *= (uint64_t)chance_scale(random_state, 1, plan->memory_spread);

    modelled_rank *rank = &self->ranks[number];
    *rank = (modelled_rank){.world = self, .number = number};
    rank->device = (modelled_device){.model = model, .random_state = random_state};
    rank->poll_seconds = chance_scale(random_state, plan->shortest_poll, plan->longest_poll);

    int node_start = number - number % plan->ranks_a_node;
    self->rank_numbers[number] = number;
    protocol_setup setup = {.rank = number,
                            .size = plan->ranks,
                            .node_ranks = self->rank_numbers + node_start,
                            .node_size = LESSER(plan->ranks_a_node, plan->ranks - node_start),
                            .parcel_items = plan->parcel_items,
                            .seed = plan->seed};
    rank->logic = protocol_open(&setup, &(protocol_port){rank, send_note, can_ship, ship});
}

static void close_rank(modelled_rank *rank)
{
    for (size_t index = 0; index < rank->inbox.count; index++)
        free(rank->inbox.at[index].items.at);
    free(rank->inbox.at);
    modelled_free(&rank->device);
    protocol_close(rank->logic);
}

static void sum_up(simulation *self)
{
    simulation_result *result = &self->result;
    double rate = 0;
    for (modelled_rank *rank = self->ranks; rank < self->ranks + self->plan->ranks; rank++) {
        rate += rank->device.model.rate;
        result->trade_messages += rank->trade_messages;
        result->most_trade_messages = GREATER(result->most_trade_messages, rank->trade_messages);
    }
    result->verdict = self->verdict.verdict;
    result->seconds = self->now;
    result->efficiency = (double)self->plan->steps / (rate * self->now);
}

simulation_result simulate(const scenario *plan)
{
    simulation self = {.plan = plan,
                       .random_state = plan->seed,
                       .ranks = alloc_zeroed((size_t)plan->ranks, sizeof *self.ranks),
                       .rank_numbers = alloc_zeroed((size_t)plan->ranks, sizeof(int)),
                       .turns = agenda_open(plan->ranks)};
    for (int number = 0; number < plan->ranks; number++)
        open_rank(&self, number);
    uint64_t root = plan->steps;
    modelled_rank *first = &self.ranks[random_next(&self.random_state) % (uint64_t)plan->ranks];
    modelled_put(&first->device, &(item_list){.at = &root, .count = root > 0});

    while (!self.is_over && self.result.violation == NULL) {
        agenda_turn turn = self.turns.heap[0];
        self.now = turn.time;
        check(&self, turn.time < self.last_step + plan->stall_limit, "the search hung");
        if (self.result.violation == NULL)
            take_turn(&self, &self.ranks[turn.rank]);
    }

    sum_up(&self);
    for (int number = 0; number < plan->ranks; number++)
        close_rank(&self.ranks[number]);
    agenda_close(&self.turns);
    free(self.rank_numbers);
    free(self.ranks);
    return self.result;
}
