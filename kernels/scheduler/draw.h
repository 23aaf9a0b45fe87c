/* Random numbers, for the scheduler and the host alike. */
#ifndef SCHEDULER_DRAW_H
#define SCHEDULER_DRAW_H

#include "../spillway/intrinsics.h"

#define SPW_DRAW_STRIDE 0x9e3779b97f4a7c15U

/* The term with this number in the SplitMix64 sequence of `seed`, which may be anything. */
SPW_INLINE uint64_t spw_draw(uint64_t seed, uint64_t number)
{
    uint64_t bits = seed + number * SPW_DRAW_STRIDE;
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
}

#endif
