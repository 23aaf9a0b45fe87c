/* The inside of a cluster, for the files that call MPI. Errors in MPI calls end the job, by MPI's
 * default handler. */
#ifndef CLUSTER_WORLD_H
#define CLUSTER_WORLD_H

#include <mpi.h>

#include "cluster/cluster.h"
#include "cluster/watchdog.h"

struct cluster {
    bool has_started_mpi;
    int rank, size;
    int node_rank, node_size;
    int *node_ranks;
    double stall_limit;
    void (*tend)(void *);
    void *tend_argument;
};

/* Tags of messages between two ranks. */
enum {
    TAG_GATHER,
    TAG_NOTE,
    TAG_PARCEL
};

enum {
    UNKNOWN_RANK = -1
};

/* What a rank waits for, and from whom. */
typedef struct {
    const char *what;
    int rank; /* or UNKNOWN_RANK */
} awaited;

/* Warns or aborts the job if the wait has lasted too long. */
void world_watch(const cluster *self, watchdog *wait, double now, awaited cause);

/* Tests a request, which becomes MPI_REQUEST_NULL if it is complete. */
bool world_is_complete(MPI_Request *request);

/* Completes a request without spinning, under the watchdog. */
void world_wait(cluster *self, MPI_Request *request, awaited cause);

#endif
