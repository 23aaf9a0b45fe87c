/* Overflow. A rank offers its surplus, the receiver grants room, and only then do items move. */
#ifndef CLUSTER_OVERFLOW_H
#define CLUSTER_OVERFLOW_H

#include "cluster/member.h"

enum {
    /* Enough for one parcel to be agreed, one packed and one on the wire at the same time. */
    MOST_DEALS = 3
};

typedef enum {
    DEAL_NONE,
    DEAL_OFFERED,
    DEAL_GRANTED
} deal_stage;

typedef struct {
    deal_stage stage;
    int receiver;
    uint64_t count; /* offered, and then granted */
} overflow_deal;

typedef struct {
    /* As a sender. A deal's ticket is its index. */
    overflow_deal deals[MOST_DEALS];
    int prospects[MOST_HAVENS + 1]; /* to try until the next sweep, last first */
    int prospect_count;
    bool last_is_proven; /* the last prospect has granted in full, and is kept through a sweep */

    /* As a receiver. */
    uint64_t promised; /* room granted and not yet used */
} spiller;

/* Picks the ranks to offer to, from a new sweep. */
void overflow_survey(spiller *self, member *rank, const sweep_tally *result);
void overflow_receive_offer(spiller *self, member *rank, const protocol_message *offer);
void overflow_receive_grant(spiller *self, const protocol_message *grant);
void overflow_receive_items(spiller *self, const protocol_message *overflow);
void overflow_act(spiller *self, member *rank);

#endif
