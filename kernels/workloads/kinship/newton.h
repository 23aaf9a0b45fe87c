/* Where to look next for the maximum: EM's update, and Newton's step, which accelerates it. */
#ifndef KINSHIP_NEWTON_H
#define KINSHIP_NEWTON_H

#include "likelihood.h"

/* A move, judged by the quadratic that matches the log-likelihood where the move starts. */
typedef struct {
    sharing to;
    double gain;
    double decrement; /* the move's squared length, in standard errors */
} move;

/* k0, without the rounding error that would keep it off the edge of the triangle. */
SPW_INLINE double unshared(sharing k)
{
    double rest = 1 - k.one - k.two;
    return rest < 1e-14 ? 0 : rest;
}

SPW_INLINE sharing difference(sharing a, sharing b)
{
    sharing result = {a.one - b.one, a.two - b.two};
    return result;
}

SPW_INLINE double dot(sharing a, sharing b)
{
    return a.one * b.one + a.two * b.two;
}

/* How far the slope falls along a move. */
SPW_INLINE sharing fall(const evaluation *here, sharing along)
{
    second_order curvature = here->curvature;
    sharing result = {curvature.one_one * along.one + curvature.one_two * along.two,
                      curvature.one_two * along.one + curvature.two_two * along.two};
    return result;
}

/* Each k becomes the mean over the SNPs of its posterior probability. */
SPW_INLINE sharing em_update(const evaluation *here)
{
    double mean = dot(here->at, here->slope);
    sharing result = {here->at.one * (1 + (here->slope.one - mean) / here->snps),
                      here->at.two * (1 + (here->slope.two - mean) / here->snps)};
    return result;
}

SPW_INLINE move move_to(const evaluation *here, sharing to)
{
    sharing along = difference(to, here->at);
    double decrement = dot(along, fall(here, along));
    move result = {to, dot(here->slope, along) - decrement / 2, decrement};
    return result;
}

SPW_INLINE move better(move a, move b)
{
    return b.gain > a.gain ? b : a;
}

SPW_INLINE move best_on_edge(const evaluation *here, sharing from, sharing to)
{
    sharing along = difference(to, from);
    double rise = dot(along, difference(here->slope, fall(here, difference(from, here->at))));
    double bend = dot(along, fall(here, along));
    double part = rise <= 0 ? 0 : rise >= bend ? 1 : rise / bend;
    sharing best = {from.one + part * along.one, from.two + part * along.two};
    return move_to(here, best);
}

/* The top of the quadratic, within the region that EM's updates never leave: there k0 is at least
 * the fraction of SNPs with no allele in common, and k0 + k1 at least the fraction that differ.
 * The maximum is EM's fixed point, so it lies inside, and no SNP is impossible anywhere inside. */
SPW_INLINE move newton_move(const evaluation *here)
{
    sharing unrelated = {0, 0};
    if (here->snps == 0)
        return move_to(here, unrelated);
    double most_shared = (double)(here->snps - here->opposite) / here->snps;
    double most_two = (double)(here->snps - here->unequal) / here->snps;
    sharing parent = {most_shared, 0};
    sharing corner = {most_shared - most_two, most_two};
    sharing twin = {0, most_two};
    move best = better(best_on_edge(here, unrelated, parent), best_on_edge(here, unrelated, twin));
    best = better(best, best_on_edge(here, parent, corner));
    best = better(best, best_on_edge(here, twin, corner));

    second_order c = here->curvature;
    double determinant = c.one_one * c.two_two - c.one_two * c.one_two;
    if (determinant <= 0)
        return best;
    sharing slope = here->slope;
    sharing top = {here->at.one + (c.two_two * slope.one - c.one_two * slope.two) / determinant,
                   here->at.two + (c.one_one * slope.two - c.one_two * slope.one) / determinant};
    bool inside =
        top.one > 0 && top.two > 0 && top.two < most_two && top.one + top.two < most_shared;
    return inside ? better(best, move_to(here, top)) : best;
}

/* A sum of logarithms of linear functions is self-concordant: a Newton move with a small decrement
 * d ends within about d standard errors of the maximum, and misjudges its gain by under d^1.5 / 3.
 * So the last move needs no pass to check it. Few SNPs mean wide errors, and a tighter limit. */
SPW_INLINE bool has_converged(const evaluation *here, const move *newton)
{
    const double most_decrement = 1e-4;
    const double most_for_each_snp = 1e-8;
    return newton->decrement <= most_decrement &&
           newton->decrement <= most_for_each_snp * here->snps;
}

#endif
