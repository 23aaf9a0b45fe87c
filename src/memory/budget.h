/* How much memory a rank may use, and how that is divided. */
#ifndef MEMORY_BUDGET_H
#define MEMORY_BUDGET_H

#include "device/crew.h"

typedef struct {
    memory_cap device_cap, host_cap;
    uint32_t device_sharers; /* ranks that use the same device memory */
    uint32_t node_ranks;
} budget_request;

/* In bytes. */
typedef struct {
    uint64_t device, host;
} memory_budget;

/* The caps that were asked for, or else this rank's fair share of what is free. */
memory_budget budget_decide(device *processor, const budget_request *request);

/* The most that may be allocated on the device now: the budget, or less if other processes have
 * left less than a reserve free. It can be less than what is allocated already. */
uint64_t budget_follow_device(device *processor, const memory_budget *budget);

enum {
    LEAST_DEVICE_PAGES = 6,
    LEAST_HOST_PAGES = 2
};

typedef struct {
    crew_size crew;
    uint64_t page_bytes; /* the unit in which the queue grows and moves between tiers */
} memory_plan;

/* As many workers as fit beside a queue. Refuses a budget too small for one, saying what would do.
 */
CHECKED bool budget_plan(const memory_budget *budget, const spw_build *build, const problem *source,
                         uint32_t most_workers, memory_plan *plan, failure *error);

#endif
