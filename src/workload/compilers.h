/* The two compilers. */
#ifndef WORKLOAD_COMPILERS_H
#define WORKLOAD_COMPILERS_H

#include "workload/unit.h"

/* $SPILLWAY_CC, else cc, making a shared library. $SPILLWAY_CFLAGS follow a unit's flags. */
extern const unit_compiler host_compiler;

#define HOST_COMPILER_WARNINGS "-Wall -Wno-unused-function"

/* The words that start the host compiler. */
command_line host_compiler_command(void);

/* NVRTC, making a cubin. It is loaded when it first has to compile. */
extern const unit_compiler gpu_compiler;

#endif
