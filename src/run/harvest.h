/* Brings results from the device to the store, and follows the scores of an optimisation. */
#ifndef RUN_HARVEST_H
#define RUN_HARVEST_H

#include "device/device.h"
#include "store/store.h"

typedef struct {
    device *device;
    store *store; /* NULL drops the results */
    const spw_shape *shape;
    problem_goal goal;
    char *staging; /* pinned, for at least one result; borrowed */
    size_t staging_bytes;

    const char *waiting; /* results on the device that have yet to be fetched */
    uint64_t waiting_bytes;
    uint64_t count;    /* fetched since the caller last cleared it */
    bool wants_digest; /* set where there is no store to make one */
    uint64_t digest;

    int64_t best, bound;  /* see run_figures */
    LIST(int64_t) scores; /* for the best K: this rank's, as a heap with the worst on top */
} harvest;

/* Fetches all that is waiting. A launch that writes to the other buffer may be running. */
CHECKED bool harvest_fetch(harvest *self, failure *error);
void harvest_close(harvest *self);

/* Whether the run ends at its first hit, and this rank knows of one. */
bool harvest_has_hit(const harvest *self);

#endif
