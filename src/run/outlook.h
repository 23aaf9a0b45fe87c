/* The estimates behind a running search's fraction done and time left. Items move between ranks, so
 * all ranks sample theirs at one cut. */
#ifndef RUN_OUTLOOK_H
#define RUN_OUTLOOK_H

#include "cluster/cluster.h"
#include "run/search.h"

typedef struct {
    double began, due_at; /* by clock_now */
    double spent_seconds;
    double steps_before; /* this round */
} outlook;

/* At the start of a round. */
void outlook_init(outlook *self, const search *own);
bool outlook_is_due(const outlook *self, const search *own);

/* Collective, at a cut. Gives the steps that all ranks will have made in this attempt by the end of
 * the round, or NaN if sampling cannot tell. A failure of the search itself is left in `error`. */
double outlook_estimate(outlook *self, search *own, cluster *ranks, failure *error);

#endif
