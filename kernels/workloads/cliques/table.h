/* Splits the rows of an edge list, and tells from the first of them how the file is laid out. */
#ifndef CLIQUES_TABLE_H
#define CLIQUES_TABLE_H

enum {
    MOST_FIELDS = 16,     /* further ones are only counted */
    MOST_TITLES = 8,      /* rows above the first edge */
    LEAST_MATRIX_ROWS = 3 /* "0 1" above "1 0" is an edge in both directions */
};

typedef struct {
    const char *fields[MOST_FIELDS]; /* trimmed and unquoted; see field_of */
    size_t count;                    /* up to the last that is not empty */
    uint64_t line;
} table_row;

typedef struct {
    char separator;  /* a space stands for any run of spaces and tabs */
    size_t from, to; /* the columns of the vertices */
    size_t titles;   /* rows above the first edge, the header included */
    bool numbered;
} table_layout;

/* The head of the file, without its empty rows. */
typedef struct {
    table_row *rows;
    size_t count;
} table_head;

static const char *field_of(const table_row *row, size_t column)
{
    return column < row->count ? row->fields[column] : "";
}

/* Removes the quotes of a field in place, and gives the text after the closing one. */
static char *unquote(char *field)
{
    char *from = field + 1;
    while (*from != '\0' && (*from != '"' || from[1] == '"')) {
        from += *from == '"';
        *field++ = *from++;
    }
    bool closed = *from == '"';
    *field = '\0';
    return closed ? from + 1 : from;
}

static char *take_field(char **text, char separator)
{
    char *field = *text;
    while (*field == ' ' || (*field == '\t' && separator != '\t'))
        field++;
    char *end = *field == '"' ? unquote(field) : field;
    while (*end != '\0' && !is_separator(*end, separator))
        end++;
    *text = *end == '\0' ? end : end + 1;
    while (end > field && is_blank(end[-1]))
        end--;
    *end = '\0';
    return field;
}

static void split_row(char *line, char separator, table_row *row)
{
    row->count = 0;
    for (size_t column = 0; *line != '\0'; column++) {
        const char *field = take_field(&line, separator);
        /* A remark, or the attributes that NetworkX writes */
        if (column >= 2 && (*field == '#' || *field == '{'))
            break;
        if (column < MOST_FIELDS)
            row->fields[column] = field;
        if (*field != '\0')
            row->count = column + 1;
    }
}

static bool starts_with_two_numbers(char *line)
{
    for (int i = 0; i < 2; i++) {
        line = skip_blanks(line);
        size_t digits = strspn(line, "0123456789");
        line += digits;
        if (digits == 0 || (*line != '\0' && !is_blank(*line)))
            return false;
    }
    return true;
}

/* In order of precedence, for a line that holds several. */
static const char separators[] = "\t;,| ";

static size_t separator_of(char *line)
{
    size_t best = strlen(separators) - 1;
    if (starts_with_two_numbers(line))
        return best;
    bool quoted = false;
    bool spaced = strchr(line, ' ') != NULL; /* names of proteins have bars in them */
    for (const char *at = skip_blanks(line); *at != '\0' && *at != '{'; at++) {
        quoted ^= *at == '"';
        const char *found = quoted || (*at == '|' && spaced) ? NULL : strchr(separators, *at);
        if (found != NULL && (size_t)(found - separators) < best)
            best = (size_t)(found - separators);
    }
    return best;
}

static char commonest_separator(const line_source *lines)
{
    size_t votes[sizeof separators] = {0};
    size_t best = 0;
    for (size_t i = 0; i < lines->held; i++) {
        if (*skip_blanks(lines->head[i].text) == '\0')
            continue;
        size_t vote = separator_of(lines->head[i].text);
        if (++votes[vote] >= votes[best])
            best = vote;
    }
    return separators[best];
}

static table_head split_head(const line_source *lines, char separator)
{
    table_head head = {spw_alloc(lines->host, lines->held, sizeof(table_row)), 0};
    for (size_t i = 0; i < lines->held; i++) {
        table_row *row = &head.rows[head.count];
        split_row(copy_text(lines->host, lines->head[i].text), separator, row);
        row->line = lines->head[i].number;
        head.count += row->count > 0;
    }
    return head;
}

static bool is_number(const char *field)
{
    int64_t number = 0;
    return parse_number(field, &number) || exponent_of(field) >= 0;
}

static bool is_numbered(const table_row *row, const table_layout *layout)
{
    return is_number(field_of(row, layout->from)) && is_number(field_of(row, layout->to));
}

static bool mostly_numbered(const table_head *head, size_t first, const table_layout *layout)
{
    size_t numbered = 0;
    for (size_t i = first; i < head->count; i++)
        numbered += is_numbered(&head->rows[i], layout);
    return numbered > 0 && 2 * numbered >= head->count - first;
}

/* A row is an edge, and no title, if it starts with a number or shares a name with a later row. */
static bool is_surely_edge(const table_head *head, size_t index)
{
    const table_row *row = &head->rows[index];
    for (size_t later = index + 1; later < head->count; later++) {
        for (size_t pair = 0; pair < 4; pair++) {
            const char *name = field_of(row, pair / 2);
            if (*name != '\0' && !is_number(name) &&
                strcmp(name, field_of(&head->rows[later], pair % 2)) == 0)
                return true;
        }
    }
    return is_number(field_of(row, 0)) || *field_of(row, 0) == '#';
}

/* Whether the field is one of the words, alone or as in "from_id" and "FromNodeId". */
static bool is_heading(const char *field, const char *const *words)
{
    for (; *words != NULL; words++) {
        const char *rest = starts_with(field, *words) ? field + strlen(*words) : NULL;
        if (rest != NULL && (!isalpha((unsigned char)*rest) || starts_with(rest, "node") ||
                             starts_with(rest, "id")))
            return true;
    }
    return false;
}

static size_t find_heading(const table_row *row, const char *const *words)
{
    size_t column = 0;
    while (column < MOST_FIELDS && !is_heading(field_of(row, column), words))
        column++;
    return column;
}

static bool is_real(const char *field)
{
    return strpbrk(field, "0123456789") != NULL && field[strspn(field, "0123456789+-.,eE")] == '\0';
}

/* Whether a row is clearly a header. If it says where the vertices are, sets their columns. */
static bool read_header(const table_head *head, size_t index, table_layout *layout)
{
    static const char *const sources[] = {"source", "src", "from", NULL};
    static const char *const targets[] = {"target", "dst", "dest", "destination", "to", NULL};
    static const char *const either[] = {"node", "vertex", "id", NULL};
    const table_row *row = &head->rows[index];
    size_t from = find_heading(row, sources);
    size_t to = find_heading(row, targets);
    if (from < MOST_FIELDS && to < MOST_FIELDS && (layout->separator != ' ' || from + to == 1)) {
        layout->from = from;
        layout->to = to;
        return true;
    }
    if (*field_of(row, 0) == '\0' && row->count > 2) { /* pandas and R number the rows */
        layout->from = 1;
        layout->to = 2;
        return true;
    }
    const table_row none = {0};
    const table_row *next = index + 1 < head->count ? row + 1 : &none;
    if (row->count > 2 && !is_real(field_of(row, 2)) && is_real(field_of(next, 2)))
        return true;
    return is_heading(field_of(row, 0), either) && is_heading(field_of(row, 1), either) &&
           !is_heading(field_of(next, 0), either);
}

static size_t count_titles(line_source *lines, const table_head *head, table_layout *layout)
{
    size_t doubtful = 0;
    for (; doubtful < MOST_TITLES && doubtful < head->count; doubtful++) {
        if (is_surely_edge(head, doubtful))
            break;
        if (read_header(head, doubtful, layout))
            return doubtful + 1;
    }
    if (mostly_numbered(head, doubtful, layout))
        return doubtful;

    size_t titles = 0;
    while (titles < doubtful && head->rows[titles].count == 1)
        titles++;
    if (titles < doubtful && titles + 1 < head->count && layout->separator != ' ') {
        const table_row *row = &head->rows[titles];
        lines->number = row->line;
        refuse_line(lines,
                    QUOTED " and " QUOTED " could be a header or an edge; give --header %zu for "
                           "a header, or --header %zu for an edge",
                    field_of(row, 0), field_of(row, 1), titles + 1, titles);
    }
    return titles;
}

/* Whether the head, from this row and column on, is no higher than wide and has a zero diagonal. */
static bool has_matrix_at(const table_head *head, size_t top, size_t left)
{
    for (size_t i = 0; top + i < head->count && left + i < MOST_FIELDS; i++) {
        const table_row *row = &head->rows[top + i];
        const char *diagonal = field_of(row, left + i);
        if (row->count + top < head->count + left || !is_real(diagonal) ||
            strpbrk(diagonal, "123456789") != NULL)
            return false;
    }
    return head->count >= top + LEAST_MATRIX_ROWS;
}

/* Its first two columns would pass for edges between 0 and 1. Rows and columns may have names. */
static void refuse_adjacency_matrix(line_source *lines, const table_head *head)
{
    if (has_matrix_at(head, 0, 0) || has_matrix_at(head, 1, 0) || has_matrix_at(head, 1, 1)) {
        lines->number = head->rows[0].line;
        refuse_line(lines, "this seems to be an adjacency matrix; save the graph with one edge a "
                           "line, or give --format edges if it is that already");
    }
}

/* `titles` is negative if it is to be found out, and `guessed` says that no format was given. */
static table_layout find_layout(line_source *lines, int64_t titles, bool guessed)
{
    table_layout layout = {.separator = commonest_separator(lines), .from = 0, .to = 1};
    table_head head = split_head(lines, layout.separator);
    if (guessed)
        refuse_adjacency_matrix(lines, &head);
    layout.titles = titles < 0 ? count_titles(lines, &head, &layout) : (size_t)titles;
    if (titles > 0 && layout.titles <= head.count)
        read_header(&head, layout.titles - 1, &layout);
    layout.numbered = mostly_numbered(&head, layout.titles, &layout);
    return layout;
}

#endif
