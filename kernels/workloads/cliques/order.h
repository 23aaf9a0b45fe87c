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

/* Turns counts into the sums of those before. */
static void accumulate(uint32_t *counts, size_t length)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t count = counts[i];
        counts[i] = sum;
        sum += count;
    }
}

static void rank_by_degree(const edge_graph *graph, ordered_graph *ordered)
{
    uint32_t *degrees = spw_alloc(graph->host, graph->span, sizeof(uint32_t));
    for (size_t i = 0; i < graph->edge_count; i++) {
        degrees[graph->edges[i].from]++;
        degrees[graph->edges[i].to]++;
    }
    size_t most = 0;
    for (uint32_t vertex = 0; vertex < graph->span; vertex++)
        most = degrees[vertex] > most ? degrees[vertex] : most;

    uint32_t *places = spw_alloc(graph->host, most + 1, sizeof(uint32_t));
    for (uint32_t vertex = 0; vertex < graph->span; vertex++)
        places[degrees[vertex]]++;
    bool has_gaps = graph->naming == NAMED_BY_ITSELF;
    if (has_gaps)
        places[0] = 0;
    accumulate(places, most + 1);
    for (uint32_t vertex = 0; vertex < graph->span; vertex++)
        degrees[vertex] = has_gaps && degrees[vertex] == 0 ? NO_RANK : places[degrees[vertex]]++;
    ordered->count = places[most];
    ordered->ranks = degrees;
    spw_free(graph->host, places);
}

/* The counts of the lists stand two places up in `starts`. Afterwards each start stands one place
 * up, so that filling the list moves it to the start of the next. */
static void make_room(spw_host *host, adjacency *lists, uint32_t count)
{
    for (uint32_t vertex = 0; vertex < count; vertex++)
        lists->starts[vertex + 2] += lists->starts[vertex + 1];
    lists->vertices = spw_alloc(host, lists->starts[count + 1], sizeof(uint32_t));
}

/* Uses up the edges. The lists still hold repeats and loops. */
static void list_earlier(edge_graph *graph, ordered_graph *ordered)
{
    adjacency *earlier = &ordered->earlier;
    edge *edges = graph->edges;
    earlier->starts = spw_alloc(graph->host, ordered->count + 2, sizeof(uint32_t));
    for (size_t i = 0; i < graph->edge_count; i++) {
        uint32_t from = ordered->ranks[edges[i].from];
        uint32_t to = ordered->ranks[edges[i].to];
        edges[i] = (edge){from < to ? from : to, from < to ? to : from};
        earlier->starts[edges[i].to + 2]++;
    }
    make_room(graph->host, earlier, ordered->count);
    for (size_t i = 0; i < graph->edge_count; i++)
        earlier->vertices[earlier->starts[edges[i].to + 1]++] = edges[i].from;
    spw_free(graph->host, edges);
    graph->edges = NULL;
}

/* Also counts the later lists, for make_room. */
static void drop_repeats(spw_host *host, ordered_graph *ordered)
{
    adjacency *earlier = &ordered->earlier;
    uint32_t *last_seen = spw_alloc(host, ordered->count, sizeof(uint32_t));
    uint32_t *counts = spw_alloc(host, ordered->count + 2, sizeof(uint32_t));
    uint32_t read = 0;
    uint32_t written = 0;
    for (uint32_t vertex = 0; vertex < ordered->count; vertex++) {
        last_seen[vertex] = vertex + 1;
        for (uint32_t end = earlier->starts[vertex + 1]; read < end; read++) {
            uint32_t neighbour = earlier->vertices[read];
            uint32_t is_new = last_seen[neighbour] != vertex + 1;
            last_seen[neighbour] = vertex + 1;
            counts[neighbour + 2] += is_new;
            earlier->vertices[written] = neighbour;
            written += is_new;
        }
        earlier->starts[vertex + 1] = written;
    }
    ordered->later.starts = counts;
    spw_free(host, last_seen);
}

static void list_later(spw_host *host, ordered_graph *ordered)
{
    const adjacency *earlier = &ordered->earlier;
    adjacency *later = &ordered->later;
    make_room(host, later, ordered->count);
    for (uint32_t vertex = 0; vertex < ordered->count; vertex++) {
        for (uint32_t at = earlier->starts[vertex], end = earlier->starts[vertex + 1]; at < end;
             at++)
            later->vertices[later->starts[earlier->vertices[at] + 1]++] = vertex;
    }
}

/* Uses up the graph's edges, and leaves its names. */
static ordered_graph order_graph(edge_graph *graph)
{
    ordered_graph ordered = {0};
    rank_by_degree(graph, &ordered);
    list_earlier(graph, &ordered);
    drop_repeats(graph->host, &ordered);
    list_later(graph->host, &ordered);
    return ordered;
}

static uint32_t list_length(const adjacency *lists, uint32_t vertex)
{
    return lists->starts[vertex + 1] - lists->starts[vertex];
}

/* The vertex that has it. */
static uint32_t longest_list(const adjacency *lists, uint32_t count)
{
    uint32_t longest = 0;
    for (uint32_t vertex = 1; vertex < count; vertex++)
        longest = list_length(lists, vertex) > list_length(lists, longest) ? vertex : longest;
    return longest;
}

#endif
