/* Tells the format of a graph file, and reads it. */
#ifndef CLIQUES_READER_H
#define CLIQUES_READER_H

typedef enum {
    FORMAT_EDGES,
    FORMAT_NAMES, /* an edge list whose vertices are text even where they look like numbers */
    FORMAT_DIMACS,
    FORMAT_MATRIX_MARKET,
    FORMAT_METIS,
    FORMAT_UNKNOWN
} graph_format;

typedef struct {
    const char *path;
    graph_format format;
    int64_t titles; /* rows of an edge list above its first edge; negative if unknown */
} graph_source;

/* Vertex numbers index arrays directly unless that takes more places than this for each edge. */
#define MOST_SPAN_AN_EDGE 16U

static void add_numbered_edge(const line_source *lines, edge_graph *graph, const char *const *ends)
{
    int64_t numbers[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        if (parse_number(ends[i], &numbers[i]))
            continue;
        if (exponent_of(ends[i]) >= 0)
            refuse_line(lines,
                        QUOTED " may have been rounded, or is no whole number in range; save the "
                               "vertices with all their digits",
                        ends[i]);
        refuse_line(lines,
                    "expected a vertex number, as on other lines, found " QUOTED
                    "; if the vertices are names, give --format names",
                    ends[i]);
    }
    int64_t higher = numbers[0] > numbers[1] ? numbers[0] : numbers[1];
    if (graph->naming == NAMED_BY_ITSELF && higher >= MOST_VERTICES)
        close_gaps(graph);
    if (graph->naming == NAMED_BY_NUMBER) {
        numbers[0] = vertex_numbered(graph, numbers[0]);
        numbers[1] = vertex_numbered(graph, numbers[1]);
    } else if (higher >= graph->span) {
        graph->span = (uint32_t)higher + 1;
    }
    add_edge(lines, graph, (uint32_t)numbers[0], (uint32_t)numbers[1]);
}

static void add_row(const line_source *lines, edge_graph *graph, const table_layout *layout,
                    const table_row *row)
{
    const char *ends[] = {field_of(row, layout->from), field_of(row, layout->to)};
    if (*ends[0] == '\0' || *ends[1] == '\0')
        refuse_line(lines, "expected two vertices, found " QUOTED, ends[*ends[0] == '\0']);
    if (layout->numbered) {
        add_numbered_edge(lines, graph, ends);
        return;
    }
    uint32_t from = vertex_named(graph, ends[0], strlen(ends[0]));
    add_edge(lines, graph, from, vertex_named(graph, ends[1], strlen(ends[1])));
}

/* Any text has two words on most lines, and so has a list of each vertex's neighbours. What gives
 * them away is that their lines differ by more than a weight. */
static void check_width(const line_source *lines, const table_row *row, size_t first_width)
{
    if (row->count != first_width && row->count >= 2 && row->count + first_width > 5)
        refuse_line(lines,
                    "this line has %zu words and the first edge has %zu, so this seems to be no "
                    "edge list; give --format metis, or --format edges to read two words a line",
                    row->count, first_width);
}

static void read_edge_list(line_source *lines, edge_graph *graph, const graph_source *source)
{
    table_layout layout = find_layout(lines, source->titles, source->format == FORMAT_UNKNOWN);
    layout.numbered &= source->format != FORMAT_NAMES;
    graph->naming = layout.numbered ? NAMED_BY_ITSELF : NAMED_BY_TEXT;
    size_t rows = 0;
    plain_form form = {
        .separator = layout.separator, .most = MOST_VERTICES - 1, .most_edges = MOST_EDGES};
    for (char *line; (line = next_line(lines)) != NULL;) {
        table_row row;
        split_row(line, layout.separator, &row);
        if (row.count == 0 || rows++ < layout.titles)
            continue;
        form.width = form.width == 0 ? row.count : form.width;
        if (source->format == FORMAT_UNKNOWN && layout.separator == ' ')
            check_width(lines, &row, form.width);
        add_row(lines, graph, &layout, &row);
        if (graph->naming == NAMED_BY_ITSELF && layout.from == 0 && layout.to == 1)
            read_plain_rows(lines, graph, &form);
    }
    if (graph->edge_count == 0)
        refuse_line(lines, "the file ends before its first edge; expected two vertices a line");
    if (graph->naming == NAMED_BY_ITSELF && graph->span / MOST_SPAN_AN_EDGE > graph->edge_count)
        close_gaps(graph);
}

static bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path);
    if (length > 3 && strcasecmp(path + length - 3, ".gz") == 0)
        length -= 3;
    return length >= strlen(ending) && starts_with(path + length - strlen(ending), ending);
}

/* A DIMACS header has four words or more, unlike an edge from a vertex called "p". */
static bool has_dimacs_header(const line_source *lines)
{
    for (size_t i = 0; i < lines->held; i++) {
        char *line = skip_blanks(lines->head[i].text);
        if (*line == '\0' || is_dimacs_comment(line))
            continue;
        if (!starts_with_word(line, "p"))
            return false;
        line = skip_blanks(line + 1);
        return starts_with_word(line, "edge") || starts_with_word(line, "col") ||
               starts_with_two_numbers(line + strcspn(line, " \t"));
    }
    return false;
}

static void refuse_other_formats(line_source *lines)
{
    static const char *const starts[] = {
        "<?xml",   "<graphml", "<gexf",     "<!doctype",  "<html",
        "{",       "[",        "*vertices", "*network",   "graph [",
        "graph {", "digraph ", "strict ",   "creator \"", "version https://git-lfs"};
    const char *first = skip_blanks(lines->head[0].text);
    lines->number = lines->head[0].number;
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (starts_with(first, starts[i]))
            refuse_line(lines,
                        "a file that starts with " QUOTED " is in none of the formats that are "
                        "read; save the graph as an edge list, DIMACS, Matrix Market or METIS",
                        first);
    }
    lines->number = lines->banner.number;
    if (starts_with_word(lines->banner.text, "bip"))
        refuse_line(lines, "this KONECT graph is bipartite, and numbers each side from 1; to take "
                           "equal numbers for one vertex, give --format edges");
}

static graph_format guess_format(line_source *lines)
{
    const char *path = lines->path;
    if (has_dimacs_header(lines))
        return FORMAT_DIMACS;
    if (has_matrix_market_banner(lines) || has_ending(path, ".mtx"))
        return FORMAT_MATRIX_MARKET;
    refuse_other_formats(lines);
    if (has_ending(path, ".clq") || has_ending(path, ".col") || has_ending(path, ".dimacs"))
        return FORMAT_DIMACS;
    return has_ending(path, ".graph") || has_ending(path, ".metis") ? FORMAT_METIS : FORMAT_EDGES;
}

static graph_format format_called(spw_host *host, const char *name)
{
    static const char *const names[] = {"edges", "names", "dimacs", "matrix-market", "metis"};
    if (name == NULL)
        return FORMAT_UNKNOWN;
    for (graph_format format = 0; format < FORMAT_UNKNOWN; format++) {
        if (strcasecmp(name, names[format]) == 0)
            return format;
    }
    spw_refuse(host, "--format is edges, names, dimacs, matrix-market or metis, not " QUOTED, name);
}

/* The graph has at least one vertex. */
static edge_graph read_graph(spw_host *host, const graph_source *source)
{
    edge_graph graph = {.host = host};
    line_source *lines = open_lines(host, source->path);
    switch (source->format == FORMAT_UNKNOWN ? guess_format(lines) : source->format) {
    case FORMAT_DIMACS:
        read_dimacs(lines, &graph);
        break;
    case FORMAT_MATRIX_MARKET:
        read_matrix_market(lines, &graph);
        break;
    case FORMAT_METIS:
        read_metis(lines, &graph);
        break;
    default:
        read_edge_list(lines, &graph, source);
    }
    spw_close(lines->file);
    return graph;
}

#endif
