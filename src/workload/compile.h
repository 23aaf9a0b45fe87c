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

/* The same, but it always compiles, with warnings on. `*messages` is then all that the compiler
 * said, registers and spills included, or NULL if it did not run. The caller frees it. */
CHECKED bool compile_step_verbosely(const problem *source, const step_target *target,
                                    step_code *code, char **messages, failure *error);

/* The macros that precede the workload's file and scheduler/scheduler.h. The caller frees them. */
CHECKED bool compile_prelude(const problem *source, const step_target *target, char **prelude,
                             failure *error);

/* step_target.architecture for the CPU that this process runs on. */
uint32_t compile_cpu_architecture(void);

#endif
