/* Counts, or lists, the ways to place N queens on an N x N board so that no two attack each other.
 *
 * The search starts from the "cross": the queens of two middle rows and two middle columns.
 * Rotations and reflections turn one cross into another, so only one cross of each class is
 * searched, and its solutions count once for each cross of the class. From there the search fills
 * the rows from the last, taking first whichever of the next few has the fewest free squares. */
#include <spillway.h>

#if SPW_HOST

SPW_WORKLOAD("Counts the ways to place N queens on an N x N board, none attacking another.",
             SPW_INTEGER("-n", 8, 1, 32, "the side of the board"),
             SPW_FLAG("--keep", "store every solution, as the column of each row's queen"));

void spw_setup(spw_host *host)
{
    int64_t side = spw_integer(host, "-n");
    spw_constant(host, "N", side);
    spw_constant(host, "KEEP", spw_given(host, "--keep"));
    spw_total(host, "solutions", SPW_SUM);
    spw_first_count(host, (uint64_t)(side * side * side * side));
}

#else

#define SIDE ((uint32_t)N)
#define SYMMETRIES 8U

/* How many rows compete to be filled next. More rows mean fewer but longer steps. */
#define BEST_WINDOW 7U

/* Columns are the top SIDE bits of a word. The spare bits below them hold the diagonals that enter
 * the board within the window, so the largest boards have a narrower one. */
#define SPARE_BITS (32U - SIDE)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define WINDOW LESSER(LESSER(BEST_WINDOW, SIDE), SPARE_BITS + 1)

/* `rising` and `falling` are the diagonals taken, and `columns` and `rows` the lines still free.
 * `cursor` is the row being filled, plus 32 times the size of the cross's class; `untried` is that
 * row's squares that are yet to be tried. `images` says which symmetries give the class's members.
 * A zeroed board leads nowhere. */
#define BOARD_FIELDS                                                                               \
    (uint64_t, rising), (uint64_t, falling), (uint32_t, columns), (uint32_t, rows),                \
        (uint32_t, untried), (uint32_t, cursor)

#if KEEP
SPW_ITEM(board, BOARD_FIELDS, (uint8_t, images), (uint8_t, queens, N));
SPW_RESULT(solution, (uint8_t, columns, N));
#define SPW_KEEPS SYMMETRIES
#else
SPW_ITEM(board, BOARD_FIELDS);
#define SPW_LANE_DEPTH 10 /* shallower stacks overflow often; deeper ones leave fewer warps */
#endif

/* The next three take a row modulo 32, as a GPU's shifts do, so a cursor serves as it is. */
SPW_INLINE void place(board *position, uint32_t row, uint32_t queen)
{
    /* The bits are clear, and a GPU multiplies and adds in one instruction. */
    uint32_t row_bit = spw_rotate_left(1, row);
    position->rising += (uint64_t)queen * row_bit;
    position->falling += (uint64_t)queen * spw_shift_pair(0, 1U << (SIDE - 1), row);
    position->columns -= queen;
    position->rows &= ~row_bit;
#if KEEP
    position->queens[row % 32] = (uint8_t)(spw_popcount(queen - 1) - SPARE_BITS);
#endif
}

/* The diagonals that cross a row, by column. */
SPW_INLINE uint32_t rising_at(const board *position, uint32_t row)
{
    return spw_shift_pair((uint32_t)(position->rising >> 32U), (uint32_t)position->rising, row);
}

SPW_INLINE uint32_t falling_at(const board *position, uint32_t row)
{
    return spw_shift_pair((uint32_t)(position->falling >> 32U), (uint32_t)position->falling,
                          SIDE - 1 - row);
}

/* Of the free rows in a window that ends at the last, the one with the fewest free squares. */
SPW_INLINE uint32_t tightest_row(const board *position)
{
    uint32_t last = spw_highest_bit(position->rows | 1U << (WINDOW - 1));
    uint32_t rising = rising_at(position, last);
    uint32_t falling = falling_at(position, last - (WINDOW - 1));
    uint32_t free_rows = position->rows << (31 - last);
    uint32_t least = UINT32_MAX;
    SPW_UNROLL
    for (uint32_t i = 0; i < WINDOW; i++) {
        uint32_t attacked = rising << i | falling << (WINDOW - 1 - i);
        uint32_t rank = spw_popcount(position->columns & ~attacked) * 32 + i;
        rank |= ~free_rows & 1U << (31 - i); /* a filled row ranks after all others */
        least = LESSER(least, rank);
    }
    return last - least % 32;
}

/* ---- The cross ---- */

/* The two middle lines; on an odd board, the two beside the middle one. */
#define NEAR_LINE ((uint32_t)((N - 2) / 2))
#define FAR_LINE (SIDE - 1 - NEAR_LINE)

typedef struct {
    uint32_t column[2]; /* of the queens in the rows NEAR_LINE and FAR_LINE */
    uint32_t row[2];    /* of the queens in those columns */
} cross;

/* Transposing and mirroring by turns visits all eight symmetries. */
SPW_INLINE cross next_image(cross from, uint32_t turn)
{
    cross transposed = {{from.row[0], from.row[1]}, {from.column[0], from.column[1]}};
    cross mirrored = {{SIDE - 1 - from.column[0], SIDE - 1 - from.column[1]},
                      {from.row[1], from.row[0]}};
    return turn % 2 == 0 ? transposed : mirrored;
}

/* The lowest rank of a class is searched. Queens in the last rows prune the first ones filled, so
 * ranking by their rows saves a third of the steps. */
SPW_INLINE uint32_t rank_of(cross of)
{
    uint32_t rank = (2 * SIDE - of.row[0] - of.row[1]) * SIDE + of.row[0];
    return (rank * SIDE + of.column[0]) * SIDE + of.column[1];
}

/* One bit for each symmetry that gives a new cross, or 0 if another cross stands for this class. */
SPW_INLINE uint32_t images_of(cross image)
{
    uint32_t ranks[SYMMETRIES];
    uint32_t images = 0;
    SPW_UNROLL
    for (uint32_t turn = 0; turn < SYMMETRIES; turn++) {
        ranks[turn] = rank_of(image);
        if (ranks[turn] < ranks[0])
            return 0;
        bool repeated = false;
        SPW_UNROLL
        for (uint32_t earlier = 0; earlier < turn; earlier++)
            repeated |= ranks[earlier] == ranks[turn];
        images |= repeated ? 0 : 1U << turn;
        image = next_image(image, turn);
    }
    return images;
}

/* Places all but the first queen, which the step then tries. False if two attack each other. */
SPW_INLINE bool place_cross(board *position, cross queens)
{
    const uint32_t row[] = {NEAR_LINE, FAR_LINE, queens.row[0], queens.row[1]};
    const uint32_t column[] = {queens.column[0], queens.column[1], NEAR_LINE, FAR_LINE};
    position->columns = UINT32_MAX << SPARE_BITS;
    position->rows = UINT32_MAX >> SPARE_BITS;
    position->cursor = row[0];
    position->untried = 1U << (SPARE_BITS + column[0]);
    SPW_UNROLL
    for (uint32_t i = 1; i < 4; i++) {
        bool repeated = false; /* a queen where two lines meet serves both */
        SPW_UNROLL
        for (uint32_t j = 0; j < i; j++) {
            uint32_t down = row[i] - row[j];
            uint32_t across = column[i] - column[j];
            if (down == 0 && across == 0)
                repeated = true;
            else if (down == 0 || across == 0 || down == across || down + across == 0)
                return false;
        }
        if (!repeated)
            place(position, row[i], 1U << (SPARE_BITS + column[i]));
    }
    return true;
}

SPW_INLINE void spw_first(spw_context *context, uint64_t index, board *item)
{
    (void)context;
    uint32_t digits = (uint32_t)index;
    cross queens = {{digits % SIDE, digits / SIDE % SIDE},
                    {digits / (SIDE * SIDE) % SIDE, digits / (SIDE * SIDE * SIDE)}};
    uint32_t images = images_of(queens);
    board start = *item;
    if (images == 0 || !place_cross(&start, queens))
        return;
    start.cursor += 32 * spw_popcount(images);
#if KEEP
    start.images = (uint8_t)images;
#endif
    *item = start;
}

/* ---- The search ---- */

#if KEEP
/* Keeps a full board in each orientation that its cross stands for; the turns are next_image's. */
SPW_INLINE void keep_images(spw_context *context, const board *full)
{
    solution image;
    for (uint32_t row = 0; row < SIDE; row++)
        image.columns[row] = full->queens[row];
    for (uint32_t turn = 0; full->images >> turn != 0; turn++) {
        if (full->images >> turn & 1U)
            spw_keep(context, &image);
        solution from = image;
        for (uint32_t row = 0; row < SIDE; row++) {
            if (turn % 2 == 0)
                image.columns[from.columns[row]] = (uint8_t)row;
            else
                image.columns[row] = (uint8_t)(SIDE - 1 - from.columns[row]);
        }
    }
}
#endif

SPW_INLINE void spw_step(spw_context *context, const board *item)
{
    board rest = *item;
    board child = *item;
    uint32_t queen = item->untried & -item->untried;
    rest.untried -= queen;

    place(&child, child.cursor, queen);
    spw_add(context, solutions, child.rows == 0 ? child.cursor / 32 : 0);
#if KEEP
    if (child.rows == 0)
        keep_images(context, &child);
#endif
    uint32_t row = tightest_row(&child);
    child.cursor = (child.cursor & ~31U) | row;
    child.untried = child.columns & ~(rising_at(&child, row) | falling_at(&child, row));

    if (rest.untried != 0)
        spw_push(context, &rest);
    if (child.untried != 0)
        spw_push(context, &child);
}

#endif
