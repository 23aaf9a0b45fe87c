#include "run/placement.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/machine.h"

/* A longer map is cut short. */
#define MOST_MAPPED_RANKS 16

/* Holds the stacks, the result buffers and the first pages of a small run or two. */
#define MOST_SPARE_BYTES (1 * GIB)

typedef struct {
    char host[72];
    device_identity identity;
    uint64_t process;   /* after the survey, that of the first rank on the same device */
    uint64_t node_gpus; /* that the job has on this node, as far as this rank can tell */
} seat;

static bool gpu_was_allotted(void)
{
    const char *variables[] = {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value != NULL && *value != 0 && *value != '-' && strcmp(value, "NoDevFiles") != 0)
            return true;
    }
    return false;
}

static bool choose_seat(uint32_t node_rank, backend_kind backend, seat *own, failure *error)
{
    gethostname(own->host, sizeof own->host - 1);
    own->process = (uint64_t)getpid();
    uint32_t visible = 0;
    if (backend == BACKEND_AUTO || backend == BACKEND_GPU)
        TRY(device_count_gpus(&visible, error));
    if (visible > 0) {
        machine_number_in_variable("SLURM_GPUS_ON_NODE", &own->node_gpus);
        own->node_gpus = GREATER(own->node_gpus, visible);
        return device_identify_gpu(node_rank % visible, &own->identity, error);
    }
    if (backend == BACKEND_GPU)
        return FAIL(error, "--backend gpu: no GPU was found, or this build has no CUDA");
    if (backend == BACKEND_AUTO && gpu_was_allotted())
        return FAIL(error,
                    "a GPU was allotted to this job, but none can be used; check the driver and "
                    "that this build has CUDA, or pass --backend cpu");
    device_identify_cpu(&own->identity);
    if (backend == BACKEND_LANES)
        own->identity.backend = BACKEND_LANES;
    return true;
}

/* The driver keeps a card started until the process ends. */
void placement_start_gpu(uint32_t node_rank)
{
    seat own = {0};
    failure ignored = {0};
    device *opened = NULL;
    if (choose_seat(node_rank, BACKEND_GPU, &own, &ignored) &&
        device_open_gpu(&own.identity, 1, &opened, &ignored))
        device_close(opened);
}

static int compare_devices(const void *left, const void *right)
{
    const seat *a = left;
    const seat *b = right;
    int by_host = strcmp(a->host, b->host);
    return by_host != 0 ? by_host : strcmp(a->identity.uuid, b->identity.uuid);
}

static uint32_t count_sharers(const seat *seats, int size, const seat *own)
{
    uint32_t sharers = 0;
    for (int rank = 0; rank < size; rank++)
        sharers += compare_devices(&seats[rank], own) == 0;
    return sharers;
}

static const seat *first_sharer(const seat *seats, const seat *own)
{
    while (compare_devices(seats, own) != 0)
        seats++;
    return seats;
}

static uint64_t gpus_of_job(void)
{
    uint64_t gpus = 0;
    uint64_t tasks = 0;
    if (machine_number_in_variable("SLURM_GPUS_PER_TASK", &gpus) &&
        machine_number_in_variable("SLURM_NTASKS", &tasks))
        return gpus * tasks;
    return machine_number_in_variable("SLURM_GPUS", &gpus) ? gpus : 0;
}

/* For a rank that shares its GPU. */
static bool check_none_unused(const seat *seats, int size, const seat *own, failure *error)
{
    uint64_t used = 0;
    uint64_t used_here = 0;
    seat *sorted = alloc_copy(seats, (size_t)size * sizeof *seats);
    qsort(sorted, (size_t)size, sizeof *sorted, compare_devices);
    for (const seat *next = sorted; next < sorted + size; next++) {
        if (next->identity.backend != BACKEND_GPU ||
            (next > sorted && compare_devices(next - 1, next) == 0))
            continue;
        used++;
        used_here += strcmp(next->host, own->host) == 0;
    }
    free(sorted);
    return (used_here >= own->node_gpus && used >= gpus_of_job()) ||
           REFUSE(error,
                  "several ranks on %s would share %s while other GPUs of the job sit unused; use "
                  "srun, or ask for the GPUs with --gres=gpu:N so that each rank sees all of its "
                  "node's",
                  own->host, own->identity.uuid);
}

static void print_map(const seat *seats, int size, backend_kind backend)
{
    for (int rank = 0; rank < LESSER(size, MOST_MAPPED_RANKS); rank++) {
        const seat *mapped = &seats[rank];
        if (mapped->identity.backend != BACKEND_GPU)
            continue;
        uint32_t sharers = count_sharers(seats, size, mapped);
        char *notice = alloc_format(", shared by %u ranks, which divide its memory", sharers);
        log_note("rank %d: %s, GPU %u, %s (%s)%s", rank, mapped->host, mapped->identity.ordinal,
                 mapped->identity.name, mapped->identity.uuid, sharers > 1 ? notice : "");
        free(notice);
    }
    int on_cpu = 0;
    for (int rank = 0; rank < size; rank++)
        on_cpu += seats[rank].identity.backend != BACKEND_GPU;
    if (size - on_cpu > MOST_MAPPED_RANKS)
        log_note("and %d more ranks with GPUs", size - on_cpu - MOST_MAPPED_RANKS);
    if (on_cpu == size && backend == BACKEND_AUTO)
        log_note("no GPU was found, so this runs on the CPU");
    else if (on_cpu > 0 && backend == BACKEND_AUTO)
        log_warning("%d of the %d ranks found no GPU, and run on the CPU", on_cpu, size);
}

static bool survey(cluster *ranks, backend_kind backend, const batch_slot *slot, seat *own,
                   rank_place *place, failure *error)
{
    static atomic_flag mapped = ATOMIC_FLAG_INIT;
    int size = cluster_size(ranks);
    uint32_t node_rank = slot != NULL ? slot->place.node_rank : (uint32_t)cluster_node_rank(ranks);
    TRY(cluster_agree(ranks, choose_seat(node_rank, backend, own, error), "the search for GPUs",
                      error));
    seat *seats = cluster_gather_all(ranks, own, sizeof *own);
    uint32_t sharers = count_sharers(seats, size, own);
    own->process = first_sharer(seats, own)->process;
    *place = slot != NULL ? slot->place
                          : (rank_place){node_rank, (uint32_t)cluster_node_size(ranks), sharers};
    bool sound = own->identity.backend != BACKEND_GPU || sharers == 1 ||
                 check_none_unused(seats, size, own, error);
    sound = cluster_agree(ranks, sound, "the map of GPUs", error);
    if (sound && cluster_rank(ranks) == 0 && !atomic_flag_test_and_set(&mapped))
        print_map(seats, size, backend);
    free(seats);
    return sound;
}

bool placement_survey(cluster *ranks, backend_kind backend, rank_place *place, failure *error)
{
    return survey(ranks, backend, NULL, &(seat){0}, place, error);
}

static bool open_device(cluster *ranks, const run_options *options, rank_place *place,
                        device **opened, failure *error)
{
    seat own = {0};
    TRY(survey(ranks, options->backend, options->slot, &own, place, error));
    uint32_t searches = options->slot != NULL ? options->slot->searches : 1;
    double share = (options->gpu_share > 0 ? options->gpu_share : 1) / searches;
    uint32_t users = GREATER(place->device_sharers * searches, 1);
    uint32_t usual = GREATER(own.identity.processors / users, 1);
    bool started =
        own.identity.backend == BACKEND_GPU
            ? device_open_gpu(&own.identity, share, opened, error)
            : device_open_cpu(&own.identity, options->threads > 0 ? options->threads : usual,
                              opened, error);

    /* Ranks that each leave part of the card may run side by side, under MPS. */
    bool takes_turns = started && own.identity.backend == BACKEND_GPU && options->slot == NULL &&
                       place->device_sharers > 1 && options->gpu_share == 0;
    char *turns =
        alloc_format("/spillway-%s-%s", units_decimal(own.process).text, own.identity.uuid);
    if (takes_turns)
        device_join_turns(*opened, turns);
    started = cluster_agree(ranks, started, "the devices to start", error);
    if (takes_turns)
        device_forget_turns(turns);
    free(turns);
    return started;
}

static bool fill_slot(cluster *ranks, const run_options *options, failure *error)
{
    batch_slot *slot = options->slot;
    if (slot->device != NULL && slot->backend == options->backend &&
        slot->threads == options->threads && slot->gpu_share == options->gpu_share)
        return true;
    device_close(slot->device);
    slot->device = NULL;
    slot->backend = options->backend;
    slot->threads = options->threads;
    slot->gpu_share = options->gpu_share;
    return open_device(ranks, options, &(rank_place){0}, &slot->device, error);
}

bool placement_open(cluster *ranks, const run_options *options, device **opened,
                    memory_budget *budget, failure *error)
{
    rank_place place = {0};
    uint32_t runs = 1;
    if (options->slot == NULL) {
        TRY(open_device(ranks, options, &place, opened, error));
    } else {
        TRY(fill_slot(ranks, options, error));
        *opened = options->slot->device;
        place = options->slot->place;
        runs = options->slot->runs;
    }
    budget_request request = {options->device_memory, options->host_memory,
                              place.device_sharers * runs, place.node_ranks * runs};
    *budget = budget_decide(*opened, &request);
    if (runs > 1) {
        (*opened)->has_neighbours = true;
        (*opened)->spare_limit = LESSER(budget->device, MOST_SPARE_BYTES);
    }
    return true;
}
