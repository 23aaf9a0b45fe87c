/* The formats that declare their size and number their vertices from 1: DIMACS, Matrix Market and
 * METIS. The declared size is checked against the contents before it is used to allocate. */
#ifndef CLIQUES_SIZED_FORMATS_H
#define CLIQUES_SIZED_FORMATS_H

/* Vertices that only the header speaks for. Each costs memory, which a few bytes must not claim. */
#define MOST_UNTOUCHED 10000000U

static uint32_t take_number(const line_source *lines, char **text, const char *what, uint32_t least,
                            uint32_t most)
{
    const char *word = take_word(text);
    int64_t number = 0;
    if (*word == '\0')
        refuse_line(lines, "expected %s, found the end of the line", what);
    if (!parse_number(word, &number) || number < least || number > most)
        refuse_line(lines, "expected %s, from %u to %u, found " QUOTED, what, least, most, word);
    return (uint32_t)number;
}

static uint32_t take_vertex(const line_source *lines, const edge_graph *graph, char **text)
{
    return take_number(lines, text, "a vertex", 1, graph->span) - 1;
}

static void take_vertex_count(const line_source *lines, edge_graph *graph, char **text)
{
    graph->naming = NAMED_FROM_ONE;
    graph->span = take_number(lines, text, "the number of vertices", 1, MOST_VERTICES);
}

static uint32_t take_edge_count(const line_source *lines, const edge_graph *graph, char **text)
{
    uint32_t edges = take_number(lines, text, "the number of edges", 0, MOST_EDGES);
    if (graph->span > 2 * edges + MOST_UNTOUCHED)
        refuse_line(lines,
                    "%u vertices and %u edges leave more than %u vertices on no edge, which is "
                    "the limit; is the header right?",
                    graph->span, edges, MOST_UNTOUCHED);
    return edges;
}

/* Takes an edge, and perhaps the plain rows after it, each of which starts with `mark`. */
static void take_edges(line_source *lines, edge_graph *graph, char **text, uint32_t declared,
                       char mark)
{
    uint32_t from = take_vertex(lines, graph, text);
    uint32_t to = take_vertex(lines, graph, text);
    if (graph->edge_count == declared)
        refuse_line(lines, "there are more edges than the %u of the header; correct it", declared);
    add_edge(lines, graph, from, to);
    read_plain_rows(lines, graph,
                    &(plain_form){.mark = mark,
                                  .separator = ' ',
                                  .first = 1,
                                  .most = graph->span - 1,
                                  .most_edges = declared});
}

static void check_count(const line_source *lines, const char *what, size_t found, uint32_t declared)
{
    if (found < declared)
        refuse_line(lines, "the file ends after %zu of the %u %s of its header; is it cut short?",
                    found, declared, what);
}

/* ---- DIMACS ---- */

static bool is_dimacs_comment(const char *line)
{
    return tolower((unsigned char)*line) == 'c';
}

static void read_dimacs(line_source *lines, edge_graph *graph)
{
    char *line = next_filled_line(lines);
    while (line != NULL && is_dimacs_comment(line))
        line = next_filled_line(lines);
    if (line == NULL || !starts_with_word(line, "p"))
        refuse_line(lines, "expected the DIMACS header \"p edge VERTICES EDGES\" before the edges");
    take_word(&line);
    const char *problem = take_word(&line);
    if (starts_with(problem, "cnf") || starts_with(problem, "wcnf"))
        refuse_line(lines, "this DIMACS file holds a formula, and not a graph");
    take_vertex_count(lines, graph, &line);
    uint32_t declared = take_edge_count(lines, graph, &line);

    while ((line = next_filled_line(lines)) != NULL) {
        if (starts_with_word(line, "e") || starts_with_word(line, "a")) {
            char mark = *take_word(&line);
            take_edges(lines, graph, &line, declared, mark);
        } else if (is_digit(*line)) {
            take_edges(lines, graph, &line, declared, '\0');
        } else if (!is_dimacs_comment(line) && !starts_with_word(line, "n")) {
            refuse_line(lines, "expected an edge, \"e VERTEX VERTEX\", found " QUOTED, line);
        }
    }
    check_count(lines, "edges", graph->edge_count, declared);
}

/* ---- Matrix Market ---- */

static bool has_matrix_market_banner(const line_source *lines)
{
    return starts_with_word(lines->banner.text, "MatrixMarket");
}

static void read_matrix_market(line_source *lines, edge_graph *graph)
{
    if (has_matrix_market_banner(lines)) {
        char *banner = lines->banner.text;
        lines->number = lines->banner.number;
        take_word(&banner);
        if (!starts_with(take_word(&banner), "matrix") ||
            !starts_with(take_word(&banner), "coordinate"))
            refuse_line(lines, "only a \"matrix coordinate\" file is read as a graph; save the "
                               "matrix as a sparse one");
    }
    char *line = next_filled_line(lines);
    take_vertex_count(lines, graph, &line);
    uint32_t columns = take_number(lines, &line, "the number of columns", 1, MOST_VERTICES);
    if (columns != graph->span)
        refuse_line(lines, "the matrix has %u rows and %u columns; a graph's matrix is square",
                    graph->span, columns);
    uint32_t declared = take_edge_count(lines, graph, &line);
    while ((line = next_filled_line(lines)) != NULL)
        take_edges(lines, graph, &line, declared, '\0');
    check_count(lines, "entries", graph->edge_count, declared);
}

/* ---- METIS ---- */

typedef struct {
    uint32_t edges;
    uint32_t vertex_numbers; /* the size and weights that start each vertex's line */
    bool edge_weights;
    uint64_t mentions, loops;
    uint64_t imbalance; /* a sum of hashes, in which the two mentions of an edge cancel */
} metis_file;

#define MOST_METIS_WEIGHTS 1000U

static metis_file read_metis_header(line_source *lines, edge_graph *graph)
{
    char *line = next_filled_line(lines);
    take_vertex_count(lines, graph, &line);
    metis_file metis = {.edges = take_edge_count(lines, graph, &line)};
    uint32_t flags = 0;
    uint32_t weights = 1;
    if (*skip_blanks(line) != '\0')
        flags = take_number(lines, &line, "the METIS format flags", 0, 111);
    if (flags % 10 > 1 || flags / 10 % 10 > 1)
        refuse_line(lines, "the METIS format flags are up to three digits 0 or 1, not %u", flags);
    if (*skip_blanks(line) != '\0')
        weights = take_number(lines, &line, "the number of weights", 0, MOST_METIS_WEIGHTS);
    metis.edge_weights = flags % 10 == 1;
    metis.vertex_numbers = flags / 100 + flags / 10 % 10 * (weights > 0 ? weights : 1);
    return metis;
}

static void skip_weight(const line_source *lines, char **text)
{
    if (*take_word(text) == '\0')
        refuse_line(lines, "expected a weight, as the header says, found the end of the line");
}

static void read_metis_vertex(const line_source *lines, edge_graph *graph, metis_file *metis,
                              uint32_t vertex, char *line)
{
    for (uint32_t i = 0; i < metis->vertex_numbers; i++)
        skip_weight(lines, &line);
    while (*skip_blanks(line) != '\0') {
        uint32_t neighbour = take_vertex(lines, graph, &line);
        if (metis->edge_weights)
            skip_weight(lines, &line);
        metis->mentions += neighbour != vertex;
        metis->loops += neighbour == vertex;
        if (vertex < neighbour) {
            add_edge(lines, graph, vertex, neighbour);
            metis->imbalance += mix_bits((uint64_t)vertex << 32U | neighbour);
        } else if (neighbour < vertex) {
            metis->imbalance -= mix_bits((uint64_t)neighbour << 32U | vertex);
        }
    }
}

static void read_metis(line_source *lines, edge_graph *graph)
{
    metis_file metis = read_metis_header(lines, graph);
    uint32_t vertex = 0;
    for (char *line; vertex < graph->span && (line = next_line(lines)) != NULL; vertex++)
        read_metis_vertex(lines, graph, &metis, vertex, line);
    check_count(lines, "vertices", vertex, graph->span);
    if (next_filled_line(lines) != NULL)
        refuse_line(lines,
                    "there are more lines than the %u vertices of the METIS header; if this is an "
                    "edge list, give --format edges",
                    graph->span);

    lines->number = lines->head[0].number;
    uint64_t declared = 2 * (uint64_t)metis.edges;
    if (declared < metis.mentions || declared > metis.mentions + 2 * metis.loops)
        refuse_line(lines,
                    "the header says %u edges, each listed at both ends, but the lines list "
                    "%" PRIu64 " neighbours",
                    metis.edges, metis.mentions);
    if (metis.imbalance != 0)
        refuse_line(lines, "some edge is listed at only one of its ends; METIS needs both");
}

#endif
