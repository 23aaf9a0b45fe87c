/* The designs that one would write without Spillway, around a workload's own step.
 *
 *   designs host|select|fused BATCH...
 *
 * For each batch size, in items, prints the seconds of a search and then its totals. Allocation is
 * not timed.
 *
 *   host    the items are in pinned host memory. Batches cross the bus in pieces, both ways at once
 *   select  two device vectors. A kernel writes flagged slots, which cub::DeviceSelect compacts
 *   fused   the same, but the kernel compacts as it steps, with cub::BlockScan
 *
 * All move a batch from the top of one vector to the top of the other, and swap the two. Where a
 * level fits in a batch, that is the usual search by levels. A larger one is searched depth first,
 * a batch at a time, which bounds the memory. */
#include <algorithm>
#include <chrono>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_select.cuh>
#include <string>
#include <vector>

#include "../checked.cuh"
#include "stand_in.cuh"

/* Each vector holds this many batches: a depth-first search leaves up to one on each level. */
constexpr size_t BATCHES_A_VECTOR = 32;

template <typename Type> static Type *on_device(size_t count)
{
    Type *memory;
    check(cudaMalloc(&memory, count * sizeof(Type)));
    check(cudaMemset(memory, 0, sizeof(Type)));
    return memory;
}

template <typename Type> static Type *on_host(size_t count)
{
    Type *memory;
    check(cudaMallocHost(&memory, count * sizeof(Type)));
    return memory;
}

static void copy(void *to, const void *from, size_t bytes, cudaStream_t stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

/* As many blocks as the card runs at once. */
template <typename Store> static uint32_t resident_blocks()
{
    int blocks, threads;
    check(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, step_all<Store>, 0, THREADS));
    return std::min<uint32_t>(blocks, MOST_BLOCKS);
}

/* A stream of steps, and a count that they leave on the device. */
struct lane {
    cudaStream_t stream;
    uint32_t *count = on_device<uint32_t>(1);
    uint32_t *fetched = on_host<uint32_t>(1);

    lane()
    {
        check(cudaStreamCreate(&stream));
    }

    template <typename Store> void step(const slot *items, uint32_t size, Store store)
    {
        static const uint32_t most = resident_blocks<Store>();
        uint32_t blocks = std::min(most, (size + THREADS - 1) / THREADS);
        step_all<<<blocks, THREADS, 0, stream>>>(items, size, store);
    }

    uint32_t wait_for_count()
    {
        copy(fetched, count, sizeof *count, stream);
        check(cudaStreamSynchronize(stream));
        return *fetched;
    }
};

/* One atomic a block. The counter runs on from `start` and may wrap, which saves clearing it. */
struct store_compact {
    slot *children;
    uint32_t *counter;
    uint32_t start;

    __device__ void operator()(uint32_t, const spw_context &context) const
    {
        using scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
        __shared__ scan::TempStorage storage;
        __shared__ uint32_t base;
        uint32_t before, all;
        scan(storage).ExclusiveSum(context.count, before, all);
        if (threadIdx.x == 0)
            base = atomicAdd(counter, all) - start;
        __syncthreads();
        SPW_UNROLL
        for (uint32_t i = 0; i < SPW_PUSHES; i++)
            if (i < context.count)
                children[base + before + i] = context.pushed[i];
    }
};

/* Push i of every item lies in row i, so that the stores coalesce. */
struct store_flagged {
    slot *slots;
    bool *flags;
    uint32_t row_length;

    __device__ void operator()(uint32_t index, const spw_context &context) const
    {
        if (index >= row_length)
            return;
        SPW_UNROLL
        for (uint32_t i = 0; i < SPW_PUSHES; i++) {
            flags[i * row_length + index] = i < context.count;
            if (i < context.count)
                slots[i * row_length + index] = context.pushed[i];
        }
    }
};

struct compacting_lane : lane {
    uint32_t counted = 0;

    void begin(const slot *items, uint32_t size, slot *children)
    {
        step(items, size, store_compact{children, count, counted});
    }

    uint32_t wait_for_children()
    {
        uint32_t before = counted;
        counted = wait_for_count();
        return counted - before;
    }
};

/* A design's `expand` steps a batch, writes the children, and gives their number. */

struct fused_design {
    static constexpr auto allocate = on_device<slot>;
    compacting_lane only;

    explicit fused_design(size_t)
    {
    }

    size_t expand(const slot *items, uint32_t size, slot *children)
    {
        only.begin(items, size, children);
        return only.wait_for_children();
    }
};

struct select_design {
    static constexpr auto allocate = on_device<slot>;
    lane only;
    slot *slots;
    bool *flags;
    char *storage = nullptr;
    size_t storage_bytes = 0;

    explicit select_design(size_t batch)
        : slots(on_device<slot>(batch * SPW_PUSHES)), flags(on_device<bool>(batch * SPW_PUSHES))
    {
        select(batch, slots); /* with no storage, this only asks how much is needed */
        storage = on_device<char>(storage_bytes);
    }

    void select(size_t size, slot *children)
    {
        check(cub::DeviceSelect::Flagged(storage, storage_bytes, slots, flags, children, only.count,
                                         size * SPW_PUSHES, only.stream));
    }

    size_t expand(const slot *items, uint32_t size, slot *children)
    {
        only.step(items, size, store_flagged{slots, flags, size});
        select(size, children);
        return only.wait_for_count();
    }
};

struct host_design {
    static constexpr auto allocate = on_host<slot>;
    /* One piece goes up while one is stepped and one comes down. A piece is a few megabytes, which
     * hides the cost of a call. */
    static constexpr uint32_t LANES = 3, PIECE = 1 << 17;

    struct piece_lane : compacting_lane {
        slot *items = on_device<slot>(PIECE);
        slot *children = on_device<slot>(PIECE * SPW_PUSHES);
    } lanes[LANES];

    explicit host_design(size_t)
    {
    }

    size_t expand(const slot *items, uint32_t size, slot *children)
    {
        uint32_t pieces = (size + PIECE - 1) / PIECE, sent = 0;
        size_t received = 0;
        for (uint32_t piece = 0; piece < pieces; piece++) {
            for (; sent < std::min(pieces, piece + LANES - 1); sent++)
                send(lanes[sent % LANES], items + sent * PIECE,
                     std::min(PIECE, size - sent * PIECE));
            received += receive(lanes[piece % LANES], children + received);
        }
        check(cudaDeviceSynchronize());
        return received;
    }

    static void send(piece_lane &own, const slot *items, uint32_t size)
    {
        copy(own.items, items, size * sizeof(slot), own.stream);
        own.begin(own.items, size, own.children);
    }

    static uint32_t receive(piece_lane &own, slot *children)
    {
        uint32_t size = own.wait_for_children();
        copy(children, own.children, size * sizeof(slot), own.stream);
        return size;
    }
};

struct item_vector {
    slot *at;
    size_t size, capacity;
};

template <typename Design>
static void search(Design &design, item_vector from, item_vector to, size_t batch)
{
    make_first<<<std::min<size_t>(MOST_BLOCKS, FIRST_COUNT / THREADS + 1), THREADS>>>(from.at);
    check(cudaDeviceSynchronize());
    for (from.size = FIRST_COUNT; from.size + to.size > 0; std::swap(from, to)) {
        size_t size = std::min(from.size, batch);
        if (to.size + size * SPW_PUSHES > to.capacity)
            check(cudaErrorMemoryAllocation);
        from.size -= size;
        if (size > 0)
            to.size += design.expand(from.at + from.size, size, to.at + to.size);
    }
}

/* Prints the totals, and clears them for the next search. */
static void print_totals()
{
    std::vector<long long> cells(MOST_BLOCKS * TOTALS);
    check(cudaMemcpyFromSymbol(cells.data(), block_totals, sizeof block_totals));
    for (uint32_t i = 0; i < TOTALS; i++) {
        long long total = 0;
        for (size_t at = i; at < cells.size(); at += TOTALS) {
            total = i < SPW_SUMS ? total + cells[at] : std::max(total, cells[at]);
            cells[at] = 0;
        }
        printf(" %lld", total);
    }
    printf("\n");
    check(cudaMemcpyToSymbol(block_totals, cells.data(), sizeof block_totals));
}

template <typename Design> static void time_searches(const std::vector<size_t> &batches)
{
    size_t largest = *std::max_element(batches.begin(), batches.end());
    size_t capacity = FIRST_COUNT + largest * BATCHES_A_VECTOR;
    Design design(largest);
    item_vector from = {Design::allocate(capacity), 0, capacity};
    item_vector to = {Design::allocate(capacity), 0, capacity};
    for (size_t batch : batches) {
        check(cudaDeviceSynchronize());
        auto began = std::chrono::steady_clock::now();
        search(design, from, to, batch);
        printf("%f",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
        print_totals();
    }
}

int main(int count, char **words)
{
    setenv("CUDA_MODULE_LOADING", "EAGER", 1); /* or the first search would pay for it */
    std::string design = count > 2 ? words[1] : "";
    std::vector<size_t> batches;
    for (int i = 2; i < count; i++)
        batches.push_back(std::stoul(words[i]));
    if (design == "host")
        time_searches<host_design>(batches);
    else if (design == "select")
        time_searches<select_design>(batches);
    else if (design == "fused")
        time_searches<fused_design>(batches);
    else
        return fputs("usage: designs host|select|fused BATCH...\n", stderr), 2;
    return 0;
}
