/* Usage: langford N */
#include "plain.h"

static uint64_t sequences;

static void place(uint64_t empty, uint32_t unused)
{
    if (unused == 0) {
        sequences++;
        return;
    }
    empty = empty >> __builtin_ctzll(empty) >> 1;
    for (uint32_t fit = unused & (uint32_t)(empty >> 1); fit != 0; fit &= fit - 1) {
        uint32_t bit = fit & -fit;
        place(empty ^ (uint64_t)bit << 1, unused ^ bit);
    }
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    long pairs = strtol(words[1], NULL, 10);
    double began = seconds();
    place((1ULL << 2 * pairs) - 1, (1U << pairs) - 1);
    REPORT(began, "\"sequences\": %" PRIu64, sequences);
    return 0;
}
