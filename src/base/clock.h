#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

double clock_now(void);  /* seconds on a clock that never steps back */
double clock_date(void); /* seconds since 1970 */
void clock_sleep(double seconds);

#endif
