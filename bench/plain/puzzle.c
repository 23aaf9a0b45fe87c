/* Usage: puzzle "BOARD" */
#include "../../examples/puzzle.c" // NOLINT(bugprone-suspicious-include)
#include "plain.h"

static uint64_t solutions;

static void search(uint64_t tiles, uint32_t blank, uint32_t previous, uint32_t detours)
{
    if (tiles == GOAL) {
        solutions++;
        return;
    }
    SPW_UNROLL
    for (int direction = 0; direction < 4; direction++) {
        uint32_t square = neighbour(blank, direction);
        if (square == NOWHERE || square == previous)
            continue;
        uint64_t tile = tiles >> 4 * square & 15;
        uint32_t detour = is_detour((uint32_t)tile, blank, direction);
        if (detour <= detours)
            search(tiles ^ tile << 4 * square ^ tile << 4 * blank, square, blank, detours - detour);
    }
}

/* read_board calls this. */
void spw_refuse(spw_host *host, const char *format, ...)
{
    (void)host;
    fprintf(stderr, "%s\n", format);
    exit(2);
}

int main(int count, char **words)
{
    start board = read_board(NULL, count == 2 ? words[1] : "");
    double began = seconds();
    for (; solutions == 0; board.detours++)
        search(board.tiles, board.blank, NOWHERE, board.detours);
    REPORT(began, "\"solutions\": %" PRIu64 ", \"moves\": %u", solutions,
           board.distance + 2 * (board.detours - 1));
    return 0;
}
