/* What goes into a store comes out again, or is refused. */
#include "store_fixture.h"

#include <signal.h>
#include <sys/resource.h>

/* HDF5 leaks when it fails to open a damaged file. */
// NOLINTBEGIN
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libhdf5";
}
// NOLINTEND

static void expect_results(fixture *run, const char *path, uint32_t count)
{
    manifest loaded;
    OK(store_load(path, LOAD_FIGURES, &loaded, &run->error));
    size_t size = 0;
    char *expected = make_results(&loaded.shape, 0, count, 0, &size);
    result_reader *reader = NULL;
    OK(results_open(path, &loaded, &reader, &run->error));
    size_t at = 0;
    result_block block;
    do {
        OK(results_next(reader, &block, &run->error));
        assert_true(at + block.size <= size);
        assert_true(block.size == 0 || memcmp(block.records, expected + at, block.size) == 0);
        at += block.size;
    } while (block.count > 0);
    assert_int_equal(at, size);
    assert_int_equal(loaded.outcome.figures.results, count);
    results_close(reader);
    free(expected);
    manifest_free(&loaded);
}

static void results_survive_every_form(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 0, 1);
    add_results(run, run->store, 1, 99999);
    add_results(run, run->store, 100000, 50000);
    set_pending(run, 5);
    OK(commit(run));
    expect_results(run, run->path, 150000);

    long_text copy = path_in(run->root, "copy.h5");
    OK(results_export(run->path, &run->state, copy.text, &run->error));
    FAILS(results_export(run->path, &run->state, copy.text, &run->error), "exists already");
    expect_results(run, copy.text, 150000);
    OK(verify(run, copy.text));

    finish(run, 3);
    assert_int_equal(count_files(run->root, ""), 2);
    expect_results(run, run->path, 150000);
    unlink(copy.text);
    OK(results_export(run->path, &run->state, copy.text, &run->error));
    expect_results(run, copy.text, 150000);
}

static void lists_survive_every_form(void **context)
{
    give_lists(*context);
    results_survive_every_form(context);
}

/* Each part is a block, and this many blocks are shared among threads. */
static void many_parts_are_checked_and_merged(void **context)
{
    enum {
        PARTS = 140,
        EACH = 20
    };
    fixture *run = *context;
    give_lists(run);
    OK(claim(run, CLAIM_NEW));
    for (uint32_t i = 0; i < PARTS; i++)
        add_results(run, run->store, i * EACH, EACH);
    set_pending(run, 5);
    OK(commit(run));
    for (size_t i = 0; i < PARTS; i += PARTS / 3) {
        const char *name = run->state.parts.at[i].name;
        flip(path_in(run->parts, name).text, 0);
        FAILS(verify(run, run->path), name);
        flip(path_in(run->parts, name).text, 0);
    }
    OK(verify(run, run->path));
    finish(run, 2);
    expect_results(run, run->path, PARTS * EACH);
}

static void digest_ignores_order_and_padding(void **context)
{
    fixture *run = *context;
    give_lists(run);
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 0, 100);
    add_results(run, run->store, 30, 70);
    add_results(run, run->store, 0, 30);
    add_results(run, run->store, 1, 100);
    const store_part *parts = run->state.parts.at;
    assert_int_equal(parts[0].digest, parts[1].digest + parts[2].digest);
    assert_int_not_equal(parts[0].digest, parts[3].digest);
}

static void any_range_of_items_reads_back(void **context)
{
    enum {
        COUNT = 200000
    };
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    store_part part = write_items(run, run->store, COUNT, false);
    sample_item *items = alloc_zeroed(COUNT, sizeof *items);
    for (uint32_t round = 0; round < 40; round++) {
        uint32_t begin = round * round * 7919 % COUNT;
        uint32_t count = (COUNT - begin) >> round % 18;
        OK(store_read_items(run->store, &part, begin, count, items, &run->error));
        for (uint32_t i = 0; i < count; i++)
            assert_true(items[i].words[0] == begin + i && items[i].words[1] == ~(begin + i));
    }
    FAILS(store_read_items(run->store, &part, COUNT, 1, items, &run->error), "fewer items");
    flip(path_in(run->parts, part.name).text, COUNT * sizeof *items / 2);
    OK(store_read_items(run->store, &part, 0, COUNT / 4, items, &run->error));
    FAILS(store_read_items(run->store, &part, 0, COUNT, items, &run->error), "checksum");
    free(items);
}

static void description_reads_back(void **context)
{
    fixture *run = *context;
    manifest *state = &run->state;
    char *large = memset(alloc_zeroed(MIB, 1), 'x', MIB);
    problem_set(&state->problem, ENTRY_DATA, "large", large, MIB);
    problem_set(&state->problem, ENTRY_TABLE, "empty", "", 0);
    problem_set(&state->problem, ENTRY_LABELS, "tag", large, MIB / 2);
    free(large);
    state->outcome.totals.cells[2] = -((int128)1 << 40U);
    state->outcome.figures.counts.stolen = (int128)3 << 100U;
    state->command = alloc_format("spillway run sample");
    history_add_sample(&state->history, (history_sample){.seconds = 2, .load.disk_bytes = 5});
    size_t size = 0;
    void *packed = problem_pack(&state->problem, &size);

    OK(claim(run, CLAIM_NEW));
    for (int i = 0; i < 4; i++) {
        OK(commit(run));
        assert_true(size_of(run->path) < 64 * (off_t)KIB);
        OK(claim(run, CLAIM_CONTINUE));
    }
    assert_int_equal(count_files(run->parts, "problem-"), 1);
    finish(run, 1);
    OK(claim(run, CLAIM_CONTINUE));
    assert_true(state->merged);
    assert_int_equal(count_files(run->root, ""), 1);

    size_t size_now = 0;
    void *packed_now = problem_pack(&state->problem, &size_now);
    assert_int_equal(size_now, size);
    assert_memory_equal(packed_now, packed, size);
    assert_true(state->outcome.totals.cells[2] == -((int128)1 << 40U));
    assert_string_equal(state->command, "spillway run sample");
    assert_true(state->history.samples.at[0].load.disk_bytes == 5);
    free(packed);
    free(packed_now);
}

static void expect_flips_refused(fixture *run, const char *path)
{
    const char *name = strrchr(path, '/');
    /* Every byte of the superblock, the root and the seal, and of the tables at the end. */
    off_t size = size_of(path);
    for (off_t at = 0; at < size; at += at < 600 || at > size - 100 ? 1 : 61) {
        flip(path, at);
        FAILS(verify(run, run->path), name);
        flip(path, at);
    }
    OK(verify(run, run->path));
}

static void flipped_bits_are_refused(void **context)
{
    fixture *run = *context;
    give_lists(run);
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 0, 30);
    store_part items = set_pending(run, 30);
    OK(commit(run));
    expect_flips_refused(run, path_in(run->parts, items.name).text);
    expect_flips_refused(run, path_in(run->parts, run->state.parts.at[0].name).text);
    finish(run, 1);
    expect_flips_refused(run, run->path);
}

static void wrong_accounts_are_refused(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    set_pending(run, 30);
    item_counts *counts = &run->state.outcome.figures.counts;
    counts->pushed++;
    OK(commit(run));
    FAILS(verify(run, run->path), "1 pushed");
    counts->pending++;
    OK(commit(run));
    FAILS(verify(run, run->path), "31 are pending, but 30 are listed");
}

/* Each score from -500 to 499 comes five times. */
static void optimise(fixture *run, int64_t sense, int64_t keep)
{
    give_lists(run);
    run->state.problem.settings.goal = (problem_goal){sense, keep, INT64_MAX, "score"};
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 1, 100);
    OK(commit(run));
    add_results(run, run->store, 101, 4000);
    add_results(run, run->store, 4101, 900);
    for (int i = 0; i < 3; i++)
        OK(commit(run));
    assert_int_equal(count_files(run->parts, "results-"), 0);
    assert_int_equal(count_files(run->parts, "best-"), 1);
    finish(run, 2);
    OK(verify(run, run->path));
    OK(claim(run, CLAIM_CONTINUE));
    const sample_result *witness = run->state.outcome.witness;
    assert_int_equal(witness->score * sense, run->state.outcome.figures.best);
}

static void keeps_the_best_few(void **context)
{
    fixture *run = *context;
    optimise(run, 1, 12);
    assert_int_equal(run->state.outcome.figures.results, 12);
    assert_int_equal(run->state.outcome.figures.best, -500);
    assert_int_equal(run->state.outcome.figures.bound, -498);
}

static void keeps_all_that_tie(void **context)
{
    fixture *run = *context;
    optimise(run, -1, SPW_ALL_BEST);
    assert_int_equal(run->state.outcome.figures.results, 5);
    assert_int_equal(run->state.outcome.figures.best, -499);
    assert_int_equal(run->state.outcome.figures.bound, -498);
}

static void too_few_leave_the_bound(void **context)
{
    fixture *run = *context;
    optimise(run, 1, 6000);
    assert_int_equal(run->state.outcome.figures.results, 5000);
    assert_int_equal(run->state.outcome.figures.bound, INT64_MAX);
}

static void keeps_one_hit(void **context)
{
    fixture *run = *context;
    optimise(run, 1, SPW_FIRST_HIT);
    assert_int_equal(run->state.outcome.figures.results, 1);
}

static void limit_file_size(rlim_t size)
{
    signal(SIGXFSZ, SIG_IGN); /* as the program does */
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = LESSER(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void size_limit_is_named_and_never_committed(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 0, 50000);
    OK(commit(run));

    size_t size = 0;
    char *records = make_results(&run->state.shape, 0, 50000, 0, &size);
    void *plan = &size;
    limit_file_size(100 * KIB);
    bool began_merge = store_begin_merge(run->store, &run->state, &plan, &size, &run->error);
    failure items = {0};
    failure results = {0};
    failure manifest_error = {0};
    bool wrote = store_begin_items(run->store, 50000, false, &items) ||
                 store_add_results(run->store, records, 50000 * sizeof(sample_result), &results);
    limit_file_size(10 * KIB);
    wrote |= store_commit(run->store, &run->state, &manifest_error);
    limit_file_size(RLIM_INFINITY);
    free(records);

    OK(began_merge);
    assert_null(plan);
    assert_false(wrote);
    assert_non_null(strstr(items.message, "ulimit -f"));
    assert_non_null(strstr(results.message, "ulimit -f"));
    assert_non_null(strstr(manifest_error.message, "ulimit -f"));
    FAILS(store_seal_results(run->store, &run->state.parts, &run->error), "could not be written");
    OK(claim(run, CLAIM_CONTINUE));
    finish(run, 1);
    expect_results(run, run->path, 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(results_survive_every_form),
        STORE_TEST(lists_survive_every_form),
        STORE_TEST(many_parts_are_checked_and_merged),
        STORE_TEST(digest_ignores_order_and_padding),
        STORE_TEST(any_range_of_items_reads_back),
        STORE_TEST(description_reads_back),
        STORE_TEST(flipped_bits_are_refused),
        STORE_TEST(wrong_accounts_are_refused),
        STORE_TEST(keeps_the_best_few),
        STORE_TEST(keeps_all_that_tie),
        STORE_TEST(too_few_leave_the_bound),
        STORE_TEST(keeps_one_hit),
        STORE_TEST(size_limit_is_named_and_never_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
