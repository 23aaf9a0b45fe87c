/* Reals follow Raffaello Giulietti's Schubfach method: scale the interval of numbers that round to
 * the real by a power of ten, so that it holds at least one integer and at most one multiple of
 * ten, and pick from those. */
#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "base/units.h"

enum {
    LEAST_POWER = -292, /* the powers of ten that doubles need */
    MOST_POWER = 324,
    LAST_EXACT_POWER = 55, /* 5^55 is the last power of five below 2^128 */
    WORDS = 20,            /* of 64 bits: room for 10^324, and for 128 bits of 10^-292 */
    MOST_DIGITS = 20,
    LEAST_PLAIN = -4, /* places of the point that need no exponent */
    MOST_PLAIN = 16
};

/* The leading 128 bits of each power of ten, rounded up. */
static uint128 powers[MOST_POWER - LEAST_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

char *decimal_unsigned(char *text, uint64_t number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    /* Small numbers are common, and of a length that the processor cannot predict. */
    if (number < 100) {
        memcpy(text, &pairs[2 * number + (number < 10)], 2);
        return text + 1 + (number >= 10);
    }
    int length = 3;
    for (uint64_t limit = 1000; length < MOST_DIGITS && number >= limit; limit *= 10)
        length++;
    char *next = text + length;
    for (; number >= 10; number /= 100) {
        next -= 2;
        memcpy(next, &pairs[2 * (number % 100)], 2);
    }
    if (next > text)
        *text = (char)('0' + number);
    return text + length;
}

char *decimal_signed(char *text, int64_t number)
{
    *text = '-';
    return decimal_unsigned(text + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* Some word above the two lowest is not zero. */
static uint128 leading_bits(const uint64_t *words)
{
    int top = WORDS - 1;
    while (words[top] == 0)
        top--;
    int shift = __builtin_clzll(words[top]);
    return ((uint128)words[top] << 64U | words[top - 1]) << shift |
           (uint128)words[top - 2] >> (64 - shift);
}

static void compute_powers(void)
{
    uint64_t large[WORDS] = {[2] = 1};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(large) + (power > LAST_EXACT_POWER);
        uint128 carry = 0;
        for (int i = 0; i < WORDS; i++) {
            carry += (uint128)large[i] * 10;
            large[i] = (uint64_t)carry;
            carry >>= 64U;
        }
    }
    uint64_t small[WORDS] = {[WORDS - 1] = 1};
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint128 rest = 0;
        for (int i = WORDS - 1; i >= 0; i--) {
            rest = rest << 64U | small[i];
            small[i] = (uint64_t)(rest / 10);
            rest %= 10;
        }
        powers[power - LEAST_POWER] = leading_bits(small) + 1;
    }
}

/* The top 64 bits of the product, made odd if it has more; so comparisons with even numbers are
 * exact. */
static uint64_t scale(uint128 power, uint64_t number)
{
    uint128 product = (power >> 64U) * number + ((uint128)(uint64_t)power * number >> 64U);
    return (uint64_t)(product >> 64U) | ((uint64_t)product > 1);
}

/* The digits of significand * 2^binary, whose last is worth 10^*exponent. Below a power of two
 * (`lopsided`), reals lie twice as close together as above. */
static uint64_t shortest_digits(uint64_t significand, int binary, bool lopsided, int *exponent)
{
    /* Fixed-point forms of log10(2), log10(4/3) and log2(10). */
    *exponent = (binary * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = binary + ((-*exponent * 1741647) >> 19) + 1;
    uint128 power = powers[-*exponent - LEAST_POWER];

    /* In quarters. The ends of the interval round to the real only if it is even. */
    uint64_t odd = significand % 2;
    uint64_t lower = scale(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t exact = scale(power, 4 * significand << shift);
    uint64_t upper = scale(power, (4 * significand + 2) << shift) - odd;

    uint64_t digits = exact / 4;
    uint64_t tens = digits / 10 * 10;
    if (digits >= 10 && (lower <= 4 * tens) != (4 * (tens + 10) <= upper))
        return lower <= 4 * tens ? tens : tens + 10;
    if ((lower <= 4 * digits) != (4 * (digits + 1) <= upper))
        return lower <= 4 * digits ? digits : digits + 1;
    uint64_t half_way = 4 * digits + 2;
    return digits + (exact > half_way || (exact == half_way && digits % 2 == 1));
}

/* Writes digits * 10^exponent. */
static char *place_point(char *text, uint64_t digits, int exponent)
{
    for (; digits % 10 == 0; digits /= 10)
        exponent++;
    char written[DECIMAL_ROOM] = "";
    int length = (int)(decimal_unsigned(written, digits) - written);
    int point = length + exponent;
    if (point < LEAST_PLAIN || point > MOST_PLAIN) {
        text[0] = written[0];
        text[1] = '.';
        memcpy(text + 2, written + 1, MOST_DIGITS);
        text += length + (length > 1);
        *text++ = 'e';
        return decimal_signed(text, point - 1);
    }
    if (point <= 0) {
        memset(text, '0', 2 - LEAST_PLAIN);
        text[1] = '.';
        memcpy(text + 2 - point, written, MOST_DIGITS);
        return text + 2 - point + length;
    }
    memcpy(text, written, MOST_DIGITS);
    if (exponent >= 0) {
        memset(text + length, '0', MOST_PLAIN);
        return text + point;
    }
    text[point] = '.';
    memcpy(text + point + 1, written + point, MOST_DIGITS);
    return text + length + 1;
}

/* `bits` are those of the magnitude, in a format with `precision` bits in its significand. */
static char *write_real(char *text, double number, uint64_t bits, int precision, int least_exponent)
{
    if (isnan(number))
        return mempcpy(text, "nan", strlen("nan"));
    if (signbit(number))
        *text++ = '-';
    if (isinf(number))
        return mempcpy(text, "inf", strlen("inf"));
    if (bits == 0)
        return decimal_unsigned(text, 0);

    pthread_once(&powers_once, compute_powers);
    uint64_t hidden = (uint64_t)1 << (precision - 1);
    uint64_t fraction = bits & (hidden - 1);
    int biased = (int)(bits >> (precision - 1));
    int binary = least_exponent - precision + (biased > 0 ? biased - 1 : 0);
    int exponent = 0;
    uint64_t digits = shortest_digits(biased > 0 ? hidden | fraction : fraction, binary,
                                      fraction == 0 && biased > 1, &exponent);
    return place_point(text, digits, exponent);
}

char *decimal_double(char *text, double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return write_real(text, number, bits & INT64_MAX, DBL_MANT_DIG, DBL_MIN_EXP);
}

char *decimal_float(char *text, float number)
{
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return write_real(text, (double)number, bits & INT32_MAX, FLT_MANT_DIG, FLT_MIN_EXP);
}
