/* Usage: paving DEPTH */
#include "../../examples/paving.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

static long most_depth;
static double inside, undecided;

static void pave(double *low, double *high, uint32_t depth)
{
    interval range = torus(low, high);
    if (range.low > 1)
        return;
    if (range.high <= 1) {
        inside += volume(low, high);
    } else if (depth == most_depth) {
        undecided += volume(low, high);
    } else {
        uint32_t axis = depth % 3;
        interval whole = {low[axis], high[axis]};
        high[axis] = (whole.low + whole.high) / 2;
        pave(low, high, depth + 1);
        low[axis] = high[axis];
        high[axis] = whole.high;
        pave(low, high, depth + 1);
        low[axis] = whole.low;
    }
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    most_depth = strtol(words[1], NULL, 10);
    double low[3] = {-REACH, -REACH, -REACH};
    double high[3] = {REACH, REACH, REACH};
    double began = seconds();
    pave(low, high, 0);
    REPORT(began, "\"inside\": %.17g, \"undecided\": %.17g", inside, undecided);
    return 0;
}
