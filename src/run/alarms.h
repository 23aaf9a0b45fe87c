/* The reasons for a run to checkpoint or stop: signals, its time limit, the end of the Slurm job,
 * and the checkpoint interval. Times are those of clock_now. */
#ifndef RUN_ALARMS_H
#define RUN_ALARMS_H

#include <stdint.h>

/* Until a large checkpoint has been timed, a busy shared file system is assumed. */
#define CAUTIOUS_BYTES_A_SECOND 100e6

typedef struct {
    double limit_at, job_ends_at; /* infinite if there is none */
    double interval, checkpoint_at;
    double checkpoint_seconds; /* what the last one took */
    double bytes_a_second;     /* at which checkpoints are written */
} alarms;

/* Seconds until Slurm ends this job; infinite outside a job, or in one without a limit. */
double alarms_ask_slurm(void);

/* `time_limit` counts from `began`. Zero means none, and for `interval` the default. */
void alarms_init(alarms *self, double began, double time_limit, double interval,
                 double job_seconds);

/* The next checkpoint is due within these seconds. */
void alarms_hasten_checkpoint(alarms *self, double seconds);

/* The run has waited for its turn, which counts for neither its time limit nor its checkpoints. */
void alarms_postpone(alarms *self, double seconds);

/* Why the run should stop now, given that it must first write `unsaved_bytes`; or NULL. */
const char *alarms_reason_to_stop(const alarms *self, uint64_t unsaved_bytes);

/* A checkpoint of this many bytes took these seconds, and has just ended. */
void alarms_note_checkpoint(alarms *self, uint64_t bytes, double seconds);

#endif
