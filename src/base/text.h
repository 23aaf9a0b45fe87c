/* Text in memory, and the bits of C syntax that generated code needs. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/alloc.h"
#include "base/units.h"

bool text_starts_with(const char *text, const char *start);

/* The bytes of UTF-8's byte order mark at the start of `text`, or 0. */
size_t text_byte_order_mark_length(const char *text);

/* Strings that the list owns. Starts as {0}. */
typedef LIST(char *) text_list;

void text_list_free(text_list *self);

/* Starts as {0}. After any call below, `at` is a string for the owner to free. */
typedef LIST(char) text_buffer;

void text_add(text_buffer *self, const char *format, ...) PRINTF_LIKE(2);
void text_add_bytes(text_buffer *self, const char *bytes, size_t size);

/* Adds a C string literal that stands for these bytes. */
void text_add_literal(text_buffer *self, const char *bytes, size_t size);

/* A finite number in as few digits as give it back exactly. */
short_text text_of_real(double value);

/* The length of the C identifier that `text` starts with, or 0. */
size_t text_identifier_length(const char *text);
bool text_is_identifier(const char *text);

#endif
