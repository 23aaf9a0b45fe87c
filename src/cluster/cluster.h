/* The ranks of a run, over MPI. A process that no launcher started is a cluster of one, and never
 * starts MPI. Only one thread uses a cluster of several ranks. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include "cluster/protocol.h"

typedef struct cluster cluster;

/* Joins the ranks that the launcher started. Refuses when it started several that MPI has not
 * connected. */
CHECKED bool cluster_open(cluster **opened, failure *error);

/* A cluster of this process alone, whatever the launcher. Makes no MPI calls. */
cluster *cluster_alone(void);
void cluster_close(cluster *self); /* takes NULL */

int cluster_rank(const cluster *self);
int cluster_size(const cluster *self);
int cluster_node_rank(const cluster *self); /* among the ranks of this node */
int cluster_node_size(const cluster *self);
const char *cluster_library(void); /* MPI's name and version */

/* The watchdog. A rank that has waited for others for a tenth of `seconds` says on stderr what it
 * is waiting for; at `seconds` it aborts the job. 0 waits for ever. */
void cluster_set_stall_limit(cluster *self, double seconds);

/* ---- Collective calls, made by all ranks in the same order ----
 * They wait without spinning on a core, and `what` names the wait for the watchdog. */

/* True if `succeeded` on every rank. Otherwise every rank's `error` becomes that of the lowest rank
 * that failed, with "rank N: " in front unless that is rank 0. */
CHECKED bool cluster_agree(cluster *self, bool succeeded, const char *what, failure *error);

void cluster_broadcast(cluster *self, int root, void *bytes, size_t size);

/* The same for a block of any size, which the other ranks get as new memory (NULL if empty). */
void cluster_broadcast_block(cluster *self, int root, void **bytes, size_t *size);

/* New memory with every rank's `size` bytes, in rank order, on every rank. */
void *cluster_gather_all(cluster *self, const void *bytes, size_t size);

/* The same for blocks of unequal size, on rank 0 alone; the others get NULL. */
void *cluster_gather(cluster *self, const void *bytes, size_t size, size_t *gathered_size);

/* Has `tend` called again and again while a collective call waits. NULL ends that. */
void cluster_while_waiting(cluster *self, void (*tend)(void *), void *argument);

/* ---- Trading work during a search ---- */

typedef struct trade trade;

/* The rank's items, as the trade sees them. */
typedef struct {
    void *owner;
    size_t item_size;

    /* Removes up to `most` items into `items`, and returns how many; 0 is allowed. The owner picks
     * how many a thief gets. */
    uint64_t (*take)(void *owner, ship_reason reason, void *items, uint64_t most);

    /* Accepts items from another rank. */
    void (*put)(void *owner, ship_reason reason, const void *items, uint64_t count);
} trade_goods;

typedef struct {
    protocol_verdict verdict;
    uint32_t wishes;  /* of all ranks, with VERDICT_CUT */
    bool wants_spare; /* thieves wait here: make items spare, or report `barren` */
    bool eventful;    /* something happened, so it is worth polling again soon */
    cluster_view view;
} trade_news;

/* Collective. One trade lasts for one round of a search. */
trade *trade_open(cluster *ranks, const trade_goods *goods);

/* Does whatever is due, without waiting. Call it often. Every rank gets the same verdicts in the
 * same order; after one that is not VERDICT_SEARCH, call trade_resume (after a cut) or trade_close.
 * Collective calls may come in between. */
trade_news trade_poll(trade *self, const rank_status *status);

/* Call it only after a collective call that every rank made after it saw the cut. */
void trade_resume(trade *self);

/* Collective. Leaves no message in flight. */
void trade_close(trade *self);

#endif
