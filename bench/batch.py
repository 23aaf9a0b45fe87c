#!/usr/bin/env python3
"""Times a batch of small runs against the same runs made in turn.

The runs are balanced UTS trees with 10 to 13 children a node, each from its own seed. At the
default depth the largest is eight times the smallest. Both ways start with an empty compile cache.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BRANCHINGS = [10, 11, 12, 13]


def timed(program, arguments, cache):
    """The seconds that the command took, and the objects that it printed."""
    began = time.perf_counter()
    done = subprocess.run(
        [program, *map(str, arguments), "--json", "--quiet"],
        env={**os.environ, "SPILLWAY_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - began, [json.loads(line) for line in done.stdout.splitlines()]


def time_in_turn(program, lines, folder):
    """The seconds of the compilation, and each run's wall and search seconds."""

    def run(line):
        arguments = ["run", *line.split(), "-o", folder / "run.h5", "--force"]
        wall, (summary,) = timed(program, arguments, folder / "cache-in-turn")
        return wall, summary["seconds"]["search"]

    cold, _ = run(lines[0])
    walls, searches = zip(*map(run, lines))
    return cold - walls[0], walls, searches


def time_batch(program, nodes, options, folder):
    """`nodes` gives each line's answer."""
    lines = list(nodes)
    random.Random(1).shuffle(lines)
    (folder / "list").write_text("\n".join(lines))
    arguments = ["batch", folder / "list", "-o", folder / "runs", *options]
    wall, (*runs, _) = timed(program, arguments, folder / "cache-of-batch")
    assert {run["arguments"]: run["totals"]["nodes"] for run in runs} == nodes
    return wall


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the batch.")
    parser.add_argument("--program", default="spillway")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--depth", type=int, default=8, help="of the trees; 6 suits a CPU")
    parser.add_argument("--sample", type=int, help="make only this many in turn, a multiple of 4")
    given, options = parser.parse_known_args()

    nodes = {}
    for seed in range(given.runs):
        branching = BRANCHINGS[seed % len(BRANCHINGS)]
        line = f"uts -t 3 -b {branching} -d {given.depth} -r {seed}"
        nodes[line] = sum(branching**level for level in range(given.depth + 1))
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name).resolve()
        sample = list(nodes)[: given.sample]
        compilation, walls, searches = time_in_turn(given.program, sample, folder)
        batch = time_batch(given.program, nodes, options, folder)

    in_turn = given.runs * statistics.mean(walls) + compilation
    searching = given.runs * statistics.mean(searches)
    start_up = statistics.median(wall - search for wall, search in zip(walls, searches))
    ideal = searching + start_up + compilation
    print(f"{given.runs} runs, searching for {min(searches):.4f} to {max(searches):.4f} s each")
    print(f"in turn  {in_turn:7.2f} s, from {len(sample)} of them")
    print(
        f"ideal    {ideal:7.2f} s = searches {searching:.2f} + start-up {start_up:.2f}"
        f" + compilation {compilation:.2f}"
    )
    print(f"batch    {batch:7.2f} s: {in_turn / batch:.1f}x as fast, {batch / ideal:.2f} of ideal")


if __name__ == "__main__":
    main()
