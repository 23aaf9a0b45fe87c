#!/usr/bin/env python3
"""Compares one UTS run on N one-thread CPU ranks with N independent runs side by side."""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor

from common import MPIRUN, run, scratch_folder


def rate_of(summary):
    return summary["steps"] / summary["seconds"]["search"]


def compare(ranks, tree):
    arguments = ["uts", "--tree", tree, "--backend", "cpu", "--threads", 1]
    together = run(*arguments, launcher=[*MPIRUN, "-np", ranks])

    # For as long as that run took, so that both meet the same clock speeds and start-up costs.
    limit = f"{together['seconds']['search']:.3f}s"

    def rate_alone(index):
        return rate_of(run(*arguments, "--time-limit", limit, output=f"apart{index}.h5"))

    with ThreadPoolExecutor(ranks) as pool:
        apart_rate = sum(pool.map(rate_alone, range(ranks)))
    return {
        "tree": tree,
        "ranks": ranks,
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
    given = parser.parse_args()
    for tree in given.trees:
        with scratch_folder():
            print(json.dumps(compare(given.ranks, tree)), flush=True)


if __name__ == "__main__":
    main()
