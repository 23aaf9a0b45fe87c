/* Builds the bit matrix of a root's neighbours from the adjacency lists. Nothing of it outlives the
 * step, so the graph takes no more memory than its lists. */
#ifndef CLIQUES_SUBGRAPH_H
#define CLIQUES_SUBGRAPH_H

/* A hash table from vertices to columns, in shared memory. A cell is the sum of ONE_COLUMN plus the
 * column, over the columns that fall into it. */
#define INDEX_CELLS 1024U
#define INDEX_BYTES (INDEX_CELLS * 4)
#define CELLS_A_COLUMN 16U /* at least; few cells then hold two columns */
#define ONE_COLUMN 0x10000U
#define NO_COLUMN UINT32_MAX
#define NO_VERTEX UINT32_MAX

/* Sharing out a list costs the lanes about as much as this many lookups. */
#define SHARING_LOOKUPS 2U

/* Members that a vertex is tested against before it gets a row. Most items have no more. */
#define MOST_TESTS 2U
#define TEST_WORK 8U /* a vertex in each lane */

SPW_INLINE uint32_t index_mask(const search *self)
{
    uint32_t cells = 2 * CELLS_A_COLUMN << spw_highest_bit(self->graph.columns.count | 1U);
    return (cells < INDEX_CELLS ? cells : INDEX_CELLS) - 1;
}

SPW_INLINE void index_columns(const search *self)
{
    uint32_t *cells = (uint32_t *)spw_shared(self->context);
    uint32_t mask = index_mask(self);
    EACH_LANE (self, cell, mask + 1)
        cells[cell] = 0;
    spw_barrier(self->context);
    EACH_LANE (self, column, self->graph.columns.count)
        spw_atomic_add(&cells[self->graph.columns.vertices[column] & mask], ONE_COLUMN + column);
    spw_barrier(self->context);
}

SPW_INLINE uint32_t column_of(const search *self, uint32_t vertex, uint32_t mask)
{
    uint32_t cell = ((const uint32_t *)spw_shared(self->context))[vertex & mask];
    if (cell == 0)
        return NO_COLUMN;
    uint32_t column = cell - ONE_COLUMN;
    if (column >= ONE_COLUMN)
        column = bisect(self->graph.columns, vertex);
    return self->graph.columns.vertices[column] == vertex ? column : NO_COLUMN;
}

/* A later list, and the row that it is entered in. */
typedef struct {
    vertex_list later;
    uint32_t row;
} row_source;

/* Enters the columns that are among every `stride`-th vertex of the list, from its end down to the
 * root. If the row is itself a column, each edge goes in both ways. Gives the number looked up. */
SPW_INLINE uint32_t fill_row(const search *self, row_source source, int32_t stride, bool is_column)
{
    uint32_t root = self->frames->node.root;
    uint32_t mask = index_mask(self);
    uint32_t lookups = 0;
    uint32_t word = 0;
    uint32_t bits = 0;
    for (int32_t at = (int32_t)source.later.count - 1; at >= 0 && source.later.vertices[at] > root;
         at -= stride) {
        lookups++;
        uint32_t column = column_of(self, source.later.vertices[at], mask);
        if (column == NO_COLUMN)
            continue;
        if (is_column)
            spw_atomic_or(&row_of(self, column)[source.row / 32], bit_of(source.row));
        if (column / 32 != word) {
            if (bits != 0)
                spw_atomic_or(&row_of(self, source.row)[word], bits);
            word = column / 32;
            bits = 0;
        }
        bits |= bit_of(column);
    }
    if (bits != 0)
        spw_atomic_or(&row_of(self, source.row)[word], bits);
    return lookups;
}

/* Fills the rows from `first_row` on, each with the later list of one lane's vertex, if it has one.
 * Side by side, the lanes take as long as the longest list, so they share out each list in turn
 * where that is quicker. */
SPW_INLINE void fill_rows(search *self, uint32_t vertex, uint32_t first_row, bool are_columns)
{
    spw_context *context = self->context;
    uint32_t lane = spw_lane(context);
    row_source source = {{NULL, 0}, first_row + lane};
    if (vertex != NO_VERTEX)
        source.later = later_of(self, vertex);
    uint32_t length = source.later.count;
    uint32_t if_shared = length == 0 ? 0 : SHARING_LOOKUPS + length / spw_lanes(context);
    bool is_shared = spw_reduce_sum32(context, if_shared) < spw_reduce_max32(context, length);
    uint32_t stride = is_shared ? spw_lanes(context) : 1;
    uint32_t lookups = 0;
    SPW_NO_UNROLL
    for (uint32_t turns = is_shared ? spw_vote(context, length > 0) : 1; turns != 0;
         turns &= turns - 1) {
        if (is_shared) {
            uint32_t owner = spw_lowest_bit(turns);
            source.later = later_of(self, (uint32_t)spw_broadcast(context, vertex, owner));
            source.later.count -= source.later.count < lane ? source.later.count : lane;
            source.row = first_row + owner;
        }
        lookups += fill_row(self, source, (int32_t)stride, are_columns);
    }
    self->work += 2 * spw_reduce_max32(context, lookups);
}

SPW_INLINE uint32_t count_tests(const search *self)
{
    uint32_t members = self->frames->size - 1;
    return members < MOST_TESTS ? members : MOST_TESTS;
}

/* False for most vertices that are not adjacent to the whole clique so far, and so need no row. */
SPW_INLINE bool may_join(const search *self, uint32_t vertex)
{
    const frame *at = self->frames;
    uint32_t tests = count_tests(self);
    SPW_NO_UNROLL
    for (uint32_t word = 0; tests > 0; word++) {
        SPW_NO_UNROLL
        for (uint32_t left = at->node.members[word]; left != 0 && tests > 0; left &= left - 1) {
            uint32_t member = self->graph.columns.vertices[32 * word + spw_lowest_bit(left)];
            if (member != vertex && !are_adjacent(self, member, vertex))
                return false;
            tests--;
        }
    }
    return true;
}

SPW_INLINE void add_later_rows(search *self, const subproblem *node)
{
    vertex_list columns = self->graph.columns;
    EACH_LANE (self, word, columns.count * self->graph.words)
        self->graph.matrix[word] = 0;
    spw_barrier(self->context);
    EACH_GROUP (self, base, columns.count) {
        uint32_t row = base + spw_lane(self->context);
        bool matters = row < columns.count && ((node->candidates[row / 32] & bit_of(row)) != 0 ||
                                               (!MAXIMUM && may_join(self, columns.vertices[row])));
        fill_rows(self, matters ? columns.vertices[row] : NO_VERTEX, base, true);
    }
    spw_barrier(self->context);
}

/* How a vertex stands to a node. */
typedef struct {
    bool joins;      /* it is adjacent to the whole clique */
    uint32_t degree; /* among the candidates */
} standing;

SPW_INLINE standing standing_of(const search *self, uint32_t row, const subproblem *node)
{
    const uint32_t *neighbours = row_of(self, row);
    uint32_t strangers = 0;
    uint32_t degree = 0;
    ALL_WORDS (self, word) {
        strangers |= node->members[word] & ~neighbours[word];
        degree += spw_popcount(node->candidates[word] & neighbours[word]);
    }
    standing result = {strangers == 0, degree};
    return result;
}

/* Adds a row for each earlier neighbour that could extend a clique below the node. False if one
 * extends them all, so that none is maximal. */
SPW_INLINE bool add_earlier_rows(search *self, const subproblem *node)
{
    vertex_list earlier = earlier_of(self, node->root);
    subgraph *graph = &self->graph;
    uint32_t candidates = size_of(self, node->candidates);
    uint32_t trial = self->settings.row_room + spw_lane(self->context);
    EACH_GROUP (self, base, earlier.count) {
        uint32_t index = base + spw_lane(self->context);
        bool is_tried = index < earlier.count && may_join(self, earlier.vertices[index]);
        self->work += TEST_WORK * count_tests(self);
        if (is_tried) {
            ALL_WORDS (self, word)
                row_of(self, trial)[word] = 0;
        }
        spw_barrier(self->context);
        fill_rows(self, is_tried ? earlier.vertices[index] : NO_VERTEX, self->settings.row_room,
                  false);
        spw_barrier(self->context);
        standing found = {false, 0};
        if (is_tried)
            found = standing_of(self, trial, node);
        if (spw_any(self->context, found.joins && found.degree == candidates))
            return false;

        bool matters = found.joins && found.degree > 0;
        uint32_t row_count = graph->row_count;
        uint32_t row = claim_place(self, matters, &row_count);
        graph->whole = row_count <= self->settings.row_room;
        if (!graph->whole)
            break;
        graph->row_count = row_count;
        if (matters) {
            ALL_WORDS (self, word)
                row_of(self, row)[word] = row_of(self, trial)[word];
        }
    }
    return true;
}

/* Fills in the matrix for the node and all below it. False if they hold no maximal clique. */
SPW_INLINE bool build_matrix(search *self, const subproblem *node)
{
    index_columns(self);
    if (!MAXIMUM && !add_earlier_rows(self, node))
        return false;
    add_later_rows(self, node);
    return true;
}

#endif
