/* The rank as the three parts of the protocol see it: sweeps, stealing and overflow. */
#ifndef CLUSTER_MEMBER_H
#define CLUSTER_MEMBER_H

#include "cluster/protocol.h"

typedef struct {
    protocol_setup setup;
    protocol_port port;
    rank_status status;      /* as observed, and corrected for the items that have moved since */
    uint64_t sent, received; /* items */
    uint64_t random_state;
} member;

void member_send(member *self, int to, protocol_message message);
bool member_can_ship(const member *self);

/* Sends up to `message.count` items, and returns how many. Sends nothing if that is 0. */
uint64_t member_ship(member *self, int to, protocol_message message);
void member_accept(member *self, uint64_t count);

/* From 0 up to, but not including, `limit`. */
int member_random(member *self, int limit);

/* Another rank; there must be one. */
int member_random_rank(member *self);
int member_random_neighbour(member *self); /* on this node */

/* `amount` less `taken`, or 0. */
static inline uint64_t left_after(uint64_t amount, uint64_t taken)
{
    return amount - LESSER(amount, taken);
}

#endif
