/* For every pair of people in a PLINK set, the maximum-likelihood probabilities k0, k1 and k2 that
 * they share 0, 1 or 2 alleles by descent.
 *
 * An item is a pair with its estimate so far, and a step is one pass over the SNPs. The step keeps
 * the pair if it has converged, and pushes it back if not. So pairs that need many passes hold up
 * no others, and each sum runs in one order on every processor. A thread makes the pass, or, where
 * the pairs are too few to fill a GPU, a warp. */
#include <spillway.h>

#include "kinship/panel.h"

#if SPW_HOST

#include <inttypes.h>
#include <math.h>

#include "kinship/plink.h"
#include "kinship/prepare.h"

SPW_WORKLOAD("Estimates by maximum likelihood how each pair of people in a PLINK set is related.",
             SPW_ARGUMENT("FILE", "the .bed file, or the prefix that it shares with .bim and .fam"),
             SPW_REAL("--maf", 0, 0, 0.5, "drop SNPs whose minor allele is rarer than this"),
             SPW_REAL("--missing-rate", 1, 0, 1,
                      "drop SNPs with a greater fraction of missing calls than this"),
             SPW_FLAG("--all-chromosomes", "use SNPs outside chromosomes 1 to 22 too"),
             SPW_REAL("--min-kinship", 0, 0, 0.5, "store only pairs with at least this kinship"));

/* A warp is the quicker if each lane has a few words, and up to about this many people for the
 * fourth root of the SNPs. Its lanes read several rows of the tables at once, and the more SNPs
 * there are, the fewer. */
#define LEAST_STRIPED_SNPS 2048U
#define STRIPED_PEOPLE_A_ROOT 40

static uint32_t choose_stripes(size_t people, size_t snps)
{
    bool is_small = (double)people <= STRIPED_PEOPLE_A_ROOT * sqrt(sqrt((double)snps));
    return is_small && snps >= LEAST_STRIPED_SNPS ? TILE : 1;
}

static void label_people(spw_host *host, const plink_set *set)
{
    const char *const *ids = (const char *const *)set->ids;
    spw_labels(host, "index1", "id1", ids, set->people);
    spw_labels(host, "index2", "id2", ids, set->people);
}

void spw_setup(spw_host *host)
{
    plink_set set = read_plink(host, spw_text(host, "FILE"));
    snp_filter filter = {.least_frequency = spw_real(host, "--maf"),
                         .most_missing = spw_real(host, "--missing-rate"),
                         .all_chromosomes = spw_given(host, "--all-chromosomes")};
    snp_list chosen = choose_snps(host, &set, &filter);
    uint32_t stripes = choose_stripes(set.people, chosen.count);
    spw_constant(host, "STRIPES", stripes);
    give_likelihoods(host, &chosen, stripes);
    give_calls(host, &set, &chosen, stripes);
    label_people(host, &set);

    panel sizes = {.people = (uint32_t)set.people,
                   .snps = (uint32_t)chosen.count,
                   .words = (uint32_t)words_in_stripes(chosen.count, stripes),
                   .snps_in_file = (uint32_t)set.snps,
                   .least_kinship = spw_real(host, "--min-kinship")};
    spw_data(host, "panel", &sizes, sizeof sizes);
    spw_total(host, "pairs", SPW_SUM);
    spw_first_count(host, (uint64_t)set.people * (set.people - 1) / 2);
}

void spw_present(spw_host *host)
{
    const panel *sizes = spw_get_data(host, "panel", NULL);
    spw_print(host, "%" PRIu32 " people; used %" PRIu32 " of %" PRIu32 " SNPs\n", sizes->people,
              sizes->snps, sizes->snps_in_file);
}

#else

#include "kinship/likelihood.h"
#include "kinship/newton.h"

/* `trial` is the (k1, k2) that the next pass tries, after `passes` earlier ones. `best` is the
 * highest log-likelihood so far, and `fallback` is the EM update of the trial that gave it. */
SPW_ITEM(pair, (uint32_t, index1), (uint32_t, index2), (uint64_t, passes), (double, trial, 2),
         (double, fallback, 2), (double, best));
SPW_RESULT(estimate, (uint32_t, index1), (uint32_t, index2), (double, k0), (double, k1),
           (double, k2), (double, kinship), (double, loglik), (uint32_t, snps),
           (uint32_t, iterations));
#if STRIPES > 1
#define SPW_WIDTH SPW_WARP
#define SPW_SHARED_BYTES (STRIPES * sizeof(evaluation))
#endif
#define SPW_PUSHES 1
#define SPW_KEEPS 1

/* The loop over SNPs gains more from registers than from warps. */
#define SPW_REGISTERS (STRIPES > 1 ? 128 : 168)

/* Newton's method at worst doubles a tiny coefficient in each pass, which takes under 50. */
#define MOST_PASSES 500

/* Pairs come in the order (0, 1), (0, 2), (1, 2), (0, 3)... and start as unrelated, which most are.
 */
SPW_INLINE void spw_first(spw_context *context, uint64_t index, pair *item)
{
    (void)context;
    uint64_t second = (uint64_t)((1 + sqrt((double)(8 * index + 1))) / 2);
    item->index1 = (uint32_t)(index - second * (second - 1) / 2);
    item->index2 = (uint32_t)second;
}

SPW_INLINE void finish(spw_context *context, const pair *item, sharing k, double loglik,
                       uint32_t snps)
{
    estimate result;
    result.index1 = item->index1;
    result.index2 = item->index2;
    result.k0 = unshared(k);
    result.k1 = k.one;
    result.k2 = k.two;
    result.kinship = k.one / 4 + k.two / 2;
    result.loglik = loglik;
    result.snps = snps;
    result.iterations = (uint32_t)item->passes + 1;
    spw_add(context, pairs, spw_lane(context) == 0);

    double least_kinship = spw_data_of(context, panel, panel)->least_kinship;
    if (least_kinship > 0 && result.kinship < least_kinship)
        return;
    if (snps == 0)
        result.k0 = result.k1 = result.k2 = result.kinship = result.loglik = not_a_number();
    spw_keep(context, &result);
}

/* Whether a pair, which may come from --input, can have another pass. Fails the run if not. */
SPW_INLINE bool is_sound(spw_context *context, const pair *item)
{
    uint32_t people = spw_data_of(context, panel, panel)->people;
    uint32_t later = item->index1 > item->index2 ? item->index1 : item->index2;
    if (later >= people)
        spw_fail(context, "indices count from 0, and the .fam file has no person", later);
    else if (item->passes >= MOST_PASSES)
        spw_fail(context, "an estimate does not converge; its index2", item->index2);
    return later < people && item->passes < MOST_PASSES;
}

SPW_INLINE void spw_step(spw_context *context, const pair *item)
{
    if (!is_sound(context, item))
        return;
    sharing k = {item->trial[0], item->trial[1]};
    evaluation here = evaluate(context, item->index1, item->index2, k);
    pair next = *item;
    next.passes++;

    if (item->passes > 0 && here.loglik < item->best) {
        /* Newton's step overshot. EM never does, so retreat towards its update. */
        next.trial[0] = (k.one + item->fallback[0]) / 2;
        next.trial[1] = (k.two + item->fallback[1]) / 2;
        spw_push(context, &next);
        return;
    }

    move newton = newton_move(&here);
    if (has_converged(&here, &newton)) {
        finish(context, item, newton.to, here.loglik + newton.gain, here.snps);
        return;
    }
    sharing fallback = em_update(&here);
    next.trial[0] = newton.to.one;
    next.trial[1] = newton.to.two;
    next.fallback[0] = fallback.one;
    next.fallback[1] = fallback.two;
    next.best = here.loglik;
    spw_push(context, &next);
}

#endif
