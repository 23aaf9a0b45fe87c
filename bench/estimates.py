#!/usr/bin/env python3
"""Checks `spillway estimate` against whole runs.

Fails unless the steps and the time are each within a factor of 2 in 9 cases of 10. An estimate that
is withheld counts as a miss. The large cases suit a GPU, and the small ones a few cores.
Those beyond them take such a processor longer than the estimate does.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
from pathlib import Path

from common import PROGRAM, output_of

FACTOR = 2
LEAST_SHARE = 0.9

# VERTICES-PERCENT.txt is a random graph with that share of all edges. A case that ends in
# " = STEPS" needs no whole run, and its time is not checked.
CASES = {
    "large": [
        "queens -n 20",
        "queens -n 21",
        "uts -t 1 -a 3 -b 4 -d 17 -r 19",
        "uts -t 1 -a 0 -b 4 -d 35 -r 34",
        "uts -t 1 -a 2 -b 7 -d 30 -r 220",
        "flowshop ta056 --bound 3674",
        "flowshop ta056 --bound 3676",
        "flowshop ta023 --bound 2326",
        "cliques 280-75.txt",
        "cliques 1500-50.txt",
    ],
    "small": [
        "queens -n 16",
        "queens -n 17",
        "uts --tree T1L",
        "uts --tree T2L",
        "uts -t 1 -a 0 -b 4 -d 26 -r 34",
        "flowshop ta030 --bound 2178",
        "flowshop ta029 --bound 2237",
        "flowshop ta056 --bound 3650",
        "cliques 200-70.txt",
        "cliques 700-45.txt",
    ],
    "beyond-large": [
        "queens -n 21 = 1275382321720",
        "uts --tree T1WL = 270751679750",
        "flowshop ta056 --bound 3679 = 137952371353",
    ],
    "beyond-small": [
        "queens -n 18 = 2643756055",
        "uts -t 1 -a 3 -b 6 -d 11 -r 7 = 2401399351",
        "uts -t 1 -a 0 -b 6 -d 22 -r 5 = 4372044428",
        "uts -t 1 -a 1 -b 6 -d 40 -r 8 = 457476239",
        "uts -t 1 -a 2 -b 6 -d 26 -r 502 = 995119214",
        "flowshop ta022 --bound 2099 = 51293894",
        "flowshop ta024 --bound 2223 = 173313655",
        "flowshop ta052 --bound 3670 = 515453998",
        "flowshop ta056 --bound 3668 = 1539802696",
        "cliques 130-80.txt",
        "cliques 400-55.txt",
        "cliques 1500-30.txt",
    ],
}


def write_graph(path):
    vertices, percent = map(int, path.stem.split("-"))
    chance = random.Random(vertices)
    pairs = itertools.combinations(range(vertices), 2)
    path.write_text("".join(f"{a} {b}\n" for a, b in pairs if 100 * chance.random() < percent))


def compare(figure, truth):
    """The ratio of the estimate to the truth, or NaN, and whether the range holds the truth."""
    holds = figure["low"] <= truth <= (figure["high"] or float("inf"))
    return (figure["estimate"] or float("nan")) / truth, holds


def measure(case, folder, ask):
    """The words of a case, and its true figures: those given, or else those of a whole run."""
    command, _, steps = case.partition(" = ")
    words = command.split()
    if words[0] == "cliques" and not Path(words[1]).exists():
        words[1] = folder / words[1]
        write_graph(words[1])
    if steps:
        return words, {"steps": float(steps)}
    run = ask("run", *words, "-o", folder / "run.h5", "--force")
    return words, {"steps": run["steps"], "seconds": run["seconds"]["search"]}


def summarise(figure, outcomes):
    near, holds, exact = map(sum, zip(*outcomes, strict=True))
    print(
        f"{figure}: {near} of {len(outcomes)} within a factor of {FACTOR}, "
        f"{holds} within their range, {exact} exact"
    )
    return near >= LEAST_SHARE * len(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to spillway.")
    parser.add_argument("--size", choices=CASES, default="large")
    parser.add_argument("--case", action="append", help="a workload and its options, instead")
    parser.add_argument("--sample-time", default="5s")
    parser.add_argument("--repeats", type=int, default=1, help="estimates of each case")
    given, options = parser.parse_known_args()

    def ask(*words):
        return json.loads(output_of(PROGRAM, *words, *options, "--json", "--quiet"))

    print(f"{'case':36}{'steps':>9}  estimate / truth (* outside its range)")
    outcomes = {"steps": [], "seconds": []}
    with tempfile.TemporaryDirectory() as folder:
        for case in given.case or CASES[given.size]:
            words, truths = measure(case, Path(folder), ask)
            for _ in range(given.repeats):
                estimate = ask("estimate", *words, "--sample-time", given.sample_time)
                row = f"{case.partition(' = ')[0]:36}{truths['steps']:9.2e}"
                for figure, truth in truths.items():
                    ratio, holds = compare(estimate[figure], truth)
                    near = 1 / FACTOR <= ratio <= FACTOR
                    outcomes[figure].append((near, holds, estimate["basis"] == "exact"))
                    row += f"  {figure} {ratio:5.2f}{' ' if holds else '*'}"
                descents = f"{estimate['descents']} x {estimate['width']}"
                print(f"{row}  {estimate['basis']}, {descents}", flush=True)
    met = [summarise(figure, rows) for figure, rows in outcomes.items() if rows]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
