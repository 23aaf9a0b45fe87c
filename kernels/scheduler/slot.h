/* A slot holds one item of any kind, and moves as the widest words that its size allows. */
#ifndef SCHEDULER_SLOT_H
#define SCHEDULER_SLOT_H

#define SPW_KIND_MEMBER(unused, kind, width, step) kind as_##kind;
#define SPW_KIND_TAG(unused, kind, width, step) SPW_TAG_##kind,

enum {
    SPW_EACH_KIND(SPW_KIND_TAG, 0) SPW_KIND_COUNT
};

#if SPW_SEVERAL_KINDS
typedef struct {
    union {
        SPW_EACH_KIND(SPW_KIND_MEMBER, 0)
    };
    uint32_t tag;
} spw_slot;
#define SPW_TAG_OF(slot) ((slot)->tag)
#define SPW_SET_TAG(slot, value) ((slot)->tag = (value))
#else
typedef struct {
    SPW_EACH_KIND(SPW_KIND_MEMBER, 0)
} spw_slot;
#define SPW_TAG_OF(slot) ((void)(slot), 0U)
#define SPW_SET_TAG(slot, value) ((void)(slot), (void)(value))
#endif

#define SPW_OR_IS_OF_WIDTH(wanted, kind, width, step)                                              \
    || ((width) == (wanted) && SPW_TAG_OF(spw_current) == SPW_TAG_##kind)

SPW_INLINE bool spw_is_of_width(const spw_slot *spw_current, uint32_t spw_width)
{
    return false SPW_EACH_KIND(SPW_OR_IS_OF_WIDTH, spw_width);
}

_Static_assert(sizeof(spw_slot) <= 16384, "an item holds at most 16 KiB");

#define SPW_WORD_BYTES (sizeof(spw_slot) % 16 == 0 ? 16 : sizeof(spw_slot) & (0 - sizeof(spw_slot)))

#if SPW_GPU
// clang-format off
template <int bytes> struct spw_word_of { typedef uint8_t type; };
template <> struct spw_word_of<2> { typedef uint16_t type; };
template <> struct spw_word_of<4> { typedef uint32_t type; };
template <> struct spw_word_of<8> { typedef uint2 type; };
template <> struct spw_word_of<16> { typedef uint4 type; };
// clang-format on
typedef spw_word_of<SPW_WORD_BYTES>::type spw_word;
#elif SPW_EMULATED
typedef struct {
    unsigned char bytes[SPW_WORD_BYTES];
} spw_word;
#else
typedef spw_slot spw_word;
#endif

#define SPW_WORDS ((uint32_t)(sizeof(spw_slot) / sizeof(spw_word)))

/* An item that one lane holds. */
typedef union {
    spw_slot slot;
    spw_word words[SPW_WORDS];
} spw_held;

/* Longer items do not fit in registers, so unrolling their copies would only slow the compiler. */
#define SPW_MOST_UNROLLED_WORDS 48U

/* One lane copies a slot whose words lie the given number of words apart. */
SPW_INLINE void spw_copy_slot(spw_word *to, uint32_t to_stride, const spw_word *from,
                              uint32_t from_stride)
{
    if (SPW_WORDS <= SPW_MOST_UNROLLED_WORDS) {
        spw_held passing;
        SPW_UNROLL
        for (size_t word = 0; word < SPW_WORDS; word++)
            passing.words[word] = from[word * from_stride];
        SPW_UNROLL
        for (size_t word = 0; word < SPW_WORDS; word++)
            to[word * to_stride] = passing.words[word];
    } else {
        SPW_NO_UNROLL
        for (size_t word = 0; word < SPW_WORDS; word++)
            to[word * to_stride] = from[word * from_stride];
    }
}

/* A warp moves many slots with a lane to a slot, or long ones with a lane to a word:
 * SPW_FOR_SLOTS(i, count, lane) spw_move_slot(...). */
#if SPW_GPU
#define SPW_KEEP_ROLLED SPW_NO_UNROLL
#else
#define SPW_KEEP_ROLLED
#endif
#define SPW_BY_WORD (SPW_HAS_WIDE && SPW_WORDS >= 8)
#define SPW_FOR_SLOTS(i, count, lane)                                                              \
    SPW_KEEP_ROLLED                                                                                \
    for (uint32_t i = SPW_BY_WORD ? 0 : (lane); (i) < (count); (i) += SPW_BY_WORD ? 1 : SPW_LANES)

SPW_INLINE void spw_move_slot(uint32_t lane, spw_word *to, uint32_t to_stride, const spw_word *from,
                              uint32_t from_stride)
{
    if (SPW_BY_WORD) {
        for (size_t word = lane; word < SPW_WORDS; word += SPW_LANES)
            to[word * to_stride] = from[word * from_stride];
    } else {
        spw_copy_slot(to, to_stride, from, from_stride);
    }
}

#endif
