#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <utime.h>

#include "scratch_folder.h"

#include "base/clock.h"
#include "workload/cache.h"
#include "workload/process.h"

static void keys_tell_where_one_piece_ends(void **state)
{
    (void)state;
    cache_key one = cache_key_start("test");
    cache_key other = one;
    cache_key_add_text(&one, "ab");
    cache_key_add_text(&one, "c");
    cache_key_add_text(&other, "a");
    cache_key_add_text(&other, "bc");
    assert_memory_not_equal(&one, &other, sizeof one);
}

static char *path_of_entry(const cache_key *key)
{
    failure error = {0};
    char *path = NULL;
    assert_true(cache_folder(key, &path, &error));
    *strrchr(path, '.') = 0;
    return path;
}

static void a_damaged_entry_is_a_miss(void **state)
{
    (void)state;
    cache_key key = cache_key_start("test");
    failure error = {0};
    blob found = {0};
    assert_false(cache_get(&key, &found));
    assert_true(cache_put(&key, "winner", strlen("winner"), &error));
    assert_true(cache_get(&key, &found));
    assert_string_equal(found.bytes, "winner");
    free(found.bytes);

    char *path = path_of_entry(&key);
    for (off_t size = (off_t)strlen("winner") + 3; size >= 0; size--) {
        assert_int_equal(truncate(path, size), 0);
        assert_false(cache_get(&key, &found));
    }
    free(path);
}

static void a_cache_that_others_can_change_is_not_used(void **state)
{
    (void)state;
    cache_key key = cache_key_start("test");
    failure error = {0};
    assert_true(cache_put(&key, "x", 1, &error));
    char *root = path_of_entry(&key);
    *strrchr(root, '/') = 0;
    struct stat status;
    assert_int_equal(stat(root, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRWXU);

    assert_int_equal(chmod(root, ACCESSPERMS), 0);
    blob found = {0};
    assert_false(cache_get(&key, &found));
    assert_false(cache_put(&key, "x", 1, &error));
    assert_says(&error, "only you can change");
    free(root);
}

/* An entry with a folder, last used in 1970. The caller frees the folder's path. */
static char *put_old_code(const cache_key *key)
{
    failure error = {0};
    char *folder = NULL;
    assert_true(cache_folder(key, &folder, &error));
    assert_true(cache_write_file(folder, "inner/unit.c", "text", &error));
    assert_true(cache_put(key, "code", strlen("code"), &error));
    assert_int_equal(utime(folder, &(struct utimbuf){0}), 0);
    return folder;
}

static bool is_cached(const cache_key *key)
{
    blob found = {0};
    bool cached = cache_get(key, &found);
    free(found.bytes);
    return cached;
}

static void only_long_unused_code_is_removed(void **state)
{
    (void)state;
    cache_key used = cache_key_start("used");
    cache_key unused = cache_key_start("unused");
    cache_key tuning = cache_key_start("tuning");
    free(put_old_code(&used));
    assert_true(is_cached(&used));
    char *folder = put_old_code(&unused);
    assert_true(cache_put(&tuning, "x", 1, &(failure){0}));
    assert_true(is_cached(&used) && is_cached(&tuning));
    assert_false(is_cached(&unused));
    assert_int_not_equal(access(folder, F_OK), 0);
    free(folder);
}

static atomic_int times_made;

static bool make_slowly(const void *recipe, const cache_key *key, blob *made, failure *error)
{
    (void)key;
    (void)error;
    times_made++;
    clock_sleep(0.05);
    *made = (blob){alloc_format("%s", (const char *)recipe), strlen(recipe)};
    return true;
}

static void *obtain(void *contents)
{
    cache_key key = cache_key_start("test");
    failure error = {0};
    return cache_obtain(&key, make_slowly, "code", contents, &error) ? contents : NULL;
}

static void one_of_many_threads_makes_an_entry(void **state)
{
    (void)state;
    pthread_t threads[16];
    blob contents[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, obtain, &contents[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *obtained = NULL;
        pthread_join(threads[i], &obtained);
        assert_non_null(obtained);
        assert_string_equal(contents[i].bytes, "code");
        free(contents[i].bytes);
    }
    assert_int_equal(times_made, 1);
}

static void commands_split_at_blanks_outside_quotes(void **state)
{
    (void)state;
    command_line command = {0};
    command_add_split(&command, "  printf\t'%s|' -I\"a b\" \"it's\" '' $HOME ");
    process_result result;
    assert_true(process_run(&command, NULL, 0, &result));
    assert_int_equal(result.status, 0);
    assert_string_equal(result.output.bytes, "-Ia b|it's||$HOME|");
    process_result_free(&result);
    text_list_free(&command);
}

static void a_late_process_is_ended(void **state)
{
    (void)state;
    command_line command = {0};
    command_add_split(&command, "sleep 600");
    process_result result;
    assert_true(process_run(&command, NULL, 0.01, &result));
    assert_true(result.late);
    process_result_free(&result);
    text_list_free(&command);
}

int main(void)
{
    setenv("SPILLWAY_CACHE", "deep/cache", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_tell_where_one_piece_ends),
        cmocka_unit_test(commands_split_at_blanks_outside_quotes),
        cmocka_unit_test(a_late_process_is_ended),
        IN_SCRATCH_FOLDER(a_damaged_entry_is_a_miss),
        IN_SCRATCH_FOLDER(a_cache_that_others_can_change_is_not_used),
        IN_SCRATCH_FOLDER(only_long_unused_code_is_removed),
        IN_SCRATCH_FOLDER(one_of_many_threads_makes_an_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
