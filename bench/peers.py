"""Runs other people's solvers at their best known settings.

Each function gives the seconds of the search, without device start-up, and the answer.
"""

import re
from datetime import datetime
from pathlib import Path

import numpy as np
from common import BenchError, output_of, timed

NAMES = ["n_queens", "pbb", "mce-gpu", "NGSremix"]

# Which level of the tree to deal out, and which subgraphs to build, for each kind of graph.
MCE_GPU_SETTINGS = {"dense": [("l2", "px"), ("l1", "px")], "sparse": [("l1", "p"), ("l1", "px")]}


def field(pattern, printed):
    match = re.search(pattern, printed)
    if match is None:
        raise BenchError(f'the peer printed nothing like "{pattern}":\n{printed[-1000:]}')
    return match[1]


def n_queens(binary, side):
    """Its own figure includes creating the CUDA context, so this reads the stamps of its log."""
    placed_rows = 5
    printed = output_of(binary, side, placed_rows)
    start, finish = (
        datetime.strptime(field(rf"(\d+:\d+:[\d.]+)\].*{event} job", printed), "%H:%M:%S.%f")
        for event in ("start", "finish")
    )
    searching = (finish - start).total_seconds() % (24 * 60 * 60)
    generating = float(field(r"([\d.]+)ms to generate", printed)) / 1000
    return generating + searching, {"solutions": int(field(r"queens result (\d+)", printed))}


def pbb(binary, instance, bound):
    """`instance` is a Taillard name or a VRF file. The answer is whether the bound stands."""
    Path("pbb").mkdir(exist_ok=True)
    if isinstance(instance, Path):
        # It finds these by name, at a fixed path from its working folder.
        folder = Path("evaluation/flowshop/data/vrf_parameters")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / instance.name).write_bytes(instance.read_bytes())
        name = instance.name.removesuffix("_Gap.txt")
    else:
        name = f"ta{int(instance[2:])}"
    settings = ["--bound", 0, "--branch", 2, "--gpu=16384"]
    printed = output_of(binary, "-z", f"p=fsp,i={name},o={bound}", *settings, folder="pbb")
    return float(field(r"\bWalltime :\s*([\d.]+)", printed)), "Not improved" in printed


def run_mce_gpu(binary, graph, level, induced, loading):
    """The seconds of the whole process, from its own binary form of the graph, and its output."""
    converted = Path(f"{graph.stem}.bel")
    if not converted.exists():
        output_of(binary, "-m", "convert", "-g", graph, "-r", converted)
    settings = ["-d", 0, "-p", level, "-i", induced, "-w", "wl"]
    environment = {"LC_ALL": "C", "CUDA_MODULE_LOADING": loading}
    return timed(binary, "-m", "mce", "-g", converted, *settings, environment=environment)


def mce_gpu(binary, graph, kind):
    """Leaves out sorting the edges, building adjacency lists and copying them to the GPU, which
    Spillway's time includes."""

    def search(level, induced):
        # Otherwise its stages would include loading their kernels.
        _, printed = run_mce_gpu(binary, graph, level, induced, "EAGER")
        stages = ["ordering time:", "Recreation time:", "count time"]
        seconds = sum(float(field(rf"{stage} ([\d.]+)", printed)) for stage in stages)
        return seconds, int(field(r"Found (\d+)", printed))

    return min(search(*settings) for settings in MCE_GPU_SETTINGS[kind])


def mce_gpu_process(binary, graph, kind):
    return run_mce_gpu(binary, graph, *MCE_GPU_SETTINGS[kind][0], "LAZY")[0]


def ngsremix(binary, prefix, people, threads):
    """The pairs of a range of people, from 0. The answer is the kinship of each pair."""
    # Otherwise it maps and unmaps its arrays for every pair, which costs it 30%.
    allocator = {
        "MALLOC_MMAP_THRESHOLD_": "100000000",
        "MALLOC_TRIM_THRESHOLD_": "1000000000",
        "MALLOC_TOP_PAD_": "16000000",
    }
    files = ["-plink", prefix, "-f", f"{prefix}.P", "-q", f"{prefix}.Q", "-o", "pairs.tsv"]
    settings = ["-notcool", 1, "-P", threads, "-seed", 1]

    def seconds_of(chosen):
        selection = f"{chosen.start + 1}-{chosen.stop}"
        return timed(binary, *files, *settings, "-select", selection, environment=allocator)[0]

    # It reports whole seconds only. A run of one pair shows how long it reads.
    reading = seconds_of(people[:2])
    seconds = seconds_of(people) - reading
    rows = np.loadtxt("pairs.tsv", skiprows=1, usecols=range(5))
    return seconds, {(int(a) - 1, int(b) - 1): k1 / 4 + k2 / 2 for a, b, _, k1, k2 in rows}
