#!/bin/bash
# Carries one run across time limits and preemption until it is finished.
#
#   sbatch [SBATCH OPTIONS] spillway.sbatch WORKLOAD [OPTIONS] -o FILE.h5
#   sbatch --ntasks=8 --gpus-per-task=1 --time=24:00:00 spillway.sbatch queens -n 24 -o q24.h5
#
# `spillway` must be on PATH. It finds the job's end time by itself, and stops in time with status
# 75; this script then requeues the job. It does not after scancel, `spillway stop`, a failure, or
# an allocation that made no progress. Submit the same command again to continue from any of those.
#
# SLURM_MPI_TYPE is srun's --mpi (default pmix). SPILLWAY_LAUNCHER=mpirun uses mpirun instead.

#SBATCH --job-name=spillway
#SBATCH --requeue
#SBATCH --open-mode=append

set -uo pipefail

readonly failed=1 wrong_usage=2 stopped=75

say() { printf 'spillway job: %s\n' "$*" >&2; }

# leave STATUS MESSAGE...
leave() {
    say "${@:2}"
    exit "$1"
}

find_output() {
    output=
    while (($# > 0)) && [[ $1 != -- ]]; do
        case $1 in
        -o) output=${2:-} ;;
        -o=*) output=${1#-o=} ;;
        -o*) output=${1#-o} ;;
        esac
        shift
    done
}

choose_launcher() {
    case ${SPILLWAY_LAUNCHER:-srun} in
    srun)
        export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmix}
        # From Slurm 22.05 to 23.11, srun does not inherit --cpus-per-task.
        launcher=(srun ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"})
        ;;
    mpirun)
        # By default mpirun would give all the threads of a rank one core.
        launcher=(mpirun --bind-to none)
        # An OpenCL driver that hwloc loads into mpirun can swallow SIGUSR1.
        export HWLOC_COMPONENTS=${HWLOC_COMPONENTS:--opencl}
        ;;
    *) leave $wrong_usage "SPILLWAY_LAUNCHER is \"$SPILLWAY_LAUNCHER\"; expected srun or mpirun" ;;
    esac
}

# Prints the count of steps in the last commit; nothing if there is none. A run that was killed can
# seem alive for a while, with figures that it never committed.
committed_steps() {
    spillway status "$output" --json 2>/dev/null | grep -v '^{"status": "running"' |
        grep -o '"steps": [1-9][0-9]*'
}

# Both launchers pass SIGUSR1 on to the ranks. mpirun would answer SIGTERM by killing them.
ask_to_stop() {
    interrupted=1
    [[ -z $launcher_pid ]] || kill -USR1 "$launcher_pid" 2>/dev/null
}

# Sets `status`. The shell runs a trap only while it is in `wait`, which then returns early.
launch() {
    "${launcher[@]}" spillway run "$1" --resume "${@:2}" &
    launcher_pid=$!
    interrupted=1
    while ((interrupted)); do
        interrupted=0
        wait "$launcher_pid"
        status=$?
    done
    launcher_pid=
}

# job_field NAME: what the controller says of this job.
job_field() {
    scontrol show job "$job" | grep -m 1 -o " $1=[^ ]*" | cut -d = -f 2
}

# Leaves, unless the job should have another allocation.
judge() {
    ((status != 0)) || exit 0
    if ((status == stopped)) && [[ -e $output.parts/stopped-on-request ]]; then
        leave $stopped "\"spillway stop\" ended the run, so the job is not requeued"
    elif [[ $(job_field Reason) == TimeLimit ]]; then
        say "the time limit came before the run had stopped"
    elif ((terminated)) || [[ $(job_field JobState) != RUNNING ]]; then
        # Slurm itself requeues a job that it ends for preemption.
        leave $stopped "the job was cancelled or preempted; $output can be resumed"
    elif [[ $(job_field PreemptTime) == [0-9]* ]]; then
        # Before 24.05, Slurm does not requeue a job that leaves within its grace time.
        return
    elif ((status != stopped)); then
        leave "$status" "the run failed with status $status, so the job is not requeued"
    fi
    local steps
    steps=$(committed_steps)
    [[ -n $steps && $steps != "$steps_before" ]] ||
        leave $failed "this allocation made no progress, so the job is not requeued;" \
            "give it more time"
}

carry() {
    find_output "$@"
    [[ -n $output ]] || leave $wrong_usage "expected WORKLOAD [OPTIONS] -o FILE.h5"

    # One task of an array has the array's own number, which would requeue them all.
    job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
    job=${job:-$SLURM_JOB_ID}

    say "job $job, allocation $((${SLURM_RESTART_COUNT:-0} + 1)), $(date)"
    steps_before=$(committed_steps)
    launcher_pid='' terminated=0
    trap ask_to_stop USR1
    trap 'terminated=1; ask_to_stop' TERM
    launch "$@"
    judge

    say "requeueing the job"
    scontrol requeue "$job" || say "Slurm refused; submit the same command again to continue"
    exit $stopped
}

[[ -n ${SLURM_JOB_ID:-} ]] || leave $wrong_usage "submit this script with sbatch"
command -v spillway >/dev/null || leave $wrong_usage "spillway is not on PATH"
choose_launcher

# The self-test reads this file only for what is above.
[[ ${BASH_SOURCE[0]} != "$0" ]] || carry "$@"
