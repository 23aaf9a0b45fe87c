/* Builds the lists of layout.h by sorting the edges twice: by their higher ends, which gives the
 * earlier lists, and then by their lower ends, which leaves each later list in order.
 *
 * A sort has two passes, and both work within a core's cache. The first sorts each chunk of edges
 * by band, which is a range of vertices. The second gathers a band's edges from all chunks. Bands
 * narrow toward the high degrees, so that none but a single hub has over 1/32 of the edges. */
#ifndef CLIQUES_LISTS_H
#define CLIQUES_LISTS_H

enum {
    CHUNK_EDGES = 1 << 16, /* with their copy, 1 MiB */
    BAND_BITS = 6,
    MOST_BANDS = (33 - BAND_BITS) << BAND_BITS,
    /* A graph with fewer edges and vertices than this is in the cache already, and is one band. */
    LEAST_BANDED = 1 << 18,
    /* Earlier lists that are longer than a warp is wide are put roughly in order. */
    MOST_UNGRADED = 32,
    LIST_BITS = 1,
    LIST_GRADES = (33 - LIST_BITS) << LIST_BITS
};

typedef struct {
    uint32_t *starts; /* one more than there are vertices */
    uint32_t *vertices;
    uint32_t widest; /* the first vertex with the longest list */
} adjacency;

typedef struct {
    adjacency later, earlier;
} neighbour_lists;

/* What the passes share. An edge's `from` goes into the list of its `to`. */
typedef struct {
    edge *edges;
    size_t edge_count;
    const uint32_t *ranks; /* NULL once the edges are between ranks */
    uint32_t vertices, bands, chunks, threads;
    uint32_t *rooms; /* for each thread, words that any pass may use */
    size_t room_words;
    uint32_t *band_starts; /* for each chunk, bands + 1 places in it */
    adjacency sorted, sifted;
    uint32_t kept[MOST_BANDS];   /* edges that are neither repeats nor loops; then their place */
    uint32_t widest[MOST_BANDS]; /* as in an adjacency */
} sorting;

static uint32_t list_length(const adjacency *lists, uint32_t vertex)
{
    return lists->starts[vertex + 1] - lists->starts[vertex];
}

/* Band 0 is the last vertex, so that the hubs' long passes start first. */
static uint32_t band_of(uint32_t vertex, uint32_t vertices)
{
    return grade_of(vertices - 1 - vertex, BAND_BITS);
}

static stretch vertices_of(const sorting *self, uint32_t band)
{
    uint32_t above = least_of_grade(band, BAND_BITS);
    uint32_t through = least_of_grade(band + 1, BAND_BITS);
    return (stretch){band + 1 < self->bands ? self->vertices - through : 0, self->vertices - above};
}

static void *room_of(const sorting *self, spw_part part)
{
    return self->rooms + part.thread * self->room_words;
}

static uint32_t widest_of_bands(const sorting *self, const adjacency *lists)
{
    uint32_t widest = self->widest[0];
    for (uint32_t band = 1; band < self->bands; band++) {
        if (list_length(lists, self->widest[band]) >= list_length(lists, widest))
            widest = self->widest[band];
    }
    return widest;
}

/* ---- Sorting ---- */

static uint32_t *starts_in_chunk(const sorting *self, size_t chunk)
{
    return self->band_starts + chunk * (self->bands + 1);
}

/* Each edge then goes from its lower rank to its higher. */
static void rank_edges(edge *edges, uint32_t count, const uint32_t *ranks)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = ranks[edges[i].from];
        uint32_t to = ranks[edges[i].to];
        edges[i] = (edge){from < to ? from : to, from < to ? to : from};
    }
}

static void sort_chunk(spw_part part)
{
    const sorting *self = part.subject;
    size_t first = (size_t)part.index * CHUNK_EDGES;
    uint32_t count =
        part.index + 1 < part.count ? CHUNK_EDGES : (uint32_t)(self->edge_count - first);
    edge *edges = self->edges + first;
    if (self->ranks != NULL)
        rank_edges(edges, count, self->ranks);

    uint32_t *starts = starts_in_chunk(self, part.index);
    memset(starts, 0, (self->bands + 1) * sizeof *starts);
    if (self->bands == 1) {
        starts[1] = count;
        return;
    }
    uint32_t vertices = self->vertices;
    const edge *copy = memcpy(room_of(self, part), edges, count * sizeof(edge));
    for (uint32_t i = 0; i < count; i++)
        starts[band_of(copy[i].to, vertices)]++;
    for (uint32_t band = 0; band < self->bands; band++)
        starts[band + 1] += starts[band];
    for (uint32_t i = count; i-- > 0;)
        edges[--starts[band_of(copy[i].to, vertices)]] = copy[i];
}

static stretch edges_of(const sorting *self, size_t chunk, uint32_t band)
{
    const uint32_t *starts = starts_in_chunk(self, chunk);
    return (stretch){chunk * CHUNK_EDGES + starts[band], chunk * CHUNK_EDGES + starts[band + 1]};
}

/* Finds the lengths of the band's lists, and gives the place of the first. */
static uint32_t count_band(const sorting *self, uint32_t band, uint32_t *lengths)
{
    const edge *edges = self->edges;
    stretch own = vertices_of(self, band);
    size_t place = self->edge_count;
    memset(lengths, 0, (own.end - own.begin) * sizeof *lengths);
    for (size_t chunk = 0; chunk < self->chunks; chunk++) {
        stretch piece = edges_of(self, chunk, band);
        for (size_t i = piece.begin; i < piece.end; i++)
            lengths[edges[i].to - own.begin]++;
        place -= starts_in_chunk(self, chunk)[band + 1];
    }
    return (uint32_t)place;
}

/* The lists keep the order of the edges. The thread counts in memory of its own, since the starts
 * of several hubs share a cache line. */
static void gather_band(spw_part part)
{
    sorting *self = part.subject;
    const edge *edges = self->edges;
    adjacency lists = self->sorted;
    stretch own = vertices_of(self, part.index);
    uint32_t *places = room_of(self, part);
    uint32_t place = count_band(self, part.index, places);
    uint32_t longest = 0;
    size_t widest = own.begin;
    for (size_t vertex = own.begin; vertex < own.end; vertex++) {
        uint32_t length = places[vertex - own.begin];
        widest = length > longest ? vertex : widest;
        longest = length > longest ? length : longest;
        lists.starts[vertex] = places[vertex - own.begin] = place;
        place += length;
    }
    self->widest[part.index] = (uint32_t)widest;
    for (size_t chunk = 0; chunk < self->chunks; chunk++) {
        stretch piece = edges_of(self, chunk, part.index);
        for (size_t i = piece.begin; i < piece.end; i++)
            lists.vertices[places[edges[i].to - own.begin]++] = edges[i].from;
    }
}

static uint32_t chunks_for(size_t edge_count)
{
    return (uint32_t)((edge_count + CHUNK_EDGES - 1) / CHUNK_EDGES);
}

static void sort_edges(spw_host *host, sorting *self)
{
    self->chunks = chunks_for(self->edge_count);
    spw_parallel(host, sort_chunk, self, self->chunks, self->threads);
    spw_parallel(host, gather_band, self, self->bands, self->threads);
    self->ranks = NULL;
    self->sorted.starts[self->vertices] = (uint32_t)self->edge_count;
    self->sorted.widest = widest_of_bands(self, &self->sorted);
}

/* ---- Repeats and loops ---- */

static void clear_room(spw_part part)
{
    const sorting *self = part.subject;
    memset(self->rooms + part.index * self->room_words, 0, self->room_words * sizeof(uint32_t));
}

/* Copies all but repeats and loops, and gives the new length. `seen` starts and ends clear. */
static uint32_t sift_list(uint32_t *kept, const adjacency *lists, uint32_t vertex, uint32_t *seen)
{
    const uint32_t *list = lists->vertices + lists->starts[vertex];
    uint32_t length = 0;
    for (uint32_t i = 0, count = list_length(lists, vertex); i < count; i++) {
        uint32_t neighbour = list[i];
        uint32_t bit = (uint32_t)(neighbour != vertex) << neighbour % 32;
        kept[length] = neighbour;
        length += (bit & ~seen[neighbour / 32]) != 0;
        seen[neighbour / 32] |= bit;
    }
    for (uint32_t i = 0; i < length; i++)
        seen[kept[i] / 32] = 0;
    return length;
}

/* Closes up the band's sorted lists, and leaves their new lengths in the sifted starts. */
static void sift_band(spw_part part)
{
    sorting *self = part.subject;
    adjacency lists = self->sorted;
    uint32_t *lengths = self->sifted.starts;
    uint32_t *seen = room_of(self, part);
    stretch own = vertices_of(self, part.index);
    uint32_t *first = lists.vertices + lists.starts[own.begin];
    uint32_t kept = 0;
    size_t widest = own.begin;
    for (size_t vertex = own.begin; vertex < own.end; vertex++) {
        lengths[vertex] = sift_list(first + kept, &lists, (uint32_t)vertex, seen);
        kept += lengths[vertex];
        widest = lengths[vertex] > lengths[widest] ? vertex : widest;
    }
    self->kept[part.index] = kept;
    self->widest[part.index] = (uint32_t)widest;
}

/* Copies a list with its highest vertices first. These are the likeliest to end a step early, and
 * the lanes of a warp then look through later lists of like length. */
static void copy_graded(uint32_t *copy, const uint32_t *list, uint32_t length, uint32_t last)
{
    uint32_t places[LIST_GRADES + 1] = {0};
    for (uint32_t i = 0; i < length; i++)
        places[grade_of(last - list[i], LIST_BITS) + 1]++;
    for (uint32_t grade = 0; grade < LIST_GRADES; grade++)
        places[grade + 1] += places[grade];
    for (uint32_t i = 0; i < length; i++)
        copy[places[grade_of(last - list[i], LIST_BITS)]++] = list[i];
}

/* Completes the band's sifted lists, and writes their edges again, turned round. */
static void turn_band(spw_part part)
{
    const sorting *self = part.subject;
    adjacency sifted = self->sifted;
    edge *edges = self->edges;
    stretch own = vertices_of(self, part.index);
    const uint32_t *list = self->sorted.vertices + self->sorted.starts[own.begin];
    uint32_t place = self->kept[part.index];
    for (size_t vertex = own.begin; vertex < own.end; vertex++) {
        uint32_t length = sifted.starts[vertex];
        sifted.starts[vertex] = place;
        for (uint32_t i = 0; i < length; i++) {
            sifted.vertices[place + i] = list[i];
            edges[place + i] = (edge){(uint32_t)vertex, list[i]};
        }
        if (length > MOST_UNGRADED)
            copy_graded(sifted.vertices + place, list, length, self->vertices - 1);
        list += length;
        place += length;
    }
}

static void sift_and_turn(spw_host *host, sorting *self)
{
    spw_parallel(host, clear_room, self, self->threads, self->threads);
    self->sifted.starts = mapped_words(host, self->vertices + 1, self->threads);
    spw_parallel(host, sift_band, self, self->bands, self->threads);
    uint32_t place = 0;
    for (uint32_t band = self->bands; band-- > 0;) {
        uint32_t count = self->kept[band];
        self->kept[band] = place;
        place += count;
    }
    self->edge_count = place;
    self->sifted.vertices = mapped_words(host, place, self->threads);
    spw_parallel(host, turn_band, self, self->bands, self->threads);
    self->sifted.starts[self->vertices] = place;
    self->sifted.widest = widest_of_bands(self, &self->sifted);
}

/* For a word for each vertex of a band, a bit for every vertex, or a chunk of edges. */
static size_t words_of_room(const sorting *self)
{
    if (self->bands == 1)
        return self->vertices;
    size_t chunk_words = CHUNK_EDGES * sizeof(edge) / sizeof(uint32_t);
    return self->vertices / 32 < chunk_words ? chunk_words : self->vertices / 32 + 1;
}

/* Uses up the graph's edges, and leaves its names. */
static neighbour_lists build_lists(edge_graph *graph, const vertex_order *order, uint32_t threads)
{
    spw_host *host = graph->host;
    bool is_small = graph->edge_count + order->count < LEAST_BANDED;
    sorting self = {.edges = graph->edges,
                    .edge_count = graph->edge_count,
                    .ranks = order->ranks,
                    .vertices = order->count,
                    .bands = is_small ? 1 : band_of(0, order->count) + 1,
                    .threads = threads};
    self.room_words = words_of_room(&self);
    self.rooms = mapped_words(host, threads * self.room_words, threads);
    self.band_starts =
        spw_alloc(host, chunks_for(self.edge_count), (self.bands + 1) * sizeof(uint32_t));
    self.sorted.starts = mapped_words(host, self.vertices + 1, threads);
    self.sorted.vertices = mapped_words(host, self.edge_count, threads);
    sort_edges(host, &self);
    sift_and_turn(host, &self);
    sort_edges(host, &self);
    spw_free(host, graph->edges);
    graph->edges = NULL;
    return (neighbour_lists){.later = self.sorted, .earlier = self.sifted};
}

#endif
