/* Paves an implicit region by interval arithmetic: a box is inside, outside, or bisected.
 *
 *     spillway run paving.c --depth 24 --keep -o boxes.h5
 *
 * The region is the torus (sqrt(x^2 + y^2) - 2)^2 + z^2 <= 1. Its volume, 4 pi^2 = 39.478...,
 * provably lies between `inside` and `inside` + `undecided`. */
#include <float.h>
#include <math.h>
#include <spillway.h>

#define REACH 4.0 /* the first box goes this far from the origin along each axis */

typedef struct {
    double low, high;
} interval;

/* Widens an interval by more than its ends can have been rounded. */
SPW_INLINE interval outward(double low, double high)
{
    interval wider = {low - fabs(low) * DBL_EPSILON, high + fabs(high) * DBL_EPSILON};
    return wider;
}

SPW_INLINE interval square(double low, double high)
{
    double nearest = low > 0 ? low : (high < 0 ? high : 0);
    double farthest = -low > high ? low : high;
    return outward(nearest * nearest, farthest * farthest);
}

SPW_INLINE interval add(interval a, interval b)
{
    return outward(a.low + b.low, a.high + b.high);
}

/* Encloses the squared distances of a box's points from the torus's central circle. */
SPW_INLINE interval torus(const double *low, const double *high)
{
    interval plane = add(square(low[0], high[0]), square(low[1], high[1]));
    interval radius = outward(sqrt(plane.low), sqrt(plane.high));
    interval offset = outward(radius.low - 2, radius.high - 2);
    return add(square(offset.low, offset.high), square(low[2], high[2]));
}

SPW_INLINE double volume(const double *low, const double *high)
{
    return (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2]);
}

#if SPW_HOST

SPW_WORKLOAD("Encloses the volume of a torus.",
             SPW_INTEGER("--depth", 21, 0, 120, "the most bisections of a box"),
             SPW_FLAG("--keep", "store the boxes that are inside"));

void spw_setup(spw_host *host)
{
    spw_constant(host, "DEPTH", spw_integer(host, "--depth"));
    spw_constant(host, "KEEP", spw_given(host, "--keep"));
    spw_total(host, "inside", SPW_REAL_SUM);
    spw_total(host, "undecided", SPW_REAL_SUM);
}

#else

SPW_ITEM(box, (double, low, 3), (double, high, 3), (int64_t, depth));
SPW_RESULT(tile, (double, low, 3), (double, high, 3));
#define SPW_PUSHES 2
#define SPW_KEEPS 1

void spw_first(spw_context *context, uint64_t index, box *item)
{
    box whole = {{-REACH, -REACH, -REACH}, {REACH, REACH, REACH}, 0};
    *item = whole;
}

/* An array that is indexed by a variable leaves a GPU's registers, so the loop visits each axis. */
SPW_INLINE void bisect(spw_context *context, const box *whole)
{
    box lower = *whole;
    box upper = *whole;
    lower.depth = upper.depth = whole->depth + 1;
    SPW_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        bool cut = axis == (uint32_t)whole->depth % 3;
        double middle = (whole->low[axis] + whole->high[axis]) / 2;
        lower.high[axis] = cut ? middle : whole->high[axis];
        upper.low[axis] = cut ? middle : whole->low[axis];
    }
    spw_push(context, &upper);
    spw_push(context, &lower);
}

void spw_step(spw_context *context, const box *item)
{
    const double *low = item->low;
    const double *high = item->high;
    interval range = torus(low, high);
    if (range.low > 1)
        return;
    if (range.high <= 1) {
        tile found = {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
        spw_add_real(context, inside, volume(low, high));
        if (KEEP)
            spw_keep(context, &found);
    } else if (item->depth == DEPTH) {
        spw_add_real(context, undecided, volume(low, high));
    } else {
        bisect(context, item);
    }
}

#endif
