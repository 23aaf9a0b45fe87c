/* Numbers as text, several times as fast as printf. Each function writes at `text`, adds no zero
 * byte, and returns the end. It may spoil up to DECIMAL_ROOM bytes from `text`. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include <stdint.h>

enum {
    DECIMAL_ROOM = 48
};

char *decimal_unsigned(char *text, uint64_t number);
char *decimal_signed(char *text, int64_t number);

/* The fewest digits that read back as the same number; or "inf", "-inf" or "nan". */
char *decimal_double(char *text, double number);
char *decimal_float(char *text, float number);

#endif
