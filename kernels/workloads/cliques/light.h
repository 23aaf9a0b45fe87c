/* Light roots, with one lane a root. Most vertices of a sparse graph have a handful of neighbours,
 * and a warp would spend far longer on their matrices than on their cliques.
 *
 * A family of sets of columns is one word here: bit S stands for the set whose bits are S. */
#ifndef CLIQUES_LIGHT_H
#define CLIQUES_LIGHT_H

#define FAMILY_COLUMNS 6U

typedef uint64_t family;

SPW_INLINE family subsets_of(uint32_t set)
{
    family subsets = 1;
    for (uint32_t column = 0; column < FAMILY_COLUMNS; column++) {
        if (set & bit_of(column))
            subsets |= subsets << bit_of(column);
    }
    return subsets;
}

/* The set of the columns that are in the later list of `vertex`. */
SPW_INLINE uint32_t columns_after(const search *self, vertex_list columns, uint32_t vertex)
{
    vertex_list later = later_of(self, vertex);
    uint32_t set = 0;
    if (later.count == 0)
        return set;
    SPW_NO_UNROLL
    for (uint32_t column = 0; column < columns.count; column++) {
        uint32_t wanted = columns.vertices[column];
        if (wanted > vertex && later.vertices[bisect(later, wanted)] == wanted)
            set |= bit_of(column);
    }
    return set;
}

/* The cliques among the columns that no other column extends. */
SPW_INLINE family maximal_among(const search *self, vertex_list columns)
{
    family cliques = 1;
    SPW_NO_UNROLL
    for (uint32_t column = columns.count; column-- > 0;) {
        bool is_last = column + 1 == columns.count;
        uint32_t above = is_last ? 0 : columns_after(self, columns, columns.vertices[column]);
        cliques |= (cliques & subsets_of(above)) << bit_of(column);
    }
    family extended = 0;
    for (uint32_t column = 0; column < FAMILY_COLUMNS; column++)
        extended |= cliques >> bit_of(column) & subsets_of(~bit_of(column));
    return cliques & ~extended;
}

/* Tallies the root's cliques, unless it has too many columns. */
SPW_INLINE bool finish_light_root(search *self, uint32_t root)
{
    vertex_list columns = later_of(self, root);
    if (1 + columns.count < self->settings.least_size)
        return true;
    if (columns.count > FAMILY_COLUMNS)
        return false;
    family cliques = maximal_among(self, columns);
    vertex_list earlier = earlier_of(self, root);
    for (uint32_t i = 0; i < earlier.count && cliques != 0; i++)
        cliques &= ~subsets_of(columns_after(self, columns, earlier.vertices[i]));
    for (; cliques != 0; cliques &= cliques - 1) {
        uint32_t size = 1 + spw_popcount(spw_lowest_bit64(cliques));
        if (size >= self->settings.least_size)
            tally_clique(self, size);
    }
    return true;
}

/* Pushes those roots of the bundle that a lane cannot finish. */
SPW_INLINE void search_bundle(search *self, uint32_t first)
{
    subproblem *heavy = (subproblem *)spw_scratch(self->context);
    EACH_LANE (self, word, WORDS) {
        heavy->members[word] = 0;
        heavy->candidates[word] = UINT32_MAX;
    }
    EACH_GROUP (self, base, BUNDLE_ROOTS) {
        uint32_t root = first + base + spw_lane(self->context);
        bool is_left = root < self->settings.light_roots && !finish_light_root(self, root);
        for (uint32_t left = spw_vote(self->context, is_left); left != 0; left &= left - 1) {
            if (is_first_lane(self))
                heavy->root = first + base + spw_lowest_bit(left);
            spw_barrier(self->context);
            spw_push(self->context, heavy);
        }
    }
}

#endif
