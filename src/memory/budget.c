#include "memory/budget.h"

#include "base/machine.h"

/* The share of a node's memory that a tier in it takes by default. The rest is for the problem, the
 * page cache and other programs; on the CPU back end there are two such tiers. */
#define HOST_TIER_SHARE 0.6
#define CPU_TIER_SHARE 0.35

/* Left free on a device for the driver and for other processes. */
#define RESERVE_DIVISOR 32
#define MOST_RESERVE (2 * GIB)

/* Larger pages would copy no faster, and smaller ones would take longer to allocate. */
#define MOST_PAGE_BYTES (32 * MIB)
#define PAGES_IN_A_BUDGET 64
#define PAGES_IN_A_HOST_BUDGET 8

/* Less still takes a whole page of the system's, and would split a roomy device into millions. */
#define LEAST_HOST_PAGE_BYTES (4 * KIB)

/* A depth-first stack holds about a batch for each level of the tree, and rarely outgrows these. */
#define ROOMY_STACK_BATCHES 64U
#define ROOMY_STACK_BYTES (1 * MIB)
#define ROOMY_STACKS_BYTES (256 * MIB)

/* Filling one buffer takes long enough for the launch around it to cost little. */
#define MOST_RESULT_ROOM (64 * MIB)
#define RESULT_ROOM_DIVISOR 32

static uint64_t apply_cap(memory_cap cap, uint64_t whole, uint64_t usual)
{
    if (cap.fraction > 0)
        return (uint64_t)(cap.fraction * (double)whole);
    return cap.bytes > 0 ? cap.bytes : usual;
}

static uint64_t reserve_of(uint64_t total_bytes)
{
    return LESSER(total_bytes / RESERVE_DIVISOR, MOST_RESERVE);
}

memory_budget budget_decide(device *processor, const budget_request *request)
{
    uint64_t free_bytes = 0;
    uint64_t total_bytes = 0;
    device_read_memory(processor, &free_bytes, &total_bytes);
    uint64_t node_limit = machine_memory_limit();
    uint64_t available = machine_memory_available();
    double node_share = (double)LESSER(node_limit, available) / request->node_ranks;

    /* What others hold on a GPU now they may release later, so the readings decide about that. */
    bool on_gpu = processor->identity.backend == BACKEND_GPU;
    uint64_t usual_device =
        on_gpu ? total_bytes / request->device_sharers : (uint64_t)(CPU_TIER_SHARE * node_share);
    uint64_t usual_host = (uint64_t)((on_gpu ? HOST_TIER_SHARE : CPU_TIER_SHARE) * node_share);
    return (memory_budget){
        .device = apply_cap(request->device_cap, total_bytes, usual_device),
        .host = apply_cap(request->host_cap, node_limit / request->node_ranks, usual_host),
    };
}

uint64_t budget_follow_device(device *processor, const memory_budget *budget)
{
    uint64_t free_bytes = 0;
    uint64_t total_bytes = 0;
    device_read_memory(processor, &free_bytes, &total_bytes);
    uint64_t reachable = processor->allocated + free_bytes;
    return LESSER(budget->device, reachable - LESSER(reachable, reserve_of(total_bytes)));
}

static uint64_t power_of_two_below(uint64_t number)
{
    return (uint64_t)1 << (63 - __builtin_clzll(number | 1));
}

static uint64_t power_of_two_above(uint64_t number)
{
    return power_of_two_below(2 * number - 1);
}

static uint32_t roomy_stack(const spw_build *build, uint32_t workers)
{
    uint64_t bytes = LESSER(ROOMY_STACK_BYTES, ROOMY_STACKS_BYTES / workers);
    uint64_t items = GREATER(ROOMY_STACK_BATCHES * build->batch, bytes / build->shape.item.size);
    return (uint32_t)power_of_two_below(items);
}

bool budget_plan(const memory_budget *budget, const spw_build *build, const problem *source,
                 uint32_t most_workers, memory_plan *plan, failure *error)
{
    uint64_t item_size = build->shape.item.size;
    crew_size *size = &plan->crew;
    *size = (crew_size){0};
    uint64_t fixed = crew_bytes(build, source, size);
    uint64_t open = budget->device - LESSER(budget->device, fixed);

    uint64_t host_page = GREATER(budget->host / PAGES_IN_A_HOST_BUDGET, LEAST_HOST_PAGE_BYTES);
    uint64_t page = LESSER(open / PAGES_IN_A_BUDGET, host_page);
    plan->page_bytes = GREATER(power_of_two_below(LESSER(page, MOST_PAGE_BYTES)), item_size);
    if (build->shape.result.size > 0)
        size->result_room = LESSER(open / RESULT_ROOM_DIVISOR, MOST_RESULT_ROOM);

    /* The workers get half, or most if they need scratch. Short stacks cost less than few workers.
     */
    uint64_t for_crew = fixed + (source->settings.scratch_size > 0 ? open / 4 * 3 : open / 2);
    uint32_t least_stack = (uint32_t)power_of_two_above(GREATER(build->least_stack, 32));
    size->workers = LESSER(most_workers, SPW_MOST_WORKERS);
    size->stack_size = GREATER(least_stack, roomy_stack(build, size->workers));
    while (size->stack_size > least_stack && crew_bytes(build, source, size) > for_crew)
        size->stack_size /= 2;
    while (size->workers > 1 && crew_bytes(build, source, size) > for_crew)
        size->workers -= GREATER(size->workers / 64, 1);

    if (crew_bytes(build, source, size) + LEAST_DEVICE_PAGES * plan->page_bytes <= budget->device)
        return true;
    size->result_room = 0;
    uint64_t least = crew_bytes(build, source, size) + LEAST_DEVICE_PAGES * item_size;
    return REFUSE(
        error,
        "this rank has %s of device memory, and the problem's data, one worker and a queue "
        "need %s; raise --device-memory or free the device",
        units_bytes(budget->device).text, units_bytes(least + least / 4).text);
}
