/* Opens a node for the search of all maximal cliques: Bron-Kerbosch, with Tomita's pivot. The lanes
 * share out the node's vertices. */
#ifndef CLIQUES_PIVOT_H
#define CLIQUES_PIVOT_H

#define ROW_BITS 16U
#define GROUP_WORK 8U /* a vertex in each lane */
#define NARROWING_WORK 2U

/* Rows with no more words than this in all are surveyed as they are. */
#define MOST_UNNARROWED_WORDS 256U

typedef struct {
    uint32_t candidates, vertices; /* how many; the second includes the excluded */
    uint32_t pivot;                /* a row */
    bool covered;                  /* an excluded vertex is adjacent to all candidates */
} survey;

/* Follows the parent's `count` rows with those that are adjacent to the newest member, and moves
 * the frame's own list behind them. Gives their number. One bit of a row tells, where a survey
 * reads all its words. */
SPW_INLINE uint32_t narrow_list(search *self, frame *at, uint32_t count)
{
    uint32_t first = at->first;
    uint32_t newest = at->newest;
    uint32_t end = first;
    EACH_GROUP (self, base, count) {
        uint32_t index = base + spw_lane(self->context);
        uint32_t row = index < count ? self->lists[first - count + index] : newest;
        bool is_adjacent = (row_of(self, row)[newest / 32] & bit_of(newest)) != 0;
        uint32_t place = claim_place(self, is_adjacent, &end);
        if (is_adjacent)
            self->lists[place] = (uint16_t)row;
        self->work += NARROWING_WORK;
    }
    spw_barrier(self->context);
    if (is_first_lane(self))
        at->first = end;
    spw_barrier(self->context);
    return end - first;
}

/* Lists the vertices of a node, given those of its parent, and finds the pivot. Excluded vertices
 * with no neighbour among the candidates are left out, as no clique below can take them. Sets
 * `branches` to the candidates that are adjacent to all others. */
SPW_INLINE survey survey_node(search *self, frame *at, uint32_t from, uint32_t count)
{
    survey result = {size_of(self, at->node.candidates), 0, 0, false};
    uint32_t candidates_end = at->first;
    uint32_t excluded_end = at->first + result.candidates;
    uint32_t best = 0;
    EACH_WORD (self, word)
        at->branches[word] = 0;
    spw_barrier(self->context);
    EACH_GROUP (self, base, count) {
        uint32_t index = base + spw_lane(self->context);
        uint32_t row = index < count ? self->lists[from + index] : 0U;
        standing found = {false, 0};
        if (index < count)
            found = standing_of(self, row, &at->node);
        bool is_candidate = found.joins && row < self->graph.columns.count &&
                            (at->node.candidates[row / 32] & bit_of(row)) != 0;
        bool is_excluded = found.joins && !is_candidate && found.degree > 0;
        result.covered |= found.joins && found.degree == result.candidates;
        if (is_candidate && found.degree + 1 == result.candidates)
            spw_atomic_or(&at->branches[row / 32], bit_of(row));

        uint32_t candidate_place = claim_place(self, is_candidate, &candidates_end);
        uint32_t excluded_place = claim_place(self, is_excluded, &excluded_end);
        if (is_candidate || is_excluded) {
            uint32_t rank = found.degree << ROW_BITS | row;
            best = rank > best ? rank : best;
            self->lists[is_candidate ? candidate_place : excluded_place] = (uint16_t)row;
        }
        self->work += GROUP_WORK;
    }
    result.vertices = excluded_end - at->first;
    result.pivot = spw_reduce_max32(self->context, best) % (1U << ROW_BITS);
    result.covered = spw_any(self->context, result.covered);
    spw_barrier(self->context);
    return result;
}

/* Lanes could keep only one clique at a time, so a listing has no twigs. */
SPW_INLINE bool is_twig(const search *self, survey found)
{
    return !KEEP && self->graph.whole && found.candidates <= TWIG_CANDIDATES &&
           found.vertices <= TWIG_VERTICES;
}

SPW_INLINE void report_clique(search *self, const frame *at)
{
    if (is_first_lane(self))
        tally_clique(self, at->size);
#if KEEP
    keep_clique(self, at);
#endif
}

/* Gives the frame its branches, or deals with its whole subtree and returns false. `from` and
 * `count` give the parent's list. */
SPW_INLINE bool open_node(search *self, twig_pool *pool, frame *at, uint32_t from, uint32_t count)
{
    survey found;
    do {
        found = survey_node(self, at, from, count);
        if (found.covered || at->size + found.candidates < self->settings.least_size)
            return false;
        if (found.candidates == 0) {
            report_clique(self, at);
            return false;
        }
    } while (!is_twig(self, found) && self->graph.whole && absorb_branches(self, at));

    EACH_WORD (self, word)
        at->branches[word] = at->node.candidates[word] & ~row_of(self, found.pivot)[word];
    if (is_first_lane(self))
        at->count = found.vertices;
    spw_barrier(self->context);
    if (!is_twig(self, found))
        return true;
    add_twig(self, pool, at, found.candidates);
    return false;
}

#endif
