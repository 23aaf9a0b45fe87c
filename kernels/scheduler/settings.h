/* What the scheduler derives from the workload's macros and the prelude. */
#ifndef SCHEDULER_SETTINGS_H
#define SCHEDULER_SETTINGS_H

#ifndef SPW_PUSHES
#define SPW_PUSHES 2
#endif
#ifndef SPW_WIDTH
#define SPW_WIDTH SPW_THREAD
#endif
#ifndef SPW_SHARED_BYTES
#define SPW_SHARED_BYTES 0
#endif
#ifndef SPW_LANE_DEPTH
#define SPW_LANE_DEPTH 0
#endif
#ifndef SPW_KINDS
#define SPW_KINDS (spw_item, SPW_WIDTH, spw_step)
#endif

#define SPW_EACH_KIND(m, x) SPW_EACH(m, x, SPW_KINDS)
#define SPW_OR_HAS_WIDTH(wanted, kind, width, step) || (width) == (wanted)
#define SPW_HAS_WIDTH(width) (0 SPW_EACH_KIND(SPW_OR_HAS_WIDTH, width))
#define SPW_HAS_WIDE (SPW_HAS_WIDTH(SPW_WARP) || SPW_HAS_WIDTH(SPW_BLOCK))
#define SPW_SEVERAL_KINDS (SPW_LENGTH(SPW_KINDS) > 1)

/* Items that a worker steps at once. */
#define SPW_BATCH (SPW_HAS_WIDTH(SPW_THREAD) ? SPW_LANES : 1U)

/* Small blocks fill a multiprocessor most evenly; larger ones share one copy of large tables. */
#if SPW_EMULATED
#define SPW_BLOCK_WARPS SPW_EMULATED_WARPS
#elif !SPW_GPU
#define SPW_BLOCK_WARPS 1U
#elif SPW_TUNED_BLOCK_WARPS
#define SPW_BLOCK_WARPS SPW_TUNED_BLOCK_WARPS
#elif SPW_TABLE_BYTES > 110 * 1024
#define SPW_BLOCK_WARPS 32U
#elif SPW_TABLE_BYTES > 32 * 1024
#define SPW_BLOCK_WARPS 16U
#elif SPW_TABLE_BYTES > 12 * 1024
#define SPW_BLOCK_WARPS 8U
#else
#define SPW_BLOCK_WARPS 4U
#endif
#define SPW_BLOCK_THREADS (SPW_BLOCK_WARPS * SPW_LANES)

/* Left alone, the compiler saves registers by working values out again, in the innermost loop too.
 */
#if SPW_TUNED_REGISTERS
#undef SPW_REGISTERS
#define SPW_REGISTERS SPW_TUNED_REGISTERS
#endif
#ifdef SPW_REGISTERS
#define SPW_FITTING_BLOCKS (65536 / (SPW_REGISTERS) / SPW_BLOCK_THREADS)
#define SPW_LAUNCH_BOUNDS                                                                          \
    __launch_bounds__(SPW_BLOCK_THREADS, SPW_FITTING_BLOCKS > 0 ? SPW_FITTING_BLOCKS : 1)
#else
#define SPW_LAUNCH_BOUNDS __launch_bounds__(SPW_BLOCK_THREADS)
#endif

/* Lane stacks serve depth-first, thread-wide steps. On the CPU they cost nothing to deepen. */
#if SPW_HAS_WIDE || SPW_BREADTH_FIRST || SPW_TUNED_LANE_DEPTH < 0
#define SPW_LANE_ITEMS 0
#elif SPW_TUNED_LANE_DEPTH > 0
#define SPW_LANE_ITEMS (SPW_TUNED_LANE_DEPTH)
#elif SPW_LANES == 1
#define SPW_LANE_ITEMS 32
#else
#define SPW_LANE_ITEMS (SPW_LANE_DEPTH)
#endif

/* A worker looks at the others after a quantum of steps, which it doubles or halves to last between
 * these times: thousands of workers read one flag, and a pause waits for the slowest. */
#define SPW_SHORT_QUANTUM_NS 32000U
#define SPW_LONG_QUANTUM_NS 64000U

/* With lane stacks, the quantum while other workers wait: long enough for new items to split. */
#define SPW_EAGER_STEPS 16U

/* A lane that runs dry on its own stack waits out the quantum, which is short for that reason. */
#if SPW_TUNED_QUANTUM
#define SPW_MOST_QUANTUM SPW_TUNED_QUANTUM
#elif SPW_LANES == 1
#define SPW_MOST_QUANTUM 8192U
#else
#define SPW_MOST_QUANTUM 128U
#endif

#endif
