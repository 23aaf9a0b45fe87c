/* Under `spillway check`: ends the run when a pushed item or a kept result holds an address. Such a
 * record works in one process, and fails once it has moved to another rank or through a file. */
#ifndef SPILLWAY_CHECKING_H
#define SPILLWAY_CHECKING_H

#include "step.h"

/* From the C library, whose header would bring names that a workload may use itself. */
int spw_mincore(void *start, size_t length, unsigned char *resident) __asm__("mincore");

/* Linux puts stacks, heaps and libraries above this. Below it lie small numbers, and the terabytes
 * that a sanitizer maps. */
#define SPW_LEAST_ADDRESS ((uint64_t)1 << 45U)

/* What one thread has seen at one call of spw_push or spw_keep. */
typedef struct {
    spw_record layout;
    bool described;
    bool judged[SPW_MOST_FIELDS];
} spw_watch;

SPW_INLINE bool spw_is_mapped(uint64_t address)
{
    unsigned char resident = 0;
    for (uint64_t page = 1U << 12U; page <= 1U << 16U; page <<= 4U) { /* both usual page sizes */
        if (spw_mincore((void *)(address & ~(page - 1)), 1, &resident) == 0)
            return true;
    }
    return false;
}

/* Only the first large value of a field is judged. Among millions of hashes or bit masks, some
 * would be addresses by chance. */
static inline bool spw_holds_address(spw_watch *watch, uint32_t index, const void *record)
{
    const spw_field *field = &watch->layout.fields[index];
    if (watch->judged[index] || field->size != sizeof(void *) || field->type == SPW_FLOATING)
        return false;
    for (uint32_t i = 0; i == 0 || i < field->length; i++) {
        uint64_t value = ((const uint64_t *)((const char *)record + field->offset))[i];
        if (value >= SPW_LEAST_ADDRESS) {
            watch->judged[index] = true;
            return spw_is_mapped(value);
        }
    }
    return false;
}

static inline const void *spw_watched(spw_context *context, spw_watch *watch, const void *record)
{
    for (uint32_t i = 0; i < watch->layout.field_count; i++) {
        if (spw_holds_address(watch, i, record))
            spw_fail(context,
                     "a pushed or kept record holds a pointer, which means nothing on another rank "
                     "or after a resume; store an index instead, in its field number",
                     i + 1);
    }
    return record;
}

#define SPW_WATCHED(context, type, record)                                                         \
    ({                                                                                             \
        static _Thread_local spw_watch spw_seen;                                                   \
        if (!spw_seen.described)                                                                   \
            spw_describe_##type(&spw_seen.layout);                                                 \
        spw_seen.described = true;                                                                 \
        spw_watched(context, &spw_seen, record);                                                   \
    })

#undef spw_push
#undef spw_push_as
#undef spw_keep
#define spw_push(context, item) spw_push_spw_item(context, SPW_WATCHED(context, spw_item, item))
#define spw_push_as(context, kind, item) spw_push_##kind(context, SPW_WATCHED(context, kind, item))
#define spw_keep(context, result)                                                                  \
    spw_keep_record(context, SPW_KEEPS, SPW_WATCHED(context, spw_result, result), NULL, 0)

#endif
