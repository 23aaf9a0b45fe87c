"""What the benchmarks share: running the program, and the CUDA tools beside them."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = str(Path(os.environ.get("SPILLWAY", HERE.parent / "build/spillway")).resolve())
MPIRUN = [os.environ.get("MPIRUN", "mpirun"), "--oversubscribe", "--bind-to", "none"]
TIMEOUT_SECONDS = 600
FINISHED, STOPPED = 0, 75
GIB = 2**30


def output_of(*command, statuses=(0,)):
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(words)}: exit status {done.returncode}\n{done.stderr}")
    return done.stdout


def run_words(*arguments, output="bench.h5"):
    return [PROGRAM, "run", *map(str, arguments), "-o", output, "--force", "--json", "--quiet"]


def timed_summary(*command):
    """The summary that a command prints, with the whole process's time as seconds.wall."""
    began = time.monotonic()
    summary = json.loads(output_of(*command, statuses=(FINISHED, STOPPED)))
    summary["seconds"]["wall"] = time.monotonic() - began
    return summary


def run(*arguments, launcher=()):
    """Runs a workload into bench.h5, in the working folder."""
    return timed_summary(*launcher, *run_words(*arguments))


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"{what}: found {found}, expected {wanted}")


def median_search(repeats, *arguments):
    """The median of seconds.search, and the last summary."""
    summaries = [run(*arguments) for _ in range(repeats)]
    return statistics.median(summary["seconds"]["search"] for summary in summaries), summaries[-1]


def build_cuda(source, *flags):
    """Compiles a program of this folder for the GPU at hand, into the working folder."""
    program = Path(Path(source).stem).resolve()
    includes = f"-I{HERE.parent / 'kernels'}"
    output_of(
        "nvcc", "-O3", "-std=c++20", "-arch=native", includes, *flags, HERE / source, "-o", program
    )
    return program
