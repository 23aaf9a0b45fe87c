/* A row is one line, and belongs to the stretch that holds its first byte. CR and LF each end a
 * line, so CRLF leaves a blank one, which is skipped like any other. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "store/input_columns.h"
#include "store/input_format.h"
#include "store/input_value.h"

#define LONGEST_LINE (4 * MIB)
#define READ_SIZE (256 * KIB) /* stays in the processor's cache until it is parsed */
#define HEADER_WITHIN MIB     /* of the start; so a file without a header is refused quickly */

enum {
    MOST_TITLE_LINES = 1000,
    MOST_SAFE_DIGITS = 15, /* exact in a double too */
    LONGEST_QUOTATION = 60 /* of a value, in a message */
};

static const char separators[] = ",;\t| ";

typedef struct {
    const char *begin, *end;
} span;

struct input_csv {
    char separator;
    column_list columns;
    char *window; /* bytes of the file from `window_offset` */
    uint64_t window_offset;
    size_t window_size;
};

/* ---- Lines ---- */

/* Drops what lies before `position`, and reads more. */
static bool slide_window(input *self, uint64_t position, failure *error)
{
    input_csv *csv = self->csv;
    size_t kept = csv->window_offset + csv->window_size - position;
    if (kept > LONGEST_LINE)
        return REFUSE(error, "%s: the line at byte %" PRIu64 " is longer than %s; is this CSV?",
                      self->path, position, units_bytes(LONGEST_LINE).text);
    memmove(csv->window, csv->window + csv->window_size - kept, kept);
    csv->window_offset = position;
    csv->window_size = kept;
    size_t added = LESSER(READ_SIZE, self->size - position - kept);
    TRY(io_read(&self->file, position + kept, csv->window + kept, added, error));
    csv->window_size += added;
    return true;
}

/* The text from `*position` to the end of its line; `*position` moves to the next line. The byte at
 * `line->end` is CR or LF, even at the end of the file. */
static bool next_line(input *self, uint64_t *position, span *line, failure *error)
{
    input_csv *csv = self->csv;
    if (*position < csv->window_offset || *position > csv->window_offset + csv->window_size) {
        csv->window_offset = *position;
        csv->window_size = 0;
    }
    for (;;) {
        char *limit = csv->window + csv->window_size;
        limit[0] = '\n';
        limit[1] = 0;
        line->begin = csv->window + (*position - csv->window_offset);
        line->end = line->begin + strcspn(line->begin, "\r\n");
        if (*line->end == 0)
            return REFUSE(error,
                          "%s: neither HDF5 nor plain text; save it as CSV (UTF-8), and "
                          "unpack it if it is compressed",
                          self->path);
        if (line->end < limit || csv->window_offset + csv->window_size == self->size)
            break;
        TRY(slide_window(self, *position, error));
    }
    *position = LESSER(*position + (uint64_t)(line->end - line->begin) + 1, self->size);
    return true;
}

/* ---- Cells ---- */

static bool is_blank(char letter, char separator)
{
    return letter == ' ' || (letter == '\t' && separator != '\t');
}

static const char *skip_blanks(const char *text, char separator)
{
    while (is_blank(*text, separator))
        text++;
    return text;
}

static span trimmed(span text, char separator)
{
    text.begin = skip_blanks(text.begin, separator);
    while (text.end > text.begin && is_blank(text.end[-1], separator))
        text.end--;
    return text;
}

static const char *closing_quote(const char *text, const char *end)
{
    for (; text < end; text++)
        if (*text == '"' && *++text != '"')
            return text - 1;
    return NULL;
}

/* Takes one cell off `rest`, whose `begin` is past its `end` after the last. False if a quote is
 * left open. */
static bool next_cell(span *rest, char separator, span *cell)
{
    const char *begin = skip_blanks(rest->begin, separator);
    const char *quote = NULL;
    const char *end = begin;
    if (*begin == '"') {
        quote = closing_quote(begin + 1, rest->end);
        TRY(quote != NULL);
        end = quote;
    }
    while (end < rest->end && *end != separator)
        end++;
    rest->begin = end + 1;
    *cell = trimmed((span){begin, end}, separator);
    if (quote != NULL && quote + 1 == cell->end)
        *cell = trimmed((span){begin + 1, quote}, separator);
    return true;
}

/* `*filled` counts up to the last cell that is not empty. False if a quote is left open. */
static bool count_cells(span line, char separator, size_t *cells, size_t *filled)
{
    *filled = 0;
    for (*cells = 0; line.begin <= line.end;) {
        span cell;
        TRY(next_cell(&line, separator, &cell));
        ++*cells;
        if (cell.begin < cell.end)
            *filled = *cells;
    }
    return true;
}

/* ---- Refusals ---- */

/* A rank does not know its line numbers, so this reads from the top. On the way it may find the
 * true cause of a bad row: that it is the rest of a quoted cell. */
static bool find_line_number(input *self, uint64_t row, uint64_t *number, failure *error)
{
    bool after_return = false;
    *number = 0;
    for (uint64_t position = 0; position <= row;) {
        bool is_row = position >= self->begin;
        span line;
        TRY(next_line(self, &position, &line, error));
        *number += !(after_return && *line.begin == '\n');
        after_return = *line.end == '\r';
        size_t cells = 0;
        size_t filled = 0;
        if (is_row && memchr(line.begin, '"', (size_t)(line.end - line.begin)) != NULL &&
            !count_cells(line, self->csv->separator, &cells, &filled))
            return REFUSE(error,
                          "%s:%" PRIu64 ": a quote is not closed on its line; ranks read "
                          "slices of the file, so take line breaks out of the cells",
                          self->path, *number);
    }
    return true;
}

/* Takes over `complaint`. */
static bool refuse_row(input *self, uint64_t row, char *complaint, failure *error)
{
    uint64_t number = 0;
    if (find_line_number(self, row, &number, error))
        error_set(error, STATUS_USAGE, "%s:%" PRIu64 ": %s", self->path, number, complaint);
    free(complaint);
    return false;
}

static char *describe_value(const input_column *column, span cell, value_verdict verdict)
{
    char *expected = value_expected(column->field, verdict);
    int length = (int)LESSER(cell.end - cell.begin, LONGEST_QUOTATION);
    char *complaint =
        length == 0 ? alloc_format("%s: expected %s, found an empty cell", column->name, expected)
                    : alloc_format("%s: expected %s, found \"%.*s\"", column->name, expected,
                                   length, cell.begin);
    free(expected);
    return complaint;
}

/* ---- Rows ---- */

/* Most cells are a few digits and nothing else. This takes such a cell in one pass, at twice the
 * speed of the general way, and leaves any other alone. */
static bool take_digits(span *rest, char separator, const input_column *column, char *item)
{
    uint64_t number = 0;
    const char *next = rest->begin;
    for (; *next >= '0' && *next <= '9'; next++)
        number = number * 10 + (uint64_t)(*next - '0');
    TRY(next > rest->begin && next - rest->begin <= MOST_SAFE_DIGITS);
    TRY(*next == separator || next == rest->end);
    TRY(value_from_integer(column->field, number, item + column->offset) == VALUE_STORED);
    rest->begin = next + 1;
    return true;
}

/* What is wrong with the row, as new text, or NULL. A cell too many or too few may have shifted the
 * others, so the count must be right even if the columns at the end are of no use. */
static char *parse_row(const input_csv *csv, span line, char *item)
{
    size_t cells = 0;
    bool overlong = false;
    for (; line.begin <= line.end; cells++) {
        const input_column *column = &csv->columns.at[LESSER(cells, csv->columns.count - 1)];
        bool wanted = cells < csv->columns.count && column->field != NULL;
        if (wanted && take_digits(&line, csv->separator, column, item))
            continue;
        span cell;
        if (!next_cell(&line, csv->separator, &cell))
            return alloc_format("a quote is not closed");
        overlong |= cells >= csv->columns.count && cell.begin < cell.end;
        if (!wanted)
            continue;
        value_verdict verdict = value_from_text(column->field, cell.begin, cell.end, csv->separator,
                                                item + column->offset);
        if (verdict != VALUE_STORED)
            return describe_value(column, cell, verdict);
    }
    if (cells < csv->columns.count || overlong)
        return alloc_format("expected %zu cells as in the header, found %zu", csv->columns.count,
                            cells);
    return NULL;
}

/* Ctrl-Z ends the text files of some old programs. */
static bool is_blank_row(span line, char separator)
{
    const char *next = line.begin;
    while (*next == separator || is_blank(*next, separator) || *next == '\x1A' ||
           (next[0] == '"' && next[1] == '"'))
        next += *next == '"' ? 2 : 1;
    return next == line.end;
}

bool input_csv_read(input *self, uint64_t *begin, uint64_t end, uint64_t most, char *items,
                    uint64_t *count, failure *error)
{
    /* The line that holds the byte before is another stretch's. */
    uint64_t position = *begin - 1;
    span line;
    TRY(next_line(self, &position, &line, error));
    while (position < end) {
        uint64_t next = position;
        TRY(next_line(self, &next, &line, error));
        if (!is_blank_row(line, self->csv->separator)) {
            if (*count == most)
                break;
            char *item = memset(items + *count * self->item.size, 0, self->item.size);
            char *complaint = parse_row(self->csv, line, item);
            if (complaint != NULL)
                return refuse_row(self, position, complaint, error);
            ++*count;
        }
        position = next;
    }
    *begin = LESSER(position, end);
    return true;
}

/* ---- The header ---- */

static void split_header(span line, char separator, column_list *columns)
{
    size_t cells = 0;
    size_t filled = 0;
    span cell;
    columns_free(columns);
    if (count_cells(line, separator, &cells, &filled))
        while (columns->count < filled && next_cell(&line, separator, &cell))
            columns_add(columns, cell.begin, (size_t)(cell.end - cell.begin), 1);
}

/* The line most like a header so far, which is the one to complain of if none is right. */
typedef struct {
    size_t used;
    failure error;
} nearest_miss;

static bool try_header(input *self, span line, uint64_t number, nearest_miss *miss)
{
    input_csv *csv = self->csv;
    line.begin += *line.begin == '#'; /* as numpy.savetxt writes a header */
    char where[sizeof(failure) / 2];
    snprintf(where, sizeof where, "%s:%" PRIu64, self->path, number);
    for (const char *separator = separators; *separator != 0; separator++) {
        csv->separator = *separator;
        split_header(line, *separator, &csv->columns);
        failure error = {0};
        size_t used = 0;
        bool matched = columns_match(&csv->columns, &self->item, where, &used, &error);
        /* Split at its spaces, a title may happen to hold every field's name. */
        if (*separator == ' ' && used < csv->columns.count)
            continue;
        if (matched)
            return true;
        if (used > miss->used || miss->error.status == STATUS_OK)
            *miss = (nearest_miss){used, error};
    }
    return false;
}

bool input_csv_open(input *self, failure *error)
{
    self->csv = alloc_zeroed(1, sizeof *self->csv);
    self->csv->window = alloc_resize(NULL, LONGEST_LINE + READ_SIZE + sizeof "\n", 1);
    self->end = self->size;

    nearest_miss miss = {0};
    bool after_return = false;
    for (uint64_t number = 0;
         self->begin < LESSER(self->size, HEADER_WITHIN) && number < MOST_TITLE_LINES;) {
        span line;
        TRY(next_line(self, &self->begin, &line, error));
        number += !(after_return && *line.begin == '\n');
        after_return = *line.end == '\r';
        line.begin += text_byte_order_mark_length(line.begin);
        if (!is_blank_row(line, ',') && try_header(self, line, number, &miss))
            return true;
    }
    if (miss.error.status == STATUS_OK)
        return REFUSE(error, "%s: no header that names the item's fields, and no rows", self->path);
    return REFUSE(error, "%s", miss.error.message);
}

void input_csv_close(input_csv *csv)
{
    if (csv == NULL)
        return;
    columns_free(&csv->columns);
    free(csv->window);
    free(csv);
}
