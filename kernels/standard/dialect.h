/* NVRTC compiles C++, and reads this first. It supplies the words of C and GCC that C++ lacks. */
#ifndef STANDARD_DIALECT_H
#define STANDARD_DIALECT_H

#define restrict __restrict__
#define register
#define typeof __typeof__
#define _Bool bool
#define _Static_assert static_assert
#define _Alignas alignas
#define _Alignof alignof
#define _Noreturn

#define __builtin_popcount(word) __popc(word)
#define __builtin_popcountl(word) __popcll(word)
#define __builtin_popcountll(word) __popcll(word)
#define __builtin_parity(word) (__popc(word) & 1)
#define __builtin_parityll(word) (__popcll(word) & 1)
#define __builtin_clz(word) __clz(word)
#define __builtin_clzl(word) __clzll(word)
#define __builtin_clzll(word) __clzll(word)
#define __builtin_ctz(word) __clz(__brev(word))
#define __builtin_ctzl(word) __clzll(__brevll(word))
#define __builtin_ctzll(word) __clzll(__brevll(word))
#define __builtin_ffs(word) __ffs(word)
#define __builtin_ffsl(word) __ffsll(word)
#define __builtin_ffsll(word) __ffsll(word)
#define __builtin_bswap32(word) __byte_perm(word, 0, 0x0123)

/* NVRTC has one, over a small heap that thousands of threads would wait for and exhaust. */
#define malloc(size) spw_steps_have_no_malloc

#endif
