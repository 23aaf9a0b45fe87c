#!/usr/bin/env python3
"""Times a batch of small runs against the same runs made in turn.

The runs are balanced UTS trees with 10 to 13 children a node, each from its own seed. At the
default depth the largest is eight times the smallest. Both ways start with an empty compile cache.
"""

import argparse
import json
import operator
import random
import statistics
from pathlib import Path

from common import PROGRAM, expect, run, scratch_folder, timed

BRANCHINGS = [10, 11, 12, 13]


def empty_cache(name):
    return {"SPILLWAY_CACHE": str(Path(name).resolve())}


def time_in_turn(lines):
    """The seconds of the compilation, and each run's wall and search seconds."""

    def seconds_of(line):
        seconds = run(*line.split(), environment=empty_cache("cache-in-turn"))["seconds"]
        return seconds["wall"], seconds["search"]

    cold, _ = seconds_of(lines[0])
    walls, searches = zip(*map(seconds_of, lines), strict=True)
    return cold - walls[0], walls, searches


def time_batch(nodes, options):
    """`nodes` gives each line's answer."""
    lines = list(nodes)
    random.Random(1).shuffle(lines)
    Path("list").write_text("\n".join(lines))
    command = [PROGRAM, "batch", "list", "-o", "runs", *options, "--json", "--quiet"]
    wall, printed = timed(*command, environment=empty_cache("cache-of-batch"))
    *runs, _ = map(json.loads, printed.splitlines())
    expect("nodes", {each["arguments"]: each["totals"]["nodes"] for each in runs}, nodes)
    return wall


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the batch.")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--depth", type=int, default=8, help="of the trees; 6 suits a CPU")
    parser.add_argument("--sample", type=int, help="make only this many in turn, a multiple of 4")
    given, options = parser.parse_known_args()

    nodes = {}
    for seed in range(given.runs):
        branching = BRANCHINGS[seed % len(BRANCHINGS)]
        line = f"uts -t 3 -b {branching} -d {given.depth} -r {seed}"
        nodes[line] = sum(branching**level for level in range(given.depth + 1))
    with scratch_folder():
        sample = list(nodes)[: given.sample]
        compilation, walls, searches = time_in_turn(sample)
        batch = time_batch(nodes, options)

    in_turn = given.runs * statistics.mean(walls) + compilation
    searching = given.runs * statistics.mean(searches)
    start_up = statistics.median(map(operator.sub, walls, searches))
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
