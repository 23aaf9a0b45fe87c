#include "workload/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
    NAME_COLUMN = 26 /* the width of the help's first column */
};

static const spw_option *find(const spw_option *options, const char *name, size_t length)
{
    for (; options->type != SPW_OPTION_END; options++) {
        if (strncmp(options->name, name, length) == 0 && options->name[length] == 0)
            return options;
    }
    return NULL;
}

const spw_option *options_find(const spw_option *options, const char *name)
{
    return find(options, name, strlen(name));
}

static bool is_well_named(const spw_option *option)
{
    const char *name = option->name;
    if (name == NULL || strpbrk(name, "= \t\n/") != NULL || strlen(name) >= SPW_NAME_SIZE)
        return false;
    size_t dashes = strspn(name, "-");
    if (option->type == SPW_OPTION_ARGUMENT)
        return dashes == 0 && name[0] != 0;
    return (dashes == 1 || dashes == 2) && isalpha((unsigned char)name[dashes]);
}

bool options_validate(const spw_option *options, const char *owner, failure *error)
{
    for (const spw_option *option = options; option->type != SPW_OPTION_END; option++) {
        if (!is_well_named(option) || option->help == NULL)
            return REFUSE(error,
                          "%s: option %td of SPW_WORKLOAD needs help text and a name like \"-n\" "
                          "or \"--size\", or like \"FILE\" for an argument",
                          owner, option - options + 1);
        if (options_find(options, option->name) != option)
            return REFUSE(error, "%s: SPW_WORKLOAD declares %s twice", owner, option->name);
        if (option->least_integer > option->most_integer || option->least_real > option->most_real)
            return REFUSE(error, "%s: the range of %s is empty; the order is default, least, most",
                          owner, option->name);
    }
    return true;
}

/* A default outside the range stands for "not given", and is not shown. */
static void print_values(const spw_option *option, FILE *stream)
{
    if (option->type == SPW_OPTION_INTEGER) {
        fprintf(stream, " (%" PRId64 " to %" PRId64, option->least_integer, option->most_integer);
        if (option->integer >= option->least_integer && option->integer <= option->most_integer)
            fprintf(stream, "; default %" PRId64, option->integer);
        fputc(')', stream);
    } else if (option->type == SPW_OPTION_REAL) {
        fprintf(stream, " (%g to %g", option->least_real, option->most_real);
        if (option->real >= option->least_real && option->real <= option->most_real)
            fprintf(stream, "; default %g", option->real);
        fputc(')', stream);
    } else if (option->text != NULL) {
        fprintf(stream, " (default %s)", option->text);
    }
}

void options_print(const spw_option *options, FILE *stream)
{
    static const char *const values[] = {
        [SPW_OPTION_FLAG] = "",      [SPW_OPTION_INTEGER] = " N", [SPW_OPTION_REAL] = " X",
        [SPW_OPTION_TEXT] = " TEXT", [SPW_OPTION_ARGUMENT] = "",
    };
    for (; options->type != SPW_OPTION_END; options++) {
        int width = fprintf(stream, "  %s%s", options->name, values[options->type]);
        fprintf(stream, "%*s%s", GREATER(NAME_COLUMN - width, 2), "", options->help);
        print_values(options, stream);
        fputc('\n', stream);
    }
}

static bool parse_real(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && *end == 0 && isfinite(*value);
}

/* Takes 1e9 too, while a double holds it exactly. */
static bool parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end == 0)
        return errno == 0;
    double real = 0;
    TRY(parse_real(text, &real) && fabs(real) < 0x1p53 && real == floor(real));
    *value = (int64_t)real;
    return true;
}

static bool set_option(const spw_option *option, const char *value, problem *parsed, failure *error)
{
    short_text number;
    if (option->type == SPW_OPTION_INTEGER) {
        int64_t integer = 0;
        if (!parse_integer(value, &integer) || integer < option->least_integer ||
            integer > option->most_integer)
            return REFUSE(
                error, "%s: expected a whole number from %" PRId64 " to %" PRId64 ", found \"%s\"",
                option->name, option->least_integer, option->most_integer, value);
        number = units_decimal(integer);
        value = number.text;
    } else if (option->type == SPW_OPTION_REAL) {
        double real = 0;
        if (!parse_real(value, &real) || real < option->least_real || real > option->most_real)
            return REFUSE(error, "%s: expected a number from %g to %g, found \"%s\"", option->name,
                          option->least_real, option->most_real, value);
        number = text_of_real(real);
        value = number.text;
    }
    problem_set(parsed, ENTRY_OPTION, option->name, value, strlen(value));
    return true;
}

static const spw_option *next_argument(const spw_option *options, const problem *parsed)
{
    for (; options->type != SPW_OPTION_END; options++) {
        if (options->type == SPW_OPTION_ARGUMENT &&
            problem_find(parsed, ENTRY_OPTION, options->name) == NULL)
            return options;
    }
    return NULL;
}

static bool refuse_word(const char *what, const char *word, const problem *parsed, failure *error)
{
    const problem_settings *settings = &parsed->settings;
    return REFUSE(error, "%s \"%s\" for %s; `spillway run %s --help` lists what it takes", what,
                  word, settings->workload,
                  settings->workload_path[0] == 0 ? settings->workload : settings->workload_path);
}

/* Takes "--name value", "--name=value", "-n value" and "-n8". */
static bool parse_option(const spw_option *options, const word_list *words, size_t *next,
                         problem *parsed, failure *error)
{
    const char *word = words->at[(*next)++];
    size_t length = strcspn(word, "=");
    const spw_option *option = find(options, word, length);
    const char *value = word[length] == '=' ? word + length + 1 : NULL;
    if (option == NULL && !isalpha((unsigned char)word[2])) {
        option = find(options, word, 2);
        value = word + 2;
    }
    if (option == NULL)
        return refuse_word("unknown option", word, parsed, error);
    if (option->type == SPW_OPTION_FLAG) {
        if (value != NULL)
            return REFUSE(error, "%s takes no value, and was given \"%s\"", option->name, value);
        value = "";
    } else if (value == NULL) {
        if (*next == words->count)
            return REFUSE(error, "%s needs a value: %s", option->name, option->help);
        value = words->at[(*next)++];
    }
    return set_option(option, value, parsed, error);
}

bool options_parse(const spw_option *options, const word_list *words, problem *parsed,
                   failure *error)
{
    bool only_arguments = false;
    for (size_t next = 0; next < words->count;) {
        const char *word = words->at[next];
        if (!only_arguments && strcmp(word, "--") == 0) {
            only_arguments = true;
            next++;
        } else if (!only_arguments && word[0] == '-' && word[1] != 0) {
            TRY(parse_option(options, words, &next, parsed, error));
        } else {
            const spw_option *argument = next_argument(options, parsed);
            if (argument == NULL)
                return refuse_word("unexpected argument", word, parsed, error);
            TRY(set_option(argument, word, parsed, error));
            next++;
        }
    }
    const spw_option *missing = next_argument(options, parsed);
    if (missing != NULL)
        return REFUSE(error, "%s needs %s: %s", parsed->settings.workload, missing->name,
                      missing->help);
    return true;
}

static bool refuse_change(const char *name, const problem_entry *before, const problem_entry *now,
                          failure *error)
{
    text_buffer states[2] = {0};
    const problem_entry *entries[] = {before, now};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        text_add(&states[i], "%s %s", entries[i] == NULL ? "without" : "with", name);
        if (entries[i] != NULL && entries[i]->size > 0)
            text_add(&states[i], " %s", (char *)entries[i]->bytes);
    }
    error_set(error, STATUS_USAGE,
              "the run was started %s and cannot continue %s; give the same options, or another "
              "output file",
              states[0].at, states[1].at);
    free(states[0].at);
    free(states[1].at);
    return false;
}

bool options_check_same(const problem *stored, const problem *parsed, failure *error)
{
    const problem *both[] = {stored, parsed};
    for (size_t side = 0; side < COUNT_OF(both); side++) {
        for (size_t i = 0; i < both[side]->entries.count; i++) {
            const char *name = both[side]->entries.at[i].name;
            const problem_entry *before = problem_find(stored, ENTRY_OPTION, name);
            const problem_entry *now = problem_find(parsed, ENTRY_OPTION, name);
            if (before != now &&
                (before == NULL || now == NULL || strcmp(before->bytes, now->bytes) != 0))
                return refuse_change(name, before, now, error);
        }
    }
    return true;
}
