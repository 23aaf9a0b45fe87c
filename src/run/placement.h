/* Gives each rank its device, and each device the compiled step. All calls are collective. */
#ifndef RUN_PLACEMENT_H
#define RUN_PLACEMENT_H

#include "run/run.h"
#include "run/search.h"

/* Opens nothing. Rank 0 prints the map, once in the life of the process. Refuses ranks that would
 * share a GPU while another of the job's is idle. */
CHECKED bool placement_survey(cluster *ranks, backend_kind backend, rank_place *place,
                              failure *error);

/* The same, and opens the device. That of a run with a slot belongs to the slot. */
CHECKED bool placement_open(cluster *ranks, const run_options *options, device **opened,
                            memory_budget *budget, failure *error);

/* Not collective. Starts the GPU that placement_open would choose, if any, so that it opens soon.
 */
void placement_start_gpu(uint32_t node_rank);

/* Not collective. */
step_target placement_target(const device *processor, const problem *source,
                             const step_tuning *tuning);

/* Loads the problem's step on `step->device`. One rank compiles for all that have the same kind.
 * What `tuning` leaves unset is as `spillway tune` found best, if it was run. */
CHECKED bool placement_load(cluster *ranks, const problem *source, const step_tuning *tuning,
                            loaded_step *step, failure *error);

#endif
