#include "cluster/launcher.h"

#include <stdlib.h>

#include "base/log.h"

#define REMEDY "start them with `srun --mpi=pmix`, or with Open MPI's mpirun"

/* -1 if it is not set. */
static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text == NULL ? -1 : strtol(text, NULL, 10);
}

/* -1 if no launcher says. mpirun comes first: inside a job its ranks inherit the variables of the
 * step that started its daemons. SLURM_NTASKS is no evidence, since a batch script has it too. */
static long processes_started(void)
{
    long count = number_in("OMPI_COMM_WORLD_SIZE");
    if (count < 0)
        count = number_in("PMI_SIZE");
    if (count < 0)
        count = number_in("SLURM_STEP_NUM_TASKS");
    return count;
}

static bool refuse_unconnected(failure *error)
{
    return REFUSE(error,
                  "the launcher started %ld processes that MPI cannot connect, and each would run "
                  "the whole job alone; " REMEDY,
                  processes_started());
}

bool launcher_detect(bool *needs_mpi, failure *error)
{
    long started = processes_started();
    bool has_pmix = number_in("PMIX_RANK") >= 0 || number_in("OMPI_COMM_WORLD_SIZE") >= 0;
    *needs_mpi = started > 1 || (started < 0 && has_pmix);
    if (!*needs_mpi || has_pmix)
        return true;
    long pmi_rank = number_in("PMI_RANK");
    if (pmi_rank < 0)
        return refuse_unconnected(error);
    /* Some builds of Open MPI 4 speak PMI. The others abort in MPI_Init, so speak first. */
    if (pmi_rank == 0)
        log_warning("the ranks were started without PMIx; if MPI fails to start, " REMEDY);
    return true;
}

bool launcher_check_size(int size, failure *error)
{
    return size > 1 || processes_started() <= 1 || refuse_unconnected(error);
}
