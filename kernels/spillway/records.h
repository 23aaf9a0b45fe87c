/* Turns a list of named fields into a struct and a function that describes it to the host. */
#ifndef SPILLWAY_RECORDS_H
#define SPILLWAY_RECORDS_H

#include "intrinsics.h"
#include "shape.h"

// clang-format off
/* SPW_EACH(m, x, (a...), (b...)) expands to m(x, a...) m(x, b...). */
#define SPW_EACH(m, x, ...) SPW_JOIN(SPW_EACH_, SPW_LENGTH(__VA_ARGS__))(m, x, __VA_ARGS__)
#define SPW_JOIN(a, b) SPW_JOIN_NOW(a, b)
#define SPW_JOIN_NOW(a, b) a##b
#define SPW_OPEN(...) __VA_ARGS__
#define SPW_APPLY(m, x, a) SPW_APPLY_NOW(m, x, SPW_OPEN a)
#define SPW_APPLY_NOW(m, ...) m(__VA_ARGS__)
#define SPW_LENGTH(...) SPW_25TH(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12,  \
                                 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SPW_25TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, ...) y
#define SPW_EACH_1(m, x, a) SPW_APPLY(m, x, a)
#define SPW_EACH_2(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_1(m, x, __VA_ARGS__)
#define SPW_EACH_3(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_2(m, x, __VA_ARGS__)
#define SPW_EACH_4(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_3(m, x, __VA_ARGS__)
#define SPW_EACH_5(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_4(m, x, __VA_ARGS__)
#define SPW_EACH_6(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_5(m, x, __VA_ARGS__)
#define SPW_EACH_7(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_6(m, x, __VA_ARGS__)
#define SPW_EACH_8(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_7(m, x, __VA_ARGS__)
#define SPW_EACH_9(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_8(m, x, __VA_ARGS__)
#define SPW_EACH_10(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_9(m, x, __VA_ARGS__)
#define SPW_EACH_11(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_10(m, x, __VA_ARGS__)
#define SPW_EACH_12(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_11(m, x, __VA_ARGS__)
#define SPW_EACH_13(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_12(m, x, __VA_ARGS__)
#define SPW_EACH_14(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_13(m, x, __VA_ARGS__)
#define SPW_EACH_15(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_14(m, x, __VA_ARGS__)
#define SPW_EACH_16(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_15(m, x, __VA_ARGS__)
#define SPW_EACH_17(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_16(m, x, __VA_ARGS__)
#define SPW_EACH_18(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_17(m, x, __VA_ARGS__)
#define SPW_EACH_19(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_18(m, x, __VA_ARGS__)
#define SPW_EACH_20(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_19(m, x, __VA_ARGS__)
#define SPW_EACH_21(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_20(m, x, __VA_ARGS__)
#define SPW_EACH_22(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_21(m, x, __VA_ARGS__)
#define SPW_EACH_23(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_22(m, x, __VA_ARGS__)
#define SPW_EACH_24(m, x, a, ...) SPW_APPLY(m, x, a) SPW_EACH_23(m, x, __VA_ARGS__)

#define SPW_MEMBER(owner, ...) SPW_JOIN(SPW_MEMBER_, SPW_LENGTH(__VA_ARGS__))(__VA_ARGS__)
#define SPW_MEMBER_2(type, name) type name;
#define SPW_MEMBER_3(type, name, length) type name[length];
#define SPW_MEMBER_4(type, name, rows, columns) type name[rows][columns];

#define SPW_DESCRIBE(owner, ...) SPW_JOIN(SPW_DESCRIBE_, SPW_LENGTH(__VA_ARGS__))(owner, __VA_ARGS__)
#define SPW_DESCRIBE_2(owner, type, name) SPW_DESCRIBE_3(owner, type, name, 0)
#define SPW_DESCRIBE_3(owner, type, name, length)                                                  \
    SPW_DESCRIBE_FIELD(&record->fields[record->field_count++], type, name, length,                 \
                       offsetof(owner, name));
#define SPW_DESCRIBE_4(owner, type, name, rows, columns)                                           \
    SPW_DESCRIBE_3(owner, type, name, (rows) * (columns))
/* The casts also keep pointers and structs out of records: neither converts from 0.5. */
#define SPW_DESCRIBE_FIELD(field, type, name, length, offset)                                      \
    _Static_assert(sizeof(type) <= 8, #name ": a number has at most 64 bits; use an array");       \
    spw_fill_field(field, #name,                                                                   \
                   (double)(type)0.5 == 0.5 ? SPW_FLOATING                                         \
                   : (double)(type)-1 < 0 ? SPW_SIGNED : SPW_UNSIGNED,                             \
                   sizeof(type), length, offset)

#define SPW_RECORD(name, ...)                                                                      \
    typedef struct name {                                                                          \
        SPW_EACH(SPW_MEMBER, name, __VA_ARGS__)                                                    \
    } name;                                                                                        \
    SPW_INLINE void spw_describe_##name(spw_record *record)                                        \
    {                                                                                              \
        record->size = sizeof(name);                                                               \
        SPW_EACH(SPW_DESCRIBE, name, __VA_ARGS__)                                                  \
    }
// clang-format on

/* Copies as much of `text` as fits in `size` bytes that are already zero. */
SPW_INLINE void spw_copy_text(char *copy, const char *text, uint32_t size)
{
    SPW_NO_UNROLL
    for (uint32_t i = 0; i + 1 < size; i++) {
        if (text[i] == 0)
            break;
        copy[i] = text[i];
    }
}

SPW_INLINE void spw_fill_field(spw_field *field, const char *name, uint32_t type, uint32_t size,
                               uint32_t length, uint32_t offset)
{
    spw_copy_text(field->name, name, SPW_NAME_SIZE);
    field->type = type;
    field->size = size;
    field->length = length;
    field->offset = offset;
}

#endif
