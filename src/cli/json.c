#include "cli/json.h"

#include <math.h>
#include <string.h>

#include "base/decimal.h"

/* The length of the UTF-8 sequence of several bytes at `text`, or 0 (RFC 3629, section 4). */
static size_t sequence_length(const unsigned char *text)
{
    unsigned lead = text[0];
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    if ((lead == 0xE0 && text[1] < 0xA0) || (lead == 0xED && text[1] > 0x9F) ||
        (lead == 0xF0 && text[1] < 0x90) || (lead == 0xF4 && text[1] > 0x8F))
        return 0;
    size_t length = 2U + (lead >= 0xE0) + (lead >= 0xF0);
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xC0U) != 0x80)
            return 0;
    return length;
}

void json_text(const char *text, FILE *stream)
{
    fputc('"', stream);
    for (const unsigned char *next = (const unsigned char *)text; *next != 0;) {
        size_t length = *next < 0x80 ? 1 : sequence_length(next);
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (*next < ' ' || strchr("\"\\<", *next) != NULL)
            fprintf(stream, "\\u%04x", *next);
        else
            fwrite(next, 1, length, stream);
        next += length + (length == 0);
    }
    fputc('"', stream);
}

void json_real(double number, FILE *stream)
{
    char text[DECIMAL_ROOM] = "null";
    if (isfinite(number))
        *decimal_double(text, number) = 0;
    fputs(text, stream);
}
