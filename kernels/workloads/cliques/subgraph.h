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

/* One lane enters in `row` the columns that are in the later list of `vertex`. If the row is itself
 * a column, each edge goes in both ways. Gives the number of vertices looked up. */
SPW_INLINE uint32_t fill_row(const search *self, uint32_t root, uint32_t vertex, uint32_t row,
                             bool is_column)
{
    vertex_list later = later_of(self, vertex);
    uint32_t mask = index_mask(self);
    uint32_t at = later.count;
    uint32_t word = 0;
    uint32_t bits = 0;
    for (; at > 0 && later.vertices[at - 1] > root; at--) {
        uint32_t column = column_of(self, later.vertices[at - 1], mask);
        if (column == NO_COLUMN)
            continue;
        if (is_column)
            spw_atomic_or(&row_of(self, column)[row / 32], bit_of(row));
        if (column / 32 != word) {
            if (bits != 0)
                spw_atomic_or(&row_of(self, row)[word], bits);
            word = column / 32;
            bits = 0;
        }
        bits |= bit_of(column);
    }
    if (bits != 0)
        spw_atomic_or(&row_of(self, row)[word], bits);
    return later.count - at;
}

/* Lanes look up in step, so a group takes as long as its longest list. */
SPW_INLINE void charge_lookups(search *self, uint32_t lookups)
{
    self->work += 2 * spw_reduce_max32(self->context, lookups);
}

SPW_INLINE void add_later_rows(search *self, uint32_t root)
{
    uint32_t lookups = 0;
    EACH_LANE (self, word, self->graph.columns.count * self->graph.words)
        self->graph.matrix[word] = 0;
    spw_barrier(self->context);
    EACH_LANE (self, row, self->graph.columns.count)
        lookups += fill_row(self, root, self->graph.columns.vertices[row], row, true);
    charge_lookups(self, lookups);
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
        uint32_t lookups = 0;
        standing found = {false, 0};
        if (index < earlier.count) {
            ALL_WORDS (self, word)
                row_of(self, trial)[word] = 0;
            lookups = fill_row(self, node->root, earlier.vertices[index], trial, false);
            found = standing_of(self, trial, node);
        }
        if (spw_any(self->context, found.joins && found.degree == candidates))
            return false;
        charge_lookups(self, lookups);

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
    add_later_rows(self, node->root);
    return true;
}

#endif
