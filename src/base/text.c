#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

size_t text_byte_order_mark_length(const char *text)
{
    const char *mark = "\xEF\xBB\xBF";
    return text_starts_with(text, mark) ? strlen(mark) : 0;
}

void text_list_free(text_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->at[i]);
    free(self->at);
    *self = (text_list){0};
}

static char *extend(text_buffer *self, size_t size)
{
    self->at = alloc_grow(self->at, self->count + size + 1, &self->room, 1);
    self->count += size;
    self->at[self->count] = 0;
    return self->at + self->count - size;
}

void text_add(text_buffer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(extend(self, size), size + 1, format, arguments);
    va_end(arguments);
}

void text_add_bytes(text_buffer *self, const char *bytes, size_t size)
{
    memcpy(extend(self, size), bytes, size);
}

void text_add_literal(text_buffer *self, const char *bytes, size_t size)
{
    text_add(self, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (!isprint(byte) || strchr("\"\\?", byte) != NULL)
            text_add(self, "\\%03o", byte);
        else
            text_add_bytes(self, &bytes[i], 1);
    }
    text_add(self, "\"");
}

size_t text_identifier_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)text[0]) ? 0 : length;
}

bool text_is_identifier(const char *text)
{
    return text[0] != 0 && text[text_identifier_length(text)] == 0;
}

short_text text_of_real(double value)
{
    short_text number;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if (strtod(number.text, NULL) == value)
            break;
    }
    return number;
}
