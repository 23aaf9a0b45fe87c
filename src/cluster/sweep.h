/* Sweeps: tallies go up a tree of the ranks and their sum comes down, again and again. Every rank
 * draws the same verdict from the same sums. */
#ifndef CLUSTER_SWEEP_H
#define CLUSTER_SWEEP_H

#include "cluster/member.h"

typedef struct {
    protocol_verdict verdict;
    uint32_t wishes;    /* seen since the last cut; while there are any, no items are sent */
    sweep_tally result; /* of the latest sweep */
    sweep_tally tally;  /* of the children that have reported in this one */
    uint32_t reported;  /* a bit for each of them */
    bool has_joined;    /* it has reported, and waits for the result */
    bool is_due;        /* a tick has passed since it last joined */
} sweeper;

sweeper sweep_start(void);
void sweep_receive_report(sweeper *self, const protocol_message *report);
void sweep_receive_result(sweeper *self, member *rank, const sweep_tally *result);
void sweep_act(sweeper *self, member *rank);
int sweep_awaited_rank(const sweeper *self, const member *rank);

#endif
