#!/bin/bash
# spillway.sbatch, for sites where srun cannot start Open MPI programs. Keep the two in one folder.
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gres=gpu:4 spillway-mpirun.sbatch WORKLOAD ... -o FILE.h5
#
# Ask for GPUs with --gres: under --gpus-per-task, the ranks that mpirun starts on another node all
# see one and the same GPU. On scancel or preemption mpirun leaves the ranks a second or two, so the
# work since the last periodic checkpoint may be done again.

#SBATCH --job-name=spillway
#SBATCH --requeue
#SBATCH --open-mode=append

set -euo pipefail

# Slurm runs a copy of this script, and remembers where the original is.
folder=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
    sed -n '/^ *Command=/{s///; s|/[^/]*\.sbatch.*||p}')

SPILLWAY_LAUNCHER=mpirun exec bash "$folder/spillway.sbatch" "$@"
