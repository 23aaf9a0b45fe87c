"""Spillway against the designs of baselines/designs.cu, on the same step functions."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
from cases import Case, speed_up
from common import build_cuda, expect, output_of

# Each design counts at its best batch size. On an H100, smaller ones than these lose to the cost of
# a launch, and the largest takes half of its memory. The host's design is bound by the bus.
BATCHES = {"host": [2**21], "select": [2**22, 2**24], "fused": [2**22, 2**24]}
BUSHY_TARGET, DEEP_TARGET = 2, 10
SUM_KIND = 0
ALIGNMENT = 16


def array_lines(group, prefix, declaration):
    """All the group's arrays as one, and a macro for the offset of each."""
    joined = b""
    for name, array in group.items():
        yield f"#define {prefix}{name} {len(joined)}"
        joined += array[:].tobytes() + bytes(-array.size % ALIGNMENT)
    yield f"__align__({ALIGNMENT}) {declaration}[] = {{{','.join(map(str, joined or [0]))}}};"


def write_workload(folder):
    """Writes what the host part of the latest run gave its step. Gives the order of the totals."""
    with h5py.File("bench.h5") as stored:
        problem = stored["problem"]
        sums = [name for name, kind in problem["totals"].items() if kind[0] == SUM_KIND]
        maxima = [name for name in problem["totals"] if name not in sums]
        lines = [
            "#define SPW_HOST 0",
            "#define SPW_BREADTH_FIRST 0",
            f"#define FIRST_COUNT {stored['run/settings']['first_count']}",
            f"#define SPW_SUMS {len(sums)}",
            f"#define SPW_EXTREMES {len(maxima)}",
            *(f"#define SPW_SUM_{name} {at}" for at, name in enumerate(sums)),
            *(f"#define SPW_MAX_{name} {at}" for at, name in enumerate(maxima, len(sums))),
            *(f"#define {name} {text[()].decode()}" for name, text in problem["constants"].items()),
            *array_lines(problem.get("data", {}), "SPW_DATA_", "__device__ uint8_t stored_data"),
            *array_lines(
                problem.get("tables", {}), "SPW_TABLE_", "__constant__ uint8_t stored_tables"
            ),
            f'#include "workloads/{stored["run/settings"]["workload"].decode()}.c"',
        ]
    folder.mkdir()
    (folder / "workload.h").write_text("\n".join(lines) + "\n")
    return sums + maxima


def best_time(program, design, repeats, wanted):
    """The least median over the batch sizes. `wanted` is the totals, in the program's order."""
    batches = BATCHES[design]
    printed = output_of(program, design, *batches * (1 if design == "host" else repeats))
    rows = [line.split() for line in printed.splitlines()]
    for row in rows:
        expect(f"the {design} design's answer", list(map(int, row[1:])), wanted)
    return min(
        statistics.median(float(row[0]) for row in rows[at :: len(batches)])
        for at in range(len(batches))
    )


def compare(settings):
    """All are one case, so that their slow compilations can run side by side."""
    trees = [
        ("T1XL", ["uts", "--tree", "T1XL"], settings.tree_totals("T1XL"), BUSHY_TARGET),
        ("queens-18", ["queens", "-n", 18], settings.solutions(18), BUSHY_TARGET),
        ("T3L", ["uts", "--tree", "T3L"], settings.tree_totals("T3L"), DEEP_TARGET),
    ]
    ours, totals = {}, {}
    for name, arguments, wanted, _ in trees:
        ours[name] = settings.checked_search(wanted, *arguments)
        totals[name] = [wanted[total] for total in write_workload(Path(name))]
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(lambda name: build_cuda("baselines/designs.cu", name), ours))
    for (name, *_, target), program in zip(trees, programs, strict=True):
        times = {
            design: best_time(program, design, settings.repeats, totals[name]) for design in BATCHES
        }
        each = (
            f"{design} {time:.4f} s, {time / ours[name]:.1f}x" for design, time in times.items()
        )
        best = speed_up(min(times.values()) / ours[name], target)
        yield f"{name}: {ours[name]:.4f} s; {'; '.join(each)}; against the best, {best}"


CASES = [Case("designs/all", compare, slow=True)]
