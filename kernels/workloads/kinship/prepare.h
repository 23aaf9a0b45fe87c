/* Chooses the SNPs to use, and turns them into the arrays that panel.h lists. */
#ifndef KINSHIP_PREPARE_H
#define KINSHIP_PREPARE_H

#include "plink.h"

/* A pass over all calls takes a word of each stripe at a time. */
#define SNPS_A_PART (TILE * TILE)
#define CALLS_A_THREAD 2000000U

typedef struct {
    double least_frequency; /* of the minor allele */
    double most_missing;
    bool all_chromosomes;
} snp_filter;

typedef struct {
    uint32_t called;  /* people */
    uint32_t seconds; /* copies of allele 2 */
} allele_count;

typedef struct {
    allele_count alleles;
    uint32_t row; /* in the file */
} snp;

typedef struct {
    snp *snps; /* in order of their counts */
    size_t count;
} snp_list;

static void pass_over_snps(spw_host *host, void (*pass)(spw_part), void *subject, size_t snps,
                           size_t people)
{
    size_t threads = 1 + snps * people / CALLS_A_THREAD;
    spw_parallel(host, pass, subject, (uint32_t)((snps + SNPS_A_PART - 1) / SNPS_A_PART),
                 threads < spw_threads(host) ? (uint32_t)threads : spw_threads(host));
}

static size_t end_of_part(spw_part part, size_t snps)
{
    return part.index + 1 < part.count ? (part.index + 1) * SNPS_A_PART : snps;
}

static allele_count count_alleles(const call_matrix *calls, size_t row)
{
    const uint64_t *words = row_of(calls, row);
    size_t word_count = words_for(calls->columns);
    size_t missing = 0;
    size_t bits = 0; /* a call has a bit set for each copy of allele 2, and one if it is missing */
    for (size_t i = 0; i < word_count; i++) {
        missing += (size_t)__builtin_popcountll(MISSING_IN(words[i]));
        bits += (size_t)__builtin_popcountll(words[i]);
    }
    return (allele_count){.called = (uint32_t)(word_count * TILE - missing),
                          .seconds = (uint32_t)(bits - missing)};
}

typedef struct {
    const call_matrix *calls;
    snp *snps; /* one for each row */
} census;

static void count_part(spw_part part)
{
    const census *self = part.subject;
    for (uint32_t row = part.index * SNPS_A_PART; row < end_of_part(part, self->calls->rows); row++)
        self->snps[row] = (snp){count_alleles(self->calls, row), row};
}

static bool passes(const snp_filter *filter, allele_count count, size_t people)
{
    size_t firsts = 2 * count.called - count.seconds;
    size_t minor = firsts < count.seconds ? firsts : count.seconds;
    return minor > 0 && (double)minor / (double)(2 * count.called) >= filter->least_frequency &&
           (double)(people - count.called) / (double)people <= filter->most_missing;
}

static uint32_t people_called(snp one)
{
    return one.alleles.called;
}

static uint32_t second_alleles(snp one)
{
    return one.alleles.seconds;
}

/* A stable counting sort, by a key of at most `most`. */
static void sort_snps(spw_host *host, snp_list *list, uint32_t (*key)(snp), size_t most)
{
    uint32_t *places = spw_alloc(host, most + 2, sizeof *places);
    snp *sorted = spw_alloc(host, list->count, sizeof *sorted);
    for (size_t i = 0; i < list->count; i++)
        places[key(list->snps[i]) + 1]++;
    for (size_t value = 0; value < most; value++)
        places[value + 1] += places[value];
    for (size_t i = 0; i < list->count; i++)
        sorted[places[key(list->snps[i])]++] = list->snps[i];
    spw_free(host, places);
    spw_free(host, list->snps);
    list->snps = sorted;
}

static snp_list choose_snps(spw_host *host, const plink_set *set, const snp_filter *filter)
{
    snp_list chosen = {.snps = spw_alloc(host, set->snps, sizeof(snp))};
    pass_over_snps(host, count_part, &(census){&set->calls, chosen.snps}, set->snps, set->people);
    size_t candidates = 0;
    for (size_t row = 0; row < set->snps; row++) {
        if (!set->autosomal[row] && !filter->all_chromosomes)
            continue;
        candidates++;
        if (passes(filter, chosen.snps[row].alleles, set->people))
            chosen.snps[chosen.count++] = chosen.snps[row];
    }
    if (candidates == 0)
        spw_refuse(host, "%s: no SNP is on chromosomes 1 to %d; to use others, add %s", set->bim,
                   LAST_AUTOSOME, "--all-chromosomes");
    if (chosen.count == 0)
        spw_refuse(host,
                   "%s: none of the %zu SNPs has both alleles among its calls and passes --maf %g "
                   "and --missing-rate %g",
                   set->bed, candidates, filter->least_frequency, filter->most_missing);
    if (set->strangers > 0 && !filter->all_chromosomes)
        spw_print(host,
                  "%s: left out %zu SNPs on unknown chromosomes, such as \"%s\"; to use them, add "
                  "--all-chromosomes\n",
                  set->bim, set->strangers, set->first_strange);
    sort_snps(host, &chosen, second_alleles, 2 * set->people);
    sort_snps(host, &chosen, people_called, set->people);
    return chosen;
}

/* The probability of each pattern, given 0, 1 or 2 alleles identical by descent. */
static void fill_row(allele_count count, double *unrelated, excess *related)
{
    double p = (2.0 * count.called - count.seconds) / (2.0 * count.called);
    double q = 1 - p;
    const double given[PATTERNS][3] = {
        [CALL_FIRST + CALL_FIRST] = {p * p * p * p, p * p * p, p * p},
        [CALL_FIRST + CALL_BOTH] = {2 * p * p * p * q, p * p * q, 0},
        [CALL_FIRST + CALL_SECOND] = {p * p * q * q, 0, 0},
        [CALL_BOTH + CALL_BOTH] = {4 * p * p * q * q, p * q, 2 * p * q},
        [CALL_BOTH + CALL_SECOND] = {2 * p * q * q * q, p * q * q, 0},
        [CALL_SECOND + CALL_SECOND] = {q * q * q * q, q * q * q, q * q},
        [PATTERN_MISSING] = {1, 1, 1}};
    for (size_t i = 0; i < PATTERNS; i++) {
        unrelated[i] = given[i][0];
        related[i] = (excess){given[i][1] - given[i][0], given[i][2] - given[i][0]};
    }
}

/* Every stripe has as many words as the first. */
static size_t words_in_stripes(size_t snps, size_t stripes)
{
    return words_for((snps + stripes - 1) / stripes) * stripes;
}

static bool starts_row(const snp_list *chosen, size_t i)
{
    return i == 0 || memcmp(&chosen->snps[i].alleles, &chosen->snps[i - 1].alleles,
                            sizeof(allele_count)) != 0;
}

static void give_likelihoods(spw_host *host, const snp_list *chosen, size_t stripes)
{
    size_t entries = 0;
    for (size_t i = 0; i < chosen->count; i++)
        entries += starts_row(chosen, i) ? PATTERNS : 0;
    size_t quads = words_in_stripes(chosen->count, stripes) * QUADS_A_WORD;
    row_quad *rows = spw_alloc(host, quads, sizeof *rows);
    double *unrelated = spw_alloc(host, entries, sizeof *unrelated);
    excess *related = spw_alloc(host, entries, sizeof *related);

    uint32_t filled = 0;
    for (size_t i = 0, turn = 0; i < chosen->count; turn++) {
        size_t word = turn / TILE * stripes;
        row_quad *quad = rows + quad_place(word, stripes) + turn % TILE / QUAD * stripes;
        for (size_t stripe = 0; stripe < stripes && i < chosen->count; stripe++, i++) {
            if (starts_row(chosen, i)) {
                fill_row(chosen->snps[i].alleles, unrelated + filled, related + filled);
                filled += PATTERNS;
            }
            quad[stripe].start[turn % QUAD] = filled - PATTERNS;
        }
    }
    spw_give_data(host, "rows", rows, quads * sizeof *rows);
    spw_data(host, "unrelated", unrelated, entries * sizeof *unrelated);
    spw_data(host, "related", related, entries * sizeof *related);
}

typedef struct {
    const call_matrix *from;
    const snp_list *chosen;
    size_t stripes;
    uint64_t *calls;
} transposition;

static void transpose_word(const transposition *self, size_t word)
{
    size_t words = words_in_stripes(self->chosen->count, self->stripes);
    size_t apart = call_place(1, words, self->stripes);
    size_t next = word / self->stripes * TILE * self->stripes + word % self->stripes;
    const uint64_t *rows[TILE] = {0};
    for (size_t i = 0; i < TILE && next < self->chosen->count; i++, next += self->stripes)
        rows[i] = row_of(self->from, self->chosen->snps[next].row);
    for (size_t group = 0; group < words_for(self->from->columns); group++) {
        uint64_t tile[TILE];
        for (size_t i = 0; i < TILE; i++)
            tile[i] = rows[i] != NULL ? rows[i][group] : ALL_MISSING;
        transpose_tile(tile);
        uint64_t *first = self->calls + call_place(group * TILE, words, self->stripes) +
                          word * (TILE / self->stripes);
        for (size_t i = 0; i < TILE; i++)
            first[i * apart] = tile[i];
    }
}

static void transpose_part(spw_part part)
{
    const transposition *self = part.subject;
    size_t end = words_in_stripes(end_of_part(part, self->chosen->count), self->stripes);
    for (size_t word = words_for(part.index * SNPS_A_PART); word < end; word++)
        transpose_word(self, word);
}

static void give_calls(spw_host *host, const plink_set *set, const snp_list *chosen, size_t stripes)
{
    size_t tiles = words_for(set->people) * words_in_stripes(chosen->count, stripes);
    transposition self = {&set->calls, chosen, stripes,
                          spw_alloc(host, tiles, TILE * sizeof *self.calls)};
    pass_over_snps(host, transpose_part, &self, chosen->count, set->people);
    spw_give_data(host, "calls", self.calls, tiles * TILE * sizeof *self.calls);
}

#endif
