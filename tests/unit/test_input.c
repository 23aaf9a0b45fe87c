/* CSV input. tests/test_input.py has HDF5 input, and whole runs. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/random.h"
#include "store/input.h"
#include "store/input_value.h"

typedef struct {
    uint32_t row_id;
    int16_t pair[2];
    double weight;
} item;

static const spw_record layout = {sizeof(item),
                                  3,
                                  {{"row_id", SPW_UNSIGNED, 4, 0, offsetof(item, row_id)},
                                   {"pair", SPW_SIGNED, 2, 2, offsetof(item, pair)},
                                   {"weight", SPW_FLOATING, 8, 0, offsetof(item, weight)}}};

#define HEADER "row_id,pair[0],pair[1],weight\n"

typedef LIST(item) item_list;

static bool open_text(const char *text, input **opened, failure *error)
{
    int descriptor = memfd_create("input", 0);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    char *path = alloc_format("/proc/self/fd/%d", descriptor);
    bool succeeded = input_open(path, &layout, opened, error);
    free(path);
    close(descriptor);
    return succeeded;
}

static bool read_stretch(input *source, uint64_t begin, uint64_t end, item_list *found,
                         failure *error)
{
    while (begin < end) {
        item few[3];
        uint64_t count = 0;
        TRY(input_read(source, &begin, end, COUNT_OF(few), few, &count, error));
        for (uint64_t i = 0; i < count; i++)
            LIST_ADD(*found, few[i]);
    }
    return true;
}

/* Reads the text in stretches of `step` bytes. */
static bool read_text(const char *text, uint64_t step, item_list *found, failure *error)
{
    input *source = NULL;
    TRY(open_text(text, &source, error));
    uint64_t begin = 0;
    uint64_t end = 0;
    input_extent(source, &begin, &end);
    bool read = true;
    for (; read && begin < end; begin += step)
        read = read_stretch(source, begin, LESSER(begin + step, end), found, error);
    input_close(source);
    return read;
}

static void every_form_and_every_cut_give_the_same_items(void **state)
{
    (void)state;
    static const item expected[] = {{1, {-2, 3}, 0.5}, {40, {5, -600}, 1250}};
    static const char *const forms[] = {
        HEADER "1,-2,3,0.5\n40,5,-600,1250\n",
        HEADER "+1,-2.0,3e0,.5\n0x28,5,-6e2,1.25E+3",
        "\xEF\xBB\xBFrow_id,pair_0,pair_1,weight\r\n1,-2,3,0.5\r\n40,5,-600,1250\r\n\x1A",
        "row_id,pair_0,pair_1,weight\r1,-2,3,0.5\r40,5,-600,1250\r",
        "sep=;\nrow_id;pair_0;pair_1;weight\n1;-2;3;0,5\n;;;\n40;5;-600;1250\n",
        "Weight\t Row ID \tPAIR[1]\tpair 0\n0.5\t1\t3\t-2\n\n \n1250\t40\t-600\t5\n\n",
        "The \"weight\" survey, 2nd try\n\n" HEADER "1, -2, 3, 0.5,\n40,5,-600,1250,,\n",
        "\"\",\"row_id\",note,pair_0,pair_1,weight,\n\"7\",\"1\",\"a, \"\"b\"\"\",-2,3,\"0,5\"\n"
        "8,40,5\" nail,5,-600,1250\n",
        "# row_id pair_0 pair_1 weight\n  1  -2  3  0.5\n 40 5 -600 1250 \n",
        "#,row_id,ROW_ID,pair_0,pair_1,weight\n9,1,9,-2,3,0.5\n9,40,9,5,-600,1250\n"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        for (uint64_t step = 1; step < strlen(forms[i]); step += 1 + step / 4) {
            item_list found = {0};
            failure error = {0};
            if (!read_text(forms[i], step, &found, &error))
                fail_msg("form %zu: %s", i, error.message);
            assert_int_equal(found.count, COUNT_OF(expected));
            assert_memory_equal(found.at, expected, sizeof expected);
            free(found.at);
        }
}

static void rows_beyond_one_window_come_once(void **state)
{
    (void)state;
    const uint32_t rows = 60000;
    char *text = alloc_zeroed(rows, sizeof HEADER);
    char *next = stpcpy(text, HEADER);
    for (uint32_t i = 0; i < rows; i++)
        next += sprintf(next, "%" PRIu32 ",1,2,3%s", i, i % 7 == 0 ? "\r\n" : "\n");
    item_list found = {0};
    failure error = {0};
    assert_true(read_text(text, 300007, &found, &error));
    assert_int_equal(found.count, rows);
    for (size_t i = 0; i < found.count; i++)
        assert_int_equal(found.at[i].row_id, i);
    free(found.at);
    free(text);
}

static void refusals_name_the_line_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no header"},
        {"1,2,3,4\n", ":1: no column is named row_id"},
        {"title\nrow_id,pair_0,weight\n", ":2: no column is named pair[1]"},
        {"row_id,pair_1,pair_2,weight\n", "pair_2 does not fit"},
        {"row_id,pair_0,pair_1,weight,weight\n", "both for the field weight"},
        {HEADER "1,2,3,4\r\n\r\n-1,2,3,4\n", ":4: row_id: expected a whole number from 0 to 42949"},
        {HEADER "1,32768,3,4\n", "pair[0]: expected a whole number from -32768 to 32767"},
        {HEADER "1.5,2,3,4\n", "found \"1.5\""},
        {HEADER "1,2,,4\n",
         "pair[1]: expected a whole number from -32768 to 32767, found an empty"},
        {HEADER "1,2,3,1e999\n", "weight: expected a number within"},
        {HEADER "1,2,3,4 kg\n", "weight: expected a number, found \"4 kg\""},
        {HEADER "\"1,000\",2,3,4\n", "two ways"},
        {HEADER "1,2,3,\"1,250\"\n", "two ways"},
        {"row_id;pair_0;pair_1;weight\n1.000;2;3;4\n", "two ways"},
        {HEADER "1,2,3\n", ":2: expected 4 cells as in the header, found 3"},
        {HEADER "1,2,3,4,5\n", "found 5"},
        {"note," HEADER "\"one\ntwo\",1,2,3,4\n", ":2: a quote is not closed"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        item_list found = {0};
        failure error = {0};
        assert_false(read_text(cases[i][0], 5, &found, &error));
        assert_int_equal(error.status, STATUS_USAGE);
        if (strstr(error.message, cases[i][1]) == NULL)
            fail_msg("case %zu: %s", i, error.message);
        free(found.at);
    }
}

static value_verdict parse(uint32_t type, uint32_t size, const char *text, void *element)
{
    spw_field field = {"x", type, size, 0, 0};
    return value_from_text(&field, text, strchr(text, 0), ',', element);
}

static void integers_keep_all_64_bits(void **state)
{
    (void)state;
    uint64_t bits = 0;
    assert_int_equal(parse(SPW_UNSIGNED, 8, "18446744073709551615", &bits), VALUE_STORED);
    assert_true(bits == UINT64_MAX);
    assert_int_equal(parse(SPW_SIGNED, 8, "-9223372036854775808", &bits), VALUE_STORED);
    assert_true(bits == (uint64_t)INT64_MIN);
    assert_int_equal(parse(SPW_SIGNED, 8, "9.00000000000000000000000e+00", &bits), VALUE_STORED);
    assert_int_equal(bits, 9);
    assert_int_equal(parse(SPW_UNSIGNED, 8, "18446744073709551616", &bits), VALUE_TOO_LARGE);
    assert_int_equal(parse(SPW_UNSIGNED, 8, "184467440737095516160", &bits), VALUE_TOO_LARGE);
    assert_int_equal(parse(SPW_SIGNED, 8, "9223372036854775808", &bits), VALUE_TOO_LARGE);
    assert_int_equal(parse(SPW_SIGNED, 8, "1.23457E+11", &bits), VALUE_ROUNDED);
}

static void reals_round_as_the_library_does(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 50000; i++) {
        uint64_t bits = random_next(&seed);
        /* Near 2^24 and 2^53, odd numbers and halves are ties. */
        char *text = i % 2 == 0 ? alloc_format("%" PRIu64 "%se-%d", bits >> (bits % 64),
                                               i % 4 == 0 ? "" : "17", i % 37)
                                : alloc_format("%" PRIu64 ".%d", bits >> (i % 4 == 1 ? 11 : 40),
                                               (int)(bits % 2) * 5);
        double wide = 0;
        float narrow = 0;
        assert_int_equal(parse(SPW_FLOATING, 8, text, &wide), VALUE_STORED);
        assert_int_equal(parse(SPW_FLOATING, 4, text, &narrow), VALUE_STORED);
        if (wide != strtod(text, NULL) || narrow != strtof(text, NULL))
            fail_msg("%s", text);
        free(text);
    }
}

static uint64_t fingerprint_of(const char *text)
{
    input *source = NULL;
    failure error = {0};
    uint64_t fingerprint = 0;
    assert_true(open_text(text, &source, &error));
    assert_true(input_fingerprint(source, &fingerprint, &error));
    input_close(source);
    return fingerprint;
}

static void the_fingerprint_follows_the_contents(void **state)
{
    (void)state;
    assert_true(fingerprint_of(HEADER "1,2,3,4\n") == fingerprint_of(HEADER "1,2,3,4\n"));
    assert_true(fingerprint_of(HEADER "1,2,3,4\n") != fingerprint_of(HEADER "1,3,2,4\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_and_every_cut_give_the_same_items),
        cmocka_unit_test(rows_beyond_one_window_come_once),
        cmocka_unit_test(refusals_name_the_line_and_the_cause),
        cmocka_unit_test(integers_keep_all_64_bits),
        cmocka_unit_test(reals_round_as_the_library_does),
        cmocka_unit_test(the_fingerprint_follows_the_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
