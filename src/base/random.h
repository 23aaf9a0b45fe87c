#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include "scheduler/draw.h"

/* Any value of `*state` is a good seed. */
static inline uint64_t random_next(uint64_t *state)
{
    *state += SPW_DRAW_STRIDE;
    return spw_draw(*state, 0);
}

#endif
