#include "run/alarms.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/machine.h"
#include "run/run.h"

#define USUAL_INTERVAL_SECONDS 600.0

/* A smaller checkpoint says little about the rate of writing. */
#define LEAST_TIMED_BYTES (64 * MIB)

/* The margin before the job's end: several times the expected cost, and time to requeue. */
#define SAFETY_FACTOR 3.0
#define LEAVING_SECONDS 10.0

static atomic_int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

void run_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    /* A second Ctrl-C ends the process at once. Slurm repeats its own signals unasked. */
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

/* Slurm before 23.02 does not put the end in the environment. */
static bool ask_squeue(uint64_t *end)
{
    uint64_t job = 0;
    uint64_t task = 0;
    bool in_array = machine_number_in_variable("SLURM_ARRAY_JOB_ID", &job) &&
                    machine_number_in_variable("SLURM_ARRAY_TASK_ID", &task);
    if (!in_array && !machine_number_in_variable("SLURM_JOB_ID", &job))
        return false;
    char *command = alloc_format(
        "SLURM_TIME_FORMAT=%%s timeout 20 squeue -h -o %%e -j %s%s%s 2>/dev/null",
        units_decimal(job).text, in_array ? "_" : "", in_array ? units_decimal(task).text : "");
    FILE *answer = popen(command, "re"); // NOLINT(cert-env33-c): it holds only numbers
    free(command);
    if (answer == NULL)
        return false;
    char line[64] = "";
    *end = fgets(line, sizeof line, answer) == NULL ? 0 : strtoull(line, NULL, 10);
    pclose(answer);
    return *end > 0;
}

double alarms_ask_slurm(void)
{
    uint64_t end = 0;
    if (!machine_number_in_variable("SLURM_JOB_END_TIME", &end) && !ask_squeue(&end))
        return INFINITY;
    return (double)end - clock_date();
}

void alarms_init(alarms *self, double began, double time_limit, double interval, double job_seconds)
{
    *self = (alarms){
        .limit_at = time_limit > 0 ? began + time_limit : (double)INFINITY,
        .job_ends_at = clock_now() + job_seconds,
        .interval = interval > 0 ? interval : USUAL_INTERVAL_SECONDS,
        .bytes_a_second = CAUTIOUS_BYTES_A_SECOND,
    };
    self->checkpoint_at = clock_now() + self->interval;
}

void alarms_hasten_checkpoint(alarms *self, double seconds)
{
    self->checkpoint_at = fmin(self->checkpoint_at, clock_now() + seconds);
}

void alarms_postpone(alarms *self, double seconds)
{
    self->limit_at += seconds;
    self->checkpoint_at += seconds;
}

const char *alarms_reason_to_stop(const alarms *self, uint64_t unsaved_bytes)
{
    int number = caught_signal;
    if (number != 0)
        return number == SIGINT ? "Ctrl-C" : number == SIGTERM ? "SIGTERM" : "SIGUSR1";
    double now = clock_now();
    if (now >= self->limit_at)
        return "the time limit";
    double cost = fmax(self->checkpoint_seconds, (double)unsaved_bytes / self->bytes_a_second);
    return now + SAFETY_FACTOR * cost + LEAVING_SECONDS >= self->job_ends_at ? "the end of the job"
                                                                             : NULL;
}

void alarms_note_checkpoint(alarms *self, uint64_t bytes, double seconds)
{
    /* However slow checkpoints are, the search gets at least half of the time. */
    self->checkpoint_at = clock_now() + fmax(self->interval, seconds);
    self->checkpoint_seconds = seconds;
    if (bytes >= LEAST_TIMED_BYTES)
        self->bytes_a_second = (double)bytes / seconds;
}
