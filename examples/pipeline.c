/* A pipeline of two kinds of item: threads pick out primes, and a whole block works on each.
 *
 *     spillway run pipeline.c --below 10000 -o heegner.h5
 *
 * For a prime p = 4k + 3 above 3, the class number of Q(sqrt(-p)) follows from the sum of the
 * quadratic residues modulo p (Dirichlet). It is 1 only for 7, 11, 19, 43, 67 and 163. */
#include <spillway.h>

SPW_INLINE bool is_prime(uint32_t odd)
{
    for (uint32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return false;
    return true;
}

/* The sum of k^2 modulo the prime, for k = first, first + stride, ... below half the prime. */
SPW_INLINE int64_t sum_residues(uint32_t prime, uint32_t first, uint32_t stride)
{
    uint64_t sum = 0;
    for (uint32_t k = first; k <= prime / 2; k += stride)
        sum += (uint64_t)k * k % prime;
    return (int64_t)sum;
}

SPW_INLINE int64_t class_number(uint32_t prime, int64_t residues)
{
    return prime / 2 - 2 * residues / prime;
}

#if SPW_HOST

SPW_WORKLOAD("Keeps the primes p = 4k + 3 for which Q(sqrt(-p)) has class number 1.",
             SPW_INTEGER("--below", 10000, 8, INT32_MAX, "the end of the range of p"));

void spw_setup(spw_host *host)
{
    spw_first_count(host, (uint64_t)spw_integer(host, "--below") / 4 - 1);
    spw_total(host, "primes", SPW_SUM);
    spw_total(host, "classes", SPW_SUM);
}

#else

SPW_KIND(candidate, (uint32_t, number));
SPW_KIND(field, (uint32_t, prime));
SPW_RESULT(heegner, (uint32_t, prime));
#define SPW_KINDS (candidate, SPW_THREAD, sift), (field, SPW_BLOCK, count_classes)
#define SPW_PUSHES 1
#define SPW_KEEPS 1

void spw_first(spw_context *context, uint64_t index, candidate *item)
{
    item->number = 7 + 4 * (uint32_t)index;
}

SPW_INLINE void sift(spw_context *context, const candidate *item)
{
    field next = {item->number};
    if (is_prime(item->number))
        spw_push_as(context, field, &next);
}

/* All lanes of a block run this together. They reduce and keep as one, but each adds for itself. */
SPW_INLINE void count_classes(spw_context *context, const field *item)
{
    int64_t share = sum_residues(item->prime, 1 + spw_lane(context), spw_lanes(context));
    int64_t count = class_number(item->prime, spw_reduce_sum(context, share));
    if (spw_lane(context) == 0) {
        spw_add(context, primes, 1);
        spw_add(context, classes, count);
    }
    heegner found = {item->prime};
    if (count == 1)
        spw_keep(context, &found);
}

#endif
