/* Reads a PLINK 1 binary set: people from .fam, SNPs from .bim and calls from .bed. */
#ifndef KINSHIP_PLINK_H
#define KINSHIP_PLINK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include <spillway.h>

#include "matrix.h"

/* The step's products stay within a double's range up to this many people. */
#define MOST_PEOPLE 1000000
/* One pass over this many SNPs takes seconds, and a run cannot pause within a pass. */
#define MOST_SNPS 20000000
#define LAST_AUTOSOME 22
#define LAST_CODE 26 /* 23 to 26 stand for X, Y, XY and MT, and 0 for unplaced */
#define PLINK_FIELDS 6
#define LEAST_BIM_FIELDS 5 /* PLINK lets the genetic position be left out */
#define BYTE_CALLS 4
#define TELLING_ROWS 100 /* no real person has the same call at this many SNPs of a panel */
#define NAME_SHOWN 40
#define BLANKS " \t"

typedef struct {
    const char *bed, *bim, *fam; /* paths */
    size_t people;
    char **ids;
    size_t snps;
    bool *autosomal;
    size_t strangers; /* SNPs on chromosomes that humans do not have */
    char first_strange[NAME_SHOWN + 1];
    call_matrix calls; /* a row for each SNP */
} plink_set;

/* ---- Finding the files ---- */

static size_t length_without(const char *name, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    bool ends = length >= size && strncmp(name + length - size, ending, size) == 0;
    return ends ? length - size : length;
}

/* The length of the part of `name` that the three files share. */
static size_t prefix_length(const char *name)
{
    static const char *const endings[] = {".bed", ".bim", ".fam"};
    size_t unzipped = length_without(name, strlen(name), ".gz");
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t length = length_without(name, unzipped, endings[i]);
        if (length < unzipped)
            return length;
    }
    return strlen(name);
}

static const char *find_member(spw_host *host, const char *name, const char *ending)
{
    size_t prefix = prefix_length(name);
    if (strncmp(name + prefix, ending, strlen(ending)) == 0)
        return name;
    size_t size = prefix + strlen(ending) + sizeof ".gz";
    char *path = spw_alloc(host, size, 1);
    snprintf(path, size, "%.*s%s", (int)prefix, name, ending);
    if (access(path, F_OK) == 0)
        return path;
    snprintf(path, size, "%.*s%s.gz", (int)prefix, name, ending);
    if (access(path, F_OK) == 0)
        return path;
    spw_refuse(host,
               "%.*s%s: no such file, plain or gzipped; a PLINK set is a .bed, a .bim and a .fam "
               "file, as `plink --make-bed` writes them",
               (int)prefix, name, ending);
}

/* ---- The text files ---- */

typedef struct {
    char *fields[PLINK_FIELDS];
    size_t count; /* further fields are ignored */
} plink_line;

/* A spreadsheet saves commas or semicolons. A SNP's name or alleles may hold those too, but not
 * the first field of a line. */
static const char *separators_of(const char *text)
{
    const char *first = text + strspn(text, BLANKS);
    char mark = first[strcspn(first, ",;" BLANKS)];
    if (mark != ',' && mark != ';')
        return BLANKS;
    size_t marks = 0;
    for (const char *at = first; *at != 0; at++)
        marks += *at == mark;
    if (marks < LEAST_BIM_FIELDS - 1)
        return BLANKS;
    return mark == ',' ? "," : ";";
}

static char *trim(char *field)
{
    field += strspn(field, BLANKS);
    for (char *end = field + strlen(field); end > field && strchr(BLANKS, end[-1]) != NULL; end--)
        end[-1] = 0;
    return field;
}

/* R quotes text unless told not to. */
static char *unquote(const spw_file *file, char *field)
{
    size_t length = strlen(field);
    if (field[0] != '"')
        return field;
    if (length < 2 || field[length - 1] != '"')
        spw_refuse_at(file, "the field %.40s has a separator within its quotes; remove it", field);
    field[length - 1] = 0;
    return field + 1;
}

/* Splits the next line that is neither blank nor a comment. False at the end of the file. */
static bool read_fields(spw_file *file, plink_line *line)
{
    for (char *text; (text = spw_read_line(file)) != NULL;) {
        char *rest = NULL;
        line->count = 0;
        const char *start = text + strspn(text, BLANKS "\"");
        if (*start == '#')
            continue;
        const char *separators = separators_of(text);
        for (char *field = strtok_r(text, separators, &rest);
             field != NULL && line->count < PLINK_FIELDS; field = strtok_r(NULL, separators, &rest))
            line->fields[line->count++] = unquote(file, trim(field));
        if (line->count > 0)
            return true;
    }
    return false;
}

static bool is_number(const char *field)
{
    char *end = NULL;
    (void)strtod(field, &end);
    return end != field && *end == 0;
}

static bool is_among(const char *field, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(field, words[i]) == 0)
            return true;
    }
    return false;
}

/* The sex plays no part, but it tells a person from a heading, which would shift every id. */
static bool is_sex(const char *field)
{
    static const char *const words[] = {"m", "f", "u", "male", "female", "unknown", "na", ".", "-"};
    return is_among(field, words, sizeof words / sizeof *words) || is_number(field);
}

/* Makes room for element `count` of an array that has grown only through this function. */
static void *room_for(spw_host *host, void *array, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? spw_resize(host, array, count == 0 ? 1 : 2 * count, size) : array;
}

static void read_people(spw_host *host, plink_set *set)
{
    spw_file *file = spw_open(host, set->fam);
    for (plink_line line; read_fields(file, &line); set->people++) {
        if (line.count < PLINK_FIELDS)
            spw_refuse_at(file,
                          "expected 6 fields separated by blanks or tabs (family, person, father, "
                          "mother, sex, phenotype), found %zu",
                          line.count);
        if (!is_sex(line.fields[4]))
            spw_refuse_at(file,
                          "expected a sex (1, 2 or 0) in field 5, found \"%.40s\"; a .fam file has "
                          "no heading, and no blanks within an id",
                          line.fields[4]);
        if (set->people == MOST_PEOPLE)
            spw_refuse_at(file, "more than %d people; split the set", MOST_PEOPLE);
        size_t size = strlen(line.fields[1]) + 1;
        set->ids = room_for(host, set->ids, set->people, sizeof *set->ids);
        set->ids[set->people] = memcpy(spw_alloc(host, size, 1), line.fields[1], size);
    }
    spw_close(file);
    if (set->people < 2)
        spw_refuse(host, "%s: a pair needs two people, and the file lists %zu", set->fam,
                   set->people);
}

static bool is_number_within(const char *field, double least, double most)
{
    return is_number(field) && strtod(field, NULL) >= least && strtod(field, NULL) <= most;
}

static bool is_human(const char *chromosome)
{
    static const char *const names[] = {"X", "Y", "XY", "M", "MT", "PAR1", "PAR2"};
    return is_among(chromosome, names, sizeof names / sizeof *names) ||
           is_number_within(chromosome, 0, LAST_CODE);
}

static void place_snp(plink_set *set, const char *chromosome)
{
    const char *bare = strncasecmp(chromosome, "chr", 3) == 0 ? chromosome + 3 : chromosome;
    set->autosomal[set->snps] = is_number_within(bare, 1, LAST_AUTOSOME);
    if (!is_human(bare) && set->strangers++ == 0)
        snprintf(set->first_strange, sizeof set->first_strange, "%s", chromosome);
}

static void read_snps(spw_host *host, plink_set *set)
{
    spw_file *file = spw_open(host, set->bim);
    for (plink_line line; read_fields(file, &line); set->snps++) {
        if (line.count < LEAST_BIM_FIELDS)
            spw_refuse_at(file,
                          "expected 6 fields separated by blanks or tabs (chromosome, name, "
                          "genetic position, base position, two alleles), found %zu",
                          line.count);
        const char *position = line.fields[line.count - 3];
        if (!is_number(position))
            spw_refuse_at(file,
                          "expected a base position, found \"%.40s\"; a .bim file has no heading",
                          position);
        if (set->snps == MOST_SNPS)
            spw_refuse_at(file, "more than %d SNPs; thin them with `plink --indep-pairwise`",
                          MOST_SNPS);
        set->autosomal = room_for(host, set->autosomal, set->snps, sizeof *set->autosomal);
        place_snp(set, line.fields[0]);
    }
    spw_close(file);
    if (set->snps == 0)
        spw_refuse(host, "%s: the file lists no SNPs", set->bim);
}

/* ---- The .bed file ---- */

/* Reads the three bytes that start the file, and says whether a row is a SNP or a person. */
static bool has_snp_rows(spw_file *file)
{
    unsigned char start[3] = {0};
    size_t size = spw_read_bytes(file, start, sizeof start);
    if (size == 0)
        spw_refuse_at(file, "the file is empty");
    if (size < sizeof start || start[0] != 0x6C || start[1] != 0x1B)
        spw_refuse_at(file, "not a PLINK .bed file, which starts with the bytes 6C 1B and a mode");
    if (start[2] > 1)
        spw_refuse_at(file,
                      "mode %d is not that of a PLINK 1 .bed file; convert it with "
                      "`plink2 --make-bed`",
                      start[2]);
    return start[2] == 1;
}

static _Noreturn void refuse_size(const spw_file *file, const plink_set *set, const char *fault,
                                  size_t expected)
{
    spw_refuse_at(file,
                  "the file %s the %zu bytes that %zu people (%s) and %zu SNPs (%s) take; it is "
                  "damaged, or the three files do not belong together",
                  fault, expected, set->people, set->fam, set->snps, set->bim);
}

static uint64_t call_at(const uint64_t *row, size_t column)
{
    return row[column / TILE] >> (2 * (column % TILE)) & CALL_SECOND;
}

static bool is_constant(const call_matrix *matrix, size_t column)
{
    for (size_t row = 1; row < matrix->rows; row++)
        if (call_at(row_of(matrix, row), column) != call_at(matrix->words, column))
            return false;
    return true;
}

/* A row is whole bytes, so the file's size does not show that a list has up to three lines too few
 * or too many. But only the calls differ from row to row, and not the filling after them. */
static void check_row_ends(spw_host *host, const plink_set *set, const call_matrix *matrix,
                           bool snp_rows)
{
    const char *list = snp_rows ? set->fam : set->bim;
    if (matrix->columns % BYTE_CALLS != 0 && !is_constant(matrix, matrix->columns))
        spw_refuse(host,
                   "%s has calls for more than the %zu lines of %s; leave out people and SNPs with "
                   "`plink --remove` and `--exclude`, not by deleting lines",
                   set->bed, matrix->columns, list);
    size_t last = matrix->columns - 1;
    if (snp_rows && last % BYTE_CALLS != 0 && matrix->rows >= TELLING_ROWS &&
        call_at(matrix->words, last) == CALL_FIRST && is_constant(matrix, last))
        spw_print(host, "%s: %s has allele 1 twice at every SNP; is there a line too many?\n", list,
                  set->ids[last]);
}

/* The matrix grows as rows arrive, so a short file costs little whatever the others claim. */
static void read_calls(spw_host *host, plink_set *set)
{
    spw_file *file = spw_open(host, set->bed);
    bool snp_rows = has_snp_rows(file);
    size_t rows = snp_rows ? set->snps : set->people;
    call_matrix matrix = {.columns = snp_rows ? set->people : set->snps};
    size_t row_words = words_for(matrix.columns);
    size_t row_bytes = (matrix.columns + BYTE_CALLS - 1) / BYTE_CALLS;
    size_t expected = 3 + rows * row_bytes;

    for (; matrix.rows < rows; matrix.rows++) {
        matrix.words = room_for(host, matrix.words, matrix.rows, row_words * sizeof(uint64_t));
        uint64_t *row = row_of(&matrix, matrix.rows);
        row[row_words - 1] = 0;
        if (spw_read_bytes(file, row, row_bytes) < row_bytes)
            refuse_size(file, set, "ends before", expected);
    }
    char surplus = 0;
    if (spw_read_bytes(file, &surplus, 1) > 0)
        refuse_size(file, set, "goes on after", expected);
    spw_close(file);
    check_row_ends(host, set, &matrix, snp_rows);
    for (size_t row = 0; row < rows; row++)
        pad_row(row_of(&matrix, row), matrix.columns);
    set->calls = snp_rows ? matrix : transposed(host, matrix);
}

/* `name` is any of the three files, or their prefix. Each may be gzipped. */
static plink_set read_plink(spw_host *host, const char *name)
{
    plink_set set = {0};
    set.bed = find_member(host, name, ".bed");
    set.bim = find_member(host, name, ".bim");
    set.fam = find_member(host, name, ".fam");
    read_people(host, &set);
    read_snps(host, &set);
    read_calls(host, &set);
    return set;
}

#endif
