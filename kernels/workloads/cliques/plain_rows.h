/* Reads the body of a large file on all cores, for as long as its rows are plain: two numbers and
 * perhaps weights, with one separator between fields. From the first row of any other kind on, the
 * format's own reader goes on line by line, and only it ever refuses. */
#ifndef CLIQUES_PLAIN_ROWS_H
#define CLIQUES_PLAIN_ROWS_H

enum {
    BLOCK_BYTES = 8 << 20, /* takes longer to parse than its threads to wake, and stays in cache */
    LEAST_ROW_BYTES = 4,
    MOST_PLAIN_DIGITS = 18 /* cannot overflow */
};

typedef struct {
    char mark;            /* that starts each row as a word of its own, or '\0' */
    char separator;       /* for is_separator */
    size_t width;         /* fields in a row, or 0 for two or more */
    uint32_t first, most; /* the number of vertex 0, and the highest vertex */
    size_t most_edges;    /* of the whole graph */
} plain_form;

typedef struct {
    edge *edges;
    size_t count;
    uint32_t span;
    const char *begin, *end; /* of the rows that were plain */
} plain_piece;

typedef struct {
    plain_form form;
    const char *text; /* whole lines */
    size_t size;
    edge *edges; /* room for all pieces */
    plain_piece pieces[SPW_MOST_THREADS];
} plain_block;

static bool is_in_weight(char letter)
{
    return is_digit(letter) || letter == '.' || letter == '-' || letter == '+' || letter == 'e';
}

/* These two give the text after what they took, or NULL if it is not plain. */
static const char *scan_vertex(const char *text, const plain_form *form, uint32_t *vertex)
{
    const char *end = text;
    uint64_t number = 0;
    for (; is_digit(*end); end++)
        number = 10 * number + (uint64_t)(*end - '0');
    *vertex = (uint32_t)(number - form->first);
    bool fits = end - text <= MOST_PLAIN_DIGITS && number - form->first <= form->most;
    return end > text && fits ? end : NULL;
}

static const char *scan_row(const char *at, const plain_form *form, edge *ends)
{
    if (form->mark != '\0' && (*at++ != form->mark || *at++ != ' '))
        return NULL;
    at = scan_vertex(at, form, &ends->from);
    if (at == NULL || !is_separator(*at, form->separator))
        return NULL;
    at = scan_vertex(at + 1, form, &ends->to);
    if (at == NULL)
        return NULL;
    size_t width = 2;
    for (; is_separator(*at, form->separator); width++) {
        if (!is_in_weight(*++at))
            return NULL;
        while (is_in_weight(*at))
            at++;
    }
    at += *at == '\r';
    return *at == '\n' && (form->width == 0 || width == form->width) ? at + 1 : NULL;
}

/* The start of the first row at or after `place`. */
static size_t next_row(const plain_block *block, size_t place)
{
    if (place == 0)
        return 0;
    const char *ending = memchr(block->text + place - 1, '\n', block->size - place + 1);
    return (size_t)(ending + 1 - block->text);
}

static void scan_piece(spw_part part)
{
    plain_block *block = part.subject;
    plain_form form = block->form;
    stretch own = share_of(part, block->size);
    size_t begin = next_row(block, own.begin);
    plain_piece piece = {.edges = block->edges + begin / LEAST_ROW_BYTES,
                         .begin = block->text + begin,
                         .end = block->text + begin};
    for (const char *limit = block->text + own.end; piece.end < limit;) {
        edge ends;
        const char *next = scan_row(piece.end, &form, &ends);
        if (next == NULL)
            break;
        uint32_t higher = ends.from > ends.to ? ends.from : ends.to;
        piece.span = higher < piece.span ? piece.span : higher + 1;
        piece.edges[piece.count++] = ends;
        piece.end = next;
    }
    block->pieces[part.index] = piece;
}

/* Takes the pieces up to the first row that was not plain. False if that is the first of all. */
static bool take_pieces(spw_file *file, edge_graph *graph, const plain_block *block, uint32_t count)
{
    const char *end = block->text;
    size_t before = graph->edge_count;
    for (const plain_piece *piece = block->pieces; piece < block->pieces + count; piece++) {
        if (piece->begin != end || graph->edge_count + piece->count > block->form.most_edges)
            break;
        memcpy(append_edges(graph, piece->count), piece->edges, piece->count * sizeof(edge));
        graph->span = piece->span > graph->span ? piece->span : graph->span;
        end = piece->end;
    }
    spw_skip_lines(file, (size_t)(end - block->text), graph->edge_count - before);
    return end > block->text;
}

/* Call it after each edge. It acts once, when the lines that were read ahead are used up. */
static void read_plain_rows(line_source *lines, edge_graph *graph, const plain_form *form)
{
    if (lines->taken < lines->held || lines->tried_plain_rows)
        return;
    lines->tried_plain_rows = true;
    plain_block block = {.form = *form};
    block.edges = spw_resize(lines->host, NULL, BLOCK_BYTES / LEAST_ROW_BYTES, sizeof(edge));
    uint32_t threads = 0;
    do {
        size_t size = BLOCK_BYTES;
        block.text = spw_peek_bytes(lines->file, &size);
        const char *last = memrchr(block.text, '\n', size);
        block.size = last == NULL ? 0 : (size_t)(last + 1 - block.text);
        threads = count_threads(lines->host, block.size / LEAST_ROW_BYTES);
        spw_parallel(lines->host, scan_piece, &block, threads, threads);
    } while (take_pieces(lines->file, graph, &block, threads));
    spw_free(lines->host, block.edges);
}

#endif
