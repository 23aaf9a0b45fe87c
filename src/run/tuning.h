/* Tunings, and the cache's memory of the best one for a step and a kind of device. */
#ifndef RUN_TUNING_H
#define RUN_TUNING_H

#include "base/problem.h"
#include "base/target.h"

typedef struct {
    char text[128];
} tuning_text;

/* As --tuning takes it, or "default". */
tuning_text tuning_describe(const step_tuning *self);
bool tuning_equals(const step_tuning *one, const step_tuning *other);

/* Sets the members that are zero. */
void tuning_fill(step_tuning *self, const step_tuning *from);

/* A tuning is remembered for a workload's source, its constants and the sizes of its tables, a
 * target apart from its own tuning, and a device's name. It is all zeros if there is none. */
step_tuning tuning_recall(const problem *source, const step_target *target,
                          const char *device_name);
CHECKED bool tuning_remember(const problem *source, const step_target *target,
                             const char *device_name, failure *error);

#endif
