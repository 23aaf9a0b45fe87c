#include "cli/csv.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/decimal.h"
#include "base/record.h"
#include "base/text.h"

#define FLUSH_SIZE (64 * KIB) /* what a pipe holds */

typedef struct {
    const char *text;
    size_t length;
    bool plain; /* needs neither quotes nor an apostrophe, alone or in a list */
} label;

/* A field's numbers, or its labels. */
typedef struct {
    const char *name;
    const spw_field *field;
    bool is_list;
    bool labelled;
    bool all_numbers; /* of the labels */
    LIST(label) labels;
} column;

typedef struct {
    LIST(column) columns;
    text_buffer out;
    text_buffer cell; /* a list of labels, before its quoting */
} csv_writer;

/* ---- Text ---- */

/* Where the next bytes go, with room for `size`. */
static char *reserve(text_buffer *buffer, size_t size)
{
    if (buffer->count + size > buffer->room)
        buffer->at = alloc_grow(buffer->at, buffer->count + size, &buffer->room, 1);
    return buffer->at + buffer->count;
}

static void advance(text_buffer *buffer, const char *end)
{
    buffer->count = (size_t)(end - buffer->at);
}

static void put_letter(text_buffer *buffer, char letter)
{
    *reserve(buffer, 1) = letter;
    buffer->count++;
}

static void put_bytes(text_buffer *buffer, const char *text, size_t length)
{
    advance(buffer, mempcpy(reserve(buffer, length), text, length));
}

static void put_quoted(text_buffer *buffer, const char *text, bool guarded)
{
    char *next = reserve(buffer, 2 * strlen(text) + sizeof "\"'\"");
    next = stpcpy(next, guarded ? "\"'" : "\"");
    for (; *text != 0; text++) {
        if (*text == '"')
            *next++ = '"';
        *next++ = *text;
    }
    advance(buffer, stpcpy(next, "\""));
}

static bool is_number(const char *text)
{
    char *end = NULL;
    (void)strtod(text, &end);
    return end > text && text[strspn(text, "+-.0123456789eE")] == 0 && *end == 0;
}

static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text != 0 && strchr("=+-@\t\r\n", *text) != NULL;
}

/* Semicolons and tabs part the cells for spreadsheets in many countries. */
static bool needs_quotes(const char *text)
{
    return *text == 0 || strpbrk(text, "\",;\t\r\n") != NULL;
}

static void put_cell(text_buffer *buffer, const char *text, bool harmless)
{
    bool guarded = !harmless && starts_formula(text);
    if (guarded || needs_quotes(text))
        put_quoted(buffer, text, guarded);
    else
        put_bytes(buffer, text, strlen(text));
}

/* ---- Columns ---- */

static void read_labels(column *self, const problem_entry *entry)
{
    const char *end = (const char *)entry->bytes + entry->size;
    self->name = entry->bytes;
    self->labelled = true;
    self->all_numbers = true;
    for (const char *text = strchr(self->name, 0) + 1; text < end; text = strchr(text, 0) + 1) {
        bool plain = !needs_quotes(text) && !starts_formula(text) && strchr(text, ' ') == NULL;
        LIST_ADD(self->labels, (label){text, strlen(text), plain});
        self->all_numbers = self->all_numbers && is_number(text);
    }
}

/* The fields in their order and then the further columns, so that labels move no other column. */
static void add_columns(csv_writer *self, const manifest *state, bool further)
{
    const spw_record *row = &state->shape.result;
    for (uint32_t i = 0; i < row->field_count + (state->shape.list.size > 0); i++) {
        bool is_list = i == row->field_count;
        const spw_field *field = is_list ? &state->shape.list : &row->fields[i];
        const problem_entry *labels = problem_find(&state->problem, ENTRY_LABELS, field->name);
        bool in_place = labels != NULL && strcmp(labels->bytes, field->name) == 0;
        if (further && (labels == NULL || in_place))
            continue;
        column added = {.name = field->name, .field = field, .is_list = is_list};
        if (further || in_place)
            read_labels(&added, labels);
        LIST_ADD(self->columns, added);
    }
}

static uint32_t cells_of(const column *self)
{
    return self->is_list ? 1 : record_elements(self->field);
}

static void put_header(csv_writer *self)
{
    for (const column *each = self->columns.at; each < self->columns.at + self->columns.count;
         each++)
        for (uint32_t i = 0; i < cells_of(each); i++) {
            char *name = each->is_list || each->field->length == 0
                             ? alloc_format("%s", each->name)
                             : alloc_format("%s[%" PRIu32 "]", each->name, i);
            put_cell(&self->out, name, false);
            put_letter(&self->out, ',');
            free(name);
        }
    self->out.at[self->out.count - 1] = '\n';
}

/* ---- Rows ---- */

/* Each number is followed by `separator`. */
static void put_numbers(text_buffer *buffer, const spw_field *field, const void *record,
                        size_t first, size_t count, char separator)
{
    char *next = reserve(buffer, count * (DECIMAL_ROOM + 1));
    for (size_t i = first; i < first + count; i++) {
        if (field->type == SPW_UNSIGNED)
            next = decimal_unsigned(next, (uint64_t)record_integer(field, record, i));
        else if (field->type == SPW_SIGNED)
            next = decimal_signed(next, record_integer(field, record, i));
        else if (field->size == sizeof(float))
            next = decimal_float(next, (float)record_real(field, record, i));
        else
            next = decimal_double(next, record_real(field, record, i));
        *next++ = separator;
    }
    advance(buffer, next);
}

/* NULL for a value that has none, which is then written as a number. */
static const label *find_label(const column *self, const void *record, size_t index)
{
    uint64_t value = (uint64_t)record_integer(self->field, record, index);
    return value < self->labels.count ? &self->labels.at[value] : NULL;
}

static void put_labels(text_buffer *buffer, const column *self, const void *row)
{
    for (uint32_t i = 0; i < cells_of(self); i++) {
        const label *found = find_label(self, row, i);
        if (found == NULL) {
            put_numbers(buffer, self->field, row, i, 1, ',');
            continue;
        }
        if (found->plain)
            put_bytes(buffer, found->text, found->length);
        else
            put_cell(buffer, found->text, is_number(found->text));
        put_letter(buffer, ',');
    }
}

/* The cell is itself CSV, with spaces for commas. */
static void put_label_list(csv_writer *self, const column *list, result_view result)
{
    text_buffer *cell = &self->cell;
    bool plain = true;
    cell->count = 0;
    for (size_t i = 0; i < result.length; i++) {
        const label *found = find_label(list, result.list, i);
        plain = plain && found != NULL && found->plain;
        if (found == NULL) {
            put_numbers(cell, list->field, result.list, i, 1, ' ');
            continue;
        }
        if (!found->plain && (found->length == 0 || strpbrk(found->text, " \"\r\n") != NULL))
            put_quoted(cell, found->text, false);
        else
            put_bytes(cell, found->text, found->length);
        put_letter(cell, ' ');
    }
    cell->at[cell->count - 1] = 0;
    if (plain)
        put_bytes(&self->out, cell->at, cell->count - 1);
    else
        put_cell(&self->out, cell->at, list->all_numbers);
    put_letter(&self->out, ',');
}

static void put_list(csv_writer *self, const column *list, result_view result)
{
    if (result.length == 0) {
        /* Alone in its row, a bare empty cell would be a blank line. */
        put_bytes(&self->out, "\"\",", strlen("\"\","));
    } else if (list->labelled) {
        put_label_list(self, list, result);
    } else {
        put_numbers(&self->out, list->field, result.list, 0, result.length, ' ');
        self->out.at[self->out.count - 1] = ',';
    }
}

static void put_row(csv_writer *self, result_view result)
{
    for (const column *each = self->columns.at; each < self->columns.at + self->columns.count;
         each++) {
        if (each->is_list)
            put_list(self, each, result);
        else if (each->labelled)
            put_labels(&self->out, each, result.row);
        else
            put_numbers(&self->out, each->field, result.row, 0, cells_of(each), ',');
    }
    self->out.at[self->out.count - 1] = '\n';
}

static bool flush(text_buffer *buffer, FILE *stream, const char *name, failure *error)
{
    if (fwrite(buffer->at, 1, buffer->count, stream) != buffer->count || fflush(stream) != 0)
        return FAIL(error, "cannot write to %s: %s", name, strerror(errno));
    buffer->count = 0;
    return true;
}

static bool write_rows(csv_writer *self, result_reader *reader, const spw_shape *shape,
                       FILE *stream, const char *name, failure *error)
{
    for (;;) {
        result_block block;
        TRY(results_next(reader, &block, error));
        if (block.count == 0)
            return flush(&self->out, stream, name, error);
        const char *record = block.records;
        for (uint64_t i = 0; i < block.count; i++) {
            result_view result = record_result_at(shape, record);
            record += result.size;
            put_row(self, result);
            if (self->out.count >= FLUSH_SIZE)
                TRY(flush(&self->out, stream, name, error));
        }
    }
}

bool csv_write(result_reader *reader, const manifest *state, FILE *stream, const char *name,
               failure *error)
{
    csv_writer self = {0};
    add_columns(&self, state, false);
    add_columns(&self, state, true);
    if (self.columns.count == 0)
        return true;
    put_header(&self);
    bool written = write_rows(&self, reader, &state->shape, stream, name, error);
    for (size_t i = 0; i < self.columns.count; i++)
        free(self.columns.at[i].labels.at);
    free(self.columns.at);
    free(self.out.at);
    free(self.cell.at);
    return written;
}
