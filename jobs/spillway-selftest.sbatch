#!/bin/bash
# Checks a site's GPU map, overflow between ranks, and scaling. Keep it beside spillway.sbatch.
#
#   sbatch --ntasks=8 --gpus-per-task=1 spillway-selftest.sbatch [WORKLOAD [OPTIONS]]
#
# Submit it from a folder that all nodes share. Scaling is measured on WORKLOAD, by default
# `queens -n 21`. The job's log gives each check, and the job fails if one does.
# SPILLWAY_LEAST_EFFICIENCY (default 80) is the percentage of perfect scaling that passes.
# SLURM_MPI_TYPE and SPILLWAY_LAUNCHER are as for spillway.sbatch.

#SBATCH --job-name=spillway-selftest
#SBATCH --time=20

# Slurm runs a copy of this script, and remembers where the original is.
folder=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
    sed -n '/^ *Command=/{s///; s|/[^/]*\.sbatch.*||p}')
# shellcheck source=spillway.sbatch
source "$folder/spillway.sbatch" || exit

# check WHAT COMMAND...
check() {
    if "${@:2}"; then
        echo "ok      $1"
    else
        echo "FAILED  $1"
        faults=$((faults + 1))
    fi
}

# run NAME RANKS COMMAND...: keeps the run's summary as NAME.json, and its messages as NAME.log.
run() {
    local files=$scratch/$1
    "${launcher[@]}" -n "$2" "${@:3}" --json -o "$files.h5" >"$files.json" 2>"$files.log" && return
    cat "$files.log" >&2
    leave $failed "FAILED: the run on $2 ranks; its files are in $scratch"
}

# field NAME KEY: a number or a word from a run's summary.
field() { sed -n "s/.*\"$2\": \"\{0,1\}\([^,\"}]*\).*/\1/p" "$scratch/$1.json"; }

answer() { grep -oE '"totals": [^}]*}|"digest": "[^"]*"' "$scratch/$1.json"; }

lacks() { ! grep -q "$@"; }

check_map() {
    run map "$ranks" spillway run queens -n 12 --keep
    cat "$scratch/map.log"
    check "the $ranks ranks are connected" [ "$(field map ranks)" = "$ranks" ]
    check "they run on GPUs" [ "$(field map backend)" = gpu ]
    check "no two share a GPU" lacks "shared by" "$scratch/map.log"
    check "the file that they write together is sound" spillway verify "$scratch/map.h5"
}

# Breadth first, a tree holds far more than every second rank is allowed to; the others have room.
check_overflow() {
    local tree=T1
    [[ $(field map backend) != gpu ]] || tree=T1L
    # shellcheck disable=SC2016 # each rank's own shell expands these
    local cramped='((${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID} % 2)) || set -- "$@" --device-memory 1M
                   exec spillway run "$@"'
    run alone 1 spillway run uts --tree $tree
    run overflow "$ranks" bash -c "$cramped" - uts --tree $tree --order breadth
    check "$(field overflow overflow) items overflow to other ranks" \
        [ "$(field overflow overflow)" -gt 0 ]
    check "the answer is that of one rank" [ "$(answer overflow)" = "$(answer alone)" ]
}

check_scaling() {
    local count=1 efficiency
    run scale-1 1 spillway run "$@"
    echo "        1 rank takes $(field scale-1 search) s"
    while ((count < ranks)); do
        count=$((2 * count < ranks ? 2 * count : ranks))
        run "scale-$count" $count spillway run "$@"
        efficiency=$(awk "BEGIN { printf \"%d\", 100 * $(field scale-1 search) / \
            ($count * $(field "scale-$count" search)) }")
        check "$count ranks take $(field "scale-$count" search) s: $efficiency% efficiency" \
            [ "$efficiency" -ge "${SPILLWAY_LEAST_EFFICIENCY:-80}" ]
        check "$count ranks give the same answer" [ "$(answer "scale-$count")" = "$(answer scale-1)" ]
    done
}

ranks=${SLURM_NTASKS:-1} faults=0
((ranks > 1)) || leave $wrong_usage "the self-test needs --ntasks=2 or more"
(($# > 0)) || set -- queens -n 21
scratch=$(mktemp -d "spillway-selftest-$SLURM_JOB_ID.XXXX") || exit

check_map
check_overflow
check_scaling "$@"

((faults == 0)) || leave $failed "$faults of the checks failed; the runs are in $scratch"
rm -r "$scratch"
say "all checks passed"
