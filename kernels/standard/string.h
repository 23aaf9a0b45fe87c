/* <string.h> for NVRTC, which has memcpy and memset built in. */
#ifndef STANDARD_STRING_H
#define STANDARD_STRING_H

#include <stddef.h>

static __device__ inline int memcmp(const void *one, const void *other, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        int difference = ((const unsigned char *)one)[i] - ((const unsigned char *)other)[i];
        if (difference != 0)
            return difference;
    }
    return 0;
}

static __device__ inline void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

static __device__ inline size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length] != 0)
        length++;
    return length;
}

#endif
