#include "cluster/watchdog.h"

#include "base/alloc.h"

/* A longer gap between checks means that this rank was away or suspended, which is not waiting. */
static const double longest_gap_seconds = 0.5;

static const double warning_fraction = 0.1;

watchdog watchdog_start(double now)
{
    return (watchdog){.last_check = now};
}

watchdog_alarm watchdog_check(watchdog *self, double now, double limit)
{
    self->waited += LESSER(now - self->last_check, longest_gap_seconds);
    self->last_check = now;
    if (limit <= 0)
        return WATCHDOG_QUIET;
    if (self->waited >= limit)
        return WATCHDOG_ABORT;
    if (self->has_warned || self->waited < warning_fraction * limit)
        return WATCHDOG_QUIET;
    self->has_warned = true;
    return WATCHDOG_WARN;
}
