/* The primitives that single and emulated lanes share. A block is one thread of the host. */
#ifndef SCHEDULER_LANES_CPU_H
#define SCHEDULER_LANES_CPU_H

#include <sched.h>
#include <time.h>

SPW_INLINE uint32_t spw_load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

SPW_INLINE uint64_t spw_load64(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

SPW_INLINE uint32_t spw_load_acquire(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

SPW_INLINE void spw_store(uint32_t *word, uint32_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

SPW_INLINE void spw_store_release(uint32_t *word, uint32_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

SPW_INLINE void spw_or_release(uint32_t *word, uint32_t value)
{
    __atomic_fetch_or(word, value, __ATOMIC_RELEASE);
}

SPW_INLINE uint32_t spw_fetch_and_acquire(uint32_t *word, uint32_t value)
{
    return __atomic_fetch_and(word, value, __ATOMIC_ACQUIRE);
}

SPW_INLINE uint32_t spw_fetch_add(uint32_t *word, uint32_t value)
{
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

SPW_INLINE uint64_t spw_fetch_add64(uint64_t *word, uint64_t value)
{
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

SPW_INLINE int64_t spw_fetch_extreme(int64_t *word, int64_t value, bool highest)
{
    int64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (
        (highest ? value > old : value < old) &&
        !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return old;
}

SPW_INLINE int64_t spw_fetch_min64(int64_t *word, int64_t value)
{
    return spw_fetch_extreme(word, value, false);
}

SPW_INLINE int64_t spw_fetch_max64(int64_t *word, int64_t value)
{
    return spw_fetch_extreme(word, value, true);
}

SPW_INLINE uint32_t spw_block_fetch_add(uint32_t *word, uint32_t value)
{
    *word += value;
    return *word - value;
}

SPW_INLINE uint32_t spw_block_fetch_or(uint32_t *word, uint32_t value)
{
    uint32_t old = *word;
    *word |= value;
    return old;
}

SPW_INLINE char *spw_hold_address(void *shared, uint32_t lane)
{
    (void)lane;
    return shared;
}

SPW_INLINE void *spw_hold_device_address(void *address)
{
    return address;
}

/* Work usually comes within microseconds. When it does not, the core is left to others. */
SPW_INLINE void spw_rest_thread(uint32_t looks)
{
    const struct timespec nap = {.tv_nsec = 20000};
    if (looks < 64)
        sched_yield();
    else
        nanosleep(&nap, NULL);
}

SPW_INLINE uint64_t spw_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* What each thread of a block runs. */
typedef void spw_thread_body(const spw_launch *launch, uint32_t block, uint32_t thread,
                             void *shared);

#endif
