/* spillway.h: the one header that a workload includes.
 *
 * A workload is one C file in two parts:
 *
 *     #include <spillway.h>
 *     #if SPW_HOST
 *         the host part: unrestricted C, run once. It reads the options and the instance.
 *     #else
 *         the step part: compiled for the GPU or the CPU once the host part has run.
 *     #endif
 *
 * Types and SPW_INLINE functions that stand above the #if serve both parts.
 *
 * The step part must be C that is valid C++ too, because NVRTC compiles it: no compound literals,
 * no variable-length arrays, no implicit conversion from `void *`, and no malloc. Items and results
 * travel between processes as bytes, so they hold no pointers. */
#ifndef SPILLWAY_H
#define SPILLWAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if SPW_HOST
#include "spillway/host.h"
#include "spillway/intrinsics.h"
#elif defined(SPW_CHECKING)
#include "spillway/checking.h"
#else
#include "spillway/step.h"
#endif

#endif
