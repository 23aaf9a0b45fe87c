/* The other side of kernels/spillway/host.h: what stands behind an spw_host.
 *
 * To call code that uses the host API, as a test of a reader does:
 *
 *     problem made = {0};
 *     spw_host host = {.problem = &made, .changes = &made};
 *     bool accepted = host_call(&host, read_graph, &path, &error);
 */
#ifndef WORKLOAD_HOST_H
#define WORKLOAD_HOST_H

#include <setjmp.h>
#include <stdio.h>

#include "base/outcome.h"

typedef struct host_pool host_pool;

struct spw_host {
    /* The caller sets those that the code needs, and leaves the rest zero. */
    const spw_option *options;
    const problem *problem;
    problem *changes;           /* the same problem; NULL in spw_present, which only reads it */
    const run_outcome *outcome; /* NULL in spw_setup */
    const spw_shape *shape;
    FILE *stream; /* for spw_print; NULL is stderr */

    double read_at; /* by clock_now, when a file was last read from */

    failure *error;
    jmp_buf refused;
    void *blocks; /* from spw_alloc, in a tree of tsearch */
    LIST(spw_file *) files;
    host_pool *pool; /* NULL until spw_parallel is called */
};

/* Calls `function`, then releases the memory, files and threads that it left.
 * False if it refused. */
CHECKED bool host_call(spw_host *host, void (*function)(spw_host *host, void *argument),
                       void *argument, failure *error);

/* For the functions of the API. */

/* Refuses the run for a mistake in the workload's code, naming the workload and its call. */
_Noreturn void host_misuse(spw_host *host, const char *call, const char *format, ...)
    PRINTF_LIKE(3);

/* Takes memory of spw_alloc out of the host's care, for the caller to free. */
void host_disown(spw_host *host, void *memory, const char *call);

/* Within a pass of spw_parallel, ends that part and leaves the refusal for later. Else returns. */
void host_refuse_part(const char *message);

void host_close_pool(spw_host *host);

/* The bytes that a table of this size takes among the others. */
size_t host_table_room(size_t size);

#endif
