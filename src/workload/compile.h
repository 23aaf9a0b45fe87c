/* Compiles a problem's step together with the scheduler, for one kind of processor.
 * kernels/scheduler/launch.h lists what the scheduler expects to be defined. */
#ifndef WORKLOAD_COMPILE_H
#define WORKLOAD_COMPILE_H

#include "base/problem.h"
#include "base/target.h"

/* Gives a cubin, or the bytes of a shared library, from the cache if they are there. Needs no GPU,
 * and no workload module: the source is in the problem. A source that does not compile is refused
 * with the compiler's messages, at the user's own lines. The caller frees `code->bytes`. */
CHECKED bool compile_step(const problem *source, const step_target *target, step_code *code,
                          failure *error);

#endif
