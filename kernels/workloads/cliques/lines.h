/* The lines of a graph file, less its comments. The first lines are read ahead, so that the format
 * can be told from them even if the file is a pipe. */
#ifndef CLIQUES_LINES_H
#define CLIQUES_LINES_H

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum {
    HEAD_LINES = 1000,    /* the most that are read ahead */
    HEAD_BYTES = 1 << 20, /* or fewer, once they are this long together */
    MESSAGE_SIZE = 400
};

/* Quotes some of a file's text in a message. */
#define QUOTED "\"%.40s\""

typedef struct {
    char *text;
    uint64_t number;
} held_line;

typedef struct {
    spw_host *host;
    const char *path;
    spw_file *file;
    held_line banner; /* the first comment, less its marks, if it precedes all else; or "" */
    held_line head[HEAD_LINES];
    size_t held, taken;
    uint64_t number; /* of the line that was taken last */
    bool tried_plain_rows;
} line_source;

SPW_PRINTF(2) static _Noreturn void refuse_line(const line_source *lines, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    spw_refuse(lines->host, "%s:%" PRIu64 ": %s", lines->path, lines->number, message);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* A space stands for a tab too. */
static bool is_separator(char letter, char separator)
{
    return letter == separator || (letter == '\t' && separator == ' ');
}

static char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

/* A spreadsheet's #N/A or #REF! is no comment, but an edge that lost a vertex. */
static bool is_comment(char *line)
{
    const char *first = skip_blanks(line);
    if (*first != '#')
        return *first == '%';
    size_t capitals = strspn(first + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return capitals == 0 || strspn(first + 1 + capitals, "/!?") == 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return starts_with(text, word) && (text[length] == '\0' || is_blank(text[length]));
}

/* Cuts the next word out of `*text`. It is empty at the end. */
static char *take_word(char **text)
{
    char *word = skip_blanks(*text);
    char *end = word;
    while (*end != '\0' && !is_blank(*end))
        end++;
    *text = *end == '\0' ? end : end + 1;
    *end = '\0';
    return word;
}

/* The exponent of a word such as 1.2e+07, or -1. Without the sign, 12E7 may well be a name. */
static int exponent_of(const char *word)
{
    const char *at = word + 1;
    if (!is_digit(*word))
        return -1;
    if (*at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    bool has_one = (*at == 'e' || *at == 'E') && at[1] == '+' && is_digit(at[2]) &&
                   is_digit(at[3]) && at[4] == '\0';
    return has_one ? 10 * (at[2] - '0') + (at[3] - '0') : -1;
}

static bool append_digit(int64_t *number, int digit)
{
    return !__builtin_mul_overflow(*number, 10, number) &&
           !__builtin_add_overflow(*number, digit, number);
}

/* Digits may be left out only of a number as round as R's 1.2e+07. Others have been rounded. */
static bool parse_with_exponent(const char *word, int exponent, int64_t *number)
{
    const char *at = word;
    int digits = 0;
    *number = 0;
    for (; is_digit(*at) || *at == '.'; at++) {
        if (*at != '.' && !(digits++ <= exponent ? append_digit(number, *at - '0') : *at == '0'))
            return false;
    }
    bool is_round = digits <= 2;
    for (; digits <= exponent; digits++) {
        if (!is_round || !append_digit(number, 0))
            return false;
    }
    return true;
}

/* A number from 0 to INT64_MAX. Tables that have passed through floating point write 70 as 70.0 or
 * 7.0e+01. */
static bool parse_number(const char *word, int64_t *number)
{
    int exponent = exponent_of(word);
    if (exponent >= 0)
        return parse_with_exponent(word, exponent, number);
    const char *at = word;
    for (*number = 0; is_digit(*at); at++) {
        if (!append_digit(number, *at - '0'))
            return false;
    }
    return at > word && (*at == '\0' || (*at == '.' && at[1 + strspn(at + 1, "0")] == '\0'));
}

static char *copy_text(spw_host *host, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(spw_alloc(host, size, 1), text, size);
}

/* Refuses a file with nothing but comments, so that there is a head[0]. */
static line_source *open_lines(spw_host *host, const char *path)
{
    line_source *lines = spw_alloc(host, 1, sizeof *lines);
    lines->host = host;
    lines->path = path;
    lines->file = spw_open(host, path);
    lines->banner.text = copy_text(host, "");
    for (size_t bytes = 0; lines->held < HEAD_LINES && bytes < HEAD_BYTES;) {
        char *line = spw_read_line(lines->file);
        uint64_t number = spw_line_number(lines->file);
        if (line == NULL)
            break;
        if (is_comment(line)) {
            if (lines->held == 0 && lines->banner.number == 0)
                lines->banner = (held_line){copy_text(host, line + strspn(line, " \t#%")), number};
        } else if (lines->held > 0 || *skip_blanks(line) != '\0') {
            lines->head[lines->held++] = (held_line){copy_text(host, line), number};
            bytes += strlen(line);
        }
    }
    if (lines->held == 0)
        spw_refuse(host, "%s: the file is empty, or holds only comments; expected a graph", path);
    return lines;
}

/* The next line, which may be blank, or NULL at the end. The caller may edit it. */
static char *next_line(line_source *lines)
{
    if (lines->taken < lines->held) {
        lines->number = lines->head[lines->taken].number;
        return lines->head[lines->taken++].text;
    }
    char *line = spw_read_line(lines->file);
    while (line != NULL && is_comment(line))
        line = spw_read_line(lines->file);
    lines->number = spw_line_number(lines->file);
    return line;
}

/* The next line that is not blank, from its first word on. */
static char *next_filled_line(line_source *lines)
{
    char *line = next_line(lines);
    while (line != NULL && *skip_blanks(line) == '\0')
        line = next_line(lines);
    return line == NULL ? NULL : skip_blanks(line);
}

static void add_edge(const line_source *lines, edge_graph *graph, uint32_t from, uint32_t to)
{
    if (graph->edge_count == MOST_EDGES)
        refuse_line(lines, "the file lists more than %u edges, which is the limit", MOST_EDGES);
    *append_edges(graph, 1) = (edge){from, to};
}

#endif
