/* How ranks share work, agree on a cut and find the end. Pure logic: no MPI, no clock, no items.
 * The rank reports events, and the protocol answers through its port. */
#ifndef CLUSTER_PROTOCOL_H
#define CLUSTER_PROTOCOL_H

#include <stdint.h>

#include "base/history.h"

/* Reasons to leave the search. Any rank may raise them; all ranks learn of them together. */
enum {
    WISH_CHECKPOINT = 1,
    WISH_STOP = 2,
    WISH_FIRST_HIT = 4,
    WISH_FAIL = 8
};

/* The rank as it is now. Amounts are in items. */
typedef struct {
    bool idle;        /* it has no work of any kind */
    bool hungry;      /* it is idle, or soon will be */
    bool barren;      /* it has just looked, and has nothing to spare */
    uint64_t spare;   /* what it can ship right now */
    uint64_t surplus; /* what it holds above its high water mark */
    uint64_t room;    /* what it can take before it reaches its low water mark */
    uint32_t wishes;  /* kept up until a cut has met them */
    int64_t bound;    /* see run_figures */
    int64_t best;     /* see run_figures */
    rank_load load;
    double steps_left; /* an estimate; NaN if it has none */
} rank_status;

/* What the latest sweep found. */
typedef struct {
    uint64_t number; /* sweeps completed */
    int64_t bound, best;
    rank_load load;
    double steps_left;
} cluster_view;

typedef enum {
    VERDICT_SEARCH, /* carry on */
    VERDICT_CUT,    /* no item is in flight or will be sent until protocol_resume; see the wishes */
    VERDICT_DONE,   /* no rank has work, and no item is in flight */
    VERDICT_FAILED
} protocol_verdict;

typedef enum {
    SHIP_STOLEN,
    SHIP_OVERFLOW
} ship_reason;

#endif
