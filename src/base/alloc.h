/* Memory for bookkeeping. These calls end the process when there is none, so whatever grows with
 * the user's input or queue is allocated elsewhere, with a check. Release everything with free. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

void *alloc_zeroed(size_t count, size_t size) RETURNS_MEMORY;
void *alloc_resize(void *memory, size_t count, size_t size) RETURNS_MEMORY;

/* For any block from malloc. Huge pages are several times quicker to fault in, to pin, to free, and
 * to read at random. */
void alloc_prefer_huge_pages(void *memory);

/* A copy with a zero byte after it, so that a copy of text is a string. */
void *alloc_copy(const void *bytes, size_t size) RETURNS_MEMORY;
char *alloc_format(const char *format, ...) PRINTF_LIKE(1) RETURNS_MEMORY;

/* A growing array: `LIST(int) numbers = {0}; LIST_ADD(numbers, 7); free(numbers.at);` */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, room;                                                                        \
    }
#define LIST_ADD(list, ...)                                                                        \
    ((list).at = alloc_grow((list).at, (list).count + 1, &(list).room, sizeof *(list).at),         \
     (list).at[(list).count] = (__VA_ARGS__), (void)(list).count++)

/* Makes `*room` at least `needed`, in steps that keep the total copying linear. */
void *alloc_grow(void *memory, size_t needed, size_t *room, size_t size) RETURNS_MEMORY;

#endif
