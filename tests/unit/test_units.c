#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/units.h"

static void reads_caps(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        memory_cap cap;
    } cases[] = {{"64M", {64 * MIB, 0}}, {"1.25G", {1280 * MIB, 0}},
                 {"2gb", {2 * GIB, 0}},  {"512KiB", {512 * KIB, 0}},
                 {"1T", {KIB * GIB, 0}}, {"100B", {100, 0}},
                 {"50%", {0, 0.5}},      {"100%", {0, 1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memory_cap cap;
        assert_true(units_parse_cap(cases[i].text, &cap));
        assert_memory_equal(&cap, &cases[i].cap, sizeof cap);
    }
}

static void refuses_other_caps(void **state)
{
    (void)state;
    static const char *const texts[] = {"",       "64",   "M",    "0M",       "-1M",  "1X",
                                        "1MM",    "101%", "0%",   "infG",     "1e3M", "0x10M",
                                        "1.2.3G", " 1M",  "1,5G", "99999999P"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        memory_cap cap;
        assert_false(units_parse_cap(texts[i], &cap));
    }
}

static void reads_times(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"0.5s", 0.5},     {"250ms", 0.25}, {"10m", 600},      {"10min", 600},
                 {"2H", 7200},      {"3d", 259200},  {"1h30m", 5400},   {"10:30", 630},
                 {"2:00:05", 7205}, {"1-2", 93600},  {"1-2:03", 93780}, {"1-02:03:04", 93784}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double seconds = 0;
        assert_true(units_parse_time(cases[i].text, &seconds));
        assert_true(seconds == cases[i].seconds);
    }
}

static void refuses_other_times(void **state)
{
    (void)state;
    static const char *const texts[] = {"",   "10",      "s",     "-5s",       "1h30",  "5x",  "1:",
                                        ":1", "1:2:3:4", "1-2-3", "1-2:3:4:5", "1:2-3", "nans"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double seconds = 0;
        assert_false(units_parse_time(texts[i], &seconds));
    }
}

static void prints_for_people(void **state)
{
    (void)state;
    assert_string_equal(units_bytes(0).text, "0 B");
    assert_string_equal(units_bytes(1280 * MIB).text, "1.25 GiB");
    assert_string_equal(units_bytes(UINT64_MAX).text, "16.0 EiB");
    assert_string_equal(units_time(0.0123).text, "12.3 ms");
    assert_string_equal(units_time(0.99999).text, "1.00 s");
    assert_string_equal(units_time(4.2).text, "4.20 s");
    assert_string_equal(units_time(59.99).text, "1m 00s");
    assert_string_equal(units_time(3900).text, "1h 05m");
    assert_string_equal(units_time(90000).text, "1d 01h");
    assert_string_equal(units_time(63072000).text, "2 years");
    assert_string_equal(units_rough(92).text, "92");
    assert_string_equal(units_rough(999999).text, "1.00 M");
    assert_string_equal(units_rough(4230646601).text, "4.23 G");
    assert_string_equal(units_rough(1e30).text, "1e+30");
}

static void prints_128_bits(void **state)
{
    (void)state;
    int128 least = -((int128)1 << 126U) * 2;
    assert_string_equal(units_decimal(0).text, "0");
    assert_string_equal(units_decimal(least).text, "-170141183460469231731687303715884105728");
    assert_string_equal(units_decimal(-(least + 1)).text,
                        "170141183460469231731687303715884105727");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_caps),        cmocka_unit_test(refuses_other_caps),
        cmocka_unit_test(reads_times),       cmocka_unit_test(refuses_other_times),
        cmocka_unit_test(prints_for_people), cmocka_unit_test(prints_128_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
