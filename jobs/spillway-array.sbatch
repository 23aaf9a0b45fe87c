#!/bin/bash
# One run for each line of a list, each as spillway.sbatch would carry it. Keep the two in one folder.
#
#   sbatch --array=1-40 --gpus-per-task=1 --ntasks=1 spillway-array.sbatch LIST -o DIR
#
# Task N takes line N of LIST as the arguments of `spillway run`, and writes DIR/N.h5. Quotes group
# words and nothing is expanded. A task whose line is blank or starts with # does nothing. For runs
# of a few seconds each, `spillway batch` in one job is the better tool.

#SBATCH --job-name=spillway
#SBATCH --requeue
#SBATCH --open-mode=append

set -euo pipefail

refuse() {
    printf 'spillway job: %s\n' "$*" >&2
    exit 2
}

[[ $# == 3 && $2 == -o ]] || refuse "expected LIST -o DIR"
list=$1 results=$3 task=${SLURM_ARRAY_TASK_ID:-0}
((task > 0)) || refuse "submit this script with sbatch --array=1-N, for a list of N lines"
[[ -f $list && -r $list ]] || refuse "$list: cannot read the list"
mapfile -t lines < <(sed '1s/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g' "$list")
((task <= ${#lines[@]})) || refuse "$list: there is no line $task; use --array=1-${#lines[@]}"

line=${lines[task - 1]}
[[ ! $line =~ ^[[:space:]]*(#|$) ]] || exit 0
split=$(xargs printf '%s\n' <<<"$line") || refuse "$list:$task: a quote is not closed"
mapfile -t words <<<"$split"
mkdir -p -- "$results"

# Slurm runs a copy of this script, and remembers where the original is.
folder=$(scontrol show job "${SLURM_ARRAY_JOB_ID}_$task" |
    sed -n '/^ *Command=/{s///; s|/[^/]*\.sbatch.*||p}')

exec bash "$folder/spillway.sbatch" "${words[0]}" -o "$results/$task.h5" "${words[@]:1}"
