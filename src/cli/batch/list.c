#include "cli/batch/list.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <string.h>
#include <zlib.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/command.h"

#define BLANKS " \t\f\v"

enum {
    MOST_LIST_BYTES = 64 << 20,
    MOST_LINE_BYTES = 64 << 10,
    MOST_RUNS = 1000000,
    MOST_NAME_LETTERS = 60 /* of a line's words, in its file's name */
};

/* ---- One line ---- */

static bool is_escaped(const char *backslash, char quote)
{
    return quote == 0 || (quote == '"' && backslash[1] != 0 && strchr("\"\\$`", backslash[1]));
}

/* Copies one word without its quoting, and moves both pointers past it. */
static bool read_word(const char **text, char **letters, failure *error)
{
    const char *next = *text;
    char quote = 0;
    for (; *next != 0 && (quote != 0 || strchr(BLANKS, *next) == NULL); next++) {
        if (*next == quote) {
            quote = 0;
        } else if (quote == 0 && (*next == '"' || *next == '\'')) {
            quote = *next;
        } else {
            next += *next == '\\' && is_escaped(next, quote);
            if (*next == 0)
                return REFUSE(error, "the line ends in a backslash; write each run on one line");
            *(*letters)++ = *next;
        }
    }
    *(*letters)++ = 0;
    *text = next;
    return quote == 0 || REFUSE(error, "a %c is never closed", quote);
}

/* Skips blanks, and says whether anything but a comment follows. */
static bool find_word(const char **text)
{
    *text += strspn(*text, BLANKS);
    return **text != 0 && **text != '#';
}

/* A command that was pasted whole begins with "spillway run". */
static bool is_part_of_command(const word_list *before, const char *word)
{
    return before->count == 0 && (strcmp(word, "spillway") == 0 || strcmp(word, "run") == 0);
}

bool line_parse(const char *text, parsed_line *line, failure *error)
{
    if (strlen(text) > MOST_LINE_BYTES)
        return REFUSE(error, "the line is longer than %s", units_bytes(MOST_LINE_BYTES).text);
    line->letters = alloc_zeroed(strlen(text) + 1, 1);
    for (char *letters = line->letters; find_word(&text);) {
        const char *word = letters;
        TRY(read_word(&text, &letters, error));
        if (!is_part_of_command(&line->words, word))
            LIST_ADD(line->words, word);
    }
    TRY(line->words.count > 0 || REFUSE(error, "the line names no workload"));
    TRY(arguments_parse(&run_command.syntax, line->words.at, line->words.count, &line->given,
                        error));
    return !line->given.help || REFUSE(error, "--help is no run; ask `spillway run` itself");
}

void line_free(parsed_line *self)
{
    arguments_free(&self->given);
    free((void *)self->words.at);
    free(self->letters);
}

/* ---- Names ---- */

/* Such as "queens-n-12-5f3a9c1e": the words as far as a name can hold them, and their checksum. */
static char *stem_of(const word_list *words)
{
    char shown[MOST_NAME_LETTERS + 1] = "";
    size_t length = 0;
    uLong checksum = 0;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i];
        checksum = crc32(checksum, (const Bytef *)word, (uInt)strlen(word) + 1);
        const char *next = path_last_part(word);
        do {
            if (isalnum((unsigned char)*next) || *next == '_' || (*next == '.' && length > 0))
                shown[length++] = *next;
            else if (length > 0 && shown[length - 1] != '-')
                shown[length++] = '-';
            length = LESSER(length, MOST_NAME_LETTERS - 1);
        } while (*next++ != 0);
    }
    return alloc_format("%.*s%08lx", (int)length, shown, checksum);
}

typedef struct {
    size_t line;    /* that has the name */
    size_t repeats; /* of that line so far */
    char name[];
} name_owner;

static int by_name(const void *left, const void *right)
{
    return strcmp(((const name_owner *)left)->name, ((const name_owner *)right)->name);
}

/* The line that took this name first. Takes over `name`. */
static name_owner *claim_name(void **taken, char *name, size_t line)
{
    name_owner *claim = alloc_zeroed(sizeof *claim + strlen(name) + 1, 1);
    claim->line = line;
    stpcpy(claim->name, name);
    free(name);
    name_owner *owner = *(name_owner **)tsearch(claim, taken, by_name);
    if (owner != claim)
        free(claim);
    return owner;
}

static name_owner *claim_default_name(void **taken, const word_list *words, size_t line)
{
    char *stem = stem_of(words);
    name_owner *owner = claim_name(taken, alloc_format("%s.h5", stem), line);
    if (owner->line != line)
        owner = claim_name(taken, alloc_format("%s-%zu.h5", stem, ++owner->repeats + 1), line);
    free(stem);
    return owner;
}

static bool name_output(listed_run *run, const parsed_line *line, const char *folder, void **taken,
                        failure *error)
{
    const char *wanted = line->given.run.output;
    if (wanted != NULL && strchr(wanted, '/') != NULL)
        return REFUSE(error, "-o %s: expected a file's name with no folder; it goes in %s", wanted,
                      folder);
    name_owner *owner = wanted != NULL ? claim_name(taken, alloc_format("%s", wanted), run->number)
                                       : claim_default_name(taken, &line->words, run->number);
    if (owner->line != run->number)
        return REFUSE(error, "%s is the file of line %zu; give this line another -o", owner->name,
                      owner->line);
    run->output =
        alloc_format("%s%s%s", folder, path_ends_with(folder, "/") ? "" : "/", owner->name);
    return true;
}

/* ---- The list ---- */

/* It may be a pipe. */
static bool read_contents(const char *path, text_buffer *contents, failure *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return REFUSE(error, "%s: cannot read it: %s", path, strerror(errno));
    char piece[BUFSIZ];
    size_t size = 0;
    do {
        size = fread(piece, 1, sizeof piece, file);
        text_add_bytes(contents, piece, size);
    } while (size > 0 && contents->count <= MOST_LIST_BYTES);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause != 0)
        return REFUSE(error, "%s: cannot read it: %s", path, strerror(cause));
    if (strlen(contents->at) != contents->count)
        return REFUSE(error, "%s: expected text, found zero bytes; save the list as UTF-8", path);
    return contents->count <= MOST_LIST_BYTES || REFUSE(error, "%s: longer than %s; split the list",
                                                        path, units_bytes(MOST_LIST_BYTES).text);
}

static void find_runs(run_list *self)
{
    char *next = self->contents;
    for (size_t number = 1; *next != 0 && self->runs.count <= MOST_RUNS; number++) {
        /* Lists that were joined have a mark in the middle. */
        next += text_byte_order_mark_length(next);
        const char *text = next;
        char *end = next + strcspn(next, "\r\n");
        next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != 0);
        *end = 0;
        if (find_word(&text))
            LIST_ADD(self->runs, (listed_run){.number = number, .text = text});
    }
}

bool list_read(const char *path, const char *folder, run_list *list, failure *error)
{
    text_buffer contents = {0};
    bool read = read_contents(path, &contents, error);
    *list = (run_list){.contents = contents.at};
    TRY(read);
    find_runs(list);
    if (list->runs.count == 0)
        return REFUSE(error, "%s: holds no runs; expected lines such as `queens -n 12`", path);
    if (list->runs.count > MOST_RUNS)
        return REFUSE(error, "%s: holds more than %d runs; split the list", path, MOST_RUNS);

    void *taken = NULL;
    for (listed_run *run = list->runs.at; run < list->runs.at + list->runs.count; run++) {
        parsed_line line = {0};
        failure fault = {0};
        if (!line_parse(run->text, &line, &fault) ||
            !name_output(run, &line, folder, &taken, &fault))
            run->fault = alloc_format("%s", fault.message);
        line_free(&line);
    }
    tdestroy(taken, free);
    return true;
}

void list_free(run_list *self)
{
    for (size_t i = 0; i < self->runs.count; i++) {
        free(self->runs.at[i].output);
        free(self->runs.at[i].fault);
    }
    free(self->runs.at);
    free(self->contents);
    *self = (run_list){0};
}
