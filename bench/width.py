"""Other sizes than those of the targets, and the paths around the search."""

import math
from pathlib import Path

import numpy as np
from cases import Case, proof
from common import HERE, MPIRUN, PROGRAM, expect, resume, run, run_script, search, timed
from peers import mce_gpu_process
from targets import count_cliques, optimum

EDGES = 10_000_000  # of each large graph, with repeats


def odd_queens(settings):
    for side in (17, 19):
        seconds = settings.checked_search(settings.solutions(side), "queens", "-n", side)
        yield f"{side}: {seconds:.4f} s"


def solve_shop(name, instance, wanted):
    summary = run("flowshop", instance, "--time-limit", "5s")  # with its compilation
    seconds, nodes = summary["seconds"]["search"], summary["totals"]["nodes"]
    if summary["status"] != "complete":
        return f"{name}: UNSOLVED after {seconds:.1f} s and {nodes:.2g} nodes, at {summary['best']}"
    expect(name, proof(summary), (wanted, True))
    return f"{name}: {seconds:.4f} s, {nodes:.2g} nodes"


def vrf(settings):
    for name in ("VFR10_20_1", "VFR30_10_1", "VFR60_5_1"):
        row = settings.reference("flowshop/expected.tsv", name)
        yield solve_shop(name, settings.data / "flowshop" / row["file"], int(row["makespan"]))


def many_jobs(settings):
    for name in ("ta061", "ta075", "ta079", "ta092", "ta100"):
        row = settings.reference("flowshop/taillard.tsv", name)
        label = f"{name}, {row['jobs']} x {row['machines']}"
        yield solve_shop(label, name, optimum(settings, name))


def write_graph(path, ends, vertices):
    """`ends` has two for each edge. The vertices' numbers are scattered."""
    scatter, digits = 2654435761, len(str(vertices))
    numbers = (ends.astype(np.int64) * scatter % vertices).astype(np.uint32)
    # A column of digits at a time is ten times as fast as np.savetxt. Zero bytes are dropped.
    text = np.empty((len(numbers), digits + 1), np.uint8)
    text[0::2, digits], text[1::2, digits] = b" \n"
    for place in reversed(range(digits)):
        shown = (numbers > 0) | (place == digits - 1)
        text[:, place] = (numbers % 10 + ord("0")) * shown
        numbers //= 10
    path.write_bytes(text.tobytes().replace(b"\0", b""))


def write_power_law_graph(path):
    """Chung and Lu's model. The largest hub has about 380,000 neighbours."""
    vertices, skew = 5_000_000, 4.2
    write_graph(path, vertices * np.random.default_rng(1).random(2 * EDGES) ** skew, vertices)


def write_clustered_graph(path):
    """No hubs: each edge joins two vertices that lie near each other on a ring."""
    vertices, reach = 1_000_000, 20
    chance = np.random.default_rng(1)
    ends = chance.integers(vertices, size=EDGES).repeat(2)
    ends[1::2] += chance.integers(1, reach + 1, size=EDGES)
    write_graph(path, ends, vertices)


def write_road_graph(path):
    """A grid of 1,500 by 1,500 with gaps and a few diagonals, which has 3.3 million edges."""
    side = 1500
    chance = np.random.default_rng(1)
    corners = np.arange(side * side - side - 1)
    ends = []
    for reach, share in ((1, 0.7), (side, 0.7), (side + 1, 0.08)):
        starts = corners[chance.random(len(corners)) < share]
        ends.append(np.column_stack([starts, starts + reach]))
    write_graph(path, np.concatenate(ends).ravel(), side * side)


def write_random_graph(path, vertices, density):
    joined = np.random.default_rng(1).random((vertices, vertices), np.float32) < density
    write_graph(path, np.argwhere(np.triu(joined, 1)).ravel(), vertices)


def generated_graph(settings, kind, write, *sizes):
    graph = Path("graph.txt")
    write(graph, *sizes)
    yield count_cliques(settings, graph, None, kind)
    whole = run("cliques", graph)["seconds"]["wall"]
    line = f"{whole:.2f} s for the process, which reads {graph.stat().st_size / 1e6:.0f} MB"
    if "mce-gpu" in settings.peers:
        line += f"; mce-gpu {mce_gpu_process(settings.peers['mce-gpu'], graph, kind):.2f} s"
    yield line


def sparse_graph(settings):
    return generated_graph(settings, "sparse", write_power_law_graph)


def clustered_graph(settings):
    return generated_graph(settings, "sparse", write_clustered_graph)


def road_graph(settings):
    return generated_graph(settings, "sparse", write_road_graph)


def sparse_random_graph(settings):
    return generated_graph(settings, "sparse", write_random_graph, 10_000, 0.03)


def dense_random_graph(settings):
    return generated_graph(settings, "dense", write_random_graph, 1000, 0.3)


def few_people(settings):
    for people, snps in ((30, 500_000), (160, 20_000), (160, 500_000), (400, 500_000)):
        run_script("make_genotypes.py", "set", "--people", people, "--snps", snps)
        seconds = settings.checked_search({"pairs": math.comb(people, 2)}, "kinship", "set.bed")
        yield f"{people} people, {snps} SNPs: {seconds:.4f} s"


def keeping(settings):
    for case in (["cliques", settings.data / "cliques/wiki-Vote.txt"], ["queens", "-n", 15]):
        counting, counted = search(*case)
        totals = counted["totals"]
        summary = run(*case, "--keep")
        expect("results", summary["results"], totals.get("cliques") or totals["solutions"])
        yield (
            f"{case[0]}: {summary['seconds']['search']:.4f} s for {summary['results']} results, "
            f"against {counting:.4f} s to count them"
        )


def rate(count, seconds):
    return f"{seconds:.2f} s, {count / seconds / 1e6:.1f} M rows/s"


def results(_settings):
    """Takes rows of 64 bytes through each form in which they can be stored, and back in."""
    many, few = 2**24, 2**21
    rows = [HERE / "frontier.c", "--levels", 1]
    kept = run(*rows, "--items", many, "--keep", "--keep-parts")
    yield f"keeping 1 GiB: {rate(many, kept['seconds']['search'])}"
    merged = resume()
    expect("merge", (merged["results"], merged["digest"]), (many, kept["digest"]))
    yield f"resuming to check and merge them: {rate(many, merged['seconds']['wall'])}"
    yield f"verify: {rate(many, timed(PROGRAM, 'verify', 'bench.h5')[0])}"
    for count, table in ((many, Path("rows.h5")), (few, Path("rows.csv"))):
        if count != many:
            kept = run(*rows, "--items", count, "--keep")
        exporting, _ = timed(PROGRAM, "export", "bench.h5", "-o", table)
        read = run(*rows, "--input", table, output="read.h5")
        expect("--input", read["totals"], kept["totals"])
        yield f"export to {table}: {rate(count, exporting)}"
        yield f"--input {table}: {rate(count, read['seconds']['search'])}"
        table.unlink()


def interruption(settings):
    wanted = settings.solutions(20)
    plain = settings.checked_search(wanted, "queens", "-n", 20)
    limit = f"{plain / 2:.3f}s"
    stopped = run("queens", "-n", 20, "--checkpoint-every", "0.1s", "--time-limit", limit)
    expect("status", stopped["status"], "stopped")
    resumed = resume()
    expect("queens", resumed["totals"], wanted)
    second = resumed["seconds"]["search"] - stopped["seconds"]["search"]
    yield (
        f"{resumed['seconds']['search']:.3f} s with checkpoints and a stop, against {plain:.3f} s; "
        f"the resume took {resumed['seconds']['wall'] - second:.2f} s beyond its search"
    )


def two_ranks(settings):
    for wanted, *case in (
        (settings.tree_totals("T1XXL"), "uts", "--tree", "T1XXL"),
        (settings.solutions(20), "queens", "-n", 20),
    ):
        one = settings.checked_search(wanted, *case)
        two = settings.checked_search(wanted, *case, launcher=[*MPIRUN, "-np", 2])
        yield f"{case[0]} {case[2]} on one card: {two:.4f} s, against {one:.4f} s for one rank"


CASES = [
    Case(f"width/{case.__name__.replace('_', '-')}", case, slow=True)
    for case in (
        odd_queens,
        vrf,
        many_jobs,
        sparse_graph,
        clustered_graph,
        road_graph,
        sparse_random_graph,
        dense_random_graph,
        few_people,
        keeping,
        results,
        interruption,
        two_ranks,
    )
]
