/* The data that the host part prepares and the step reads.
 *
 *   panel      one panel
 *   calls      uint64_t, placed by call_place: each word is one person's calls at TILE SNPs
 *   rows       row_quad, placed by quad_place: where each SNP's row starts in the next two arrays.
 *              SNPs with the same counts of alleles share a row
 *   unrelated  double [][PATTERNS]: the probability of each pattern with no allele shared
 *   related    excess [][PATTERNS]
 *
 * The SNPs are dealt in turn into `stripes`, and so are the words. With one, neighbouring lanes
 * have neighbouring people, and with TILE, neighbouring SNPs, which often share a row. What they
 * read at once lies side by side. */
#ifndef KINSHIP_PANEL_H
#define KINSHIP_PANEL_H

#include <spillway.h>

/* A word holds this many calls, of two bits each, coded as in a .bed file. */
#define TILE 32U
#define CALL_FIRST 0U /* two of allele 1 */
#define CALL_MISSING 1U
#define CALL_BOTH 2U
#define CALL_SECOND 3U
#define LOW_BITS 0x5555555555555555ULL /* the lower bit of every call */
#define MISSING_IN(calls) ((calls) & ~((calls) >> 1U) & LOW_BITS)

/* A pair's pattern at a SNP is the sum of its two calls, which differs for every two genotypes. */
#define PATTERN_MISSING 7U
#define PATTERNS 8U

/* How much more probable a pattern is with one or two alleles shared than with none. The alignment
 * lets a GPU fetch both in one load. */
typedef struct __attribute__((aligned(16))) {
    double one, two;
} excess;

#define QUAD 4U
#define QUADS_A_WORD (TILE / QUAD)

typedef struct __attribute__((aligned(16))) {
    uint32_t start[QUAD];
} row_quad;

/* The person's next word follows TILE / stripes places later. */
SPW_INLINE size_t call_place(size_t person, size_t words, size_t stripes)
{
    size_t abreast = TILE / stripes;
    return person / abreast * words * abreast + person % abreast;
}

/* The word's next quad follows `stripes` places later. */
SPW_INLINE size_t quad_place(size_t word, size_t stripes)
{
    return word / stripes * QUADS_A_WORD * stripes + word % stripes;
}

typedef struct {
    uint32_t people;
    uint32_t snps; /* that passed the filters */
    uint32_t words;
    uint32_t snps_in_file;
    double least_kinship;
} panel;

#endif
