"""Cases that nothing was tuned on, and the paths around the search."""

from pathlib import Path

import h5py
import numpy as np
from cases import Case, proof
from common import HERE, MPIRUN, PROGRAM, expect, resume, run, search, timed
from targets import count_cliques, optimum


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


def write_power_law_graph(path, vertices, edges):
    """Chung and Lu's model, with the vertices' numbers scattered."""
    skew, scatter, digits = 3, 2654435761, len(str(vertices))
    ranks = vertices * np.random.default_rng(1).random(2 * edges) ** skew
    numbers = (ranks.astype(np.int64) * scatter % vertices).astype(np.uint32)
    # A column of digits at a time is ten times as fast as np.savetxt. Zero bytes are dropped.
    text = np.empty((2 * edges, digits + 1), np.uint8)
    text[0::2, digits], text[1::2, digits] = b" \n"
    for place in reversed(range(digits)):
        shown = (numbers > 0) | (place == digits - 1)
        text[:, place] = (numbers % 10 + ord("0")) * shown
        numbers //= 10
    path.write_bytes(text.tobytes().replace(b"\0", b""))


def sparse_graph(settings):
    graph = Path("power-law.txt")
    write_power_law_graph(graph, 2_000_000, 10_000_000)
    yield count_cliques(settings, graph, None, None)
    with h5py.File("bench.h5") as stored:
        whole = stored.attrs["total_seconds"]
    yield f"{whole:.2f} s in all, with reading {graph.stat().st_size / 1e6:.0f} MB and storing it"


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
        keeping,
        results,
        interruption,
        two_ranks,
    )
]
