/* One pass over a pair's SNPs: the log-likelihood of (k1, k2), with its slopes and curvature.
 *
 * The pass multiplies the SNPs' probabilities and carries the derivatives along by the product
 * rule, so it needs one division and one logarithm in all. Every operation is correctly rounded,
 * and so every processor gives the same bits. */
#ifndef KINSHIP_LIKELIHOOD_H
#define KINSHIP_LIKELIHOOD_H

#include <math.h>
#include <string.h>

#include <spillway.h>

#include "panel.h"

/* k1 and k2, or the derivatives by them. k0 is what they leave of 1. */
typedef struct {
    double one, two;
} sharing;

typedef struct {
    double one_one, one_two, two_two;
} second_order;

typedef struct {
    sharing at;
    double loglik;
    sharing slope;
    second_order curvature; /* the second derivatives, negated */
    uint32_t snps;          /* called in both people */
    uint32_t unequal;       /* of those, with different genotypes */
    uint32_t opposite;      /* of those, with no allele in common */
} evaluation;

/* ---- The parts of a double ---- */

#define FRACTION_BITS 52U
#define EXPONENT_BIAS 1023

SPW_INLINE double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SPW_INLINE double not_a_number(void)
{
    return from_bits(0x7FF8000000000000ULL);
}

SPW_INLINE int32_t exponent_of(double positive)
{
    uint64_t bits;
    memcpy(&bits, &positive, sizeof bits);
    return (int32_t)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
}

SPW_INLINE double power_of_two(int32_t exponent)
{
    return from_bits((uint64_t)(uint32_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* ln(fraction * 2^exponent), for a fraction from 1 to 2, by the series for atanh. Libraries'
 * logarithms differ in the last bit. */
SPW_INLINE double logarithm(double fraction, int32_t exponent)
{
    const double ln_2 = 0.6931471805599453;
    const int last_power = 33; /* z is at most 1/3, so later terms are below 2^-53 */
    double z = (fraction - 1) / (fraction + 1);
    double sum = 0;
    SPW_UNROLL
    for (int power = last_power; power > 0; power -= 2)
        sum = fma(sum, z * z, 1.0 / power);
    return fma((double)exponent, ln_2, 2 * z * sum);
}

/* ---- The product ---- */

/* A product's Taylor coefficients in (k1, k2) up to the second order, each times 2^exponent. */
typedef struct {
    double value;
    sharing first;
    second_order second;
    int32_t exponent;
} product;

/* Multiplies by a factor that is linear in (k1, k2). */
SPW_INLINE void multiply(product *p, double factor, excess slope)
{
    p->second.one_one = fma(p->second.one_one, factor, p->first.one * slope.one);
    p->second.one_two =
        fma(p->second.one_two, factor, fma(p->first.one, slope.two, p->first.two * slope.one));
    p->second.two_two = fma(p->second.two_two, factor, p->first.two * slope.two);
    p->first.one = fma(p->first.one, factor, p->value * slope.one);
    p->first.two = fma(p->first.two, factor, p->value * slope.two);
    p->value *= factor;
}

SPW_INLINE void scale(product *p, double factor)
{
    p->value *= factor;
    p->first.one *= factor;
    p->first.two *= factor;
    p->second.one_one *= factor;
    p->second.one_two *= factor;
    p->second.two_two *= factor;
}

/* Brings the value back to between 1 and 2. */
SPW_INLINE void normalise(product *p)
{
    int32_t exponent = exponent_of(p->value);
    scale(p, power_of_two(-exponent));
    p->exponent += exponent;
}

SPW_INLINE void take_logarithm(product p, evaluation *result)
{
    result->loglik = logarithm(p.value, p.exponent);
    scale(&p, 1 / p.value);
    result->slope = p.first;
    result->curvature.one_one = fma(p.first.one, p.first.one, -2 * p.second.one_one);
    result->curvature.one_two = fma(p.first.one, p.first.two, -p.second.one_two);
    result->curvature.two_two = fma(p.first.two, p.first.two, -2 * p.second.two_two);
}

/* ---- The pass ---- */

/* A factor is at least 2^-84, for an allele seen once in the most people, so this many can be
 * multiplied before the product must be normalised. Their patterns fill 32 bits. */
#define RUN 8U

/* The patterns of every other one of 16 calls, four bits each. */
SPW_INLINE uint32_t patterns_of(uint32_t first, uint32_t second, uint32_t missing)
{
    const uint32_t calls = 0x33333333U;
    return ((first & calls) + (second & calls)) | (missing & calls) * PATTERN_MISSING;
}

/* Multiplies in 16 SNPs: the even ones, then the odd ones. */
SPW_INLINE void multiply_block(spw_context *context, product *p, sharing k, const row_quad *rows,
                               uint32_t first, uint32_t second, uint32_t missing)
{
    row_quad quads[2 * RUN / QUAD];
    SPW_UNROLL
    for (size_t quad = 0; quad < 2 * RUN / QUAD; quad++)
        quads[quad] = rows[quad * STRIPES];
    SPW_UNROLL
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint32_t patterns = patterns_of(first >> 2 * odd, second >> 2 * odd, missing >> 2 * odd);
        SPW_UNROLL
        for (uint32_t i = 0; i < RUN; i++) {
            uint32_t snp = 2 * i + odd;
            uint32_t entry = quads[snp / QUAD].start[snp % QUAD] | (patterns >> 4 * i) % PATTERNS;
            excess slope = spw_data_of(context, excess, related)[entry];
            double base = spw_data_of(context, double, unrelated)[entry];
            multiply(p, fma(k.one, slope.one, fma(k.two, slope.two, base)), slope);
        }
        normalise(p);
    }
}

SPW_INLINE void count_matches(evaluation *result, uint64_t first, uint64_t second, uint64_t missing)
{
    uint64_t called = LOW_BITS & ~missing;
    uint64_t changed = first ^ second;
    result->snps += spw_popcount64(called);
    result->unequal += spw_popcount64(called & (changed | changed >> 1U));
    result->opposite += spw_popcount64(called & changed & changed >> 1U);
}

/* One stripe's part of a pass, so far. */
typedef struct {
    evaluation result;
    product p;
} stripe_pass;

SPW_INLINE void multiply_word(spw_context *context, stripe_pass *pass, size_t word, uint64_t first,
                              uint64_t second)
{
    const row_quad *rows = spw_data_of(context, row_quad, rows) + quad_place(word, STRIPES);
    uint64_t missing = MISSING_IN(first) | MISSING_IN(second);
    count_matches(&pass->result, first, second, missing);
    SPW_UNROLL
    for (size_t half = 0; half < 2; half++)
        multiply_block(context, &pass->p, pass->result.at, rows + half * QUADS_A_WORD / 2 * STRIPES,
                       (uint32_t)(first >> 32 * half), (uint32_t)(second >> 32 * half),
                       (uint32_t)(missing >> 32 * half));
}

/* The stripes that are this lane's. On a GPU that is one, and the compiler sees no loop. */
#define EACH_STRIPE(context, own, stripe)                                                          \
    for (uint32_t own = 0, stripe = spw_lane(context); own * spw_lanes(context) < STRIPES;         \
         own++, stripe += spw_lanes(context))

/* A lane with several stripes takes a word of each in turn, while their rows are in the cache. */
SPW_INLINE void evaluate_stripes(spw_context *context, uint32_t person1, uint32_t person2,
                                 sharing k, evaluation *results)
{
    uint32_t words = spw_data_of(context, panel, panel)->words;
    const uint64_t *calls = spw_data_of(context, uint64_t, calls);
    const uint64_t *calls1 = calls + call_place(person1, words, STRIPES);
    const uint64_t *calls2 = calls + call_place(person2, words, STRIPES);
    const stripe_pass start = {{k, 0, {0, 0}, {0, 0, 0}, 0, 0, 0}, {1, {0, 0}, {0, 0, 0}, 0}};
    stripe_pass passes[STRIPES];
    EACH_STRIPE (context, own, stripe)
        passes[own] = start;
    SPW_NO_UNROLL
    for (size_t base = 0; base < words; base += STRIPES) {
        EACH_STRIPE (context, own, stripe) {
            size_t word = base + stripe;
            multiply_word(context, &passes[own], word, calls1[word * (TILE / STRIPES)],
                          calls2[word * (TILE / STRIPES)]);
        }
    }
    EACH_STRIPE (context, own, stripe) {
        take_logarithm(passes[own].p, &passes[own].result);
        results[stripe] = passes[own].result;
    }
}

SPW_INLINE void add_stripe(evaluation *sum, const evaluation *stripe)
{
    sum->loglik += stripe->loglik;
    sum->slope.one += stripe->slope.one;
    sum->slope.two += stripe->slope.two;
    sum->curvature.one_one += stripe->curvature.one_one;
    sum->curvature.one_two += stripe->curvature.one_two;
    sum->curvature.two_two += stripe->curvature.two_two;
    sum->snps += stripe->snps;
    sum->unequal += stripe->unequal;
    sum->opposite += stripe->opposite;
}

/* The stripes are added in one order, however many lanes have shared them. */
SPW_INLINE evaluation evaluate(spw_context *context, uint32_t person1, uint32_t person2, sharing k)
{
    evaluation sum;
    if (STRIPES == 1) {
        evaluate_stripes(context, person1, person2, k, &sum);
        return sum;
    }
    evaluation *stripes = (evaluation *)spw_shared(context);
    evaluate_stripes(context, person1, person2, k, stripes);
    spw_barrier(context);
    sum = stripes[0];
    SPW_NO_UNROLL
    for (uint32_t stripe = 1; stripe < STRIPES; stripe++)
        add_stripe(&sum, &stripes[stripe]);
    return sum;
}

#endif
