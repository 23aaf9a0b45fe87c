/* What the step part of a workload defines and may call. Include <spillway.h>, not this file.
 *
 * The step part declares its records, defines spw_first and spw_step, and sets these macros:
 *
 *   SPW_PUSHES        the most items that one step pushes; default 2
 *   SPW_KEEPS         the most results that one step keeps; define it if there is an SPW_RESULT
 *   SPW_LIST          (type, name, most): each result also has a list of up to `most` numbers
 *   SPW_WIDTH         who runs one step: SPW_THREAD (default), SPW_WARP or SPW_BLOCK
 *   SPW_SHARED_BYTES  fast memory for each wide step, found with spw_shared
 *   SPW_KINDS         (kind, width, step function), ...: several kinds of item; see SPW_KIND
 *   SPW_REGISTERS     the registers that a GPU thread should use, as `spillway tune` suggests
 *   SPW_LANE_DEPTH    for steps of a few dozen instructions: gives each lane a stack of this many
 *                     items in shared memory. 8 to 16 is usual
 *
 * SPW_GPU is 1 when compiling for a GPU, and SPW_BREADTH_FIRST under --order breadth; else they
 * are 0. The layouts of items and results must depend on neither. */
#ifndef SPILLWAY_STEP_H
#define SPILLWAY_STEP_H

#include "intrinsics.h"
#include "records.h"

typedef struct spw_context spw_context;

/* ---- Records ----
 * A field is (type, name), (type, name, length) or (type, name, rows, columns), of an integer type
 * of up to 64 bits, float or double. A record has up to 24 fields. Items hold up to 16 KiB. */

/* Declares the item struct `name`, and these functions for it:
 *
 *   spw_first  (yours) fills in first item number `index`. The item starts zeroed. One thread runs
 *              it, whatever the width; it may read data and add to totals, but not push or keep.
 *   spw_step   (yours) does one item's work.
 *   spw_push   queues a copy of an item. In depth order, the item pushed last runs next. */
#define SPW_ITEM(name, ...)                                                                        \
    SPW_RECORD(name, __VA_ARGS__)                                                                  \
    typedef name spw_item;                                                                         \
    SPW_INLINE void spw_describe_spw_item(spw_record *record)                                      \
    {                                                                                              \
        spw_describe_##name(record);                                                               \
    }                                                                                              \
    SPW_INLINE void spw_first(spw_context *context, uint64_t index, spw_item *item);               \
    SPW_INLINE void spw_step(spw_context *context, const spw_item *item);                          \
    SPW_INLINE void spw_push_spw_item(spw_context *context, const spw_item *item)
#define spw_push(context, item) spw_push_spw_item(context, item)

/* For several kinds of item: declare each with SPW_KIND, list them in SPW_KINDS, and push with
 * spw_push_as. First items, from spw_first or --input, are of the kind listed first. */
#define SPW_KIND(name, ...)                                                                        \
    SPW_RECORD(name, __VA_ARGS__)                                                                  \
    SPW_INLINE void spw_push_##name(spw_context *context, const name *item)
#define spw_push_as(context, kind, item) spw_push_##kind(context, item)

/* Declares the result struct `name`. spw_keep adds a copy to the results, and spw_keep_list adds
 * one with its list. Under optimisation both drop a result that does not beat the bound, and
 * tighten the bound by one that does. */
#define SPW_RESULT(name, ...)                                                                      \
    SPW_RECORD(name, __VA_ARGS__)                                                                  \
    typedef name spw_result;                                                                       \
    SPW_INLINE void spw_describe_spw_result(spw_record *record)                                    \
    {                                                                                              \
        spw_describe_##name(record);                                                               \
    }                                                                                              \
    SPW_INLINE void spw_keep_record(spw_context *context, uint32_t most, const spw_result *result, \
                                    const void *list, uint32_t length)
#define spw_keep(context, result) spw_keep_record(context, SPW_KEEPS, result, NULL, 0)
#define spw_keep_list(context, result, list, length)                                               \
    spw_keep_record(context, SPW_KEEPS, result, list, length)

/* ---- Totals, by the names that the host part declared ---- */

#define spw_add(context, total, value) spw_add_at(context, SPW_SUM_##total, value)
#define spw_min(context, total, value) spw_raise_at(context, SPW_MIN_##total, ~(int64_t)(value))
#define spw_max(context, total, value) spw_raise_at(context, SPW_MAX_##total, value)
#define spw_add_real(context, total, value) spw_add_real_at(context, SPW_REAL_SUM_##total, value)
#define spw_count(context, total, bin)                                                             \
    spw_count_at(context, SPW_HISTOGRAM_##total, SPW_BINS_OF_##total, bin)

/* ---- Data, by the names that the host part gave; aligned to 16 bytes ---- */

#define spw_data_of(context, type, name) ((const type *)spw_data_at(context, SPW_DATA_##name))
#define spw_table_of(context, type, name) ((const type *)spw_table_at(context, SPW_TABLE_##name))

/* Memory that is this step's alone until it returns, and that starts with any contents. */
SPW_INLINE void *spw_scratch(spw_context *context); /* spw_scratch_size bytes */
SPW_INLINE void *spw_shared(spw_context *context);  /* SPW_SHARED_BYTES; wide steps only */

/* ---- Control ---- */

/* Under optimisation: only scores strictly better than this are still wanted. */
SPW_INLINE int64_t spw_bound(spw_context *context);

/* True when the run wants to pause. A long step should then push what is left, and return. */
SPW_INLINE bool spw_should_yield(spw_context *context);

/* True while over a quarter of the device's workers have no items. A step that can split its work
 * should then push the parts, and return. It reads a word that all workers share, so ask rarely. */
SPW_INLINE bool spw_should_split(spw_context *context);

/* Ends the run with "message: value". The step should return afterwards. */
SPW_INLINE void spw_fail(spw_context *context, const char *message, int64_t value);

/* ---- Wide steps ----
 * All lanes of a warp or a block run a wide step together, on one item. On the CPU there is one
 * lane, so write loops as `for (i = spw_lane(context); i < n; i += spw_lanes(context))`.
 *
 * All lanes must reach each call below, and spw_push, spw_keep and both spw_should calls, together.
 * The record that they push or keep is in scratch or shared memory, or is the same in every lane;
 * it counts once. Totals count for each lane that calls them. In a thread-wide step, there is one
 * lane. */

#define SPW_THREAD 1
#define SPW_WARP 2
#define SPW_BLOCK 3

SPW_INLINE uint32_t spw_lane(spw_context *context);
SPW_INLINE uint32_t spw_lanes(spw_context *context);

/* Waits for all lanes, and lets each read what the others wrote before. */
SPW_INLINE void spw_barrier(spw_context *context);

/* Each gives all lanes the same answer. */
SPW_INLINE bool spw_any(spw_context *context, bool value);
SPW_INLINE int64_t spw_broadcast(spw_context *context, int64_t value, uint32_t from_lane);
SPW_INLINE int64_t spw_reduce_sum(spw_context *context, int64_t value);
SPW_INLINE int64_t spw_reduce_min(spw_context *context, int64_t value);
SPW_INLINE int64_t spw_reduce_max(spw_context *context, int64_t value);
SPW_INLINE uint32_t spw_reduce_sum32(spw_context *context, uint32_t value); /* these three are */
SPW_INLINE uint32_t spw_reduce_min32(spw_context *context, uint32_t value); /* one instruction */
SPW_INLINE uint32_t spw_reduce_max32(spw_context *context, uint32_t value); /* on recent GPUs */

/* Bit i is the `value` of lane i. In a block-wide step, each warp votes by itself. */
SPW_INLINE uint32_t spw_vote(spw_context *context, bool value);

/* The rounding depends on the number of lanes. Reduce integers for identical bits everywhere. */
SPW_INLINE double spw_reduce_real(spw_context *context, double value);

/* The sum of `value` over the lanes before this one. */
SPW_INLINE uint32_t spw_prefix_sum(spw_context *context, uint32_t value);

/* Change a word of scratch or shared memory that other lanes change too; give its old value. */
SPW_INLINE uint32_t spw_atomic_add(uint32_t *word, uint32_t value);
SPW_INLINE uint32_t spw_atomic_or(uint32_t *word, uint32_t value);

/* ---- Behind the macros above ---- */

SPW_INLINE void spw_add_at(spw_context *context, uint32_t index, int64_t value);
SPW_INLINE void spw_raise_at(spw_context *context, uint32_t index, int64_t value);
SPW_INLINE void spw_add_real_at(spw_context *context, uint32_t index, double value);
SPW_INLINE void spw_count_at(spw_context *context, uint32_t first, uint32_t bins, uint32_t bin);
SPW_INLINE const void *spw_data_at(spw_context *context, uint32_t index);
SPW_INLINE const void *spw_table_at(spw_context *context, uint32_t offset);

#endif
