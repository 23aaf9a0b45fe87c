/* Runs a pass over the graph on all the cores that this rank may use. Each part owns some of the
 * vertices and writes only what belongs to them, so there are no locks, and the outcome is the same
 * for any number of parts. */
#ifndef CLIQUES_PARTS_H
#define CLIQUES_PARTS_H

#include <pthread.h>
#include <sched.h>

enum {
    MOST_PARTS = 16,          /* most passes read all edges in every part, so more gain nothing */
    EDGES_A_PART = 1 << 18,   /* at least; starting a thread takes as long as fewer would */
    VERTICES_A_BLOCK = 1 << 6 /* owned together, so that parts share few cache lines */
};

typedef struct graph_part graph_part;

struct graph_part {
    uint32_t index, count; /* the count is a power of two */
    void *subject;
    void (*pass)(graph_part);
};

static uint32_t count_parts(size_t edges)
{
    cpu_set_t cores;
    uint32_t most =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
    uint32_t count = 1;
    while (count < MOST_PARTS && 2 * count <= most && 2 * count <= edges / EDGES_A_PART)
        count *= 2;
    return count;
}

static bool owns(graph_part part, uint32_t vertex)
{
    return (vertex / VERTICES_A_BLOCK & (part.count - 1)) == part.index;
}

static void *run_part(void *argument)
{
    graph_part *part = argument;
    part->pass(*part);
    return NULL;
}

/* The pass must not call the host. A part whose thread does not start runs in this one. */
static void run_parts(void (*pass)(graph_part), void *subject, uint32_t count)
{
    graph_part parts[MOST_PARTS];
    pthread_t threads[MOST_PARTS];
    uint32_t started = 0;
    for (uint32_t index = 0; index < count; index++) {
        parts[index] = (graph_part){index, count, subject, pass};
        if (index + 1 < count &&
            pthread_create(&threads[started], NULL, run_part, &parts[index]) == 0)
            started++;
        else
            pass(parts[index]);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

#endif
