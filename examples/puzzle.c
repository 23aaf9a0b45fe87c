/* The 15-puzzle by iterative deepening (IDA*), one round for each depth.
 *
 *     spillway run puzzle.c "14 1 9 6 4 8 12 5 7 2 3 0 10 11 13 15"
 *
 * The goal is 0 1 2 ... 15, where 0 is the blank. Each move takes a tile one square nearer to its
 * home, or is a detour that a later move must undo. Round r tries all ways with r detours. The
 * board above is number 12 of Korf's hundred, and takes 45 moves. */
#include <spillway.h>

#define GOAL 0xfedcba9876543210U /* four bits a square */
#define NOWHERE 16U

/* The square above, below, left or right of `square`, or NOWHERE. */
SPW_INLINE uint32_t neighbour(uint32_t square, int direction)
{
    if (direction < 2)
        return direction == 0 ? (square >= 4 ? square - 4 : NOWHERE)
                              : (square < 12 ? square + 4 : NOWHERE);
    return direction == 2 ? (square % 4 > 0 ? square - 1 : NOWHERE)
                          : (square % 4 < 3 ? square + 1 : NOWHERE);
}

/* Whether a tile moves away from home when it slides from that neighbour into the blank. */
SPW_INLINE bool is_detour(uint32_t tile, uint32_t blank, int direction)
{
    if (direction < 2)
        return direction == 0 ? tile / 4 < blank / 4 : tile / 4 > blank / 4;
    return direction == 2 ? tile % 4 < blank % 4 : tile % 4 > blank % 4;
}

typedef struct {
    uint64_t tiles;
    uint32_t blank, distance, detours;
} start;

#if SPW_HOST
#include <stdlib.h>

SPW_WORKLOAD("Counts the shortest solutions of a 15-puzzle.",
             SPW_ARGUMENT("BOARD", "the 16 tiles row by row, in quotes; 0 is the blank"));

static start read_board(spw_host *host, const char *text)
{
    start board = {0};
    uint32_t seen = 0;
    uint32_t parity = 0;
    for (int square = 0; square < 16; square++) {
        char *end = NULL;
        long tile = strtol(text, &end, 10);
        if (end == text || tile < 0 || tile > 15 || seen >> tile & 1 || (square == 15 && *end))
            spw_refuse(host, "BOARD: expected the numbers 0 to 15, once each, between spaces");
        int distance = abs((int)tile / 4 - square / 4) + abs((int)tile % 4 - square % 4);
        parity += spw_popcount(seen >> tile) + (uint32_t)(tile == 0 ? distance : 0);
        board.tiles |= (uint64_t)tile << 4 * square;
        board.blank = tile == 0 ? (uint32_t)square : board.blank;
        board.distance += (uint32_t)(tile == 0 ? 0 : distance);
        seen |= 1U << tile;
        text = end;
    }
    if (parity % 2 != 0)
        spw_refuse(host, "BOARD has no solution; it would with two tiles swapped");
    return board;
}

void spw_setup(spw_host *host)
{
    start board = read_board(host, spw_text(host, "BOARD"));
    spw_data(host, "board", &board, sizeof board);
    spw_total(host, "solutions", SPW_SUM);
    spw_total(host, "moves", SPW_MIN);
}

/* The limit is data, because a new constant would cost a compilation each round. */
bool spw_next_round(spw_host *host)
{
    if (spw_get_total(host, "solutions") > 0)
        return false;
    start board = *(const start *)spw_get_data(host, "board", NULL);
    board.detours++;
    spw_data(host, "board", &board, sizeof board);
    spw_first_count(host, 1);
    return true;
}

#else

SPW_ITEM(position, (uint64_t, tiles), (uint32_t, blank), (uint32_t, previous), (uint32_t, detours));
#define SPW_PUSHES 4

void spw_first(spw_context *context, uint64_t index, position *item)
{
    const start *board = spw_data_of(context, start, board);
    position first = {board->tiles, board->blank, NOWHERE, board->detours};
    *item = first;
}

void spw_step(spw_context *context, const position *item)
{
    if (item->tiles == GOAL) {
        const start *board = spw_data_of(context, start, board);
        spw_add(context, solutions, 1);
        spw_min(context, moves, board->distance + 2 * board->detours);
        return;
    }
    SPW_UNROLL
    for (int direction = 0; direction < 4; direction++) {
        uint32_t square = neighbour(item->blank, direction);
        if (square == NOWHERE || square == item->previous)
            continue;
        uint64_t tile = item->tiles >> 4 * square & 15;
        uint32_t detour = is_detour((uint32_t)tile, item->blank, direction);
        if (detour > item->detours)
            continue;
        position next = {item->tiles ^ tile << 4 * square ^ tile << 4 * item->blank, square,
                         item->blank, item->detours - detour};
        spw_push(context, &next);
    }
}

#endif
