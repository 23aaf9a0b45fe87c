/* A search as the other ranks see it: what it can spare, what it needs, and the items that come and
 * go. */
#ifndef RUN_MARKET_H
#define RUN_MARKET_H

#include "cluster/cluster.h"
#include "run/search.h"

typedef struct {
    search *search;
    trade *trade;
    failure *error; /* of the trade's calls, which cannot return one */
    bool alone;
    bool displaying;     /* items have just been shed for thieves */
    bool barren;         /* and there were none to spare */
    bool was_well_fed;   /* most workers have had items since the rank last ran low */
    double next_shed_at; /* thieves wait until then, so that this rank gets on with its work */
    double barren_seconds;
    bool others_have_room;
    double patient_until; /* for overflow to move on */
} market;

/* Both are collective. `self` must not move in between. */
void market_open(market *self, search *own, cluster *ranks, failure *error);
void market_close(market *self);

/* Trades whatever is due. When thieves wait, it ends the launch, and serves them at a later call.
 */
trade_news market_trade(market *self, uint32_t wishes);

/* Whether the rank is sending overflow to ranks with room, and should make no more meanwhile. */
bool market_is_unloading(const market *self);

#endif
