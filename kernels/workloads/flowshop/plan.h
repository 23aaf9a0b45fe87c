/* What the host tells the steps about a round, and remembers for the next. */
#ifndef FLOWSHOP_PLAN_H
#define FLOWSHOP_PLAN_H

#include <spillway.h>

typedef struct {
    /* The round looks for makespans from `floor` to `target` - 1. Lower ones are dealt with. */
    int32_t floor;
    int32_t target;
    int32_t guide_makespan;
    int32_t guide_is_new; /* the round's first step keeps it */
    uint32_t rank_shift;  /* scales long times down, where they only order children */

    /* The rest is the host's. */
    int32_t wanted; /* how many schedules end the search */
    int32_t wants_ties;
    int32_t bound;   /* the user's */
    int32_t ceiling; /* the same, or else just above every makespan */
    int64_t rise;    /* from floor to target */
    int64_t last_nodes;
    int64_t earlier_nodes;
} round_plan;

/* The tables have a row for each job, in the guide's order, and then these for the root. */
enum {
    ROOT_FRONT,
    ROOT_BACK,
    ROOT_WORK,
    ROOT_ROWS
};

#endif
