/* The item, the state of a running step, and how a clique is reported. */
#ifndef CLIQUES_STATE_H
#define CLIQUES_STATE_H

/* A node of the search. Its clique is the root and `members`, and may grow by `candidates`; both
 * are sets of columns, which are places in the root's later list. The vertices that Bron-Kerbosch
 * calls excluded are all other common neighbours of the clique, so they need not be stored.
 * A root of BUNDLE + R stands for the light roots from R on instead. */
SPW_ITEM(subproblem, (uint32_t, root), (uint32_t, members, WORDS), (uint32_t, candidates, WORDS));

#define BUNDLE 0x80000000U

typedef struct {
    const uint32_t *vertices;
    uint32_t count;
} vertex_list;

/* A node on the path that a step is searching. */
typedef struct {
    subproblem node;
    uint32_t branches[WORDS]; /* the candidates that are yet to get a child */
    uint32_t size;            /* of the clique */
    uint32_t newest;          /* the column that its parent added to the clique */
    uint32_t first, count;    /* in `lists`: the rows of the candidates, then of the excluded */
} frame;

/* The root's neighbours, as a matrix of bits. The later ones are both the columns and the first
 * rows; earlier ones are rows only. */
typedef struct {
    vertex_list columns;
    uint32_t *matrix;
    uint32_t row_count;
    uint32_t words; /* in a row */
    bool whole;     /* false if some earlier neighbours found no room */
} subgraph;

/* Each lane has a copy. All are equal, apart from the tally. */
typedef struct {
    spw_context *context;
    search_settings settings;
    subgraph graph;
    frame *frames;
    uint16_t *lists;
    uint32_t work; /* so far, in units of about ten instructions of a warp */
    uint32_t kept;
    uint32_t cliques, largest; /* this lane's tally */
} search;

/* Most of these loops run once or twice on a GPU, where unrolling them would only cost registers.
 */
#define EACH_LANE(self, index, count)                                                              \
    SPW_NO_UNROLL                                                                                  \
    for (uint32_t index = spw_lane((self)->context); index < (count);                              \
         index += spw_lanes((self)->context))

/* Shares out the words of a set. With enough lanes, the compiler sees that this is no loop. */
#define EACH_WORD(self, word)                                                                      \
    for (uint32_t turn = 0, word = spw_lane((self)->context);                                      \
         turn * spw_lanes((self)->context) < WORDS && word < (self)->graph.words;                  \
         turn++, word += spw_lanes((self)->context))

/* One lane goes through all words of a set. */
#define ALL_WORDS(self, word)                                                                      \
    SPW_NO_UNROLL                                                                                  \
    for (uint32_t word = 0; word < (self)->graph.words; word++)

/* For loops that all lanes must go through together: `base` is the first lane's index. */
#define EACH_GROUP(self, base, count)                                                              \
    SPW_NO_UNROLL                                                                                  \
    for (uint32_t base = 0; base < (count); base += spw_lanes((self)->context))

SPW_INLINE bool is_first_lane(const search *self)
{
    return spw_lane(self->context) == 0;
}

/* A place from `*end` on for each lane that wants one, in the order of the lanes. */
SPW_INLINE uint32_t claim_place(const search *self, bool wanted, uint32_t *end)
{
    uint32_t wanting = spw_vote(self->context, wanted);
    uint32_t place = *end + spw_popcount(wanting & ((1U << spw_lane(self->context)) - 1));
    *end += spw_popcount(wanting);
    return place;
}

SPW_INLINE uint32_t bit_of(uint32_t column)
{
    return 1U << column % 32;
}

SPW_INLINE uint32_t first_bits(uint32_t count)
{
    return count >= 32 ? UINT32_MAX : (1U << count) - 1;
}

SPW_INLINE vertex_list list_in(const uint32_t *vertices, const uint32_t *starts, uint32_t vertex)
{
    vertex_list list = {vertices + starts[vertex], starts[vertex + 1] - starts[vertex]};
    return list;
}

SPW_INLINE vertex_list later_of(const search *self, uint32_t vertex)
{
    return list_in(spw_data_of(self->context, uint32_t, later),
                   spw_data_of(self->context, uint32_t, later_starts), vertex);
}

SPW_INLINE vertex_list earlier_of(const search *self, uint32_t vertex)
{
    return list_in(spw_data_of(self->context, uint32_t, earlier),
                   spw_data_of(self->context, uint32_t, earlier_starts), vertex);
}

/* In a sorted list, the last place whose vertex is not above `vertex`, or else the first. */
SPW_INLINE uint32_t bisect(vertex_list list, uint32_t vertex)
{
    uint32_t place = 0;
    for (uint32_t span = list.count; span > 1; span -= span / 2) {
        if (list.vertices[place + span / 2] <= vertex)
            place += span / 2;
    }
    return place;
}

SPW_INLINE bool are_adjacent(const search *self, uint32_t one, uint32_t other)
{
    vertex_list later = later_of(self, one < other ? one : other);
    uint32_t higher = one < other ? other : one;
    return later.count > 0 && later.vertices[bisect(later, higher)] == higher;
}

SPW_INLINE uint32_t *row_of(const search *self, uint32_t row)
{
    return self->graph.matrix + row * self->graph.words;
}

SPW_INLINE uint32_t size_of(const search *self, const uint32_t *set)
{
    uint32_t size = 0;
    EACH_WORD (self, word)
        size += spw_popcount(set[word]);
    return spw_reduce_sum32(self->context, size);
}

/* Candidates that are adjacent to all others are in every maximal clique below, so they join at
 * once. The caller has made them the frame's `branches`. False if there are none. */
SPW_INLINE bool absorb_branches(const search *self, frame *at)
{
    uint32_t count = size_of(self, at->branches);
    if (count == 0)
        return false;
    EACH_WORD (self, word) {
        at->node.members[word] |= at->branches[word];
        at->node.candidates[word] ^= at->branches[word];
    }
    if (is_first_lane(self))
        at->size += count;
    spw_barrier(self->context);
    return true;
}

#if KEEP
#if WIDE_NAMES
typedef int64_t vertex_name;
#define SPW_LIST (int64_t, vertices, 32 * WORDS + 1)
#else
typedef uint32_t vertex_name;
#define SPW_LIST (uint32_t, vertices, 32 * WORDS + 1)
#endif

SPW_RESULT(clique, (uint32_t, size));

/* A step ends when it has kept this many. More spread the cost of its subgraph, but every worker
 * needs room for as many cliques of the largest size. */
#define SPW_KEEPS (MAXIMUM ? 4 : WORDS <= 8 ? 128 : 16)

SPW_INLINE void name_members(const search *self, const subproblem *node, vertex_name *names)
{
    const vertex_name *all = spw_data_of(self->context, vertex_name, names);
    uint32_t count = 1;
    if (is_first_lane(self))
        names[0] = all[node->root];
    ALL_WORDS (self, word) {
        uint32_t members = node->members[word];
        EACH_LANE (self, bit, members == 0 ? 0U : spw_highest_bit(members) + 1) {
            uint32_t place = count + spw_popcount(members & (bit_of(bit) - 1));
            if (members & bit_of(bit))
                names[place] = all[self->graph.columns.vertices[32 * word + bit]];
        }
        count += spw_popcount(members);
    }
    spw_barrier(self->context);
}

/* Keeps the clique of a frame, with its names in rising order. */
SPW_INLINE void keep_clique(search *self, const frame *at)
{
    clique result = {at->size};
    vertex_name *names = (vertex_name *)spw_scratch(self->context);
    vertex_name *sorted = names + result.size;
    name_members(self, &at->node, names);
    EACH_LANE (self, i, result.size) {
        uint32_t place = 0;
        for (uint32_t j = 0; j < result.size; j++)
            place += names[j] < names[i];
        sorted[place] = names[i];
    }
    spw_barrier(self->context);
    spw_keep_list(self->context, &result, sorted, result.size);
    self->kept++;
}
#endif

#endif
