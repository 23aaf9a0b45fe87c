/* A binary tree with a choice of faults. All options are data, so there is one compilation. */
#include <spillway.h>

typedef struct {
    uint64_t depth;
    uint64_t address; /* at which the leaves write, unless it is 0 */
    uint64_t luck;
    uint64_t hangs;
} plan;

#if SPW_HOST
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPW_WORKLOAD("Counts the leaves of a binary tree.", SPW_INTEGER("--depth", 4, 0, 60, "of the tree"),
             SPW_TEXT("--fault", "", "setup, exit, step, hang, next-round or next-step"),
             SPW_INTEGER("--seed", 0, 0, 1000, "of a random number that each leaf reports"),
             SPW_TEXT("--note", "", "ignored"));

enum {
    UNMAPPED = 4096,
    DAWDLE_MICROSECONDS = 20000
};

static bool has_fault(spw_host *host, const char *name)
{
    return strcmp(spw_text(host, "--fault"), name) == 0;
}

void spw_setup(spw_host *host)
{
    if (has_fault(host, "setup"))
        raise(SIGABRT);
    if (has_fault(host, "exit"))
        _exit(0);
    plan made = {.depth = (uint64_t)spw_integer(host, "--depth"),
                 .address = has_fault(host, "step") ? UNMAPPED : 0,
                 .hangs = has_fault(host, "hang")};
    if (spw_given(host, "--seed")) {
        srandom((unsigned)spw_integer(host, "--seed"));
        usleep(DAWDLE_MICROSECONDS);
        made.luck = (uint64_t)random();
    }
    spw_data(host, "plan", &made, sizeof made);
    spw_total(host, "leaves", SPW_SUM);
    spw_total(host, "luck", SPW_MAX);
}

bool spw_next_round(spw_host *host)
{
    if (has_fault(host, "next-round"))
        raise(SIGABRT);
    if (!has_fault(host, "next-step"))
        return false;
    spw_data(host, "plan", &(plan){.address = UNMAPPED}, sizeof(plan));
    spw_first_count(host, 1);
    return true;
}

#else

SPW_ITEM(node, (uint32_t, depth));

SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *root)
{
    root->depth = 0;
}

SPW_INLINE void spw_step(spw_context *context, const node *parent)
{
    const plan *given = spw_data_of(context, plan, plan);
    node child = {parent->depth + 1};
    if (parent->depth < given->depth) {
        spw_push(context, &child);
        spw_push(context, &child);
        return;
    }
    if (given->address != 0)
        *(volatile uint32_t *)given->address = 1;
    while (*(const volatile uint64_t *)&given->hangs != 0)
        continue;
    spw_add(context, leaves, 1);
    spw_max(context, luck, (int64_t)given->luck);
}

#endif
