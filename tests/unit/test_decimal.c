#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/decimal.h"
#include "base/random.h"

enum {
    TRIALS = 20000
};

static void writes_integers_as_printf_does(void **state)
{
    (void)state;
    uint64_t seed = 1;
    char ours[DECIMAL_ROOM];
    char theirs[DECIMAL_ROOM];
    for (int i = 0; i < TRIALS; i++) {
        uint64_t number = random_next(&seed) >> (i % 64);
        *decimal_unsigned(ours, number) = 0;
        snprintf(theirs, sizeof theirs, "%" PRIu64, number);
        assert_string_equal(ours, theirs);
        *decimal_signed(ours, (int64_t)~number) = 0;
        snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)~number);
        assert_string_equal(ours, theirs);
    }
    *decimal_signed(ours, INT64_MIN) = 0;
    assert_string_equal(ours, "-9223372036854775808");
}

static void lays_out_reals(void **state)
{
    (void)state;
    static const struct {
        double number;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {0.1, "0.1"},
                 {-12.5, "-12.5"},
                 {1200, "1200"},
                 {0.00001, "0.00001"},
                 {1e-6, "1e-6"},
                 {1e15, "1000000000000000"},
                 {1.5e16, "1.5e16"},
                 {1e23, "1e23"},
                 {5e-324, "5e-324"},
                 {DBL_MAX, "1.7976931348623157e308"},
                 {HUGE_VAL, "inf"},
                 {-HUGE_VAL, "-inf"},
                 {(double)NAN, "nan"}};
    char text[DECIMAL_ROOM];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        *decimal_double(text, cases[i].number) = 0;
        assert_string_equal(text, cases[i].text);
    }
    *decimal_float(text, 0.1F) = 0;
    assert_string_equal(text, "0.1");
}

static int significant_digits(const char *text)
{
    int count = 0;
    int up_to_last = 0;
    for (text += strcspn(text, "123456789"); *text != 0 && *text != 'e'; text++) {
        count += *text != '.';
        if (*text > '0')
            up_to_last = count;
    }
    return up_to_last;
}

static double read_back(const char *text, bool narrow)
{
    return narrow ? (double)strtof(text, NULL) : strtod(text, NULL);
}

static void check_shortest(double number, bool narrow)
{
    if (!isfinite(number))
        return;
    char text[DECIMAL_ROOM];
    *(narrow ? decimal_float(text, (float)number) : decimal_double(text, number)) = 0;
    assert_true(read_back(text, narrow) == number);
    int digits = significant_digits(text);
    if (digits < 2)
        return;
    char *shorter = alloc_format("%.*e", digits - 2, number);
    assert_true(read_back(shorter, narrow) != number);
    free(shorter);
}

static void reals_read_back_and_are_shortest(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < TRIALS; i++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } any = {random_next(&seed)};
        check_shortest(any.wide, false);
        check_shortest((double)any.narrow, true);
        check_shortest((double)(any.bits % 1000000) / 1000, false);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_shortest(ldexp(1, exponent), false);
        check_shortest(nextafter(ldexp(1, exponent), 0), false);
        check_shortest((double)ldexpf(1, exponent), true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_integers_as_printf_does),
        cmocka_unit_test(lays_out_reals),
        cmocka_unit_test(reals_read_back_and_are_shortest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
