/* Results as CSV (RFC 4180, with LF line ends).
 *
 * An array takes a column an element, `name[0]` onwards. A list is one cell, with spaces between
 * its elements. Labels that a spreadsheet would take for a formula get an apostrophe in front. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include <stdio.h>

#include "store/results.h"

/* Writes the header and all that `reader` gives. `name` is the stream's, for messages. */
CHECKED bool csv_write(result_reader *reader, const manifest *state, FILE *stream, const char *name,
                       failure *error);

#endif
