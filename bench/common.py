"""What the benchmarks share: running and timing the program, and the CUDA tools beside them."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = str(Path(os.environ.get("SPILLWAY", HERE.parent / "build/spillway")).resolve())
MPIRUN = [os.environ.get("MPIRUN", "mpirun"), "--oversubscribe", "--bind-to", "none"]
TIMEOUT_SECONDS = 600
FINISHED, STOPPED = 0, 75
GIB = 2**30

# A measurement of this length varies little, so it is not repeated.
LONG_SECONDS = 1.5


class BenchError(SystemExit):
    """A wrong answer, or a command that failed. Unless it is caught, it ends the benchmark."""


@contextlib.contextmanager
def scratch_folder():
    """Works in a new folder below the present one, so on the same disk."""
    before = Path.cwd()
    with tempfile.TemporaryDirectory(dir=before) as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def output_of(*command, statuses=(0,), environment=None, folder=None):
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
        env=os.environ | (environment or {}),
        cwd=folder,
    )
    if done.returncode not in statuses:
        raise BenchError(f"{' '.join(words)}: exit status {done.returncode}\n{done.stderr}")
    return done.stdout


def timed(*command, **settings):
    """The seconds of the whole process, and what it printed."""
    began = time.monotonic()
    printed = output_of(*command, **settings)
    return time.monotonic() - began, printed


def run_words(*arguments, output="bench.h5"):
    return [PROGRAM, "run", *map(str, arguments), "-o", output, "--force", "--json", "--quiet"]


def timed_summary(*command, **settings):
    """The summary that a command prints, with the whole process's time as seconds.wall."""
    wall, printed = timed(*command, statuses=(FINISHED, STOPPED), **settings)
    summary = json.loads(printed)
    summary["seconds"]["wall"] = wall
    return summary


def run(*arguments, launcher=(), output="bench.h5", **settings):
    """Runs a workload, in the working folder."""
    return timed_summary(*launcher, *run_words(*arguments, output=output), **settings)


def resume():
    return timed_summary(PROGRAM, "resume", "bench.h5", "--json", "--quiet")


def expect(what, found, wanted):
    if found != wanted:
        raise BenchError(f"{what}: found {found}, expected {wanted}")


def median_of(repeats, measure):
    """`measure` gives seconds and an outcome. Gives the median seconds, and all the outcomes."""
    samples = [measure()]
    while len(samples) < repeats and samples[-1][0] < LONG_SECONDS:
        samples.append(measure())
    times, outcomes = zip(*samples, strict=True)
    return statistics.median(times), outcomes


def search(*arguments, **settings):
    """The seconds.search of a run that must finish, and its summary."""
    summary = run(*arguments, **settings)
    expect("status", summary["status"], "complete")
    return summary["seconds"]["search"], summary


def median_search(repeats, *arguments):
    """The median of seconds.search, and the last summary."""
    seconds, summaries = median_of(repeats, lambda: search(*arguments))
    return seconds, summaries[-1]


def run_script(name, *arguments):
    output_of(sys.executable, HERE / name, *arguments)


def build_cuda(source, folder="."):
    """Compiles a program of this folder for the GPU at hand, into `folder`."""
    program = Path(folder, Path(source).stem).resolve()
    includes = [f"-I{HERE.parent / 'kernels'}", f"-I{folder}"]
    output_of("nvcc", "-O3", "-std=c++20", "-arch=native", *includes, HERE / source, "-o", program)
    return program
