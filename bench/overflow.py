#!/usr/bin/env python3
"""Work larger than a GPU's memory, and the cost of results and checkpoints. Checks every answer.

It fills the first GPU, and needs a third as much host memory again and 10 GB of disk in the
working folder.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

import h5py
from common import (
    GIB,
    HERE,
    MPIRUN,
    PROGRAM,
    build_cuda,
    expect,
    median_search,
    output_of,
    resume,
    run,
    run_words,
    scratch_folder,
    timed,
    timed_summary,
)

ITEM_BYTES, WORDS = 64, 7
CAP = ["--device-memory", "1.25G"]
CAP_BYTES = 5 * GIB // 4


def frontier(size, levels, *options):
    items = size // ITEM_BYTES
    return [
        HERE / "frontier.c",
        "--items",
        items,
        "--levels",
        levels,
        "--order",
        "breadth",
        *options,
    ]


def checked(summary, size):
    items = size // ITEM_BYTES
    expect("frontier", summary["totals"]["sum"], WORDS * items * (items - 1) // 2)
    return summary


def history(name):
    with h5py.File("bench.h5") as stored:
        return stored[f"history/{name}"][:]


def gib(size):
    return f"{size / GIB:.2f} GiB"


def describe(summary):
    moved = [f"{gib(count * ITEM_BYTES)} {way}" for way, count in summary["moved"].items() if count]
    return f"{summary['seconds']['search']:.2f} s, moved {', '.join(moved) or 'nothing'}"


class Bystander:
    """`card watch` or `card take`, running until `end` gives its figure."""

    def __init__(self, card, *arguments):
        self.process = subprocess.Popen(
            [card, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.free_at_first = int(self.process.stdout.readline())

    def end(self):
        return int(self.process.communicate()[0])


def card_bytes():
    return json.loads(output_of(PROGRAM, "devices", "--json"))["gpus"][0]["memory"]


def beyond_card(_card):
    size = card_bytes() // 8 * 9
    summary = checked(run(*frontier(size, 2)), size)
    peak = history("samples")["pending"].max() * ITEM_BYTES
    yield f"{gib(peak)} pending on a card of {gib(card_bytes())}, no cap: {describe(summary)}"


def peaks(card):
    """What other processes see, so the CUDA context and the libraries are included."""
    for size in (ITEM_BYTES, CAP_BYTES, 10 * CAP_BYTES):
        watcher = Bystander(card, "watch")
        words = run_words(*frontier(size, 2, *CAP, "--host-memory", "1G"))
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            summary = checked(json.load(process.stdout), size)
            host = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
        yield (
            f"{gib(size)} under caps of 1.25 and 1 GiB: peaks of {gib(watcher.end())} on the "
            f"device and {gib(host)} on the host; {describe(summary)}"
        )


def steady(card):
    """Times the middle levels: the first pins the host pages, and the last only reads."""
    down, up, both = map(float, output_of(card, "copy").split())
    size, levels = 10 * CAP_BYTES, 7
    summary = checked(run(*frontier(size, levels, *CAP)), size)
    samples = history("samples")
    level = samples["steps"] / (size // ITEM_BYTES)
    first, *_, last = samples[(level > 2) & (level < levels - 1)]
    rate = (
        (last["steps"] - first["steps"]) * ITEM_BYTES / (last["seconds"] - first["seconds"]) / 1e9
    )
    yield f"copies: {down} GB/s down, {up} up, {both} each way at once"
    yield f"{gib(size)} under a cap of 1.25 GiB, {levels} levels: {describe(summary)}"
    yield f"steady state: {rate:.1f} GB/s of items, {rate / both:.0%} of the copy limit"


def two_ranks(_card):
    size = 4 * CAP_BYTES
    words = run_words(*frontier(size, 3))
    summary = checked(timed_summary(*MPIRUN, "-np", 1, *words, *CAP, ":", "-np", 1, *words), size)
    yield f"{gib(size)} on a rank capped at 1.25 GiB and one with no cap: {describe(summary)}"


def squeezed(card):
    size = card_bytes() // 4
    wanted = card_bytes() // 8 * 7
    with subprocess.Popen(run_words(*frontier(size, 24)), stdout=subprocess.PIPE) as process:
        while not Path("bench.h5.parts").exists() or not Path("bench.h5").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        other = Bystander(card, "take", wanted)
        summary = checked(json.load(process.stdout), size)
    used = history("samples")["device_bytes"]
    yield (
        f"{gib(size)} while another process took {gib(other.end())}, of which "
        f"{gib(other.free_at_first)} were free: the run went from {gib(used.max())} to "
        f"{gib(used[-1])}; {describe(summary)}"
    )


def depth_first(_card):
    for case in (["uts", "--tree", "T1XXL"], ["queens", "-n", 19]):
        free, whole = median_search(3, *case)
        capped, summary = median_search(3, *case, *CAP)
        expect(case, summary["totals"], whole["totals"])
        yield f"{case[0]} {case[2]}: {free:.4f} s, and {capped:.4f} s under a cap of 1.25 GiB"


def keeping(_card):
    size = 4 * GIB
    writing, _ = timed(
        "dd", "if=/dev/zero", "of=plain", "bs=4M", f"count={size >> 22}", "conv=fsync"
    )
    disk = size / writing / 1e9
    Path("plain").unlink()
    idle = run(*frontier(ITEM_BYTES, 1, "--keep"))["seconds"]["total"]
    summary = checked(run(*frontier(size, 1, "--keep", "--keep-parts")), size)
    rate = size / (summary["seconds"]["total"] - idle) / 1e9
    merged = resume()
    expect(
        "results", (merged["results"], merged["digest"]), (size // ITEM_BYTES, summary["digest"])
    )
    yield f"{gib(size)} of results, synced: {rate:.2f} GB/s, {rate / disk:.0%} of dd's {disk:.2f}"
    yield f"their merge: {merged['seconds']['wall']:.2f} s"


def checkpoints(_card):
    checkpoint_kind = 1
    for case in (["uts", "--tree", "T1XXL", "-d", 17], ["queens", "-n", 20]):
        plain = run(*case)
        summary = run(*case, "--checkpoint-every", "0.2s")
        expect(case, summary["totals"], plain["totals"])
        events = history("events")
        events = events[events["kind"] == checkpoint_kind]
        each = (summary["seconds"]["search"] - plain["seconds"]["search"]) / len(events)
        usual = statistics.median(events["duration"])
        yield (
            f"{case[0]}: {len(events)} checkpoints of {usual * 1e3:.0f} ms "
            f"idled the GPU for at most {events['held'].max() * 1e3:.1f} ms, and each added "
            f"{each * 1e3:.1f} ms to {plain['seconds']['search']:.2f} s"
        )


CASES = [beyond_card, peaks, steady, two_ranks, squeezed, depth_first, keeping, checkpoints]


def main():
    names = [case.__name__ for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    chosen = parser.parse_args().only
    with scratch_folder():
        card = build_cuda("card.cu")
        for case in CASES:
            if case.__name__ in chosen:
                Path("bench.h5").unlink(missing_ok=True)
                for line in case(card):
                    print(f"{case.__name__}: {line}", flush=True)


if __name__ == "__main__":
    main()
