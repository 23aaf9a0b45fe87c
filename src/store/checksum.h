/* The hash behind every checksum and the digest. It is part of the file format. It guards against
 * accidents, not forgery, and is inline because it runs once for each result. */
#ifndef STORE_CHECKSUM_H
#define STORE_CHECKSUM_H

#include <stdint.h>
#include <string.h>

/* The first bits of the fractions of the square roots of 3, 5 and 7. */
#define CHECKSUM_A UINT64_C(0xbb67ae8584caa73b)
#define CHECKSUM_B UINT64_C(0x3c6ef372fe94f82b)
#define CHECKSUM_C UINT64_C(0xa54ff53a5f1d36f1)

static inline uint64_t checksum_fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64U);
}

/* Up to 8 bytes as a little-endian number. Overlapping loads spare a call of memcpy. */
static inline uint64_t checksum_word(const unsigned char *bytes, size_t size)
{
    if (size >= sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        return word;
    }
    if (size >= sizeof(uint32_t)) {
        uint32_t low;
        uint32_t high;
        memcpy(&low, bytes, sizeof low);
        memcpy(&high, bytes + size - sizeof high, sizeof high);
        return low | (uint64_t)high << 8 * (size - sizeof high);
    }
    uint64_t middle = (uint64_t)bytes[size / 2] << 8 * (size / 2);
    return bytes[0] | middle | (uint64_t)bytes[size - 1] << 8 * (size - 1);
}

static inline uint64_t checksum_of(uint64_t seed, const void *memory, size_t size)
{
    const unsigned char *bytes = memory;
    uint64_t state = seed ^ CHECKSUM_B;
    size_t left = size;
    for (; left >= 16; left -= 16, bytes += 16)
        state = checksum_fold(checksum_word(bytes, 8) ^ CHECKSUM_A,
                              checksum_word(bytes + 8, 8) ^ state);
    if (left > 0) {
        uint64_t high = left > 8 ? checksum_word(bytes + 8, left - 8) : 0;
        state = checksum_fold(checksum_word(bytes, left) ^ CHECKSUM_A, high ^ state);
    }
    return checksum_fold(state ^ size, CHECKSUM_C);
}

#endif
