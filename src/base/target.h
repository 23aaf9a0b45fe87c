/* What a step is compiled for, and the code that comes out. */
#ifndef BASE_TARGET_H
#define BASE_TARGET_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    BACKEND_AUTO,
    BACKEND_GPU,
    BACKEND_CPU,
    BACKEND_LANES /* the CPU, with warps of 32 emulated lanes; slow, for tests */
} backend_kind;

/* Choices that change speed and never answers. Zero leaves one to the workload or the scheduler. */
typedef struct {
    uint32_t block_warps;   /* warps in a block */
    uint32_t blocks_per_sm; /* the most; not a matter for the compiler */
    uint32_t registers;     /* the most that a thread may use */
    uint32_t quantum;       /* steps between two looks at the other workers */
    int32_t lane_depth;     /* items in each lane's own stack; -1 for no such stacks */
} step_tuning;

/* Plain bytes without padding: ranks with equal targets can share their code. */
typedef struct {
    uint32_t backend;       /* a backend_kind, not BACKEND_AUTO */
    uint32_t architecture;  /* 90 for sm_90; on the CPU, a hash of its instruction sets */
    uint32_t breadth_first; /* 0 or 1 */
    step_tuning tuning;
} step_target;

typedef struct {
    void *bytes;
    size_t size;
} step_code;

#endif
