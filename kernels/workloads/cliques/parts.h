/* Runs a pass over the graph, in parts, on all the cores that this rank may use. Every pass has the
 * same outcome for any number of threads. */
#ifndef CLIQUES_PARTS_H
#define CLIQUES_PARTS_H

#include <pthread.h>
#include <sched.h>

enum {
    MOST_THREADS = 16,        /* each pass starts them in turn, and more would wait for memory */
    EDGES_A_THREAD = 1 << 17, /* at least; starting a thread takes as long as fewer would */
    STACK_BYTES = 1 << 20,    /* small enough for the C library to keep them between passes */
    SMALL_PAGE_BYTES = 4096
};

typedef struct {
    void *subject;
    uint32_t index, count;
    uint32_t thread; /* no two parts run on one at the same time */
} graph_part;

typedef struct {
    size_t begin, end;
} stretch;

typedef struct {
    void (*pass)(graph_part);
    void *subject;
    uint32_t count;
    _Atomic uint32_t taken, threads;
} part_supply;

static uint32_t count_threads(size_t edges)
{
    cpu_set_t cores;
    uint32_t most =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
    uint32_t count = 1;
    while (count < MOST_THREADS && count < most && count < edges / EDGES_A_THREAD)
        count++;
    return count;
}

/* The part's equal share of `total` things. */
static stretch share_of(graph_part part, size_t total)
{
    return (stretch){total * part.index / part.count, total * (part.index + 1) / part.count};
}

static void *take_parts(void *argument)
{
    part_supply *supply = argument;
    graph_part part = {supply->subject, 0, supply->count, supply->threads++};
    while ((part.index = supply->taken++) < part.count)
        supply->pass(part);
    return NULL;
}

/* The pass must not call the host. If a thread does not start, the others take its parts. */
static void run_parts(void (*pass)(graph_part), void *subject, uint32_t count, uint32_t threads)
{
    part_supply supply = {pass, subject, count, 0, 0};
    pthread_t others[MOST_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    uint32_t started = 0;
    while (started + 1 < threads &&
           pthread_create(&others[started], &attributes, take_parts, &supply) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_parts(&supply);
    while (started > 0)
        pthread_join(others[--started], NULL);
}

typedef struct {
    char *bytes;
    size_t size;
} fresh_memory;

static void touch_pages(graph_part part)
{
    const fresh_memory *memory = part.subject;
    stretch own = share_of(part, memory->size);
    for (size_t at = own.begin; at < own.end; at += SMALL_PAGE_BYTES)
        memory->bytes[at] = 0;
}

/* Zeroed words that are mapped already. Threads that meet on a new huge page each clear one. */
static uint32_t *mapped_words(spw_host *host, size_t count, uint32_t threads)
{
    /* spw_give_data adds a byte, and would copy an array that had no room for it. */
    uint32_t *words = spw_alloc(host, count + 1, sizeof *words);
    run_parts(touch_pages, &(fresh_memory){(char *)words, count * sizeof *words}, threads, threads);
    return words;
}

#endif
