/* Compiling the step once for each kind of device among the ranks, and loading it. */
#include "run/placement.h"

#include <string.h>

#include "base/log.h"
#include "run/tuning.h"
#include "workload/compile.h"

static int first_rank_with(const step_target *targets, const step_target *wanted)
{
    int rank = 0;
    while (memcmp(&targets[rank], wanted, sizeof *wanted) != 0)
        rank++;
    return rank;
}

static bool share_code(cluster *ranks, const problem *source, const step_target *targets,
                       step_code *code, failure *error)
{
    int own_rank = cluster_rank(ranks);
    int compiler = first_rank_with(targets, &targets[own_rank]);
    bool compiled = compiler != own_rank || compile_step(source, &targets[own_rank], code, error);
    TRY(cluster_agree(ranks, compiled, "the step to compile", error));
    for (int rank = 0; rank < cluster_size(ranks); rank++) {
        if (first_rank_with(targets, &targets[rank]) != rank)
            continue;
        step_code for_others = {0};
        step_code *received = rank == compiler ? code : &for_others;
        cluster_broadcast_block(ranks, rank, &received->bytes, &received->size);
        free(for_others.bytes);
    }
    return true;
}

step_target placement_target(const device *processor, const problem *source,
                             const step_tuning *tuning)
{
    bool on_gpu = processor->identity.backend == BACKEND_GPU;
    return (step_target){
        .backend = processor->identity.backend,
        .architecture = on_gpu ? processor->identity.architecture : compile_cpu_architecture(),
        .breadth_first = (uint32_t)source->settings.breadth_first,
        .tuning = *tuning,
    };
}

/* Rank 0 looks in the cache for all that have its kind of device. */
static void add_remembered_tuning(cluster *ranks, const problem *source, const loaded_step *step,
                                  step_target *target)
{
    const device_identity *own = &step->device->identity;
    struct {
        device_identity identity;
        step_tuning tuning;
    } remembered = {.identity = *own};
    if (cluster_rank(ranks) == 0)
        remembered.tuning = tuning_recall(source, target, own->name);
    cluster_broadcast(ranks, 0, &remembered, sizeof remembered);
    if (remembered.identity.backend != own->backend ||
        strcmp(remembered.identity.name, own->name) != 0)
        return;
    step_tuning given = target->tuning;
    tuning_fill(&target->tuning, &remembered.tuning);
    if (cluster_rank(ranks) == 0 && !step->device->has_neighbours &&
        !tuning_equals(&target->tuning, &given) && !tuning_equals(&target->tuning, &step->tuning))
        log_note("using the tuning that `spillway tune` found: %s",
                 tuning_describe(&target->tuning).text);
}

bool placement_load(cluster *ranks, const problem *source, const step_tuning *tuning,
                    loaded_step *step, failure *error)
{
    device *processor = step->device;
    step_target target = placement_target(processor, source, tuning);
    add_remembered_tuning(ranks, source, step, &target);
    step->tuning = target.tuning;
    step_target *targets = cluster_gather_all(ranks, &target, sizeof target);
    step_code code = {0};
    bool loaded = share_code(ranks, source, targets, &code, error) &&
                  cluster_agree(ranks,
                                processor->methods->load(processor, &code, &target.tuning,
                                                         &step->build, &step->most_workers, error),
                                "the step to load", error);
    free(code.bytes);
    free(targets);
    return loaded;
}
