/* Keeping results, and the bound of an optimisation.
 *
 * A keep never fails. The buffer has slack beyond its room for one more batch of steps from every
 * worker, and a worker whose result passes the room leaves. */
#ifndef SCHEDULER_RESULTS_H
#define SCHEDULER_RESULTS_H

SPW_INLINE int64_t spw_bound(spw_context *context)
{
    return SPW_SENSE < 0 ? -context->bound : context->bound;
}

#ifdef SPW_KEEPS

#define SPW_WHOLE_WORDS(bytes) (((bytes) + 7) / 8 * 8)

#ifdef SPW_LIST
#define SPW_LIST_TYPE(unused, type, name, most) type
#define SPW_LIST_MOST(unused, type, name, most) (most)
typedef SPW_APPLY(SPW_LIST_TYPE, 0, SPW_LIST) spw_element;
#define SPW_MOST_ELEMENTS ((uint32_t)SPW_APPLY(SPW_LIST_MOST, 0, SPW_LIST))
#define SPW_LIST_AT (SPW_WHOLE_WORDS(sizeof(spw_result)) + sizeof(uint64_t))
#define SPW_RECORD_BYTES(length) (SPW_LIST_AT + SPW_WHOLE_WORDS((length) * sizeof(spw_element)))
#else
#define SPW_MOST_ELEMENTS 0U
#define SPW_RECORD_BYTES(length) sizeof(spw_result)
#endif

#define SPW_RESULT_SLACK (SPW_BATCH * (SPW_KEEPS)*SPW_RECORD_BYTES(SPW_MOST_ELEMENTS))
_Static_assert(SPW_RESULT_SLACK < 1U << 30U, "one step keeps too much: lower SPW_KEEPS");

/* Whether the result beats the bound, which it then tightens. For the best K, only the host knows
 * the K-th score, so the bound is left to it. */
SPW_INLINE bool spw_is_wanted(spw_context *context, const spw_result *result)
{
#if SPW_SENSE
    const int all_best = 0;
    const int best_few = 2;
    int64_t score = SPW_SENSE * (int64_t)result->SPW_SCORE;
    if (score >= context->bound || SPW_KEEP_BEST == best_few)
        return score < context->bound;
    int64_t tighter = SPW_KEEP_BEST == all_best ? score + 1 : score;
    int64_t old = 0;
    if (spw_lane(context) == 0)
        old = spw_fetch_min64(&context->launch->control->bound, tighter);
    old = spw_broadcast(context, old, 0);
    context->bound = old < tighter ? old : tighter;
    context->halt |= SPW_KEEP_BEST < all_best;
    return score < old;
#else
    (void)context;
    (void)result;
    return true;
#endif
}

SPW_INLINE void spw_append_result(spw_context *context, const spw_result *result, const void *list,
                                  uint32_t length)
{
    const spw_launch *launch = context->launch;
    if (launch->mode == SPW_EXPAND) {
        spw_weigh_result(context);
        return;
    }
    uint64_t size = SPW_RECORD_BYTES(length);
    uint64_t at = 0;
    if (spw_lane(context) == 0)
        at = spw_fetch_add64(&launch->control->result_bytes, size);
    at = (uint64_t)spw_broadcast(context, (int64_t)at, 0);
    context->halt |= at + size > launch->result_room;

    char *record = (char *)launch->results + at;
    SPW_TEAM_ASSIGN(context, spw_result, (spw_result *)(void *)record, result);
#ifdef SPW_LIST
    if (spw_lane(context) == 0)
        ((uint64_t *)(void *)(record + SPW_LIST_AT))[-1] = length;
    spw_team_copy(context, record + SPW_LIST_AT, list, length * (uint32_t)sizeof(spw_element),
                  sizeof(spw_element));
#else
    (void)list;
    (void)length;
#endif
}

SPW_INLINE void spw_keep_record(spw_context *context, uint32_t most, const spw_result *result,
                                const void *list, uint32_t length)
{
    spw_barrier(context);
    if (++context->keeps > most)
        spw_fail(context, "a step kept more results than SPW_KEEPS allows", most);
    else if (length > SPW_MOST_ELEMENTS)
        spw_fail(context, "a step kept a list longer than SPW_LIST allows", length);
    else if (spw_is_wanted(context, result))
        spw_append_result(context, result, list, length);
    spw_barrier(context);
}

#else
#define SPW_RESULT_SLACK 0U
#if SPW_SENSE
#error "an optimisation needs an SPW_RESULT and SPW_KEEPS"
#endif
#endif

#endif
