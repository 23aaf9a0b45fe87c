/* Puts the vertices in order of rising degree.
 *
 * A vertex then has at most about sqrt(2 x edges) later neighbours, however large the hubs.
 * Degeneracy order would give somewhat fewer, but takes longer to find than a GPU saves by it. */
#ifndef CLIQUES_ORDER_H
#define CLIQUES_ORDER_H

#define NO_RANK UINT32_MAX

enum {
    /* Degrees below 512 are told apart, and higher ones if they differ by 0.4%. */
    DEGREE_BITS = 8,
    DEGREE_GRADES = (33 - DEGREE_BITS) << DEGREE_BITS,
    /* Vertices whose tallies are added up together, within the first-level cache. */
    SUMMED_VERTICES = 2048
};

typedef struct {
    uint32_t count, light_count;
    uint32_t *ranks; /* of each vertex of the edge_graph, or NO_RANK for a gap */
} vertex_order;

/* What the passes share. */
typedef struct {
    const edge_graph *graph;
    uint32_t *values; /* of each vertex: its degree, then the grade of that, then its rank */
    uint8_t *tallies; /* for each part of the edges, the low byte of each vertex's degree in it */
    uint32_t tally_count;
    uint32_t (*places)[DEGREE_GRADES]; /* for each part of the vertices, its next ranks */
} ranking;

/* Numbers the values from 0 up, as a floating-point number with `bits` of fraction would. */
static uint32_t grade_of(uint32_t value, uint32_t bits)
{
    uint32_t shift = 31 - bits - (uint32_t)__builtin_clz(value | 1U << bits);
    return (shift << bits) + (value >> shift);
}

static uint32_t least_of_grade(uint32_t grade, uint32_t bits)
{
    uint32_t shift = grade >> bits == 0 ? 0 : (grade >> bits) - 1;
    return (grade - (shift << bits)) << shift;
}

/* Bytes of its own keep a part in the cache, and spare it a fight with the others for the hubs. */
static void tally_degrees(spw_part part)
{
    const ranking *self = part.subject;
    const edge *edges = self->graph->edges;
    uint8_t *tally = self->tallies + (size_t)part.index * self->graph->span;
    stretch own = share_of(part, self->graph->edge_count);
    /* A new page that is read before it is written faults twice. */
    memset(tally, 0, self->graph->span);
    for (size_t i = own.begin; i < own.end; i++) {
        edge ends = edges[i];
        if (++tally[ends.from] == 0)
            __atomic_fetch_add(&self->values[ends.from], UINT8_MAX + 1, __ATOMIC_RELAXED);
        if (++tally[ends.to] == 0)
            __atomic_fetch_add(&self->values[ends.to], UINT8_MAX + 1, __ATOMIC_RELAXED);
    }
}

static void add_tallies(const ranking *self, size_t begin, size_t end)
{
    uint32_t *degrees = self->values;
    for (size_t part = 0; part < self->tally_count; part++) {
        const uint8_t *tally = self->tallies + part * self->graph->span;
        for (size_t vertex = begin; vertex < end; vertex++)
            degrees[vertex] += tally[vertex];
    }
}

static void count_grades(spw_part part)
{
    const ranking *self = part.subject;
    uint32_t *values = self->values;
    uint32_t *counts = self->places[part.index];
    stretch own = share_of(part, self->graph->span);
    for (size_t vertex = own.begin; vertex < own.end;) {
        size_t end = own.end - vertex < SUMMED_VERTICES ? own.end : vertex + SUMMED_VERTICES;
        add_tallies(self, vertex, end);
        for (; vertex < end; vertex++) {
            values[vertex] = grade_of(values[vertex], DEGREE_BITS);
            counts[values[vertex]]++;
        }
    }
}

/* A number that no edge mentions may be no vertex. */
static uint32_t least_degree(const edge_graph *graph)
{
    return graph->naming == NAMED_BY_ITSELF ? 1 : 0;
}

/* Turns the counts into places, and gives the number of vertices. */
static uint32_t sum_grades(const ranking *self, uint32_t parts)
{
    uint32_t place = 0;
    for (uint32_t grade = least_degree(self->graph); grade < DEGREE_GRADES; grade++) {
        for (uint32_t part = 0; part < parts; part++) {
            uint32_t count = self->places[part][grade];
            self->places[part][grade] = place;
            place += count;
        }
    }
    return place;
}

static void assign_ranks(spw_part part)
{
    const ranking *self = part.subject;
    uint32_t *values = self->values;
    uint32_t *places = self->places[part.index];
    uint32_t least = least_degree(self->graph);
    stretch own = share_of(part, self->graph->span);
    for (size_t vertex = own.begin; vertex < own.end; vertex++) {
        uint32_t grade = values[vertex];
        values[vertex] = places[grade]++ | (grade < least ? NO_RANK : 0);
    }
}

static vertex_order order_vertices(const edge_graph *graph, uint32_t threads)
{
    spw_host *host = graph->host;
    /* Together the tallies take little more memory than the edges. */
    size_t most_tallies = 1 + graph->edge_count * sizeof(edge) / graph->span;
    ranking self = {.graph = graph, .values = mapped_words(host, graph->span, threads)};
    self.tally_count = most_tallies < threads ? (uint32_t)most_tallies : threads;
    self.tallies = spw_alloc(host, self.tally_count, graph->span);
    self.places = spw_alloc(host, threads, sizeof *self.places);
    spw_parallel(host, tally_degrees, &self, self.tally_count, self.tally_count);
    spw_parallel(host, count_grades, &self, threads, threads);
    vertex_order order = {.count = sum_grades(&self, threads), .ranks = self.values};
    order.light_count = self.places[0][LIGHT_DEGREE + 1];
    spw_parallel(host, assign_ranks, &self, threads, threads);
    spw_free(host, self.tallies);
    spw_free(host, self.places);
    return order;
}

#endif
