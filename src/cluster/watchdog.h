/* Times one wait for other ranks. */
#ifndef CLUSTER_WATCHDOG_H
#define CLUSTER_WATCHDOG_H

#include <stdbool.h>

typedef struct {
    double waited;     /* seconds */
    double last_check; /* on clock_now */
    bool has_warned;
} watchdog;

typedef enum {
    WATCHDOG_QUIET,
    WATCHDOG_WARN, /* once, at a tenth of the limit */
    WATCHDOG_ABORT
} watchdog_alarm;

watchdog watchdog_start(double now);

/* A `limit` of 0 is none. */
watchdog_alarm watchdog_check(watchdog *self, double now, double limit);

#endif
