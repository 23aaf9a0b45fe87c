/* Lane primitives on a GPU. */
#ifndef SCHEDULER_LANES_GPU_H
#define SCHEDULER_LANES_GPU_H

#define SPW_LANES 32U
#define SPW_ALL_LANES 0xffffffffU

SPW_INLINE uint32_t spw_ballot(bool value)
{
    return __ballot_sync(SPW_ALL_LANES, value);
}

SPW_INLINE uint32_t spw_shuffle(uint32_t value, uint32_t lane)
{
    return __shfl_sync(SPW_ALL_LANES, value, lane);
}

SPW_INLINE void spw_sync_warp(void)
{
    __syncwarp();
}

SPW_INLINE bool spw_sync_block(bool value)
{
    return __syncthreads_or(value);
}

/* The compiler would rather work out an address in shared memory anew at each use, in the innermost
 * loop too. It cannot do that with the outcome of a shuffle. */
SPW_INLINE char *spw_hold_address(void *shared, uint32_t lane)
{
    return (char *)__cvta_shared_to_generic(spw_shuffle(__cvta_generic_to_shared(shared), lane));
}

/* The same for an address in device memory that all lanes share. */
SPW_INLINE void *spw_hold_device_address(void *address)
{
    return __cvta_global_to_generic(
        __shfl_sync(SPW_ALL_LANES, __cvta_generic_to_global(address), 0));
}

#if __CUDA_ARCH__ >= 800
#define SPW_WARP_REDUCE(operation, value) __reduce_##operation##_sync(SPW_ALL_LANES, value)
#endif

SPW_INLINE uint32_t spw_load(const uint32_t *word)
{
    uint32_t value;
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word));
    return value;
}

SPW_INLINE uint64_t spw_load64(const uint64_t *word)
{
    uint64_t value;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word));
    return value;
}

SPW_INLINE uint32_t spw_load_acquire(const uint32_t *word)
{
    uint32_t value;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

SPW_INLINE void spw_store(uint32_t *word, uint32_t value)
{
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}

SPW_INLINE void spw_store_release(uint32_t *word, uint32_t value)
{
    asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}

SPW_INLINE void spw_or_release(uint32_t *word, uint32_t value)
{
    asm volatile("red.release.gpu.or.b32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}

SPW_INLINE uint32_t spw_fetch_and_acquire(uint32_t *word, uint32_t value)
{
    uint32_t old;
    asm volatile("atom.acquire.gpu.and.b32 %0, [%1], %2;"
                 : "=r"(old)
                 : "l"(word), "r"(value)
                 : "memory");
    return old;
}

SPW_INLINE uint32_t spw_fetch_add(uint32_t *word, uint32_t value)
{
    return atomicAdd(word, value);
}

SPW_INLINE uint64_t spw_fetch_add64(uint64_t *word, uint64_t value)
{
    return atomicAdd((unsigned long long *)word, (unsigned long long)value);
}

SPW_INLINE int64_t spw_fetch_min64(int64_t *word, int64_t value)
{
    return atomicMin((long long *)word, (long long)value);
}

SPW_INLINE int64_t spw_fetch_max64(int64_t *word, int64_t value)
{
    return atomicMax((long long *)word, (long long)value);
}

SPW_INLINE uint32_t spw_block_fetch_add(uint32_t *word, uint32_t value)
{
    return atomicAdd(word, value);
}

SPW_INLINE uint32_t spw_block_fetch_or(uint32_t *word, uint32_t value)
{
    return atomicOr(word, value);
}

#define SPW_LIGHT_REST_NS 400U
#define SPW_DEEP_REST_NS 4000U
#define SPW_LIGHT_RESTS 256U

/* An idle warp shares its scheduler with busy ones, so it sleeps between looks. One that is the
 * first choice for urgent items sleeps lightly. */
SPW_INLINE void spw_rest(uint32_t looks, bool first_choice)
{
    __nanosleep(first_choice && looks < SPW_LIGHT_RESTS ? SPW_LIGHT_REST_NS : SPW_DEEP_REST_NS);
}

/* True of a 2 GHz clock, which is near enough, and far cheaper to read than the global timer. */
SPW_INLINE uint64_t spw_nanoseconds(void)
{
    return (uint64_t)clock64() / 2;
}

#endif
