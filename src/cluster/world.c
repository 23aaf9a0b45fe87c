#include "cluster/world.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/launcher.h"

/* A wait sleeps for this fraction of its length so far, which is also the most that it overshoots,
 * within limits that keep it off the core and still let `tend` run often. */
static const double nap_fraction = 0.1;
static const double shortest_nap_seconds = 20e-6;
static const double longest_nap_seconds = 1e-3;

cluster *cluster_alone(void)
{
    cluster *self = alloc_zeroed(1, sizeof *self);
    self->size = 1;
    self->node_size = 1;
    self->node_ranks = alloc_zeroed(1, sizeof *self->node_ranks);
    return self;
}

static void start_mpi(cluster *self)
{
    /* hwloc would load the OpenCL drivers, and PoCL replaces the handlers of signals. */
    setenv("HWLOC_COMPONENTS", "-opencl", 0);
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    self->has_started_mpi = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &self->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self->size);

    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, self->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &self->node_rank);
    MPI_Comm_size(node, &self->node_size);
    self->node_ranks = alloc_resize(self->node_ranks, (size_t)self->node_size, sizeof(int));
    MPI_Allgather(&self->rank, 1, MPI_INT, self->node_ranks, 1, MPI_INT, node);
    MPI_Comm_free(&node);
}

bool cluster_open(cluster **opened, failure *error)
{
    bool needs_mpi = false;
    *opened = NULL;
    TRY(launcher_detect(&needs_mpi, error));
    cluster *self = cluster_alone();
    if (needs_mpi)
        start_mpi(self);
    if (!launcher_check_size(self->size, error)) {
        cluster_close(self);
        return false;
    }
    *opened = self;
    return true;
}

void cluster_close(cluster *self)
{
    if (self == NULL)
        return;
    if (self->has_started_mpi)
        MPI_Finalize();
    free(self->node_ranks);
    free(self);
}

int cluster_rank(const cluster *self)
{
    return self->rank;
}

int cluster_size(const cluster *self)
{
    return self->size;
}

int cluster_node_rank(const cluster *self)
{
    return self->node_rank;
}

int cluster_node_size(const cluster *self)
{
    return self->node_size;
}

const char *cluster_library(void)
{
    static _Thread_local char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}

void cluster_set_stall_limit(cluster *self, double seconds)
{
    self->stall_limit = seconds;
}

void cluster_while_waiting(cluster *self, void (*tend)(void *), void *argument)
{
    self->tend = tend;
    self->tend_argument = argument;
}

void world_watch(const cluster *self, watchdog *wait, double now, awaited cause)
{
    watchdog_alarm alarm = watchdog_check(wait, now, self->stall_limit);
    if (alarm == WATCHDOG_QUIET)
        return;
    char whom[32] = "other ranks";
    if (cause.rank != UNKNOWN_RANK)
        snprintf(whom, sizeof whom, "rank %d", cause.rank);
    log_warning(
        "rank %d has been waiting %.1f s for %s (%s)%s", self->rank, wait->waited, whom, cause.what,
        alarm == WATCHDOG_ABORT ? "; ending the stalled job, whose last checkpoint stands" : "");
    if (alarm == WATCHDOG_ABORT)
        MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
}

bool world_is_complete(MPI_Request *request)
{
    int complete = 0;
    MPI_Test(request, &complete, MPI_STATUS_IGNORE);
    return complete;
}

void world_wait(cluster *self, MPI_Request *request, awaited cause)
{
    watchdog wait = watchdog_start(clock_now());
    while (!world_is_complete(request)) {
        if (self->tend != NULL)
            self->tend(self->tend_argument);
        world_watch(self, &wait, clock_now(), cause);
        double nap = GREATER(nap_fraction * wait.waited, shortest_nap_seconds);
        clock_sleep(LESSER(nap, longest_nap_seconds));
    }
}
