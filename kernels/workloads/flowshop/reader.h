/* Reads instance files. An instance is a header, "jobs machines" or Taillard's "jobs machines seed
 * upper lower", and then a row of times for each machine, or a row of "machine time" pairs for each
 * job. Lines of text may stand before the header and before the first row. */
#ifndef FLOWSHOP_READER_H
#define FLOWSHOP_READER_H

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shop.h"

#define SEPARATORS " \t\v\f,;|\""
#define MOST_NUMBER 1e15 /* doubles are exact up to here */

enum {
    SHORT_HEADER = 2,
    TAILLARD_HEADER = 5,
    MOST_QUOTED = 24 /* characters of a bad word that a message shows */
};

typedef enum {
    NO_TEXT,
    LABELS, /* lines without a number */
    TITLES  /* lines that do not start with one */
} allowed_text;

typedef struct {
    spw_file *file;
    size_t count;                 /* on the last line read */
    long long numbers[MOST_JOBS]; /* as many of them as a valid line has */
} number_lines;

static bool starts_number(const char *word)
{
    if (*word == '-' || *word == '+' || *word == '.')
        word++;
    return isdigit((unsigned char)*word) != 0;
}

static char *next_word(char *word)
{
    word += strcspn(word, SEPARATORS);
    return word + strspn(word, SEPARATORS);
}

static bool is_allowed_text(char *word, allowed_text allowed)
{
    if (allowed == TITLES)
        return !starts_number(word);
    while (allowed == LABELS && *word != '\0' && !starts_number(word))
        word = next_word(word);
    return *word == '\0';
}

/* Takes 54.0 and 5.4e+01, as numerical programs write them, but not 54.000, which may be 54000. */
static long long parse_number(const spw_file *file, const char *word)
{
    size_t length = strcspn(word, SEPARATORS);
    int shown = length < MOST_QUOTED ? (int)length : MOST_QUOTED;
    char *end = NULL;
    double number = strtod(word, &end);
    if (fabs(number) > MOST_NUMBER)
        spw_refuse_at(file, "the number %.*s is too large", shown, word);
    bool in_thousands = length > 4 && strncmp(word + length - 4, ".000", 4) == 0;
    if (end != word + length || number != trunc(number) || in_thousands)
        spw_refuse_at(file, "expected a whole number, found \"%.*s\"", shown, word);
    return (long long)number;
}

/* Reads the next line of numbers, past blank lines and # comments. False at the end of the file. */
static bool read_numbers(number_lines *lines, allowed_text allowed)
{
    for (char *word; (word = spw_read_line(lines->file)) != NULL;) {
        word[strcspn(word, "#")] = '\0';
        word += strspn(word, SEPARATORS);
        if (is_allowed_text(word, allowed))
            continue;
        for (lines->count = 0; *word != '\0'; lines->count++) {
            long long number = parse_number(lines->file, word);
            if (lines->count < MOST_JOBS)
                lines->numbers[lines->count] = number;
            word = next_word(word);
        }
        return true;
    }
    return false;
}

static uint32_t checked_size(const spw_file *file, long long size, int most, const char *what)
{
    if (size < 1 || size > most)
        spw_refuse_at(file, "the header gives %lld %s, and 1 to %d are supported", size, what,
                      most);
    return (uint32_t)size;
}

static int32_t checked_time(const spw_file *file, long long time)
{
    if (time < 0)
        spw_refuse_at(file, "the time %lld is negative", time);
    if (time > MOST_HORIZON)
        spw_refuse_at(file, "the time %lld is above %d; use a coarser unit", time, MOST_HORIZON);
    return (int32_t)time;
}

/* The first machine that the last line does not name in its place, or `machines`. */
static uint32_t first_misnamed(const number_lines *lines, uint32_t machines)
{
    uint32_t machine = 0;
    while (machine < machines && lines->numbers[2 * machine] == machine)
        machine++;
    return machine;
}

static void store_job(const number_lines *lines, const flow_shop *shop, int32_t *times)
{
    if (lines->count != 2 * shop->machines)
        spw_refuse_at(lines->file, "expected %u \"machine time\" pairs, found %zu numbers",
                      shop->machines, lines->count);
    uint32_t misnamed = first_misnamed(lines, shop->machines);
    if (misnamed < shop->machines)
        spw_refuse_at(lines->file,
                      "expected machine %u, found %lld; in a flow shop every job visits the "
                      "machines in order, from 0",
                      misnamed, lines->numbers[2 * misnamed]);
    for (uint32_t machine = 0; machine < shop->machines; machine++)
        times[machine] = checked_time(lines->file, lines->numbers[2 * machine + 1]);
}

static void store_machine(const number_lines *lines, const flow_shop *shop, int32_t *times)
{
    if (lines->count != shop->jobs)
        spw_refuse_at(lines->file, "expected a machine's times for %u jobs, found %zu numbers",
                      shop->jobs, lines->count);
    for (uint32_t job = 0; job < shop->jobs; job++)
        times[job * shop->machines] = checked_time(lines->file, lines->numbers[job]);
}

/* Judges by the first row. With twice as many jobs as machines, its length fits both layouts. */
static bool has_pairs(const number_lines *lines, const flow_shop *shop)
{
    if (lines->count == shop->jobs)
        return shop->jobs == 2 * shop->machines &&
               first_misnamed(lines, shop->machines) == shop->machines;
    if (lines->count != 2 * shop->machines)
        spw_refuse_at(lines->file,
                      "expected a machine's times for %u jobs, or a job's %u \"machine time\" "
                      "pairs, found %zu numbers",
                      shop->jobs, shop->machines, lines->count);
    return true;
}

/* Reads the instance whose header is the last line read. */
static flow_shop read_instance(spw_host *host, number_lines *lines)
{
    if (lines->count != SHORT_HEADER && lines->count != TAILLARD_HEADER)
        spw_refuse_at(lines->file,
                      "expected a header, \"jobs machines\" or \"jobs machines seed upper lower\", "
                      "found %zu numbers",
                      lines->count);
    flow_shop shop = {0};
    shop.jobs = checked_size(lines->file, lines->numbers[0], MOST_JOBS, "jobs");
    shop.machines = checked_size(lines->file, lines->numbers[1], MOST_MACHINES, "machines");
    if (!read_numbers(lines, LABELS))
        spw_refuse_at(lines->file, "the file ends after a header, with no times");

    int32_t *times = spw_alloc(host, (size_t)shop.jobs * shop.machines, sizeof *times);
    shop.times = times;
    bool pairs = has_pairs(lines, &shop);
    uint32_t rows = pairs ? shop.jobs : shop.machines;
    for (uint32_t row = 0; row < rows; row++) {
        if (row > 0 && !read_numbers(lines, NO_TEXT))
            spw_refuse_at(lines->file, "the file ends after %u of its %u %s", row, rows,
                          pairs ? "jobs" : "machines");
        if (pairs)
            store_job(lines, &shop, times + row * shop.machines);
        else
            store_machine(lines, &shop, times + row);
    }
    if (horizon(&shop) > MOST_HORIZON)
        spw_refuse_at(lines->file, "a schedule could take longer than %d; use a coarser unit",
                      MOST_HORIZON);
    return shop;
}

/* Gives instance number `wanted`, from 1. It reads the others too, because rows left over are the
 * only sign of a header that claims too few. */
static flow_shop read_shop(spw_host *host, const char *path, int64_t wanted)
{
    number_lines lines = {.file = spw_open(host, path)};
    flow_shop chosen = {0};
    long long count = 0;
    while (read_numbers(&lines, TITLES)) {
        flow_shop shop = read_instance(host, &lines);
        if (++count == wanted)
            chosen = shop;
        else
            spw_free(host, (void *)shop.times);
    }
    if (count == 0)
        spw_refuse_at(lines.file, "found no flow shop instance; one starts with \"jobs machines\"");
    if (count < wanted)
        spw_refuse(host, "%s: --instance is %lld, but the file holds only %lld", path,
                   (long long)wanted, count);
    spw_close(lines.file);
    return chosen;
}

#endif
