/* What this node offers this job. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* The host memory that all of the job's ranks on this node may use: the least of what is installed,
 * the limits of the process's control groups, and Slurm's allocation. */
uint64_t machine_memory_limit(void);

/* What the kernel could hand out now without swapping. */
uint64_t machine_memory_available(void);

typedef struct {
    uint32_t count;
    uint32_t checksum; /* of which they are */
} core_set;

/* The cores that this process may run on. */
core_set machine_cores(void);

/* The number at the start of a file, or in an environment variable. False if there is none. */
bool machine_number_in_file(const char *path, uint64_t *number);
bool machine_number_in_variable(const char *name, uint64_t *number);

#endif
