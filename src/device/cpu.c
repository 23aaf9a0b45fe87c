/* The CPU as a device: a thread for each block, and plain memory. */
#include "device/device.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/machine.h"
#include "base/units.h"
#include "device/faults.h"

/* Steps keep their items and arrays on the stack, and sanitizers multiply that. */
#define THREAD_STACK_BYTES (16 * MIB)

typedef struct cpu cpu;

typedef struct {
    cpu *owner;
    pthread_t id;
    uint32_t block;
    void *shared;
} cpu_thread;

struct cpu {
    device base;
    uint64_t memory_limit;
    cpu_thread *threads;
    uint32_t thread_count;

    library step;
    void (*work)(const spw_launch *launch, uint32_t block, void *shared);
    spw_build build;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t started, ended;
    spw_launch launch;
    uint64_t launches;
    uint32_t blocks, running;
    double began_at, ended_at; /* of the latest launch */
    int fault;                 /* the signal that a step died of */
    bool closing;
};

static void work_on_block(void *argument)
{
    cpu_thread *thread = argument;
    thread->owner->work(&thread->owner->launch, thread->block, thread->shared);
}

static void *serve_launches(void *argument)
{
    cpu_thread *thread = argument;
    cpu *self = thread->owner;
    uint64_t served = 0;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        if (served == self->launches || thread->block >= self->blocks) {
            pthread_cond_wait(&self->started, &self->lock);
            continue;
        }
        served = self->launches;
        pthread_mutex_unlock(&self->lock);
        int fault = faults_run_guarded(work_on_block, thread);
        pthread_mutex_lock(&self->lock);
        if (fault != 0) {
            self->fault = fault;
            __atomic_store_n(&self->launch.control->stop, 1, __ATOMIC_RELAXED);
        }
        if (--self->running == 0) {
            self->ended_at = clock_now();
            pthread_cond_signal(&self->ended);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void unload(cpu *self)
{
    for (uint32_t i = 0; i < self->thread_count; i++) {
        if (self->threads[i].shared != NULL)
            munmap(self->threads[i].shared, self->build.shared_bytes);
        self->threads[i].shared = NULL;
    }
    library_unload(&self->step);
}

static bool cpu_load(device *base, const step_code *code, const step_tuning *tuning,
                     spw_build *build, uint32_t *most_workers, failure *error)
{
    (void)tuning;
    cpu *self = (cpu *)base;
    unload(self);
    TRY(library_load(&self->step, "the compiled step", code->bytes, code->size, error));
    void (*describe)(spw_build *) = NULL;
    *(void **)&describe = library_find(&self->step, "spw_describe");
    *(void **)&self->work = library_find(&self->step, "spw_work");
    if (describe == NULL || self->work == NULL)
        return FAIL(error, "the compiled step lacks the scheduler");

    self->build = (spw_build){0};
    describe(&self->build);
    for (uint32_t i = 0; i < self->thread_count; i++) {
        self->threads[i].shared = device_map_memory(self->build.shared_bytes);
        if (self->threads[i].shared == NULL)
            return FAIL(error, "no host memory for the workers");
    }
    *build = self->build;
    *most_workers = self->thread_count * build->block_workers;
    return true;
}

static void cpu_read_memory(device *base, uint64_t *free_bytes, uint64_t *total_bytes)
{
    cpu *self = (cpu *)base;
    uint64_t available = machine_memory_available();
    *total_bytes = self->memory_limit;
    *free_bytes =
        LESSER(available, self->memory_limit - LESSER(self->memory_limit, base->allocated));
}

static void *cpu_allocate(device *base, size_t size)
{
    (void)base;
    return device_map_memory(size);
}

static void cpu_release(device *base, void *memory, size_t size)
{
    (void)base;
    munmap(memory, size);
}

static bool cpu_pin(device *base, void *memory, size_t size)
{
    (void)base;
    (void)memory;
    (void)size;
    return true;
}

static void cpu_unpin(device *base, void *memory)
{
    (void)base;
    (void)memory;
}

static void cpu_copy(device *base, copy_direction direction, void *to, const void *from,
                     size_t size)
{
    (void)base;
    (void)direction;
    memcpy(to, from, size);
}

static bool cpu_finish_copies(device *base, failure *error)
{
    (void)base;
    (void)error;
    return true;
}

static bool cpu_start(device *base, const spw_launch *launch, failure *error)
{
    (void)error;
    cpu *self = (cpu *)base;
    pthread_mutex_lock(&self->lock);
    self->launch = *launch;
    self->blocks = (launch->workers + self->build.block_workers - 1) / self->build.block_workers;
    self->running = self->blocks;
    self->launches++;
    self->began_at = clock_now();
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->started);
    return true;
}

static uint32_t cpu_peek(device *base, const uint32_t *word)
{
    (void)base;
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
static void cpu_poke(device *base, uint32_t *word, uint32_t value)
{
    (void)base;
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

static bool cpu_wait(device *base, double seconds, bool *ended, failure *error)
{
    cpu *self = (cpu *)base;
    struct timespec until = clock_deadline(CLOCK_MONOTONIC, seconds);
    pthread_mutex_lock(&self->lock);
    if (self->running > 0 && seconds > 0)
        pthread_cond_timedwait(&self->ended, &self->lock, &until);
    *ended = self->running == 0;
    int fault = self->fault;
    pthread_mutex_unlock(&self->lock);
    return fault == 0 ||
           FAIL(error, "a step crashed: %s; `spillway check` can find the line", strsignal(fault));
}

static double cpu_time_launch(device *base)
{
    const cpu *self = (cpu *)base;
    return self->ended_at - self->began_at;
}

static void cpu_close(device *base)
{
    cpu *self = (cpu *)base;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->started);
    pthread_mutex_unlock(&self->lock);
    for (uint32_t i = 0; i < self->thread_count; i++)
        pthread_join(self->threads[i].id, NULL);
    unload(self);
    free(self->threads);
    free(self);
}

static const device_methods cpu_methods = {
    .load = cpu_load,
    .read_memory = cpu_read_memory,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .pin = cpu_pin,
    .unpin = cpu_unpin,
    .copy = cpu_copy,
    .finish_copies = cpu_finish_copies,
    .start = cpu_start,
    .peek = cpu_peek,
    .poke = cpu_poke,
    .wait = cpu_wait,
    .time_launch = cpu_time_launch,
    .close = cpu_close,
};

void device_identify_cpu(device_identity *identity)
{
    core_set cores = machine_cores();
    *identity = (device_identity){
        .name = "CPU",
        .backend = BACKEND_CPU,
        .processors = cores.count,
        .memory = machine_memory_limit(),
    };
    snprintf(identity->uuid, sizeof identity->uuid, "cores-%08x", cores.checksum);
}

static int start_threads(cpu *self, uint32_t count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int cause = 0;
    while (cause == 0 && self->thread_count < count) {
        cpu_thread *thread = &self->threads[self->thread_count];
        *thread = (cpu_thread){.owner = self, .block = self->thread_count};
        cause = pthread_create(&thread->id, &attributes, serve_launches, thread);
        self->thread_count += cause == 0;
    }
    pthread_attr_destroy(&attributes);
    return cause;
}

bool device_open_cpu(const device_identity *identity, uint32_t threads, device **opened,
                     failure *error)
{
    cpu *self = alloc_zeroed(1, sizeof *self);
    self->base = (device){.methods = &cpu_methods, .identity = *identity};
    self->memory_limit = identity->memory;
    self->threads = alloc_zeroed(threads, sizeof *self->threads);

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->ended, &monotonic);
    pthread_cond_init(&self->started, NULL);
    pthread_mutex_init(&self->lock, NULL);

    int cause = start_threads(self, threads);
    if (cause != 0) {
        cpu_close(&self->base);
        return FAIL(error, "cannot start %u threads: %s; lower --threads", threads,
                    strerror(cause));
    }
    *opened = &self->base;
    return true;
}
