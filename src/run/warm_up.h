/* Starts this rank's GPU while the problem is still being read, since each takes some tenths of a
 * second. Whatever goes wrong here, placement_open meets again and reports. */
#ifndef RUN_WARM_UP_H
#define RUN_WARM_UP_H

#include <pthread.h>
#include <semaphore.h>

#include "run/run.h"

typedef struct {
    pthread_t thread;
    sem_t over;
    uint32_t node_rank;
    bool running;
} warm_up;

void warm_up_begin(warm_up *self, const cluster *ranks, const run_options *options);

/* Waits for a start that is under way. Does nothing to a zeroed warm_up. */
void warm_up_end(warm_up *self);

#endif
