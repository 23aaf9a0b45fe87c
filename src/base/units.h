/* Sizes, times and counts as people write them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define KIB ((uint64_t)1 << 10U)
#define MIB ((uint64_t)1 << 20U)
#define GIB ((uint64_t)1 << 30U)

/* A limit on memory: a number of bytes, a fraction of what there is, or neither if both are 0. */
typedef struct {
    uint64_t bytes;
    double fraction;
} memory_cap;

/* "64M", "1.25G" (powers of 1024) or "80%". False if the text is none of these, or zero. */
bool units_parse_cap(const char *text, memory_cap *cap);

/* "0.5s", "10m", "2h", "3d", or Slurm's forms with a colon or a dash. A bare number is refused:
 * Slurm reads it as minutes, and most people as seconds. */
bool units_parse_time(const char *text, double *seconds);

/* Text returned by value, for use as `units_bytes(size).text` within one expression. */
typedef struct {
    char text[56];
} short_text;

short_text units_bytes(uint64_t bytes);  /* "1.25 GiB" */
short_text units_time(double seconds);   /* "12.3 ms", "4.20 s", "1h 05m" */
short_text units_rough(double count);    /* "4.23 G" */
short_text units_decimal(int128 number); /* "4230646601" */

#endif
