/* Counts or lists the maximal cliques of a graph, or finds a largest one.
 *
 * Each vertex is the root of the cliques in which it has the lowest degree. A warp turns a root's
 * neighbours into a bit matrix and searches that, all lanes on one node while the sets are large,
 * and each lane on a node of its own once they fit in a word. Where a root has only a few
 * neighbours, one lane does it all. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for memrchr */
#endif
#include <spillway.h>

#include "cliques/layout.h"

#if SPW_HOST

#include "cliques/graph.h"
#include "cliques/parts.h"

#include "cliques/order.h"

#include "cliques/lists.h"

#include "cliques/lines.h"
#include "cliques/plain_rows.h"
#include "cliques/sized_formats.h"
#include "cliques/table.h"

#include "cliques/reader.h"

#define MOST_BINS 4096U
#define LEAST_WORDS 4U

SPW_WORKLOAD(
    "Counts or lists the maximal cliques of a graph, or finds a largest one.",
    SPW_ARGUMENT("FILE", "an edge list, or a DIMACS, Matrix Market or METIS file; may be gzipped"),
    SPW_FLAG("--keep", "store the cliques, in the file's own vertex names"),
    SPW_INTEGER("--min-size", 1, 1, MOST_VERTICES, "leave out cliques with fewer vertices"),
    SPW_FLAG("--maximum", "find one largest clique, by branch and bound"),
    SPW_TEXT("--format", NULL,
             "edges, names, dimacs, matrix-market or metis; by default told from the file"),
    SPW_INTEGER("--header", -1, -1, HEAD_LINES - 1,
                "rows of an edge list above its first edge; -1 tells them from the file"));

/* Few sizes, so that most graphs find their step compiled. The step's loops follow the size of each
 * root's own sets. */
static uint32_t words_for(uint32_t columns)
{
    uint32_t words = LEAST_WORDS;
    while (32 * words < columns)
        words *= 2;
    return words;
}

static void give_lists(spw_host *host, const char *name, const char *starts_name, adjacency *lists,
                       uint32_t count)
{
    spw_give_data(host, name, lists->vertices, lists->starts[count] * sizeof(uint32_t));
    spw_give_data(host, starts_name, lists->starts, (count + 1) * sizeof(uint32_t));
}

static void give_labels(const edge_graph *graph)
{
    const name_table *names = &graph->names;
    const char **labels = spw_alloc(graph->host, names->count, sizeof *labels);
    for (size_t i = 0; i < names->count; i++)
        labels[i] = names->text + names->starts[i];
    spw_labels(graph->host, "vertices", "vertices", labels, names->count);
}

/* What a kept clique calls each vertex. */
static void give_names(const edge_graph *graph, const vertex_order *order)
{
    bool wide = false;
    for (uint32_t vertex = 0; vertex < graph->span; vertex++)
        wide |= number_of(graph, vertex) > UINT32_MAX;
    size_t size = wide ? sizeof(int64_t) : sizeof(uint32_t);
    void *names = spw_alloc(graph->host, order->count, size);
    for (uint32_t vertex = 0; vertex < graph->span; vertex++) {
        uint32_t rank = order->ranks[vertex];
        if (rank != NO_RANK && wide)
            ((int64_t *)names)[rank] = number_of(graph, vertex);
        else if (rank != NO_RANK)
            ((uint32_t *)names)[rank] = (uint32_t)number_of(graph, vertex);
    }
    spw_constant(graph->host, "WIDE_NAMES", wide);
    spw_give_data(graph->host, "names", names, order->count * size);
    if (graph->naming == NAMED_BY_TEXT)
        give_labels(graph);
}

/* The widest root starts first, and so on its own. */
static void describe_roots(spw_host *host, search_settings *settings, uint32_t light,
                           uint32_t widest)
{
    light = light < settings->vertices ? light : settings->vertices - 1;
    settings->light_roots = light;
    settings->first_root = widest > light ? widest : light;
    spw_first_count(host, settings->vertices - light + (light + BUNDLE_ROOTS - 1) / BUNDLE_ROOTS);
}

static void describe_search(spw_host *host, neighbour_lists *lists, const vertex_order *order,
                            bool maximum)
{
    uint32_t count = order->count;
    uint32_t columns = list_length(&lists->later, lists->later.widest);
    if (columns > MOST_LATER)
        spw_refuse(host,
                   "%s: a vertex has %u neighbours of like or higher degree, and the limit is %d",
                   spw_text(host, "FILE"), columns, MOST_LATER);
    uint32_t words = words_for(columns);
    uint32_t earlier = maximum ? 0 : list_length(&lists->earlier, lists->earlier.widest);
    search_settings settings = {
        .vertices = count,
        .least_size = (uint32_t)spw_integer(host, "--min-size"),
        .row_room = columns + (earlier < MOST_EARLIER_ROWS ? earlier : MOST_EARLIER_ROWS)};
    /* Lanes cannot keep cliques by themselves. */
    describe_roots(host, &settings, spw_get_constant(host, "KEEP") ? 0 : order->light_count,
                   lists->later.widest);
    spw_data(host, "settings", &settings, sizeof settings);
    give_lists(host, "later", "later_starts", &lists->later, count);
    give_lists(host, "earlier", "earlier_starts", &lists->earlier, count);
    spw_constant(host, "WORDS", words);
    spw_scratch_size(host, NAMES_BYTES(words) + FRAMES_BYTES(words) +
                               LISTS_BYTES(settings.row_room) +
                               MATRIX_BYTES(words, settings.row_room));

    spw_total(host, maximum ? "nodes" : "cliques", SPW_SUM);
    spw_total(host, "largest", SPW_MAX);
    if (maximum) {
        spw_maximise(host, "size", 1);
        spw_set_bound(host, settings.least_size - 1);
    } else {
        spw_histogram(host, "sizes", 32 * words + 2 < MOST_BINS ? 32 * words + 2 : MOST_BINS);
    }
}

void spw_setup(spw_host *host)
{
    graph_source source = {spw_text(host, "FILE"), format_called(host, spw_text(host, "--format")),
                           spw_integer(host, "--header")};
    bool maximum = spw_given(host, "--maximum");
    bool keep = maximum || spw_given(host, "--keep");
    edge_graph graph = read_graph(host, &source);
    uint32_t threads = count_threads(host, graph.edge_count);
    vertex_order order = order_vertices(&graph, threads);
    neighbour_lists lists = build_lists(&graph, &order, threads);
    spw_constant(host, "MAXIMUM", maximum);
    spw_constant(host, "KEEP", keep);
    if (keep)
        give_names(&graph, &order);
    if (maximum) /* for spw_present */
        spw_data(host, "labels", graph.names.text,
                 graph.naming == NAMED_BY_TEXT ? graph.names.starts[graph.names.count] : 0);
    describe_search(host, &lists, &order, maximum);
}

static void present_largest(spw_host *host)
{
    int64_t size = 0;
    if (!spw_get_best(host, &size)) {
        spw_print(host, "no clique of %" PRId64 " or more vertices %s\n",
                  spw_integer(host, "--min-size"), spw_is_complete(host) ? "exists" : "found yet");
        return;
    }
    spw_print(host, "%s, of %" PRId64 " vertices:",
              spw_is_complete(host) ? "a largest clique" : "the largest clique so far, unproven",
              size);
    size_t label_bytes = 0;
    const char *label = spw_get_data(host, "labels", &label_bytes);
    int64_t label_number = 0;
    for (size_t i = 0; i < (size_t)size; i++) {
        int64_t number = spw_get_witness(host, "vertices", i);
        for (; label_bytes > 0 && label_number < number; label_number++)
            label += strlen(label) + 1;
        if (label_bytes > 0)
            spw_print(host, "%s %s", i == 0 ? "" : ",", label);
        else
            spw_print(host, " %" PRId64, number);
    }
    spw_print(host, "\n");
}

void spw_present(spw_host *host)
{
    size_t size = 0;
    spw_get_data(host, "later", &size);
    const search_settings *settings = spw_get_data(host, "settings", NULL);
    spw_print(host, "the graph has %u vertices and %zu edges\n", settings->vertices,
              size / sizeof(uint32_t));
    if (spw_get_constant(host, "MAXIMUM"))
        present_largest(host);
}

#else

#include "cliques/state.h"
#include "cliques/subgraph.h"

#if MAXIMUM
#include "cliques/colouring.h"
#else
#include "cliques/twigs.h"

#include "cliques/light.h"
#include "cliques/pivot.h"
#endif

#include "cliques/search.h"

#endif
