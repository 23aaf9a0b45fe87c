/* What the environment says about how this process was started. */
#ifndef CLUSTER_LAUNCHER_H
#define CLUSTER_LAUNCHER_H

#include "base/error.h"

/* Whether it may be one of several ranks, and so must start MPI. Refuses when it is one of several
 * that MPI has no means to connect. */
CHECKED bool launcher_detect(bool *needs_mpi, failure *error);

/* Refuses if MPI has found no other ranks although the launcher started some. */
CHECKED bool launcher_check_size(int size, failure *error);

#endif
