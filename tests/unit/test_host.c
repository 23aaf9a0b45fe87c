#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <zlib.h>

#include "scratch_folder.h"

#include "base/text.h"
#include "workload/compile.h"
#include "workload/host.h"

typedef void host_code(spw_host *host, void *argument);

static failure call(host_code *code, void *argument, problem *made)
{
    spw_host host = {.problem = made, .changes = made};
    failure error = {0};
    bool accepted = host_call(&host, code, argument, &error);
    assert_int_equal(error.status, accepted ? STATUS_OK : STATUS_USAGE);
    return error;
}

static void assert_refused(host_code *code, void *argument, const char *words)
{
    problem made = {0};
    failure error = call(code, argument, &made);
    assert_says(&error, words);
    problem_free(&made);
}

static void write_gzip(const char *path, const text_buffer *text)
{
    gzFile file = gzopen(path, "wb1");
    assert_int_equal(gzfwrite(text->at, 1, text->count, file), text->count);
    assert_int_equal(gzclose(file), Z_OK);
}

static void join_lines(spw_host *host, void *joined)
{
    spw_file *file = spw_open(host, "in");
    for (const char *line = NULL; (line = spw_read_line(file)) != NULL;)
        text_add(joined, "%s|", line);
    assert_null(spw_read_line(file));
}

static void assert_lines(const char *expected)
{
    text_buffer joined = {0};
    text_add_bytes(&joined, "", 0);
    assert_int_equal(call(join_lines, &joined, NULL).status, STATUS_OK);
    assert_true(strcmp(joined.at, expected) == 0);
    free(joined.at);
}

static void every_line_ending_is_taken(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"", ""},
                                           {"a", "a|"},
                                           {"\n", "|"},
                                           {"a\r\n\r\nb\rc\n\rd\r", "a||b|c||d|"},
                                           {"\xEF\xBB\xBF"
                                            "a\nb",
                                            "a|b|"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("in", cases[i][0]);
        assert_lines(cases[i][1]);
    }
}

/* The shifts put each byte of a CRLF at the end of a read, whatever the size of reads is. */
static void lines_cross_the_reads(void **state)
{
    (void)state;
    for (int shift = 0; shift < 3; shift++) {
        text_buffer text = {0};
        text_buffer expected = {0};
        for (int i = 0; i < 200000; i++) {
            int width = i == 0 ? 1 + shift : i == 190000 ? 1500000 : 1;
            text_add(&text, "%*d\r\n", width, i % 10);
            text_add(&expected, "%*d|", width, i % 10);
        }
        write_text("in", text.at);
        assert_lines(expected.at);
        write_gzip("in", &text);
        assert_lines(expected.at);
        free(text.at);
        free(expected.at);
    }
}

static void read_header_and_bytes(spw_host *host, void *bytes)
{
    spw_file *file = spw_open(host, "in");
    assert_string_equal(spw_read_line(file), "P5");
    assert_int_equal(spw_read_bytes(file, bytes, 8), 3);
    spw_refuse_at(file, "found %s", (char *)bytes);
}

static void bytes_follow_lines(void **state)
{
    (void)state;
    write_text("in", "P5\r\nabc");
    assert_refused(read_header_and_bytes, (char[8]){0}, "in:1: found abc");
}

static void peek_and_skip(spw_host *host, void *unused)
{
    (void)unused;
    spw_file *file = spw_open(host, "in");
    assert_string_equal(spw_read_line(file), "a");
    size_t size = 3;
    assert_memory_equal(spw_peek_bytes(file, &size), "b\nc", 3);
    assert_int_equal(size, 3);
    size = 100;
    assert_memory_equal(spw_peek_bytes(file, &size), "b\nc\nd", 5);
    assert_int_equal(size, 5);
    spw_skip_lines(file, 4, 2);
    assert_string_equal(spw_read_line(file), "d");
    assert_int_equal(spw_line_number(file), 4);
    spw_skip_lines(file, 1, 1);
}

static void lines_can_be_taken_in_bulk(void **state)
{
    (void)state;
    write_text("in", "a\r\nb\nc\nd");
    assert_refused(peek_and_skip, NULL, "more than spw_peek_bytes showed");
}

enum {
    PARTS = 5000
};

typedef struct {
    uint32_t threads;
    _Atomic uint32_t calls[PARTS], inside[SPW_MOST_THREADS], clashes;
} part_record;

static void record_part(spw_part part)
{
    part_record *record = part.subject;
    record->clashes += part.thread >= record->threads || record->inside[part.thread]++ > 0;
    record->calls[part.index] += part.count;
    sched_yield();
    record->inside[part.thread]--;
}

static void run_parts_then_refuse(spw_host *host, void *unused)
{
    (void)unused;
    const uint32_t counts[] = {0, 1, 3, PARTS};
    const uint32_t threads[] = {1, 5, SPW_MOST_THREADS, 2};
    for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(threads); i++) {
        uint32_t count = counts[i % COUNT_OF(counts)];
        part_record record = {.threads = threads[i / COUNT_OF(counts)]};
        spw_parallel(host, record_part, &record, count, record.threads);
        assert_int_equal(record.clashes, 0);
        for (uint32_t part = 0; part < PARTS; part++)
            assert_int_equal(record.calls[part], part < count ? count : 0);
    }
    spw_refuse(host, "with helpers waiting");
}

static void each_part_runs_once(void **state)
{
    (void)state;
    assert_refused(run_parts_then_refuse, NULL, "with helpers waiting");
}

static void refuse_from_part_7(spw_part part)
{
    for (uint32_t wait = part.index; wait < 20; wait++)
        sched_yield();
    if (part.index >= 7)
        spw_refuse(part.subject, "part %u refused", part.index);
}

static void run_refusing_parts(spw_host *host, void *threads)
{
    spw_parallel(host, refuse_from_part_7, host, PARTS, *(uint32_t *)threads);
}

static void the_first_refusing_part_is_heard(void **state)
{
    (void)state;
    for (uint32_t threads = 1; threads <= SPW_MOST_THREADS; threads++)
        assert_refused(run_refusing_parts, &threads, "part 7 refused");
}

static void nest_parts(spw_part part)
{
    spw_parallel(part.subject, nest_parts, part.subject, 1, 1);
}

/* Returns only if the other parts run at the same time. */
static void meet_other_parts(spw_part part)
{
    pthread_barrier_wait(part.subject);
}

static void run_parts_that_meet(spw_host *host, void *barrier)
{
    spw_parallel(host, meet_other_parts, barrier, 3, 3);
}

static void parts_run_side_by_side(void **state)
{
    (void)state;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 3);
    assert_int_equal(call(run_parts_that_meet, &barrier, &(problem){0}).status, STATUS_OK);
    pthread_barrier_destroy(&barrier);
}

static void read_all(spw_host *host, void *path)
{
    spw_file *file = spw_open(host, path);
    while (spw_read_line(file) != NULL)
        continue;
}

static void unreadable_files_are_refused(void **state)
{
    (void)state;
    assert_refused(read_all, (char[]){"in"}, "cannot read in: No such file");
    assert_refused(read_all, (char[]){"."}, "cannot read .: Is a directory");
    assert_true(disk_replace("in", "a\nb\0c\n", 6));
    assert_refused(read_all, (char[]){"in"}, "in:2: found a NUL byte");

    text_buffer text = {0};
    for (int i = 0; i < 1000; i++)
        text_add(&text, "%d\n", i * i);
    write_gzip("in", &text);
    free(text.at);
    struct stat status;
    assert_int_equal(stat("in", &status), 0);
    for (off_t size = status.st_size - 1; size > 10; size = size * 9 / 10) {
        assert_int_equal(truncate("in", size), 0);
        assert_refused(read_all, (char[]){"in"}, "in: the gzip stream is cut short");
    }
}

static void describe(spw_host *host, void *unused)
{
    (void)unused;
    spw_constant(host, "LEAST", INT64_MIN);
    spw_constant_real(host, "TWO", 2);
    spw_constant_real(host, "THIRD", 1.0 / 3);
    spw_table(host, "small", "abc", 3);
    spw_table(host, "next", "abc", 3);
    spw_data(host, "copied", "abc", 3);
    spw_give_data(host, "given", memcpy(spw_alloc(host, 100, 1), "xyz", sizeof "xyz"), 2);
    spw_total(host, "lowest", SPW_MIN);
    spw_total(host, "highest", SPW_MAX);
    spw_histogram(host, "sizes", 7);
    spw_maximise(host, "value", 10);
    spw_set_bound(host, 5);
    assert_true(spw_get_constant(host, "LEAST") == INT64_MIN);
    assert_string_equal(spw_get_data(host, "given", NULL), "xy");
}

static void the_prelude_follows_the_description(void **state)
{
    (void)state;
    problem made = {0};
    failure error = call(describe, NULL, &made);
    assert_int_equal(made.settings.goal.bound, -5);
    char *prelude = NULL;
    assert_true(compile_prelude(&made, &(step_target){.backend = BACKEND_CPU}, &prelude, &error));
    static const char *const lines[] = {" LEAST (-9223372036854775807 - 1)\n",
                                        " TWO 2.0\n",
                                        " THIRD 0.3333333333333333\n",
                                        " SPW_TABLE_next 16\n",
                                        " SPW_TABLE_BYTES 32\n",
                                        " SPW_DATA_given 1\n",
                                        " SPW_MAX_highest 1\n",
                                        " SPW_BINS_OF_sizes 7\n",
                                        " SPW_SENSE -1\n",
                                        " SPW_KEEP_BEST 2\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_non_null(strstr(prelude, lines[i]));
    free(prelude);
    problem_free(&made);
}

#define MISTAKES(EACH)                                                                             \
    EACH(bad_name, spw_constant(host, "a b", 1), "\"a b\" is not a C identifier")                  \
    EACH(infinite, spw_constant_real(host, "X", INFINITY), "must be finite")                       \
    EACH(large_table, spw_table(host, "t", spw_alloc(host, MIB, 1), MIB), "use spw_data")          \
    EACH(many_bins, spw_histogram(host, "h", MOST_BINS + 1), "can have 4096")                      \
    EACH(total_twice, (spw_total(host, "t", SPW_SUM), spw_total(host, "t", SPW_MAX)), "twice")     \
    EACH(early_bound, spw_set_bound(host, 1), "spw_minimise or spw_maximise first")                \
    EACH(bad_keep, spw_minimise(host, "cost", -2), "cannot keep -2")                               \
    EACH(negative_count, spw_first_count(host, (uint64_t)-1), "-1 is negative")                    \
    EACH(early_total, spw_get_total(host, "t"), "no outcome yet")                                  \
    EACH(no_option, spw_integer(host, "-x"), "declares no option \"-x\"")                          \
    EACH(overflow, spw_alloc(host, SIZE_MAX, 2), "not enough host memory")                         \
    EACH(huge, spw_resize(host, spw_alloc(host, 1, 1), GIB, GIB), "not enough host memory")        \
    EACH(no_threads, spw_parallel(host, record_part, NULL, 1, 0), "1 to 16 threads, not 0")        \
    EACH(nested, spw_parallel(host, nest_parts, host, 4, 4), "a pass cannot call it")              \
    EACH(foreign, spw_give_data(host, "d", host, 1), "not from spw_alloc")

#define DEFINE(name, code, message)                                                                \
    static void name(spw_host *host, void *unused)                                                 \
    {                                                                                              \
        (void)unused;                                                                              \
        (void)(code);                                                                              \
    }
MISTAKES(DEFINE)

static void too_many_arrays(spw_host *host, void *unused)
{
    (void)unused;
    for (char name[] = "a"; name[0] <= 'z'; name[0]++)
        spw_data(host, name, NULL, 0);
}

static void mistakes_are_named(void **state)
{
    (void)state;
#define CHECK(name, code, message) assert_refused(name, NULL, message);
    MISTAKES(CHECK)
    assert_refused(too_many_arrays, NULL, "q is one more than the 16 arrays");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prelude_follows_the_description),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(each_part_runs_once),
        cmocka_unit_test(the_first_refusing_part_is_heard),
        cmocka_unit_test(parts_run_side_by_side),
        IN_SCRATCH_FOLDER(every_line_ending_is_taken),
        IN_SCRATCH_FOLDER(lines_cross_the_reads),
        IN_SCRATCH_FOLDER(bytes_follow_lines),
        IN_SCRATCH_FOLDER(lines_can_be_taken_in_bulk),
        IN_SCRATCH_FOLDER(unreadable_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
