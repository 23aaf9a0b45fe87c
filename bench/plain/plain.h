/* What the plain programs share. Most include their example as a host part, for the arithmetic at
 * its top, and are linked with --gc-sections, which drops the rest. */
#ifndef PLAIN_H
#define PLAIN_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Prints the totals, given as members of a JSON object, and the processor time since `began`. */
#define REPORT(began, format, ...)                                                                 \
    printf("{\"seconds\": %f, \"totals\": {" format "}}\n", seconds() - (began), __VA_ARGS__)

#endif
