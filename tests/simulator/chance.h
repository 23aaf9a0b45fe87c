/* Random choices. Each takes the state of the one generator that a simulation has. */
#ifndef SIMULATOR_CHANCE_H
#define SIMULATOR_CHANCE_H

#include <math.h>
#include <stdbool.h>

#include "base/random.h"

static inline double chance_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(random_next(state) >> 11U);
}

static inline bool chance_of(uint64_t *state, double probability)
{
    return chance_between(state, 0, 1) < probability;
}

/* Each order of magnitude is as likely as any other. */
static inline double chance_scale(uint64_t *state, double low, double high)
{
    return low * pow(high / low, chance_between(state, 0, 1));
}

#endif
