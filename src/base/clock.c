#include "base/clock.h"

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_date(void)
{
    return read_clock(CLOCK_REALTIME);
}

static struct timespec in_parts(double seconds)
{
    struct timespec parts = {.tv_sec = (time_t)seconds};
    parts.tv_nsec = (long)(1e9 * (seconds - (double)parts.tv_sec));
    return parts;
}

struct timespec clock_deadline(clockid_t clock, double seconds)
{
    return in_parts(read_clock(clock) + seconds);
}

void clock_sleep(double seconds)
{
    struct timespec span = in_parts(seconds);
    nanosleep(&span, NULL);
}
