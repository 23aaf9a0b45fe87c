/* What the host part and the step agree on.
 *
 * Vertices are numbered in search order. Each edge is stored twice: in the `later` list of its
 * lower end, which is sorted, and in the `earlier` list of its higher end. A clique belongs to its
 * lowest vertex, the root, so its other vertices are a bitset over the root's later list. */
#ifndef CLIQUES_LAYOUT_H
#define CLIQUES_LAYOUT_H

#include <stdint.h>

enum {
    /* A row's number and its count of neighbours take 16 bits each. */
    MOST_LATER = 32767,
    /* Earlier neighbours that a step holds rows for. More cost scratch; fewer make the first levels
     * below a hub read its whole list again. */
    MOST_EARLIER_ROWS = 16384,
    /* Rows in which the lanes try out earlier neighbours. */
    TRIAL_ROWS = 32,
    /* A step that gets this deep, or fills this many times its rows with lists, ends. */
    MOST_DEPTH = 32,
    LIST_ROOM = 8,
    /* A root is light if it has at most this degree, so that one lane is soon through its lists. */
    LIGHT_DEGREE = 32,
    /* Light roots start in bundles, with one for each lane of a warp. */
    BUNDLE_ROOTS = 32
};

typedef struct {
    uint32_t vertices;
    uint32_t light_roots; /* the first so many vertices */
    uint32_t first_root;  /* to search; it is not light */
    uint32_t least_size;  /* of a clique that counts */
    uint32_t row_room;    /* the most rows of a subgraph */
} search_settings;

/* The parts of a step's scratch, in order and in bytes, for bitsets of `words` words. */
#define NAMES_BYTES(words) (2 * (32 * (size_t)(words) + 1) * sizeof(uint64_t))
#define FRAMES_BYTES(words) ((MOST_DEPTH + 1) * (3 * (size_t)(words) + 5) * sizeof(uint32_t))
#define LISTS_BYTES(rows) (LIST_ROOM * (size_t)(rows) * sizeof(uint16_t))
#define MATRIX_BYTES(words, rows) (((size_t)(rows) + TRIAL_ROWS) * (words) * sizeof(uint32_t))

#endif
