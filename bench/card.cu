/* Measures and disturbs the first GPU, for the benchmarks.
 *
 *   card copy        prints GB/s of pinned copies: down, up, and each way with both at once
 *   card sha1        prints G hashes a second of a bare loop: plain, and as the uts step hashes
 *   card watch       prints the most bytes that others took, once stdin ends
 *   card take BYTES  takes free memory until it has that much, and holds it until stdin ends;
 *                    prints the bytes that were free at first, and the bytes that it got */
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "checked.cuh"
#include "workloads/uts/sha1.h"

static const size_t PIECE = size_t(256) << 20;

/* The second of two calls, so that the first can warm up. */
template <typename Work> static double seconds_of(Work work)
{
    work();
    check(cudaDeviceSynchronize());
    auto began = std::chrono::steady_clock::now();
    work();
    check(cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

static void measure_copies()
{
    const int pieces = 8;
    char *host, *device;
    cudaStream_t down, up;
    check(cudaMallocHost(&host, 2 * PIECE));
    check(cudaMalloc(&device, 2 * PIECE));
    check(cudaStreamCreate(&down));
    check(cudaStreamCreate(&up));
    for (int ways : {1, 2, 3}) {
        double seconds = seconds_of([&] {
            for (int i = 0; i < pieces; i++) {
                if (ways & 1)
                    check(cudaMemcpyAsync(host, device, PIECE, cudaMemcpyDefault, down));
                if (ways & 2)
                    check(cudaMemcpyAsync(device + PIECE, host + PIECE, PIECE, cudaMemcpyDefault,
                                          up));
            }
        });
        printf("%.2f\n", pieces * PIECE / seconds / 1e9);
    }
}

template <bool plain> __global__ void hash_chain(uint32_t *sink, uint32_t length, uint32_t one)
{
    uint32_t state[5] = {threadIdx.x, blockIdx.x};
    for (uint32_t i = 0; i < length; i++)
        sha1_of_child(state, state, i, plain ? 1 : one);
    if (state[0] == 0 && state[1] == 0)
        *sink = state[2];
}

static void measure_hashes()
{
    const uint32_t blocks = 1 << 15, threads = 256, length = 256;
    uint32_t *sink;
    check(cudaMalloc(&sink, sizeof *sink));
    for (auto kernel : {hash_chain<true>, hash_chain<false>}) {
        double seconds = seconds_of([&] { kernel<<<blocks, threads>>>(sink, length, 1); });
        printf("%.2f\n", double(blocks) * threads * length / seconds / 1e9);
    }
}

static size_t free_bytes()
{
    size_t free, total;
    check(cudaMemGetInfo(&free, &total));
    return free;
}

static bool stdin_stays_open()
{
    pollfd input = {0, POLLIN, 0};
    return poll(&input, 1, 2) == 0;
}

/* Both this and take_memory print the free bytes at once, to say that they are ready. */
static size_t announce()
{
    size_t free = free_bytes();
    printf("%zu\n", free);
    fflush(stdout);
    return free;
}

static void watch_memory()
{
    size_t before = announce(), least = before;
    while (stdin_stays_open())
        least = std::min(least, free_bytes());
    printf("%zu\n", before - least);
}

static void take_memory(size_t wanted)
{
    size_t held = 0;
    void *piece;
    announce();
    while (stdin_stays_open())
        while (held < wanted && cudaMalloc(&piece, PIECE) == cudaSuccess)
            held += PIECE;
    printf("%zu\n", held);
}

int main(int count, char **words)
{
    std::string command = count > 1 ? words[1] : "";
    if (command == "copy")
        measure_copies();
    else if (command == "sha1")
        measure_hashes();
    else if (command == "watch")
        watch_memory();
    else if (command == "take" && count > 2)
        take_memory(strtoull(words[2], nullptr, 10));
    else
        return fputs("usage: card copy|sha1|watch|take BYTES\n", stderr), 2;
    return 0;
}
