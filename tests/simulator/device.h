/* A modelled device. An item is a subtree and is known by its weight: the steps in it. A step turns
 * an item into children that share the rest of its weight very unevenly. Nothing outside this file
 * chooses items by weight, since a real rank cannot see it. */
#ifndef SIMULATOR_DEVICE_H
#define SIMULATOR_DEVICE_H

#include "cluster/protocol.h"

typedef struct {
    double rate;          /* steps a second */
    double pause_seconds; /* lost whenever the host adds or removes items */
    uint64_t grain;       /* an item no heavier than this has one child, so it cannot be shared */
    uint64_t capacity;    /* items; the water marks are at a half and three quarters of it */
    bool is_breadth_first;
} device_model;

typedef LIST(uint64_t) item_list;

typedef struct {
    device_model model;
    uint64_t *random_state;
    item_list queue; /* oldest first, from `oldest` on */
    size_t oldest;
    item_list spare;     /* on the host, for thieves */
    uint64_t queue_work; /* steps left in `queue` */
    uint64_t owed;       /* steps made, but not yet applied to `queue` */
    uint64_t stepped;
    double time; /* up to which its work is counted; ahead of the clock during a pause */
    double barren_until;
} modelled_device;

void modelled_free(modelled_device *self);

/* Steps until `now`, and returns the number of steps. */
uint64_t modelled_run(modelled_device *self, double now);

/* Makes no steps for that long. */
void modelled_hold(modelled_device *self, double seconds);

/* When its status will next change by itself; INFINITY if never. */
double modelled_next_change(const modelled_device *self, double now);
rank_status modelled_status(const modelled_device *self, double now);

/* Pauses to make items spare, or finds that it is barren. */
void modelled_shed(modelled_device *self, double now);

/* New memory with up to `most` items. */
item_list modelled_take(modelled_device *self, ship_reason reason, uint64_t most);
void modelled_put(modelled_device *self, const item_list *items);

/* The steps in all of its items, counted from the items themselves. */
uint64_t modelled_count_work(modelled_device *self);

#endif
