/* Puts numbers from an input file into the fields of an item. Nothing is clamped or cut short. */
#ifndef STORE_INPUT_VALUE_H
#define STORE_INPUT_VALUE_H

#include "base/error.h"
#include "base/units.h"
#include "spillway/shape.h"

typedef enum {
    VALUE_STORED,
    VALUE_NO_NUMBER,
    VALUE_NOT_WHOLE,
    VALUE_TOO_LARGE,
    VALUE_AMBIGUOUS, /* "1,234" */
    VALUE_ROUNDED    /* "1.23457E+11" for an integer */
} value_verdict;

/* Each writes one element of `field` at `element`. `separator` is that of the text's file, which
 * tells what a comma or a point in a number can mean. */
value_verdict value_from_integer(const spw_field *field, int128 number, void *element);
value_verdict value_from_real(const spw_field *field, double number, void *element);
value_verdict value_from_text(const spw_field *field, const char *text, const char *end,
                              char separator, void *element);

/* What was wanted instead, to follow "expected ". The caller frees it. */
char *value_expected(const spw_field *field, value_verdict verdict);

#endif
