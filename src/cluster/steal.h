/* Work stealing. A hungry rank asks its neighbours on the node, then a few ranks at random, then
 * its lifelines: fixed ranks that keep the request until they have something to give. */
#ifndef CLUSTER_STEAL_H
#define CLUSTER_STEAL_H

#include "cluster/member.h"

typedef struct {
    int rank;
    uint64_t ticket;
    uint64_t most; /* items */
} waiting_thief;

typedef struct {
    /* As a thief. */
    int attempts;         /* ranks asked in this hunt, lifelines apart */
    uint64_t asks;        /* ever made, lifelines apart */
    bool awaits_answer;   /* to the latest of them */
    int ticks_since_ask;  /* since the latest of them */
    int lean_ticks;       /* until its last loot counts as having lasted */
    uint64_t on_lifeline; /* a bit for each lifeline that holds a request */

    /* As a victim. */
    LIST(waiting_thief) thieves; /* longest wait first */
} stealer;

void steal_free(stealer *self);
void steal_tick(stealer *self);
void steal_receive_ask(stealer *self, const protocol_message *ask);
void steal_receive_answer(stealer *self, const protocol_message *answer);
void steal_act(stealer *self, member *rank);
bool steal_wants_spare(const stealer *self, const member *rank);

#endif
