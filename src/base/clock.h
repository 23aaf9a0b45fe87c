#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

double clock_now(void);  /* seconds on a clock that never steps back */
double clock_date(void); /* seconds since 1970 */
void clock_sleep(double seconds);

/* So many seconds from now, for a timed wait on that clock. */
struct timespec clock_deadline(clockid_t clock, double seconds);

#endif
