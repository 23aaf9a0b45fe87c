/* Usage: queens 16. As in the built-in, the side of the board is fixed when compiling. */
#undef SPW_HOST
#define N 16
#define KEEP 0
#define SPW_SUM_solutions 0
#include "../../kernels/workloads/queens.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

static uint64_t solutions;

/* A board goes field by field, so that it stays in registers. */
#define FIELDS_OF(of) (of).rising, (of).falling, (of).columns, (of).rows, (of).untried, (of).cursor

static void fill_row(uint64_t rising, uint64_t falling, uint32_t columns, uint32_t rows,
                     uint32_t untried, uint32_t cursor)
{
    for (; untried != 0; untried &= untried - 1) {
        board child = {.rising = rising, .falling = falling, .columns = columns, .rows = rows};
        place(&child, cursor, untried & -untried);
        if (child.rows == 0) {
            solutions += cursor / 32;
            continue;
        }
        uint32_t row = tightest_row(&child);
        child.cursor = (cursor & ~31U) | row;
        child.untried = child.columns & ~(rising_at(&child, row) | falling_at(&child, row));
        if (child.untried != 0)
            fill_row(FIELDS_OF(child));
    }
}

int main(int count, char **words)
{
    if (count != 2 || strtol(words[1], NULL, 10) != N)
        return 2;
    double began = seconds();
    for (uint32_t index = 0; index < SIDE * SIDE * SIDE * SIDE; index++) {
        board first = {0};
        spw_first(NULL, index, &first);
        fill_row(FIELDS_OF(first));
    }
    REPORT(began, "\"solutions\": %" PRIu64, solutions);
    return 0;
}
