/* How ranks share work, agree on a cut and find the end. Pure logic: no MPI, no clock, no items.
 * The rank reports events, and the protocol answers through its port. */
#ifndef CLUSTER_PROTOCOL_H
#define CLUSTER_PROTOCOL_H

#include <stdint.h>

#include "base/history.h"
#include "base/outcome.h"

/* Reasons to leave the search. Any rank may raise them; all ranks learn of them together. */
enum {
    WISH_CHECKPOINT = 1,
    WISH_STOP = 2,
    WISH_FIRST_HIT = 4,
    WISH_FAIL = 8,
    WISH_ESTIMATE = 16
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
    unstarted_work unstarted;
} rank_status;

/* What the latest sweep found. */
typedef struct {
    uint64_t number; /* sweeps completed */
    int64_t bound, best;
    rank_load load;
    unstarted_work unstarted;
    uint64_t room; /* of all ranks together: while it is 0, surplus has nowhere to go */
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

/* ---- Messages. They must all arrive, once, but in any order. ---- */

enum {
    /* Receivers that a sweep names for overflow. Each sweep names new ones as these fill. */
    MOST_HAVENS = 8
};

typedef struct {
    uint64_t room; /* 0 in an unused entry */
    int rank;
} overflow_haven;

/* What a sweep found in some ranks, or in all. */
typedef struct {
    uint64_t sent, received; /* items, modulo 2^64 */
    uint32_t busy;           /* ranks that are not idle */
    uint32_t crowded;        /* ranks with surplus */
    uint32_t wishes;
    cluster_view view;
    overflow_haven havens[MOST_HAVENS]; /* roomiest first */
} sweep_tally;

typedef enum {
    MESSAGE_REPORT,  /* up the tree: the tally of a subtree */
    MESSAGE_RESULT,  /* down the tree: the tally of all ranks */
    MESSAGE_ASK,     /* from a thief, for at most `count` items */
    MESSAGE_REFUSAL, /* the answer when there are none */
    MESSAGE_LOOT,    /* the answer, with `count` items */
    MESSAGE_OFFER,   /* of `count` surplus items */
    MESSAGE_GRANT,   /* the answer: there is room for `granted` of them, which may be 0 */
    MESSAGE_OVERFLOW /* uses up a grant, with `count` items, which may be 0 */
} message_kind;

typedef struct {
    message_kind kind;
    int from;
    uint64_t ticket; /* an answer repeats the ticket of its question */
    uint64_t count, granted;
    sweep_tally tally;
} protocol_message;

/* ---- The state machine ---- */

/* Time between calls to protocol_tick. It sets how fast bounds and wishes spread, and keeps a busy
 * rank's share of the sweeps to a few hundred small messages a second. */
#define PROTOCOL_TICK_SECONDS 0.01

/* How the protocol acts. None of these may call the protocol. */
typedef struct {
    void *owner;

    /* Sends a message that carries no items. */
    void (*send)(void *owner, int to, const protocol_message *message);

    /* Whether there is a buffer for one more message with items. */
    bool (*can_ship)(void *owner);

    /* Takes up to `count` items from the rank and sends them, with `count` corrected. Returns that
     * number, and sends nothing if it is 0. */
    uint64_t (*ship)(void *owner, int to, protocol_message *message);
} protocol_port;

typedef struct {
    int rank, size;
    const int *node_ranks; /* on this node, this one included; they must outlive the protocol */
    int node_size;
    uint64_t parcel_items; /* the most in one message */
    uint64_t seed;
} protocol_setup;

typedef struct protocol protocol;

protocol *protocol_open(const protocol_setup *setup, const protocol_port *port);
void protocol_close(protocol *self);

/* One turn of a rank is protocol_observe, any number of ticks and messages, then protocol_act. The
 * items of a message join the rank's own as the message is received, and not before the observation
 * of that turn. There are no turns while the verdict is other than VERDICT_SEARCH, and a message
 * that changes the verdict is the last of its turn. */
void protocol_observe(protocol *self, const rank_status *status);
void protocol_tick(protocol *self);
void protocol_receive(protocol *self, const protocol_message *message);
void protocol_act(protocol *self);

/* Ends a cut. Every rank must have seen the cut before any resumes. */
void protocol_resume(protocol *self);

typedef struct {
    protocol_verdict verdict;
    uint32_t wishes;  /* of all ranks, with VERDICT_CUT */
    bool wants_spare; /* thieves wait here: make items spare, or report `barren` */
    cluster_view view;
} protocol_state;

protocol_state protocol_read(const protocol *self);
protocol_verdict protocol_current_verdict(const protocol *self);

/* The rank that this one must hear from for the sweep to go on; itself if there is none. */
int protocol_awaited_rank(const protocol *self);

static inline bool protocol_carries_items(const protocol_message *message)
{
    return (message->kind == MESSAGE_LOOT || message->kind == MESSAGE_OVERFLOW) &&
           message->count > 0;
}

static inline ship_reason protocol_ship_reason(const protocol_message *message)
{
    return message->kind == MESSAGE_LOOT ? SHIP_STOLEN : SHIP_OVERFLOW;
}

#endif
