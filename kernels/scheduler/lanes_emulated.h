/* Lane primitives for tests without a GPU. The threads of a block are coroutines, and each runs
 * until it must wait for the others. So a missing barrier shows as a wrong answer, and one that
 * only some lanes reach is reported. */
#ifndef SCHEDULER_LANES_EMULATED_H
#define SCHEDULER_LANES_EMULATED_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "lanes_cpu.h"

#define SPW_LANES 32U
#define SPW_EMULATED_WARPS 2U
#define SPW_COROUTINES (SPW_LANES * SPW_EMULATED_WARPS)
#define SPW_COROUTINE_STACK ((size_t)1 << 20U)

/* A place where threads meet. Values alternate between two rows, since the first to go on may
 * come again before the last has read. */
typedef struct {
    uint32_t arrived, generation;
    uint32_t values[2][SPW_COROUTINES];
} spw_meeting;

typedef struct {
    spw_thread_body *body;
    const spw_launch *launch;
    void *shared;
    uint32_t block;
    uint32_t current;  /* the thread that runs */
    uint32_t ended;    /* how many have returned */
    uint32_t switches; /* since anything happened */
    char *stacks;
    ucontext_t home;
    void *resume[SPW_COROUTINES][5]; /* for __builtin_setjmp, which makes no system call */
    bool started[SPW_COROUTINES];
    spw_meeting warps[SPW_EMULATED_WARPS], whole;
} spw_emulator;

static _Thread_local spw_emulator *spw_emulation;

/* The address sanitizer cannot follow a change of stacks. */
#define SPW_SWITCHES __attribute__((noinline, no_sanitize_address))

SPW_SWITCHES static void spw_coroutine(void);

SPW_SWITCHES static void spw_enter(spw_emulator *emulator, uint32_t thread)
{
    emulator->current = thread;
    if (emulator->started[thread])
        __builtin_longjmp(emulator->resume[thread], 1);
    emulator->started[thread] = true;
    ucontext_t fresh;
    getcontext(&fresh);
    fresh.uc_stack.ss_sp = emulator->stacks + thread * SPW_COROUTINE_STACK;
    fresh.uc_stack.ss_size = SPW_COROUTINE_STACK;
    fresh.uc_link = &emulator->home;
    makecontext(&fresh, spw_coroutine, 0);
    setcontext(&fresh);
}

SPW_SWITCHES static void spw_switch(void)
{
    spw_emulator *emulator = spw_emulation;
    if (emulator->switches++ > 2 * SPW_COROUTINES) {
        fputs("spillway: only some lanes of a wide step reached a barrier, a reduction, a push or "
              "a keep\n",
              stderr);
        abort();
    }
    if (__builtin_setjmp(emulator->resume[emulator->current]) == 0)
        spw_enter(emulator, (emulator->current + 1) % SPW_COROUTINES);
}

/* The last thread to end returns, and so leads home. */
SPW_SWITCHES static void spw_coroutine(void)
{
    spw_emulator *emulator = spw_emulation;
    emulator->body(emulator->launch, emulator->block, emulator->current, emulator->shared);
    emulator->switches = 0;
    if (++emulator->ended < SPW_COROUTINES)
        for (;;)
            spw_switch();
}

/* Waits for `size` threads, and gives the value of each. */
static const uint32_t *spw_meet(spw_meeting *meeting, uint32_t size, uint32_t value)
{
    uint32_t generation = meeting->generation;
    uint32_t *values = meeting->values[generation % 2];
    values[spw_emulation->current % size] = value;
    spw_emulation->switches = 0;
    if (++meeting->arrived == size) {
        meeting->arrived = 0;
        meeting->generation++;
    }
    do
        spw_switch();
    while (meeting->generation == generation);
    return values;
}

static const uint32_t *spw_meet_warp(uint32_t value)
{
    return spw_meet(&spw_emulation->warps[spw_emulation->current / SPW_LANES], SPW_LANES, value);
}

static uint32_t spw_ballot(bool value)
{
    const uint32_t *values = spw_meet_warp(value);
    uint32_t votes = 0;
    for (uint32_t lane = 0; lane < SPW_LANES; lane++)
        votes |= values[lane] << lane;
    return votes;
}

static uint32_t spw_shuffle(uint32_t value, uint32_t lane)
{
    return spw_meet_warp(value)[lane % SPW_LANES];
}

static void spw_sync_warp(void)
{
    spw_meet_warp(0);
}

static bool spw_sync_block(bool value)
{
    const uint32_t *values = spw_meet(&spw_emulation->whole, SPW_COROUTINES, value);
    for (uint32_t thread = 0; thread < SPW_COROUTINES; thread++)
        value |= values[thread] != 0;
    return value;
}

/* The other warp of the block may be busy, so this one never sleeps. */
static void spw_rest(uint32_t looks, bool first_choice)
{
    (void)first_choice;
    if (spw_emulation->current == 0 && looks % 16 == 0)
        spw_rest_thread(0);
}

SPW_SWITCHES static void spw_run_block(spw_thread_body *body, const spw_launch *launch,
                                       uint32_t block, void *shared)
{
    const size_t size = SPW_COROUTINES * SPW_COROUTINE_STACK;
    spw_emulator emulator = {.body = body, .launch = launch, .shared = shared, .block = block};
    emulator.stacks = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (emulator.stacks == MAP_FAILED) {
        perror("spillway: no memory for the stacks of emulated lanes");
        abort();
    }
    spw_emulation = &emulator;
    getcontext(&emulator.home);
    if (spw_emulation->ended == 0)
        spw_enter(spw_emulation, 0);
    munmap(spw_emulation->stacks, size);
    spw_emulation = NULL;
}

#endif
