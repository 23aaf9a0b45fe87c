/* A rank's hold on its worker, which it starts at the first order and again after a fault. */
#ifndef CLI_BATCH_KEEPER_H
#define CLI_BATCH_KEEPER_H

#include <sys/types.h>

#include "cli/batch/worker.h"

/* Starts as zeros but for `call` and `terms`. */
typedef struct {
    const invocation *call;
    worker_terms terms;
    pid_t process; /* 0 while there is no worker */
    int socket;
    failure trouble; /* why one could not be started */
} keeper;

void keeper_order(keeper *self, const letter *order);

/* Has the worker's runs checkpoint and stop. It must then get no more orders before keeper_end. */
void keeper_stop(keeper *self);

/* Waits up to `seconds` for news, and adds what there is. After NEWS_WORKER_LOST, nothing more is
 * heard of the runs that were under way. */
void keeper_collect(keeper *self, double seconds, mailbag *news);

/* Lets an idle worker go, and waits until the device is free. */
void keeper_end(keeper *self);

#endif
