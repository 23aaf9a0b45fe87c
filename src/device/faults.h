/* Turns a crash in a workload's step into an error, as a GPU does. */
#ifndef DEVICE_FAULTS_H
#define DEVICE_FAULTS_H

/* Calls `function`, and returns 0, or the signal that it crashed with. Crashes elsewhere in the
 * process take their usual course. */
int faults_run_guarded(void (*function)(void *), void *argument);

#endif
