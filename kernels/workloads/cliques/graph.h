/* A graph as the readers leave it: a list of edges between numbered vertices. */
#ifndef CLIQUES_GRAPH_H
#define CLIQUES_GRAPH_H

#include <string.h>

/* Places in the lists are 32 bits wide, and a degree counts repeated edges too. */
#define MOST_VERTICES 500000000U
#define MOST_EDGES 2000000000U

#define FIRST_ROOM 1024U

typedef struct {
    uint32_t from, to;
} edge;

/* Gives each distinct string of bytes a number, from 0. */
typedef struct {
    char *text;      /* the strings, each followed by a zero byte */
    size_t *starts;  /* count + 1 places in it */
    uint32_t *cells; /* a hash table of the numbers plus one, with twice `room` cells */
    size_t count, room, text_room;
} name_table;

typedef enum {
    NAMED_FROM_ONE,  /* vertex v is called v + 1 */
    NAMED_BY_ITSELF, /* vertex v is called v, and exists only if an edge or a loop mentions it */
    NAMED_BY_NUMBER, /* `names` holds the bytes of an int64_t for each */
    NAMED_BY_TEXT
} naming;

typedef struct {
    spw_host *host;
    edge *edges; /* with any repeats and loops */
    size_t edge_count, edge_room;
    uint32_t span; /* all vertices are below this */
    naming naming;
    name_table names;
} edge_graph;

/* Gives the new edges, for the caller to fill in. */
static edge *append_edges(edge_graph *graph, size_t count)
{
    graph->edge_count += count;
    if (graph->edge_count >= graph->edge_room) {
        graph->edge_room = 2 * graph->edge_count + FIRST_ROOM;
        graph->edges = spw_resize(graph->host, graph->edges, graph->edge_room, sizeof(edge));
    }
    return graph->edges + graph->edge_count - count;
}

static uint64_t mix_bits(uint64_t bits)
{
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
}

static size_t name_length(const name_table *table, size_t number)
{
    return table->starts[number + 1] - table->starts[number] - 1;
}

/* The cell that holds the name, or else the empty one where it belongs. */
static uint32_t *find_name(const name_table *table, const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t bytes = 0;
        memcpy(&bytes, name + at, length - at < sizeof bytes ? length - at : sizeof bytes);
        hash = mix_bits(hash + bytes);
    }
    for (;; hash++) {
        uint32_t *cell = &table->cells[hash & (2 * table->room - 1)];
        if (*cell == 0 || (name_length(table, *cell - 1) == length &&
                           memcmp(table->text + table->starts[*cell - 1], name, length) == 0))
            return cell;
    }
}

static void grow_names(spw_host *host, name_table *table)
{
    if (table->count >= MOST_VERTICES)
        spw_refuse(host, "the graph has more than %u vertices, which is the limit", MOST_VERTICES);
    table->room = table->room == 0 ? FIRST_ROOM : 2 * table->room;
    table->starts = spw_resize(host, table->starts, table->room + 1, sizeof(size_t));
    table->starts[0] = 0;
    spw_free(host, table->cells);
    table->cells = spw_alloc(host, 2 * table->room, sizeof(uint32_t));
    for (uint32_t number = 0; number < table->count; number++) {
        const char *name = table->text + table->starts[number];
        *find_name(table, name, name_length(table, number)) = number + 1;
    }
}

static uint32_t vertex_named(edge_graph *graph, const void *name, size_t length)
{
    name_table *table = &graph->names;
    if (table->count == table->room || table->count == MOST_VERTICES)
        grow_names(graph->host, table);
    uint32_t *cell = find_name(table, name, length);
    if (*cell == 0) {
        size_t start = table->starts[table->count];
        if (start + length >= table->text_room) {
            table->text_room = 2 * (start + length + 1);
            table->text = spw_resize(graph->host, table->text, table->text_room, 1);
        }
        memcpy(table->text + start, name, length);
        table->text[start + length] = '\0';
        table->starts[++table->count] = start + length + 1;
        *cell = graph->span = (uint32_t)table->count;
    }
    return *cell - 1;
}

static uint32_t vertex_numbered(edge_graph *graph, int64_t number)
{
    return vertex_named(graph, &number, sizeof number);
}

/* For numbers too far apart to index arrays by. */
static void close_gaps(edge_graph *graph)
{
    graph->naming = NAMED_BY_NUMBER;
    for (size_t i = 0; i < graph->edge_count; i++) {
        edge *at = &graph->edges[i];
        at->from = vertex_numbered(graph, at->from);
        at->to = vertex_numbered(graph, at->to);
    }
}

/* The file's number for a vertex; for a name of text, its place in `names`. */
static int64_t number_of(const edge_graph *graph, uint32_t vertex)
{
    int64_t number = graph->naming == NAMED_FROM_ONE ? vertex + 1 : vertex;
    if (graph->naming == NAMED_BY_NUMBER)
        memcpy(&number, graph->names.text + graph->names.starts[vertex], sizeof number);
    return number;
}

#endif
