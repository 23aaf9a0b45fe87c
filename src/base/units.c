#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    YEAR = 365 * DAY
};

#define DIGITS "0123456789"

/* Digits with at most one point. strtod alone would also take signs, "inf" and hexadecimal. */
static bool read_number(const char **text, double *number)
{
    char *end = NULL;
    *number = strtod(*text, &end);
    size_t length = strspn(*text, DIGITS ".");
    bool plain = length > 0 && end == *text + length;
    *text = end;
    return plain;
}

/* The bytes in "B", or in "M", "MB" or "MiB" and their like; 0 for any other text. */
static double bytes_of_unit(const char *unit)
{
    static const char prefixes[] = "KMGTP";
    if (strcasecmp(unit, "B") == 0)
        return 1;
    for (int i = 0; prefixes[i] != 0; i++)
        if (strncasecmp(unit, &prefixes[i], 1) == 0 &&
            (unit[1] == 0 || strcasecmp(unit + 1, "B") == 0 || strcasecmp(unit + 1, "iB") == 0))
            return pow(KIB, i + 1);
    return 0;
}

bool units_parse_cap(const char *text, memory_cap *cap)
{
    double number = 0;
    TRY(read_number(&text, &number));
    if (strcmp(text, "%") == 0) {
        *cap = (memory_cap){.fraction = number / 100};
        return number > 0 && number <= 100;
    }
    double bytes = number * bytes_of_unit(text);
    TRY(bytes >= 1 && bytes < (double)INT64_MAX);
    *cap = (memory_cap){.bytes = (uint64_t)bytes};
    return true;
}

/* M:S, H:M:S, D-H, D-H:M or D-H:M:S, as in sbatch(1). */
static bool parse_slurm_time(const char *text, double *seconds)
{
    static const double units[] = {DAY, HOUR, MINUTE, 1};
    double parts[COUNT_OF(units)];
    bool has_days = text[strspn(text, DIGITS)] == '-';
    size_t count = 0;
    for (;; text++) {
        TRY(read_number(&text, &parts[count++]));
        if (*text == 0)
            break;
        TRY(count < (has_days ? 4U : 3U) && *text == (has_days && count == 1 ? '-' : ':'));
    }
    const double *unit = has_days ? units : &units[COUNT_OF(units) - count];
    *seconds = 0;
    for (size_t i = 0; i < count; i++)
        *seconds += parts[i] * unit[i];
    return true;
}

static double read_time_unit(const char **text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"min", MINUTE}, {"s", 1}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(*text, units[i].name, length) == 0) {
            *text += length;
            return units[i].seconds;
        }
    }
    return 0;
}

bool units_parse_time(const char *text, double *seconds)
{
    if (strpbrk(text, ":-") != NULL)
        return parse_slurm_time(text, seconds) && isfinite(*seconds);
    *seconds = 0;
    do {
        double number = 0;
        TRY(read_number(&text, &number));
        double unit = read_time_unit(&text);
        TRY(unit > 0);
        *seconds += number * unit;
    } while (*text != 0);
    return isfinite(*seconds);
}

static short_text three_digits(double number, const char *unit)
{
    short_text result;
    int decimals = (number < 99.95) + (number < 9.995);
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, number, unit);
    return result;
}

/* `units` rise by `step`, and end with NULL. */
static short_text scaled(double number, double step, const char *const *units)
{
    for (; number >= 999.5 && units[1] != NULL; units++)
        number /= step;
    return three_digits(number, *units);
}

short_text units_bytes(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    if (bytes >= KIB)
        return scaled((double)bytes / KIB, KIB, units);
    short_text result;
    snprintf(result.text, sizeof result.text, "%u B", (unsigned)bytes);
    return result;
}

short_text units_time(double seconds)
{
    static const char *const units[] = {"us", "ms", "s", NULL};
    short_text result = {"0 s"};
    if (!(seconds > 0))
        return result;
    if (seconds < MINUTE - 0.05)
        return scaled(seconds * 1e6, 1000, units);
    if (seconds >= YEAR) {
        snprintf(result.text, sizeof result.text, "%.16s years", units_rough(seconds / YEAR).text);
        return result;
    }
    long whole = lround(seconds);
    if (whole < HOUR)
        snprintf(result.text, sizeof result.text, "%ldm %02lds", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        snprintf(result.text, sizeof result.text, "%ldh %02ldm", whole / HOUR,
                 whole % HOUR / MINUTE);
    else
        snprintf(result.text, sizeof result.text, "%ldd %02ldh", whole / DAY, whole % DAY / HOUR);
    return result;
}

short_text units_rough(double count)
{
    static const char *const units[] = {"k", "M", "G", "T", "P", "E", NULL};
    if (count >= 999.5 && count < 999.5e18)
        return scaled(count / 1000, 1000, units);
    short_text result;
    snprintf(result.text, sizeof result.text, "%.3g", count);
    return result;
}

short_text units_decimal(int128 number)
{
    char digits[sizeof(short_text)] = "";
    char *first = &digits[sizeof digits - 1];
    /* The least number has no opposite, so each digit loses its sign by itself. */
    int128 rest = number;
    do {
        *--first = DIGITS[abs((int)(rest % 10))];
        rest /= 10;
    } while (rest != 0);
    if (number < 0)
        *--first = '-';
    short_text result = {""};
    memcpy(result.text, first, strlen(first));
    return result;
}
