#include "cluster/member.h"

#include "base/random.h"

void member_send(member *self, int to, protocol_message message)
{
    message.from = self->setup.rank;
    self->port.send(self->port.owner, to, &message);
}

bool member_can_ship(const member *self)
{
    return self->port.can_ship(self->port.owner);
}

uint64_t member_ship(member *self, int to, protocol_message message)
{
    message.from = self->setup.rank;
    uint64_t count = self->port.ship(self->port.owner, to, &message);
    self->sent += count;
    self->status.spare = left_after(self->status.spare, count);
    self->status.surplus = left_after(self->status.surplus, count);
    return count;
}

void member_accept(member *self, uint64_t count)
{
    self->received += count;
    self->status.idle = false;
    self->status.hungry = false;
    self->status.barren = false;
    self->status.room = left_after(self->status.room, count);
}

int member_random(member *self, int limit)
{
    return (int)(random_next(&self->random_state) % (uint64_t)limit);
}

int member_random_rank(member *self)
{
    int rank = member_random(self, self->setup.size - 1);
    return rank == self->setup.rank ? self->setup.size - 1 : rank;
}

int member_random_neighbour(member *self)
{
    int last = self->setup.node_size - 1;
    int rank = self->setup.node_ranks[member_random(self, last)];
    return rank == self->setup.rank ? self->setup.node_ranks[last] : rank;
}
