/* A matrix of two-bit calls, and its transposition. */
#ifndef KINSHIP_MATRIX_H
#define KINSHIP_MATRIX_H

#include <spillway.h>

#include "panel.h"

/* Each row fills whole words, and the spare calls at its end are missing. */
typedef struct {
    uint64_t *words;
    size_t rows, columns;
} call_matrix;

#define ALL_MISSING (CALL_MISSING * LOW_BITS)

static size_t words_for(size_t calls)
{
    return (calls + TILE - 1) / TILE;
}

static uint64_t *row_of(const call_matrix *matrix, size_t row)
{
    return matrix->words + row * words_for(matrix->columns);
}

static void pad_row(uint64_t *row, size_t columns)
{
    if (columns % TILE == 0)
        return;
    uint64_t spare = UINT64_MAX << (2 * (columns % TILE));
    row[columns / TILE] = (row[columns / TILE] & ~spare) | (ALL_MISSING & spare);
}

/* Transposes TILE x TILE calls by swapping the off-diagonal quarters of ever smaller squares. */
static void transpose_tile(uint64_t *tile)
{
    uint64_t left = UINT32_MAX;
#pragma GCC unroll 5
    for (size_t half = TILE / 2; half > 0; half /= 2) {
        for (size_t square = 0; square < TILE; square += 2 * half) {
            for (size_t top = square; top < square + half; top++) {
                uint64_t difference = ((tile[top] >> (2 * half)) ^ tile[top + half]) & left;
                tile[top] ^= difference << (2 * half);
                tile[top + half] ^= difference;
            }
        }
        left ^= left << half;
    }
}

/* Frees `from`. */
static call_matrix transposed(spw_host *host, call_matrix from)
{
    call_matrix to = {.rows = from.columns, .columns = from.rows};
    to.words = spw_alloc(host, to.rows * words_for(to.columns), sizeof(uint64_t));
    for (size_t row = 0; row < from.rows; row += TILE) {
        for (size_t column = 0; column < from.columns; column += TILE) {
            uint64_t tile[TILE];
            for (size_t i = 0; i < TILE; i++)
                tile[i] = row + i < from.rows ? row_of(&from, row + i)[column / TILE] : ALL_MISSING;
            transpose_tile(tile);
            for (size_t i = 0; i < TILE && column + i < to.rows; i++)
                row_of(&to, column + i)[row / TILE] = tile[i];
        }
    }
    spw_free(host, from.words);
    return to;
}

#endif
