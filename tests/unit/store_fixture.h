/* A made-up run in a temporary folder, for the tests of the store. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/record.h"
#include "store/io.h"
#include "store/result_part.h"
#include "store/results.h"

typedef struct {
    uint32_t words[3];
} sample_item;

typedef struct {
    uint8_t tag;
    int32_t score;
    uint16_t small;
} sample_result;

enum {
    MOST_LIST = 9
};

typedef struct {
    char root[PATH_SIZE / 2], path[PATH_SIZE], parts[PATH_SIZE];
    store *store;
    store_ticket ticket;
    manifest state;
    failure error;
} fixture;

#define OK(call) expect_success(call, &run->error, __FILE__, __LINE__)
#define FAILS(call, words) expect_failure(call, &run->error, words, __FILE__, __LINE__)
#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static inline void expect_success(bool succeeded, const failure *error, const char *file, int line)
{
    if (!succeeded)
        fail_msg("%s:%d: %s", file, line, error->message);
}

static inline void expect_failure(bool succeeded, failure *error, const char *words,
                                  const char *file, int line)
{
    if (succeeded || strstr(error->message, words) == NULL)
        fail_msg("%s:%d: expected \"%s\", got \"%s\"", file, line, words, error->message);
    *error = (failure){0};
}

static inline void describe(manifest *state)
{
    state->shape = (spw_shape){
        .item = {sizeof(sample_item), 1, {{"words", SPW_UNSIGNED, 4, 3, 0}}},
        .result = {sizeof(sample_result),
                   3,
                   {{"tag", SPW_UNSIGNED, 1, 0, offsetof(sample_result, tag)},
                    {"score", SPW_SIGNED, 4, 0, offsetof(sample_result, score)},
                    {"small", SPW_UNSIGNED, 2, 0, offsetof(sample_result, small)}}},
    };
    strcpy(state->problem.settings.workload, "sample");
    problem_set(&state->problem, ENTRY_SOURCE, "../sample.c", "int x;", strlen("int x;"));
    problem_set(&state->problem, ENTRY_OPTION, "--flag", "", 0);
    problem_set(&state->problem, ENTRY_TOTAL, "sum", &(total_entry){SPW_SUM, 0},
                sizeof(total_entry));
    totals_init(&state->outcome.totals, &state->problem);
    state->outcome.figures.bound = INT64_MAX;
}

static inline void give_lists(fixture *run)
{
    run->state.shape.list = (spw_field){"members", SPW_UNSIGNED, 2, MOST_LIST, 0};
}

static inline int set_up(void **context)
{
    fixture *run = alloc_zeroed(1, sizeof *run);
    const char *temporary = getenv("TMPDIR");
    snprintf(run->root, sizeof run->root, "%s/store-XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(run->root));
    snprintf(run->path, sizeof run->path, "%s/run.h5", run->root);
    snprintf(run->parts, sizeof run->parts, "%s/run.h5.parts", run->root);
    describe(&run->state);
    *context = run;
    return 0;
}

static inline int tear_down(void **context)
{
    fixture *run = *context;
    store_close(run->store);
    manifest_free(&run->state);
    io_file root = {0};
    OK(io_open(&root, NULL, run->root, IO_FOLDER, &run->error));
    io_empty(&root);
    io_close(&root);
    int status = rmdir(run->root);
    free(run);
    return status;
}

static inline void close_store(fixture *run)
{
    store_close(run->store);
    run->store = NULL;
}

static inline bool claim(fixture *run, claim_mode mode)
{
    close_store(run);
    manifest loaded = {0};
    TRY(store_claim(run->path, mode, &run->store, &run->ticket, &loaded, &run->error));
    if (mode == CLAIM_CONTINUE) {
        manifest_free(&run->state);
        run->state = loaded;
    }
    return loaded.merged || store_prepare(run->store, &run->state.shape, NULL, &run->error);
}

static inline bool commit(fixture *run)
{
    return store_sync(run->store, &run->error) &&
           store_commit(run->store, &run->state, &run->error);
}

/* Results `first` to `first + count`, with `padding` in every byte that is no field's. */
static inline char *make_results(const spw_shape *shape, uint32_t first, uint32_t count,
                                 int padding, size_t *size)
{
    size_t room = count * record_result_size(shape, MOST_LIST);
    char *records = memset(alloc_zeroed(room, 1), padding, room);
    *size = 0;
    for (uint32_t i = first; i < first + count; i++) {
        sample_result *row = (void *)(records + *size);
        row->tag = (uint8_t)i;
        row->score = (int32_t)(i * 7 % 1000) - 500;
        row->small = (uint16_t)(i >> 8U);
        uint64_t length = shape->list.size > 0 ? i % (MOST_LIST + 1) : 0;
        uint16_t *list = (void *)(records + *size + record_result_size(shape, 0));
        if (shape->list.size > 0)
            memcpy((char *)list - sizeof length, &length, sizeof length);
        for (uint32_t k = 0; k < length; k++)
            list[k] = (uint16_t)(i + k);
        *size += record_result_size(shape, length);
    }
    return records;
}

static inline void add_results(fixture *run, store *writer, uint32_t first, uint32_t count)
{
    size_t size = 0;
    char *records = make_results(&run->state.shape, first, count, (int)(first + 1), &size);
    uint64_t whole = 0;
    assert_int_equal(result_stream_tidy(&run->state.shape, records, size, &whole), size);
    assert_int_equal(whole, count);
    OK(store_add_results(writer, records, size, &run->error));
    OK(store_seal_results(writer, &run->state.parts, &run->error));
    free(records);
}

static inline store_part write_items(fixture *run, store *writer, uint32_t count, bool scratch)
{
    sample_item *items = alloc_zeroed(count, sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (sample_item){{i, ~i, count}};
    OK(store_begin_items(writer, count, scratch, &run->error));
    OK(store_add_items(writer, items, count / 3, &run->error));
    OK(store_add_items(writer, items + count / 3, count - count / 3, &run->error));
    store_part part;
    OK(store_end_items(writer, &part, &run->error));
    free(items);
    return part;
}

/* Makes `count` new items the run's only pending work. */
static inline store_part set_pending(fixture *run, uint32_t count)
{
    part_list *parts = &run->state.parts;
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++)
        if (parts->at[i].kind == PART_RESULTS)
            parts->at[kept++] = parts->at[i];
    parts->count = kept;
    run->state.outcome.figures.counts = (item_counts){.first = count, .pending = count};
    if (count == 0)
        return (store_part){0};
    store_part part = write_items(run, run->store, count, false);
    OK(store_seal_items(run->store, &part, &run->error));
    LIST_ADD(*parts, part);
    return part;
}

static inline void finish(fixture *run, int ranks)
{
    set_pending(run, 0);
    run->state.outcome.figures.state = RUN_COMPLETE;
    OK(commit(run));
    void *plan = NULL;
    size_t size = 0;
    OK(store_begin_merge(run->store, &run->state, &plan, &size, &run->error));
    assert_non_null(plan);
    for (int rank = ranks - 1; rank >= 0; rank--)
        OK(store_merge_share(run->store, plan, rank, ranks, &run->error));
    OK(store_end_merge(run->store, &run->state, &run->error));
    free(plan);
}

static inline bool verify(fixture *run, const char *path)
{
    manifest loaded = {0};
    verify_report report;
    bool sound = store_verify(path, &loaded, &report, &run->error);
    manifest_free(&loaded);
    return sound;
}

typedef struct {
    char text[2 * PATH_SIZE];
} long_text;

static inline long_text path_in(const char *folder, const char *name)
{
    long_text path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static inline bool has_part(const fixture *run, const char *name)
{
    return access(path_in(run->parts, name).text, F_OK) == 0;
}

static inline size_t count_files(const char *path, const char *prefix)
{
    io_file folder = {0};
    assert_true(io_open(&folder, NULL, path, IO_FOLDER, &(failure){0}));
    text_list names = io_list(&folder, prefix);
    size_t count = names.count;
    text_list_free(&names);
    io_close(&folder);
    return count;
}

static inline off_t size_of(const char *path)
{
    struct stat about = {0};
    assert_int_equal(stat(path, &about), 0);
    return about.st_size;
}

static inline void flip(const char *path, off_t at)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    unsigned char byte = 0;
    assert_int_equal(pread(file, &byte, 1, at), 1);
    byte ^= (unsigned char)(1U << (unsigned)(at % 8));
    assert_int_equal(pwrite(file, &byte, 1, at), 1);
    close(file);
}

#endif
