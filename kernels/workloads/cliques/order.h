/* Puts the vertices in order of rising degree, and builds the lists of layout.h.
 *
 * A vertex then has at most sqrt(2 x edges) later neighbours, however large the hubs. Degeneracy
 * order would give somewhat fewer, but finding it takes one core longer than a GPU saves by it. */
#ifndef CLIQUES_ORDER_H
#define CLIQUES_ORDER_H

#define NO_RANK UINT32_MAX

typedef struct {
    uint32_t *starts; /* one more than there are vertices */
    uint32_t *vertices;
} adjacency;

typedef struct {
    uint32_t count;
    uint32_t *ranks; /* of each vertex of the edge_graph, or NO_RANK for a gap */
    adjacency later, earlier;
} ordered_graph;

/* What the passes share. */
typedef struct {
    const edge_graph *graph;
    ordered_graph ordered;
    uint32_t parts;
    uint64_t *seen;    /* a bit for each vertex, for each part */
    uint32_t *lengths; /* of the earlier lists without their repeats */
} ordering;

static uint32_t list_length(const adjacency *lists, uint32_t vertex)
{
    return lists->starts[vertex + 1] - lists->starts[vertex];
}

/* The vertex that has it. */
static uint32_t longest_list(const adjacency *lists, uint32_t count)
{
    uint32_t longest = 0;
    uint32_t most = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (list_length(lists, vertex) > most) {
            longest = vertex;
            most = list_length(lists, vertex);
        }
    }
    return longest;
}

/* ---- Ranks ---- */

static void count_degrees(graph_part part)
{
    const ordering *self = part.subject;
    uint32_t *degrees = self->ordered.ranks;
    const edge *edges = self->graph->edges;
    for (size_t i = 0, count = self->graph->edge_count; i < count; i++) {
        if (owns(part, edges[i].from))
            degrees[edges[i].from]++;
        if (owns(part, edges[i].to))
            degrees[edges[i].to]++;
    }
}

static void turn_degrees_into_ranks(ordering *self)
{
    uint32_t *degrees = self->ordered.ranks;
    uint32_t span = self->graph->span;
    uint32_t most = 0;
    for (uint32_t vertex = 0; vertex < span; vertex++)
        most = degrees[vertex] > most ? degrees[vertex] : most;

    uint32_t *places = spw_alloc(self->graph->host, (size_t)most + 2, sizeof(uint32_t));
    for (uint32_t vertex = 0; vertex < span; vertex++)
        places[degrees[vertex] + 1]++;
    bool has_gaps = self->graph->naming == NAMED_BY_ITSELF;
    if (has_gaps)
        places[1] = 0;
    for (uint32_t degree = 0; degree < most; degree++)
        places[degree + 1] += places[degree];
    for (uint32_t vertex = 0; vertex < span; vertex++) {
        uint32_t place = places[degrees[vertex]]++;
        degrees[vertex] = has_gaps && degrees[vertex] == 0 ? NO_RANK : place;
    }
    self->ordered.count = places[most];
    spw_free(self->graph->host, places);
}

/* Each edge then goes from its lower rank to its higher. Here a part owns a stretch of edges. */
static void rank_edges(graph_part part)
{
    const ordering *self = part.subject;
    const uint32_t *ranks = self->ordered.ranks;
    edge *edges = self->graph->edges;
    size_t end = self->graph->edge_count * (part.index + 1) / part.count;
    for (size_t i = self->graph->edge_count * part.index / part.count; i < end; i++) {
        uint32_t from = ranks[edges[i].from];
        uint32_t to = ranks[edges[i].to];
        edges[i] = (edge){from < to ? from : to, from < to ? to : from};
    }
}

/* ---- Lists ---- */

/* `count` leaves each list's length two places up in `starts`. Summed, each start stands one place
 * up, where `fill` moves it on to the start of the next list. */
static void build_lists(ordering *self, adjacency *lists, void (*count)(graph_part),
                        void (*fill)(graph_part))
{
    uint32_t vertices = self->ordered.count;
    lists->starts = spw_alloc(self->graph->host, vertices + 2, sizeof(uint32_t));
    run_parts(count, self, self->parts);
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        lists->starts[vertex + 2] += lists->starts[vertex + 1];
    lists->vertices = spw_alloc(self->graph->host, lists->starts[vertices + 1], sizeof(uint32_t));
    run_parts(fill, self, self->parts);
}

static void count_earlier(graph_part part)
{
    const ordering *self = part.subject;
    uint32_t *starts = self->ordered.earlier.starts;
    const edge *edges = self->graph->edges;
    for (size_t i = 0, count = self->graph->edge_count; i < count; i++) {
        if (owns(part, edges[i].to))
            starts[edges[i].to + 2]++;
    }
}

static void fill_earlier(graph_part part)
{
    const ordering *self = part.subject;
    adjacency earlier = self->ordered.earlier;
    const edge *edges = self->graph->edges;
    for (size_t i = 0, count = self->graph->edge_count; i < count; i++) {
        if (owns(part, edges[i].to))
            earlier.vertices[earlier.starts[edges[i].to + 1]++] = edges[i].from;
    }
}

static size_t words_of_seen(const ordering *self)
{
    return self->ordered.count / 64 + 1;
}

/* Moves to the front of each earlier list what is neither a repeat nor a loop. */
static void sift_earlier(graph_part part)
{
    const ordering *self = part.subject;
    adjacency earlier = self->ordered.earlier;
    uint64_t *seen = self->seen + part.index * words_of_seen(self);
    for (uint32_t vertex = 0, count = self->ordered.count; vertex < count; vertex++) {
        if (!owns(part, vertex))
            continue;
        uint32_t *list = earlier.vertices + earlier.starts[vertex];
        uint32_t kept = 0;
        for (uint32_t i = 0, length = list_length(&earlier, vertex); i < length; i++) {
            uint32_t neighbour = list[i];
            uint64_t bit = (uint64_t)1 << neighbour % 64;
            list[kept] = neighbour;
            kept += (seen[neighbour / 64] & bit) == 0 && neighbour != vertex;
            seen[neighbour / 64] |= bit;
        }
        for (uint32_t i = 0; i < kept; i++)
            seen[list[i] / 64] = 0;
        seen[vertex / 64] = 0;
        self->lengths[vertex] = kept;
    }
}

static void drop_repeats(ordering *self)
{
    spw_host *host = self->graph->host;
    adjacency earlier = self->ordered.earlier;
    uint32_t count = self->ordered.count;
    self->seen = spw_alloc(host, self->parts * words_of_seen(self), sizeof(uint64_t));
    self->lengths = spw_alloc(host, count, sizeof(uint32_t));
    run_parts(sift_earlier, self, self->parts);
    uint32_t end = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (earlier.starts[vertex] != end)
            memmove(earlier.vertices + end, earlier.vertices + earlier.starts[vertex],
                    self->lengths[vertex] * sizeof(uint32_t));
        earlier.starts[vertex] = end;
        end += self->lengths[vertex];
    }
    earlier.starts[count] = end;
    spw_free(host, self->seen);
    spw_free(host, self->lengths);
}

static void count_later(graph_part part)
{
    const ordering *self = part.subject;
    adjacency earlier = self->ordered.earlier;
    uint32_t *starts = self->ordered.later.starts;
    for (uint32_t at = 0, end = earlier.starts[self->ordered.count]; at < end; at++) {
        if (owns(part, earlier.vertices[at]))
            starts[earlier.vertices[at] + 2]++;
    }
}

/* Going through the earlier lists in order leaves the later ones sorted. */
static void fill_later(graph_part part)
{
    const ordering *self = part.subject;
    adjacency earlier = self->ordered.earlier;
    adjacency later = self->ordered.later;
    for (uint32_t vertex = 0, count = self->ordered.count; vertex < count; vertex++) {
        for (uint32_t at = earlier.starts[vertex], end = earlier.starts[vertex + 1]; at < end;
             at++) {
            if (owns(part, earlier.vertices[at]))
                later.vertices[later.starts[earlier.vertices[at] + 1]++] = vertex;
        }
    }
}

/* Uses up the graph's edges, and leaves its names. */
static ordered_graph order_graph(edge_graph *graph)
{
    ordering self = {.graph = graph, .parts = count_parts(graph->edge_count)};
    self.ordered.ranks = spw_alloc(graph->host, graph->span, sizeof(uint32_t));
    run_parts(count_degrees, &self, self.parts);
    turn_degrees_into_ranks(&self);
    run_parts(rank_edges, &self, self.parts);
    build_lists(&self, &self.ordered.earlier, count_earlier, fill_earlier);
    spw_free(graph->host, graph->edges);
    graph->edges = NULL;
    drop_repeats(&self);
    build_lists(&self, &self.ordered.later, count_later, fill_later);
    return self.ordered;
}

#endif
