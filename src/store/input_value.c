#include "store/input_value.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/units.h"

enum {
    LONGEST_NUMBER = 400, /* %f of the largest double fits */
    MOST_FIVES = 27,      /* 5^27 is the last power below 2^63 */
    MOST_EXPONENT = 99999
};

/* Spreadsheets write whole numbers from here on with an exponent, and drop digits. */
#define ROUNDED_FROM 100000000000

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
    bool negative;
    bool truncated;    /* digits that were not zero did not fit */
    bool has_exponent; /* as written */
    char mark;         /* '.', ',' or 0 */
    bool like_thousands;
} decimal;

static int128 greatest(const spw_field *field)
{
    return ((int128)1 << (8 * field->size - (field->type == SPW_SIGNED))) - 1;
}

static int128 least(const spw_field *field)
{
    return field->type == SPW_SIGNED ? -greatest(field) - 1 : 0;
}

/* Copies of a constant size need no call. Hosts are little-endian. */
static value_verdict put_bits(uint64_t bits, uint32_t size, void *element)
{
    if (size == 1)
        memcpy(element, &bits, 1);
    else if (size == 2)
        memcpy(element, &bits, 2);
    else if (size == 4)
        memcpy(element, &bits, 4);
    else
        memcpy(element, &bits, 8);
    return VALUE_STORED;
}

value_verdict value_from_integer(const spw_field *field, int128 number, void *element)
{
    if (field->type == SPW_FLOATING)
        return value_from_real(field, (double)number, element);
    if (number < least(field) || number > greatest(field))
        return VALUE_TOO_LARGE;
    return put_bits((uint64_t)number, field->size, element);
}

value_verdict value_from_real(const spw_field *field, double number, void *element)
{
    if (field->type != SPW_FLOATING) {
        if (number != floor(number))
            return VALUE_NOT_WHOLE;
        if (fabs(number) > 0x1p64)
            return VALUE_TOO_LARGE;
        int128 whole = (int128)number;
        if (whole < least(field) || whole > greatest(field))
            return VALUE_TOO_LARGE;
        return put_bits((uint64_t)whole, field->size, element);
    }
    if (field->size == sizeof number) {
        memcpy(element, &number, sizeof number);
        return VALUE_STORED;
    }
    float narrow = (float)number;
    memcpy(element, &narrow, sizeof narrow);
    return isinf(narrow) && !isinf(number) ? VALUE_TOO_LARGE : VALUE_STORED;
}

static bool is_digit(char letter)
{
    return (unsigned)(letter - '0') < 10;
}

static const char *scan_digits(const char *text, const char *end, int place, decimal *number)
{
    uint64_t digits = number->digits;
    int exponent = number->exponent;
    for (; text < end && is_digit(*text); text++) {
        unsigned digit = (unsigned)(*text - '0');
        exponent += place;
        if (digits < UINT64_MAX / 10 || (digits == UINT64_MAX / 10 && digit <= UINT64_MAX % 10)) {
            digits = digits * 10 + digit;
        } else {
            exponent++;
            number->truncated |= digit != 0;
        }
    }
    number->digits = digits;
    number->exponent = exponent;
    return text;
}

static const char *skip_sign(const char *text, const char *end)
{
    return text + (text < end && (*text == '-' || *text == '+'));
}

static bool scan_exponent(const char *text, const char *end, decimal *number)
{
    const char *next = skip_sign(text, end);
    TRY(next < end);
    int exponent = 0;
    for (; next < end && is_digit(*next); next++)
        exponent = LESSER(exponent * 10 + (*next - '0'), MOST_EXPONENT);
    number->exponent += *text == '-' ? -exponent : exponent;
    number->has_exponent = true;
    return next == end;
}

static bool scan_decimal(const char *text, const char *end, decimal *number)
{
    *number = (decimal){.negative = *text == '-'};
    const char *first = skip_sign(text, end);
    const char *next = scan_digits(first, end, 0, number);
    ptrdiff_t count = next - first;
    if (next < end && (*next == '.' || *next == ',')) {
        const char *fraction = next + 1;
        number->mark = *next;
        next = scan_digits(fraction, end, -1, number);
        number->like_thousands =
            count >= 1 && count <= 3 && *first != '0' && next - fraction == 3 && next == end;
        count += next - fraction;
    }
    TRY(count > 0);
    return next == end || ((*next == 'e' || *next == 'E') && scan_exponent(next + 1, end, number));
}

static value_verdict store_whole(const spw_field *field, const decimal *number, void *element)
{
    if (number->truncated)
        return number->exponent > 0 ? VALUE_TOO_LARGE : VALUE_NOT_WHOLE;
    uint64_t digits = number->digits;
    for (int i = number->exponent; i < 0 && digits != 0; i++) {
        if (digits % 10 != 0)
            return VALUE_NOT_WHOLE;
        digits /= 10;
    }
    for (int i = 0; i < number->exponent && digits != 0; i++)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return VALUE_TOO_LARGE;
    if (number->has_exponent && number->mark != 0 && number->exponent > 0 && digits >= ROUNDED_FROM)
        return VALUE_ROUNDED;
    return value_from_integer(field, number->negative ? -(int128)digits : digits, element);
}

/* digits / 10^places, correctly rounded to the field's precision, several times as fast as strtod.
 * The quotient has 64 bits or more, and its last one stands for any remainder. */
static double divide_exactly(const spw_field *field, uint64_t digits, int places)
{
    uint64_t fives = 1;
    for (int i = 0; i < places; i++)
        fives *= 5;
    int shift = 64 + __builtin_clzll(digits | 1U);
    uint128 scaled = (uint128)digits << shift;
    uint128 quotient = scaled / fives;
    quotient |= quotient * fives != scaled;
    double rounded = field->size == sizeof(float) ? (double)(float)quotient : (double)quotient;
    return ldexp(rounded, -shift - places);
}

/* Everything rare: long or extreme reals, infinities, hexadecimal, and truth values. */
static value_verdict store_by_library(const spw_field *field, const char *text, const char *end,
                                      void *element)
{
    char copy[LONGEST_NUMBER + 1];
    *(char *)mempcpy(copy, text, (size_t)(end - text)) = 0;
    if (strcasecmp(copy, "true") == 0 || strcasecmp(copy, "false") == 0)
        return value_from_integer(field, strcasecmp(copy, "true") == 0, element);

    char *stop = copy;
    errno = 0;
    if (field->type != SPW_FLOATING) {
        uint64_t bits = strncasecmp(copy, "0x", 2) == 0 ? strtoull(copy, &stop, 16) : 0;
        if (stop != copy + (end - text))
            return VALUE_NO_NUMBER;
        return errno == ERANGE ? VALUE_TOO_LARGE : value_from_integer(field, bits, element);
    }
    char *comma = strchr(copy, ',');
    if (comma != NULL)
        *comma = '.';
    double number =
        field->size == sizeof(float) ? (double)strtof(copy, &stop) : strtod(copy, &stop);
    if (stop != copy + (end - text))
        return VALUE_NO_NUMBER;
    return errno == ERANGE && isinf(number) ? VALUE_TOO_LARGE
                                            : value_from_real(field, number, element);
}

/* Files with commas between cells have decimal points, and those with semicolons may have decimal
 * commas. Reals are trusted to follow their file; an integer has no need of three decimals. */
static bool is_ambiguous(const spw_field *field, const decimal *number, char separator)
{
    TRY(number->like_thousands);
    if (field->type == SPW_FLOATING)
        return number->mark == ',' && separator != ';';
    return number->mark == ',' || separator != ',';
}

value_verdict value_from_text(const spw_field *field, const char *text, const char *end,
                              char separator, void *element)
{
    if (text == end || end - text > LONGEST_NUMBER)
        return VALUE_NO_NUMBER;
    decimal number;
    if (!scan_decimal(text, end, &number))
        return store_by_library(field, text, end, element);
    if (is_ambiguous(field, &number, separator))
        return VALUE_AMBIGUOUS;
    if (field->type != SPW_FLOATING)
        return store_whole(field, &number, element);
    if (number.truncated || number.exponent > 0 || number.exponent < -MOST_FIVES)
        return store_by_library(field, text, end, element);
    double magnitude = divide_exactly(field, number.digits, -number.exponent);
    return value_from_real(field, number.negative ? -magnitude : magnitude, element);
}

char *value_expected(const spw_field *field, value_verdict verdict)
{
    if (verdict == VALUE_AMBIGUOUS)
        return alloc_format("a number that cannot be read in two ways (use no thousands separator, "
                            "and a point for decimals)");
    if (verdict == VALUE_ROUNDED)
        return alloc_format("a whole number with all its digits (a spreadsheet may have cut them)");
    if (field->type != SPW_FLOATING)
        return alloc_format("a whole number from %s to %s", units_decimal(least(field)).text,
                            units_decimal(greatest(field)).text);
    if (verdict == VALUE_TOO_LARGE)
        return alloc_format("a number within +-%.2g",
                            field->size == sizeof(float) ? (double)FLT_MAX : DBL_MAX);
    return alloc_format("a number");
}
