#include "run/warm_up.h"

#include <errno.h>

#include "base/clock.h"
#include "run/placement.h"

/* A set-up that ends sooner has little to gain, and if it refuses, it should not wait for a GPU. */
#define PATIENCE_SECONDS 0.01

static void *start_if_slow(void *argument)
{
    warm_up *self = argument;
    struct timespec until = clock_deadline(CLOCK_REALTIME, PATIENCE_SECONDS);
    if (sem_timedwait(&self->over, &until) != 0 && errno == ETIMEDOUT)
        placement_start_gpu(self->node_rank);
    return NULL;
}

void warm_up_begin(warm_up *self, const cluster *ranks, const run_options *options)
{
    /* A batch keeps its devices open. */
    if (options->slot != NULL ||
        (options->backend != BACKEND_AUTO && options->backend != BACKEND_GPU))
        return;
    self->node_rank = (uint32_t)cluster_node_rank(ranks);
    sem_init(&self->over, 0, 0);
    self->running = pthread_create(&self->thread, NULL, start_if_slow, self) == 0;
}

void warm_up_end(warm_up *self)
{
    if (!self->running)
        return;
    sem_post(&self->over);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->over);
    self->running = false;
}
