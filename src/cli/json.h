/* JSON values. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdio.h>

/* A quoted string that is also safe inside an HTML script element. Bytes that are not UTF-8 become
 * replacement characters. */
void json_text(const char *text, FILE *stream);

/* A number that reads back as the same double, or null if it is not finite. */
void json_real(double number, FILE *stream);

#endif
