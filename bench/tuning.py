#!/usr/bin/env python3
"""Runs `spillway tune` on every built-in and example.

Fails unless the default is within 10% of the best tuning in every case. The sizes suit a GPU.
What it finds is remembered only if SPILLWAY_CACHE is set.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from common import HERE, PROGRAM, output_of, run_script, scratch_folder
from estimates import write_graph

from examples import write_lists

MOST_SLOWER = 0.1

# Each search takes some tens of milliseconds.
CASES = {
    "queens": ["-n", 18],
    "uts, bushy": ["--tree", "T1XL"],
    "uts, thin": ["--tree", "T3L"],
    "flowshop": ["ta021", "--bound", 2297],
    "cliques": ["200-75.txt"],
    "kinship": ["people.bed"],
    "cubature.c": ["--tolerance", 1e-13],
    "filter.c": ["--input", "lists.csv"],
    "langford.c": ["-n", 14],
    "paving.c": ["--depth", 39],
    "pipeline.c": ["--below", 600000],
    "puzzle.c": ["15 14 0 4 11 1 6 13 7 5 8 9 3 2 10 12"],
}


def write_inputs():
    write_lists(50000)
    write_graph(Path("200-75.txt"))
    run_script("make_genotypes.py", "people", "--people", 1000)


def tune(name):
    workload = HERE.parent / "examples" / name if name.endswith(".c") else name.split(",")[0]
    options = [*CASES[name], "--trial-time", "0.12s", "--json"]
    return json.loads(output_of(PROGRAM, "tune", workload, *options))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    misses = 0
    names = parser.parse_args().case or CASES
    with scratch_folder():
        os.environ.setdefault("SPILLWAY_CACHE", str(Path("cache").resolve()))
        write_inputs()
        print(f"{'case':12} {'default':>8}  best")
        for name in names:
            tuned = tune(name)
            misses += tuned["default_slower_by"] > MOST_SLOWER
            print(f"{name:12} {tuned['default_slower_by']:+8.1%}  {tuned['best']}", flush=True)
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
