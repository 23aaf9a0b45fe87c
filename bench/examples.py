#!/usr/bin/env python3
"""Times the examples against plain recursive C on one core, and a mix of kinds against its parts.

Each example runs with default settings on the GPU, and on the CPU back end with one thread. So
do the built-ins queens and uts. The programs in plain/ use the workloads' own arithmetic, and all
answers must agree with theirs.
"""

import argparse
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import HERE, expect, median_search, output_of, run, scratch_folder

# The last two are the back end's own: without them the arithmetic would differ, and be slower.
FLAGS = ["-O2", "-march=native", "-ffp-contract=off", "-fno-math-errno"]
LINKING = ["-ffunction-sections", "-Wl,--gc-sections", "-lm"]

# The option that sets each example's size, and a value that takes one core a few seconds.
SIZES = {
    "filter": ("--input", "lists.csv"),
    "cubature": ("--tolerance", "2e-12"),
    "langford": ("-n", "13"),
    "paving": ("--depth", "37"),
    "puzzle": ("--", "14 13 15 7 11 12 9 5 6 0 2 1 4 8 10 3"),  # the first of Korf's hundred
    "pipeline": ("--below", "300000"),
    "queens": ("-n", "16"),
    "uts": ("-d", "12"),
}
BUILT_INS = {"queens": ["queens"], "uts": ["uts", "--tree", "T1L"]}
LISTS, LIST_LENGTH, LIST_BITS = 9000, 20, 24
MIX_DEPTH = 31


def write_lists(count=LISTS):
    chance = random.Random(1)
    rows = [["id", *(f"numbers_{i}" for i in range(LIST_LENGTH))]]
    for number in range(count):
        numbers = [chance.randrange(1, 2**LIST_BITS) for _ in range(LIST_LENGTH)]
        rows.append([number, *sorted(numbers, reverse=True)])
    Path("lists.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def workload(name):
    option, size = SIZES[name]
    named = BUILT_INS.get(name, [HERE.parent / f"examples/{name}.c"])
    return [*named, *([size] if option == "--" else [option, size])]


def run_plain(name):
    source = [f"-I{HERE.parent / 'kernels'}", "-DSPW_HOST=1", HERE / f"plain/{name}.c"]
    output_of("gcc", *FLAGS, *source, *LINKING, "-o", name)
    return json.loads(output_of(f"./{name}", SIZES[name][1]))


def run_on_one_core(name):
    return run(*workload(name), "--backend", "cpu", "--threads", 1, output=f"{name}.h5")


def check(name, summary, plain):
    """The plain programs round their real sums after every term."""
    found = {**summary["totals"], "results": summary["results"]}
    for total, wanted in plain["totals"].items():
        if not (isinstance(wanted, float) and math.isclose(found[total], wanted, rel_tol=1e-12)):
            expect(f"{name}, {total}", found[total], wanted)


def time_examples(names, given):
    write_lists()
    with ThreadPoolExecutor(given.jobs) as pool:
        plains, cores = pool.map(run_plain, names), pool.map(run_on_one_core, names)
        on_cpu = list(zip(names, plains, cores, strict=True))
    print("example          steps  plain s  1 thread s  of plain     GPU s  speed-up")
    for name, plain, core in on_cpu:
        check(name, core, plain)
        seconds, alone = plain["seconds"], core["seconds"]["search"]
        line = f"{name:9} {core['steps']:12} {seconds:8.2f} {alone:11.2f} {alone / seconds:9.2f}"
        if not given.no_gpu:
            search, gpu = median_search(given.repeats, *workload(name), "--backend", "gpu")
            for part in ("totals", "digest", "steps"):
                expect(f"{name}, {part} on the GPU", gpu[part], core[part])
            line += f" {search:9.4f} {seconds / search:9.0f}"
        print(line)


def time_mix(repeats):
    arguments = (HERE / "mix.c", "--depth", MIX_DEPTH, "--backend", "gpu", "--only")
    runs = [median_search(repeats, *arguments, only) for only in range(3)]
    seconds, summaries = zip(*runs, strict=True)
    mixed, *parts = (summary["totals"]["hashes"] for summary in summaries)
    expect("the mix's total", mixed, sum(parts))
    mix, threads, blocks = seconds
    print(
        f"thread-wide {threads:.4f} s, block-wide {blocks:.4f} s, mixed {mix:.4f} s:"
        f" {mix / (threads + blocks):.2f} of the two in turn"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", action="append", choices=SIZES, help="default: all")
    parser.add_argument("--repeats", type=int, default=3, help="of each run on the GPU")
    parser.add_argument("--jobs", type=int, default=1, help="runs on the CPU at the same time")
    parser.add_argument("--no-gpu", action="store_true")
    given = parser.parse_args()
    with scratch_folder():
        time_examples(given.example or list(SIZES), given)
        if not given.no_gpu:
            time_mix(given.repeats)


if __name__ == "__main__":
    main()
