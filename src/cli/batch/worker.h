/* The worker: a process that makes a rank's runs, several at once in threads. A step that faults
 * ruins the CUDA context, and a host part can crash, so the rank itself stays out of it. */
#ifndef CLI_BATCH_WORKER_H
#define CLI_BATCH_WORKER_H

#include "cli/batch/letter.h"
#include "cli/command.h"

/* The worker is `spillway batch-worker`, with the batch's own arguments and this descriptor. It
 * reads its terms there, and then answers each order with news, until the descriptor is closed. */
enum {
    WORKER_SOCKET = 3
};

typedef struct {
    rank_place place;
    uint32_t runs, searches; /* at once */
    double patience_seconds; /* 0 for no limit */
    bool quiet;
} worker_terms;

CHECKED bool worker_execute(invocation *call, failure *error);

/* Collective. Makes the run that is ordered, with the batch's `options` as its defaults, and adds
 * the news to the bag. Only rank 0's has a summary. */
void worker_run(cluster *ranks, const arguments *options, const letter *order, mailbag *news);

#endif
