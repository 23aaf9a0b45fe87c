/* SHA-1 (FIPS 180) of the two short messages that UTS hashes. */
#ifndef UTS_SHA1_H
#define UTS_SHA1_H

#include <spillway/intrinsics.h>

#define SHA1_END_MARK 0x80000000U

/* The earlier rounds have many constant terms, which fold. */
#define FIRST_MULTIPLIED 16

/* Hashes the one block that starts with `five` words and two more, and holds `bits` of message.
 * `one` is 1. If the compiler cannot tell, a GPU does the additions on its multiplier, which is
 * otherwise idle, beside the logic and the rotations. */
SPW_INLINE void sha1_of_block(uint32_t *digest, const uint32_t *five, uint32_t sixth,
                              uint32_t seventh, uint32_t bits, uint32_t one)
{
    const uint32_t start[5] = {0x67452301U, 0xefcdab89U, 0x98badcfeU, 0x10325476U, 0xc3d2e1f0U};
    const uint32_t constants[4] = {0x5a827999U, 0x6ed9eba1U, 0x8f1bbcdcU, 0xca62c1d6U};
    uint32_t schedule[80] = {five[0], five[1], five[2], five[3], five[4], sixth, seventh};
    schedule[15] = bits;
    uint32_t a = start[0];
    uint32_t b = start[1];
    uint32_t c = start[2];
    uint32_t d = start[3];
    uint32_t e = start[4];
    SPW_UNROLL
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            schedule[t] = spw_rotate_left(
                schedule[t - 3] ^ schedule[t - 8] ^ schedule[t - 14] ^ schedule[t - 16], 1);
        uint32_t mixed = t < 20        ? d ^ (b & (c ^ d))
                         : t / 20 == 2 ? (b & c) | (d & (b | c))
                                       : b ^ c ^ d;
        uint32_t unit = t >= FIRST_MULTIPLIED ? one : 1;
        /* A known constant would be added last, and part the rotation from its addition. */
        uint32_t constant = constants[t / 20] ^ (unit - 1);
        uint32_t sum = mixed * unit + (schedule[t] * unit + (e + constant));
        uint32_t fresh = spw_rotate_left(a, 5) + sum;
        e = d;
        d = c;
        c = spw_rotate_left(b, 30);
        b = a;
        a = fresh;
    }
    digest[0] = start[0] + a;
    digest[1] = start[1] + b;
    digest[2] = start[2] + c;
    digest[3] = start[3] + d;
    digest[4] = start[4] + e;
}

SPW_INLINE void sha1_of_root(uint32_t *digest, uint32_t seed)
{
    const uint32_t message[5] = {0, 0, 0, 0, seed};
    sha1_of_block(digest, message, SHA1_END_MARK, 0, 160, 1);
}

SPW_INLINE void sha1_of_child(uint32_t *digest, const uint32_t *parent, uint32_t number,
                              uint32_t one)
{
    sha1_of_block(digest, parent, number, SHA1_END_MARK, 192, one);
}

/* Computes `digest` once more. The compiler must not see that it will come out the same. */
SPW_INLINE void sha1_again(uint32_t *digest, const uint32_t *parent, uint32_t number)
{
    volatile uint32_t earlier = digest[0] ^ digest[1] ^ digest[2] ^ digest[3] ^ digest[4];
    volatile uint32_t hidden = number;
    (void)earlier;
    sha1_of_child(digest, parent, hidden, 1);
}

#endif
