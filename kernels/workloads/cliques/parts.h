/* What the passes over the graph need to run in parts. Every pass has the same outcome for any
 * number of threads. */
#ifndef CLIQUES_PARTS_H
#define CLIQUES_PARTS_H

enum {
    EDGES_A_THREAD = 1 << 17, /* at least; starting a thread takes as long as fewer would */
    SMALL_PAGE_BYTES = 4096
};

typedef struct {
    size_t begin, end;
} stretch;

static uint32_t count_threads(spw_host *host, size_t edges)
{
    size_t wanted = edges < EDGES_A_THREAD ? 1 : edges / EDGES_A_THREAD;
    uint32_t most = spw_threads(host);
    return wanted < most ? (uint32_t)wanted : most;
}

/* The part's equal share of `total` things. */
static stretch share_of(spw_part part, size_t total)
{
    return (stretch){total * part.index / part.count, total * (part.index + 1) / part.count};
}

typedef struct {
    char *bytes;
    size_t size;
} fresh_memory;

static void touch_pages(spw_part part)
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
    spw_parallel(host, touch_pages, &(fresh_memory){(char *)words, count * sizeof *words}, threads,
                 threads);
    return words;
}

#endif
