/* The threads behind spw_parallel. They wait between its calls: in a virtual machine, starting 16
 * takes over ten times as long as waking them, and as long as many a pass does. */
#include "workload/host.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/machine.h"

struct host_pool {
    pthread_t helpers[SPW_MOST_THREADS - 1];
    uint32_t helper_count;
    sem_t called, finished; /* each is posted once for each helper that takes part */

    void (*pass)(spw_part); /* NULL sends the helpers home */
    void *subject;
    uint32_t count;
    _Atomic uint64_t parts_taken;
    _Atomic uint32_t threads_joined;

    pthread_mutex_t lock;
    uint32_t refusing_part; /* the first in order, so the same for any number of threads */
    char *refusal;
};

typedef struct {
    host_pool *pool;
    uint32_t index;
    jmp_buf refused;
} running_part;

static _Thread_local running_part *own_part;

uint32_t spw_threads(spw_host *host)
{
    (void)host;
    return LESSER(machine_cores().count, SPW_MOST_THREADS);
}

void host_refuse_part(const char *message)
{
    if (own_part == NULL)
        return;
    host_pool *self = own_part->pool;
    self->parts_taken = self->count;
    pthread_mutex_lock(&self->lock);
    if (self->refusal == NULL || own_part->index < self->refusing_part) {
        free(self->refusal);
        self->refusal = alloc_format("%s", message);
        self->refusing_part = own_part->index;
    }
    pthread_mutex_unlock(&self->lock);
    longjmp(own_part->refused, 1);
}

static void run_part(host_pool *self, uint32_t index, uint32_t thread)
{
    running_part running = {.pool = self, .index = index};
    own_part = &running;
    if (setjmp(running.refused) == 0)
        self->pass((spw_part){self->subject, index, self->count, thread});
    own_part = NULL;
}

static void take_parts(host_pool *self)
{
    uint32_t thread = self->threads_joined++;
    for (uint64_t index = self->parts_taken++; index < self->count; index = self->parts_taken++)
        run_part(self, (uint32_t)index, thread);
}

/* A signal ends the wait early. */
static void await(sem_t *event)
{
    while (sem_wait(event) != 0)
        continue;
}

static void *help(void *pool)
{
    host_pool *self = pool;
    for (await(&self->called); self->pass != NULL; await(&self->called)) {
        take_parts(self);
        sem_post(&self->finished);
    }
    return NULL;
}

static host_pool *open_pool(void)
{
    host_pool *self = alloc_zeroed(1, sizeof *self);
    sem_init(&self->called, 0, 0);
    sem_init(&self->finished, 0, 0);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

/* Gives how many of those wanted there are. The parts of one that does not start go to the rest. */
static uint32_t start_helpers(host_pool *self, uint32_t wanted)
{
    while (self->helper_count < wanted &&
           pthread_create(&self->helpers[self->helper_count], NULL, help, self) == 0)
        self->helper_count++;
    return LESSER(wanted, self->helper_count);
}

void spw_parallel(spw_host *host, void (*pass)(spw_part part), void *subject, uint32_t count,
                  uint32_t threads)
{
    if (threads == 0 || threads > SPW_MOST_THREADS)
        host_misuse(host, __func__, "it takes 1 to %u threads, not %u", SPW_MOST_THREADS, threads);
    if (own_part != NULL)
        host_misuse(host, __func__, "a pass cannot call it");
    if (count == 0)
        return;
    if (host->pool == NULL)
        host->pool = open_pool();
    host_pool *self = host->pool;
    self->pass = pass;
    self->subject = subject;
    self->count = count;
    self->parts_taken = 0;
    self->threads_joined = 0;

    uint32_t helpers = start_helpers(self, LESSER(threads, count) - 1);
    for (uint32_t i = 0; i < helpers; i++)
        sem_post(&self->called);
    take_parts(self);
    for (uint32_t i = 0; i < helpers; i++)
        await(&self->finished);
    if (self->refusal != NULL)
        spw_refuse(host, "%s", self->refusal);
}

void host_close_pool(spw_host *host)
{
    host_pool *self = host->pool;
    if (self == NULL)
        return;
    self->pass = NULL;
    for (uint32_t i = 0; i < self->helper_count; i++)
        sem_post(&self->called);
    for (uint32_t i = 0; i < self->helper_count; i++)
        pthread_join(self->helpers[i], NULL);
    sem_destroy(&self->called);
    sem_destroy(&self->finished);
    pthread_mutex_destroy(&self->lock);
    free(self->refusal);
    free(self);
    host->pool = NULL;
}
