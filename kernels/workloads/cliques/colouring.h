/* Opens a node for the search of a largest clique. A clique has at most one vertex of each colour,
 * so candidates that too few colours cover cannot beat the best on their own, and only the others
 * need children. The lanes share out the words of a set, and hold their own in arrays
 * indexed by the `turn` of EACH_WORD, which on a GPU are single registers. */
#ifndef CLIQUES_COLOURING_H
#define CLIQUES_COLOURING_H

#define COLOURED_WORK 2U /* a vertex */

/* Takes one colour's vertices out of `uncoloured`, greedily from the highest degree down. False if
 * there were none. */
SPW_INLINE bool take_colour(search *self, uint32_t *uncoloured)
{
    uint32_t allowed[WORDS];
    EACH_WORD (self, word)
        allowed[turn] = uncoloured[turn];
    for (bool any = false;; any = true) {
        uint32_t end = 0;
        EACH_WORD (self, word) {
            if (allowed[turn] != 0)
                end = 32 * word + spw_highest_bit(allowed[turn]) + 1;
        }
        end = spw_reduce_max32(self->context, end);
        if (end == 0)
            return any;
        uint32_t column = end - 1;
        EACH_WORD (self, word) {
            uint32_t own = word == column / 32 ? bit_of(column) : 0;
            uncoloured[turn] &= ~own;
            allowed[turn] &= ~(row_of(self, column)[word] | own);
        }
        self->work += COLOURED_WORK;
    }
}

/* Spares a large clique a level of the search for each of its vertices. Looking for such candidates
 * costs about as much as a colouring, so only a step's first node does. */
SPW_INLINE void absorb_universal(const search *self, frame *at)
{
    uint32_t candidates = size_of(self, at->node.candidates);
    EACH_WORD (self, word)
        at->branches[word] = 0;
    spw_barrier(self->context);
    EACH_LANE (self, row, self->graph.columns.count) {
        if ((at->node.candidates[row / 32] & bit_of(row)) != 0 &&
            standing_of(self, row, &at->node).degree + 1 == candidates)
            spw_atomic_or(&at->branches[row / 32], bit_of(row));
    }
    spw_barrier(self->context);
    absorb_branches(self, at);
}

/* Gives the frame its branches, or returns false if it needs none. */
SPW_INLINE bool open_node(search *self, frame *at)
{
    int64_t spare = spw_broadcast(self->context, spw_bound(self->context), 0) - at->size;
    uint32_t candidates = size_of(self, at->node.candidates);
    if (is_first_lane(self))
        spw_add(self->context, nodes, 1);
    if (candidates <= spare)
        return false;
    if (candidates == 0) {
        if (is_first_lane(self))
            self->largest = at->size > self->largest ? at->size : self->largest;
        keep_clique(self, at);
        return false;
    }

    uint32_t uncoloured[WORDS];
    EACH_WORD (self, word)
        uncoloured[turn] = at->node.candidates[word];
    for (; spare > 0; spare--) {
        if (!take_colour(self, uncoloured))
            return false;
    }
    EACH_WORD (self, word)
        at->branches[word] = uncoloured[turn];
    spw_barrier(self->context);
    return true;
}

#endif
