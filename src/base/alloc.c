#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"

/* Holds a huge page of 2 MiB wherever it starts. */
#define LEAST_HUGE_BYTES (4 * MIB)

static void *checked(void *memory)
{
    if (memory == NULL) {
        fputs("spillway: out of host memory\n", stderr);
        _exit(STATUS_FAILED);
    }
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, GREATER(count, 1), GREATER(size, 1)));
}

/* Advice for less than the block's whole mapping would split that, and realloc would then have to
 * copy. */
void alloc_prefer_huge_pages(void *memory)
{
    size_t size = malloc_usable_size(memory);
    size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    if (size >= LEAST_HUGE_BYTES)
        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
}

void *alloc_copy(const void *bytes, size_t size)
{
    char *copy = alloc_zeroed(size + 1, 1);
    alloc_prefer_huge_pages(copy);
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *alloc_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *alloc_grow(void *memory, size_t needed, size_t *room, size_t size)
{
    if (memory != NULL && needed <= *room)
        return memory;
    *room = GREATER(needed, 2 * *room);
    return alloc_resize(memory, *room, size);
}
