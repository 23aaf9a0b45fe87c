/* Instructions that C has no word for, each with a portable form that gives the same bits. */
#ifndef SPILLWAY_INTRINSICS_H
#define SPILLWAY_INTRINSICS_H

#include <stdbool.h>
#include <stdint.h>

#define SPW_PRAGMA(text) _Pragma(#text)

/* SPW_INLINE starts a helper function; SPW_UNROLL stands before a loop of constant length, so that
 * the arrays it indexes stay in registers; SPW_NO_UNROLL keeps a loop rolled. */
#ifdef __CUDACC__
#define SPW_GPU 1
#define SPW_INLINE static __device__ __forceinline__
#define SPW_UNROLL SPW_PRAGMA(unroll)
#define SPW_NO_UNROLL SPW_PRAGMA(unroll 1)
#define SPW_GPU_OR_CPU(gpu, cpu) (gpu)
#else
#define SPW_GPU 0
#define SPW_INLINE static inline __attribute__((always_inline, unused))
#define SPW_UNROLL SPW_PRAGMA(GCC unroll 128)
#define SPW_NO_UNROLL SPW_PRAGMA(GCC unroll 1)
#define SPW_GPU_OR_CPU(gpu, cpu) (cpu)
#endif

SPW_INLINE uint32_t spw_popcount(uint32_t word)
{
    return (uint32_t)SPW_GPU_OR_CPU(__popc(word), __builtin_popcount(word));
}

SPW_INLINE uint32_t spw_popcount64(uint64_t word)
{
    return (uint32_t)SPW_GPU_OR_CPU(__popcll(word), __builtin_popcountll(word));
}

/* The position of the lowest or the highest set bit of a word that is not zero. */
SPW_INLINE uint32_t spw_lowest_bit(uint32_t word)
{
    return (uint32_t)SPW_GPU_OR_CPU(__clz(__brev(word)), __builtin_ctz(word));
}

SPW_INLINE uint32_t spw_lowest_bit64(uint64_t word)
{
    return (uint32_t)SPW_GPU_OR_CPU(__ffsll(word) - 1, __builtin_ctzll(word));
}

SPW_INLINE uint32_t spw_highest_bit(uint32_t word)
{
    return 31U - (uint32_t)SPW_GPU_OR_CPU(__clz(word), __builtin_clz(word));
}

SPW_INLINE uint32_t spw_highest_bit64(uint64_t word)
{
    return 63U - (uint32_t)SPW_GPU_OR_CPU(__clzll(word), __builtin_clzll(word));
}

/* The low word of the 64 bits high:low, shifted right by `shift` modulo 32. */
SPW_INLINE uint32_t spw_shift_pair(uint32_t high, uint32_t low, uint32_t shift)
{
    return SPW_GPU_OR_CPU(__funnelshift_r(low, high, shift),
                          (uint32_t)((((uint64_t)high << 32U) | low) >> (shift & 31U)));
}

SPW_INLINE uint32_t spw_rotate_left(uint32_t word, uint32_t shift)
{
    return SPW_GPU_OR_CPU(__funnelshift_l(word, word, shift),
                          (word << (shift & 31U)) | (word >> (-shift & 31U)));
}

/* max(a + b, c) */
SPW_INLINE int32_t spw_add_max(int32_t a, int32_t b, int32_t c)
{
    return SPW_GPU_OR_CPU(__viaddmax_s32(a, b, c), a + b > c ? a + b : c);
}

/* max(a + b, c) in each signed 16-bit half */
SPW_INLINE uint32_t spw_add_max_halves(uint32_t a, uint32_t b, uint32_t c)
{
#if SPW_GPU
    return __viaddmax_s16x2(a, b, c);
#else
    /* As vectors, so that a chain of these stays in vector registers. */
    typedef uint16_t wrapping __attribute__((vector_size(4)));
    typedef int16_t halves __attribute__((vector_size(4)));
    halves sum = (halves)((wrapping)a + (wrapping)b);
    halves most = (halves)c;
    for (int half = 0; half < 2; half++)
        most[half] = (int16_t)(sum[half] > most[half] ? sum[half] : most[half]);
    return (uint32_t)most;
#endif
}

#endif
