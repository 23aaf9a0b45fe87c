/* The step: a warp builds the subgraph of an item's root and searches it depth first. When it has
 * done its share of work, or other workers have none, it hands its path back to the queue. */
#ifndef CLIQUES_SEARCH_H
#define CLIQUES_SEARCH_H

/* Every item handed back builds its subgraph again, so a share is many builds long. It also bounds
 * the wait for a pause, and keeps the numbers of a step's twigs within 16 bits. */
#define LEAST_SHARE (SPW_GPU ? 65536U : 1048576U)
#define MOST_SHARE 1048576U
#define BUILDS_A_SHARE 16U

/* Work between two looks at the other workers: some tens of microseconds. */
#define LOOK_WORK 512U

/* After a longer build than this, a step does as much work again before it looks, so that building
 * level after level cannot take longer than searching. */
#define CHEAP_BUILD 256U

/* The most branches of a frame that go back as items of their own. */
#define MOST_SPLIT 31U

/* Those of a step that has done its share. Fewer would make a frame a long chain of steps, too long
 * to sample. Steps that keep end early, and their branches are then too small to split. */
#define SPENT_SPLIT (MAXIMUM || KEEP ? 1U : 8U)

#define SPW_WIDTH SPW_WARP
#define SPW_PUSHES (MOST_SPLIT + MOST_DEPTH)
_Static_assert(SPW_PUSHES >= BUNDLE_ROOTS, "a bundle may push all its roots");
#if MAXIMUM || KEEP
#define SPW_SHARED_BYTES INDEX_BYTES
#else
#define SPW_SHARED_BYTES sizeof(twig_memory) /* the index has a part of it first */
#define SPW_REGISTERS 80 /* lets 24 warps run on a multiprocessor; more gain nothing */
#endif

SPW_INLINE void spw_first(spw_context *context, uint64_t index, subproblem *item)
{
    /* After the first, from high degrees down: these take longest, and hold the largest cliques. */
    const search_settings *settings = spw_data_of(context, search_settings, settings);
    uint32_t singles = settings->vertices - settings->light_roots;
    uint32_t rank = settings->vertices - (uint32_t)index;
    if (index >= singles)
        item->root = BUNDLE + ((uint32_t)index - singles) * BUNDLE_ROOTS;
    else
        item->root = index == 0 ? settings->first_root : rank - (rank <= settings->first_root);
    for (uint32_t word = 0; word < WORDS; word++)
        item->candidates[word] = UINT32_MAX;
}

/* Lays out the scratch, and makes the item the first frame. */
SPW_INLINE void start_search(search *self, const subproblem *item)
{
    char *scratch = (char *)spw_scratch(self->context) + NAMES_BYTES(WORDS);
    subgraph *graph = &self->graph;
    self->frames = (frame *)scratch;
    self->lists = (uint16_t *)(scratch + FRAMES_BYTES(WORDS));
    graph->matrix = (uint32_t *)((char *)self->lists + LISTS_BYTES(self->settings.row_room));
    graph->columns = later_of(self, item->root);
    graph->row_count = graph->columns.count;
    graph->words = (graph->columns.count + 31) / 32;
    graph->whole = true;

    frame *at = self->frames;
    EACH_WORD (self, word) {
        uint32_t columns = first_bits(graph->columns.count - 32 * word);
        at->node.members[word] = item->members[word] & columns;
        at->node.candidates[word] = item->candidates[word] & columns;
    }
    uint32_t size = 1 + size_of(self, at->node.members);
    if (is_first_lane(self)) {
        at->node.root = item->root;
        at->size = size;
    }
    spw_barrier(self->context);
}

/* Makes the child of the parent's next branch, which is no candidate from then on. False if no
 * branch is left. */
SPW_INLINE bool take_branch(const search *self, frame *parent, frame *child)
{
    uint32_t column = NO_COLUMN;
    EACH_WORD (self, word) {
        if (column == NO_COLUMN && parent->branches[word] != 0)
            column = 32 * word + spw_lowest_bit(parent->branches[word]);
    }
    column = spw_reduce_min32(self->context, column);
    if (column == NO_COLUMN)
        return false;
    EACH_WORD (self, word) {
        uint32_t own = word == column / 32 ? bit_of(column) : 0;
        child->node.members[word] = parent->node.members[word] | own;
        child->node.candidates[word] = parent->node.candidates[word] & row_of(self, column)[word];
        if (own != 0) {
            parent->node.candidates[word] ^= own;
            parent->branches[word] ^= own;
        }
    }
    if (is_first_lane(self)) {
        child->node.root = parent->node.root;
        child->size = parent->size + 1;
        child->newest = column;
        child->first = parent->first + parent->count;
    }
    spw_barrier(self->context);
    return true;
}

/* Pushes the open branches of the first `depth` frames: up to `split` of the shallowest one by one,
 * and the others as one item a frame. */
SPW_INLINE void hand_back(const search *self, uint32_t depth, uint32_t split)
{
    frame *child = &self->frames[MOST_DEPTH];
    bool any = false;
    for (frame *at = self->frames; at < self->frames + depth;) {
        if (size_of(self, at->branches) == 0) {
            split = any ? 0 : split;
            at++;
            continue;
        }
        subproblem *node = &child->node;
        if (split > 0) {
            take_branch(self, at, child);
            split--;
        } else {
            node = &at->node;
            at++;
        }
        EACH_LANE (self, spare, WORDS - self->graph.words) {
            node->members[WORDS - 1 - spare] = 0;
            node->candidates[WORDS - 1 - spare] = 0;
        }
        spw_barrier(self->context);
        spw_push(self->context, node);
        any = true;
    }
}

typedef struct {
    uint32_t depth; /* open frames */
    uint32_t share, next_look;
} path;

SPW_INLINE bool is_spent(const search *self, const path *open)
{
    const frame *top = &self->frames[open->depth - 1];
#if KEEP
    if (self->kept == SPW_KEEPS)
        return true;
#endif
    return self->work >= open->share || open->depth == MOST_DEPTH ||
           top->first + 3 * top->count > LIST_ROOM * self->settings.row_room;
}

/* Also ends the share if the run wants to pause. */
SPW_INLINE bool others_wait(const search *self, path *open)
{
    if (self->work < open->next_look)
        return false;
    open->next_look = self->work + LOOK_WORK;
    if (spw_should_yield(self->context))
        open->share = 0;
    return spw_should_split(self->context);
}

/* Puts the next node in the frame above the path. False if the step is done. */
SPW_INLINE bool advance(const search *self, path *open)
{
    for (; open->depth > 0; open->depth--) {
        bool wide = !self->graph.whole || others_wait(self, open);
        if (wide || is_spent(self, open)) {
            /* Splitting off at least one branch makes sure that the search moves on. */
            hand_back(self, open->depth, wide ? MOST_SPLIT : SPENT_SPLIT);
            return false;
        }
        if (take_branch(self, &self->frames[open->depth - 1], &self->frames[open->depth]))
            return true;
    }
    return false;
}

SPW_INLINE path start_path(search *self)
{
    uint32_t build = self->work;
    uint32_t share = build < MOST_SHARE / BUILDS_A_SHARE ? BUILDS_A_SHARE * build : MOST_SHARE;
    path open = {0, share > LEAST_SHARE ? share : LEAST_SHARE, build > CHEAP_BUILD ? build : 0};
    self->work = 0;
    if (is_first_lane(self))
        self->frames->first = self->graph.row_count;
    spw_barrier(self->context);
    return open;
}

#if MAXIMUM
SPW_INLINE void search_subgraph(search *self)
{
    path open = start_path(self);
    absorb_universal(self, self->frames);
    do {
        frame *at = &self->frames[open.depth];
        if (is_first_lane(self))
            at->count = 0;
        open.depth += open_node(self, at);
    } while (advance(self, &open));
}
#else
SPW_INLINE void search_subgraph(search *self)
{
    EACH_LANE (self, row, self->graph.row_count)
        self->lists[row] = (uint16_t)row;
    path open = start_path(self);
    twig_pool pool = {0, 0, 0};
    for (bool more = true; more;) {
        frame *at = &self->frames[open.depth];
        uint32_t count = open.depth == 0 ? self->graph.row_count : at[-1].count;
        if (open.depth > 0 && count * self->graph.words > MOST_UNNARROWED_WORDS)
            count = narrow_list(self, at, count);
        open.depth += open_node(self, &pool, at, at->first - count, count);
        more = advance(self, &open);
        if (!KEEP)
            run_twigs(self, &pool, !more);
    }
}
#endif

SPW_INLINE void search_root(search *self, const subproblem *item)
{
    if (item->root >= self->settings.vertices) {
        spw_fail(self->context, "the graph has no vertex of this rank", item->root);
        return;
    }
    start_search(self, item);
    const subproblem *node = &self->frames->node;
    int64_t most = self->frames->size + size_of(self, node->candidates);
#if MAXIMUM
    bool wanted = spw_any(self->context, most > spw_bound(self->context));
#else
    bool wanted = most >= self->settings.least_size;
#endif
    if (wanted && build_matrix(self, node))
        search_subgraph(self);
}

SPW_INLINE void spw_step(spw_context *context, const subproblem *item)
{
    search self = {context, *spw_data_of(context, search_settings, settings)};
#if MAXIMUM
    search_root(&self, item);
#else
    if (!KEEP && item->root - BUNDLE < self.settings.light_roots)
        search_bundle(&self, item->root - BUNDLE);
    else
        search_root(&self, item);
    spw_add(context, cliques, self.cliques);
#endif
    spw_max(context, largest, self.largest);
}

#endif
