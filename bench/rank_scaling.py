#!/usr/bin/env python3
"""Compares one UTS run on N one-thread CPU ranks with N independent runs side by side."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FINISHED, STOPPED = 0, 75


def start(launcher, program, tree, output, *options):
    command = [*launcher, program, "run", "uts", "--tree", tree, "-o", output, *options]
    command += ["--backend", "cpu", "--threads", "1", "--json", "--quiet"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def summary_of(process):
    printed, _ = process.communicate()
    if process.returncode not in (FINISHED, STOPPED):
        sys.exit(f"{' '.join(map(str, process.args))}: exit status {process.returncode}")
    return json.loads(printed)


def rate_of(summary):
    return summary["steps"] / summary["seconds"]["search"]


def compare(given, tree, folder):
    launcher = [given.mpirun, "--oversubscribe", "--bind-to", "none", "-np", str(given.ranks)]
    together = summary_of(start(launcher, given.program, tree, folder / "together.h5"))

    # For as long as that run took, so that both meet the same clock speeds and start-up costs.
    limit = f"{together['seconds']['search']:.3f}s"
    apart = [
        start([], given.program, tree, folder / f"apart{index}.h5", "--time-limit", limit)
        for index in range(given.ranks)
    ]
    apart_rate = sum(rate_of(summary_of(process)) for process in apart)
    return {
        "tree": tree,
        "ranks": given.ranks,
        "nodes": together["totals"]["nodes"],
        "seconds": together["seconds"]["search"],
        "steps_a_second": round(rate_of(together)),
        "independent_steps_a_second": round(apart_rate),
        "efficiency": round(rate_of(together) / apart_rate, 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", metavar="TREE")
    parser.add_argument("--ranks", type=int, default=16)
    parser.add_argument("--program", default=os.environ.get("SPILLWAY", "build/spillway"))
    parser.add_argument("--mpirun", default=os.environ.get("MPIRUN", "mpirun"))
    given = parser.parse_args()
    for tree in given.trees:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(compare(given, tree, Path(folder))), flush=True)


if __name__ == "__main__":
    main()
