#include "scratch_folder.h"

#include "base/path.h"
#include "workload/compile.h"
#include "workload/includes.h"
#include "workload/options.h"
#include "workload/sources.h"

#define WORDS(...)                                                                                 \
    ((word_list){.at = (const char *[]){__VA_ARGS__},                                              \
                 .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

static void paths_lose_their_dots(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"main.c", "a.h", "a.h"},          {"sub/a.h", "./b.h", "sub/b.h"},
        {"sub/a.h", "../b.h", "b.h"},      {"sub/a.h", "../../../b.h", "../../b.h"},
        {"/x/y/a.c", "../b.h", "/x/b.h"},  {"sub/a.h", "/usr//b.h", "/usr/b.h"},
        {"include/", "b.h", "include/b.h"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = path_beside(cases[i][0], cases[i][1]);
        assert_string_equal(path, cases[i][2]);
        free(path);
    }
}

static void includes_are_found_outside_comments_and_literals(void **state)
{
    (void)state;
    const char *cursor = "#include <a>\r\n"
                         "/* #include \"no\" */ // #include \"no\" \\\n #include \"no\"\n"
                         "char *s = \"/* \\\" #include <no>\", q = '\"';\n"
                         "#if 0\n don't\n  #  include /* why */ \"b\"\n#endif\n"
                         "#include MACRO\n#include \"unclosed\n#include\"c\" /* open";
    text_buffer names = {0};
    for (include_line line; includes_next(&cursor, &line);)
        text_add(&names, "%c%.*s", line.quoted ? '"' : '<', (int)line.length, line.name);
    assert_string_equal(names.at, "<a\"b\"c");
    free(names.at);
}

static problem capture(const char *path, word_list folders)
{
    problem source = {0};
    failure error = {0};
    assert_true(sources_name(&source, path, &error) &&
                sources_set_folders(&source, &folders, &error) &&
                sources_capture(&source, NULL, &error));
    return source;
}

static void includes_are_captured_by_the_compilers_rules(void **state)
{
    (void)state;
    write_text("w/main.c", "#include <spillway.h>\n#include \"a.h\"\n#include \"sub/b.h\"\n"
                           "#if N > 3\n#include <c.h>\n#endif\n#include \"absent.h\"\n");
    write_text("w/a.h", "#include \"main.c\"");
    write_text("w/sub/b.h", "#include \"a.h\"\n#include \"../a.h\"");
    write_text("w/sub/a.h", "");
    write_text("w/c.h", "not this one");
    write_text("w/first/c.h", "");
    write_text("w/first/spillway.h", "nor this one");
    write_text("w/second/c.h", "nor this one");
    problem source = capture("w/main.c", WORDS("w/first", "w/second"));
    const char *expected[] = {"-I", "main.c", "a.h", "sub/b.h", "first/c.h", "sub/a.h"};
    assert_int_equal(source.entries.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(source.entries.at[i].name, expected[i]);
    problem_free(&source);
}

static void assert_change(const problem *stored, const char *words)
{
    problem now = capture("main.c", (word_list){0});
    failure error = {0};
    assert_false(sources_check_files(stored, &now, &error));
    assert_says(&error, words);
    problem_free(&now);
}

static void a_change_is_named(void **state)
{
    (void)state;
    write_text("main.c", "#include \"a.h\"\n#include \"b.h\"\n#include \"c.h\"\n");
    write_text("a.h", "one\ntwo\n");
    write_text("b.h", "b");
    problem stored = capture("main.c", (word_list){0});
    write_text("c.h", "");
    assert_change(&stored, "without c.h");
    write_text("a.h", "one\ntoo\n");
    assert_change(&stored, "a.h:2 differs");
    remove("a.h");
    assert_change(&stored, "a.h is missing");
    problem_free(&stored);
}

static void a_stored_constant_cannot_hold_code(void **state)
{
    (void)state;
    problem stored = {0};
    problem_set(&stored, ENTRY_CONSTANT, "N", "8\nint x;", strlen("8\nint x;"));
    failure error = {0};
    char *prelude = NULL;
    assert_false(compile_prelude(&stored, &(step_target){0}, &prelude, &error));
    assert_says(&error, "damaged");
    problem_free(&stored);
}

static const spw_option options[] = {SPW_ARGUMENT("FILE", "the graph"),
                                     SPW_INTEGER("-n", 8, -5, 2000, "size"),
                                     SPW_REAL("--rate", 0.5, 0, 1, "rate"),
                                     SPW_FLAG("--keep", "keep"),
                                     {.type = SPW_OPTION_END}};

static void spellings_of_options_are_the_same_options(void **state)
{
    (void)state;
    problem one = {0};
    problem other = {0};
    failure error = {0};
    assert_true(options_parse(options, &WORDS("-n", "-5", "g", "--rate", ".25", "-n", "1000"), &one,
                              &error));
    assert_true(options_parse(options, &WORDS("-n1e3", "--rate=25e-2", "--", "g"), &other, &error));
    assert_true(options_check_same(&one, &other, &error));
    assert_true(options_parse(options, &WORDS("--keep"), &other, &error));
    assert_false(options_check_same(&one, &other, &error));
    assert_says(&error, "started without --keep and cannot continue with --keep");
    problem_free(&one);
    problem_free(&other);
}

static void wrong_options_are_named(void **state)
{
    (void)state;
    const struct {
        word_list words;
        const char *message;
    } cases[] = {{WORDS("g", "-n", "2001"), "-n: expected a whole number from -5 to 2000"},
                 {WORDS("g", "-n", "1.5"), "found \"1.5\""},
                 {WORDS("g", "-n", "99999999999999999999"), "expected a whole number"},
                 {WORDS("g", "--rate", "nan"), "--rate: expected a number from 0 to 1"},
                 {WORDS("g", "-n"), "-n needs a value"},
                 {WORDS("g", "--keep=no"), "--keep takes no value"},
                 {WORDS("g", "--kee"), "unknown option \"--kee\""},
                 {WORDS("g", "h"), "unexpected argument \"h\""},
                 {WORDS("--keep"), "needs FILE: the graph"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        problem parsed = {0};
        failure error = {0};
        assert_false(options_parse(options, &cases[i].words, &parsed, &error));
        assert_int_equal(error.status, STATUS_USAGE);
        assert_says(&error, cases[i].message);
        problem_free(&parsed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_lose_their_dots),
        cmocka_unit_test(includes_are_found_outside_comments_and_literals),
        cmocka_unit_test(a_stored_constant_cannot_hold_code),
        cmocka_unit_test(spellings_of_options_are_the_same_options),
        cmocka_unit_test(wrong_options_are_named),
        IN_SCRATCH_FOLDER(includes_are_captured_by_the_compilers_rules),
        IN_SCRATCH_FOLDER(a_change_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
