#!/usr/bin/env python3
"""Checks answers, and prints median search times and their ratios against peers.

A time of a second and a half or more is measured once. A wrong answer or a failed command gives
exit status 1; a missed target does not.
"""

import argparse
import sys
from pathlib import Path

import designs
import peers
import targets
import width
from cases import Settings
from common import HERE, PROGRAM, BenchError, output_of, scratch_folder

CASES = targets.CASES + designs.CASES + width.CASES


def group_of(case):
    return case.name.partition("/")[0]


def peer_binary(text):
    name, _, path = text.partition("=")
    if name not in peers.NAMES or not Path(path).is_file():
        raise argparse.ArgumentTypeError(
            f'expected one of {", ".join(peers.NAMES)}, then = and its binary; found "{text}"'
        )
    return name, Path(path).resolve()


def parse_arguments():
    listing = ", ".join(case.name + "*" * case.slow for case in CASES)
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The cases: {listing}.")
    names = {case.name for case in CASES} | set(map(group_of, CASES))
    selection = {"nargs": "+", "choices": sorted(names), "metavar": "NAME", "default": []}
    parser.add_argument("--only", **selection, help="groups, such as uts, or cases")
    parser.add_argument("--skip", **selection, help="groups or cases to leave out")
    parser.add_argument("--quick", action="store_true", help="leave out the cases marked *")
    parser.add_argument("--repeats", type=int, default=3, help="of each time; default 3")
    parser.add_argument(
        "--peer",
        type=peer_binary,
        action="append",
        default=[],
        metavar="NAME=PATH",
        help=f"the binary of {', '.join(peers.NAMES)}; the others are left out",
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=HERE.parent.parent / "shared/data",
        help="inputs and reference answers; default ../shared/data, beside the source tree",
    )
    given = parser.parse_args()
    if not given.data.is_dir():
        parser.error(f"{given.data}: no such folder; name the reference data with --data")
    return given


def is_chosen(case, given):
    names = {case.name, group_of(case)}
    if names & set(given.skip) or (given.quick and case.slow):
        return False
    return not given.only or bool(names & set(given.only))


def succeeds(case, settings):
    try:
        with scratch_folder():
            for line in case.lines(settings, *case.arguments):
                print(f"{case.name}: {line}", flush=True)
    except BenchError as error:
        print(f"{case.name}: FAILED: {error}", flush=True)
        return False
    return True


def main():
    given = parse_arguments()
    settings = Settings(given.data.resolve(), dict(given.peer), given.repeats)
    print(output_of(PROGRAM, "devices"), end="", flush=True)
    outcomes = [succeeds(case, settings) for case in CASES if is_chosen(case, given)]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
