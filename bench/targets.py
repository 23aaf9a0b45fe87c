"""The cases that have a target: a ratio against a peer, or a time."""

import functools
import itertools
import math
import os
import statistics
from pathlib import Path

import h5py
import peers
from cases import Case, proof, speed_up, verdict, within
from common import build_cuda, expect, median_of, median_search, output_of, run, run_script, search

NONE_BETTER = (None, True)
CLIQUE_TARGETS = {"dense": 10, "sparse": 2}


def queens(settings, side):
    wanted = settings.solutions(side)
    ours = settings.checked_search(wanted, "queens", "-n", side)
    yield settings.against("n_queens", ours, wanted, lambda peer: peers.n_queens(peer, side), 2)


def optimum(settings, name):
    return int(settings.reference("flowshop/taillard.tsv", name)["best_known"])


def prove(settings, instance, bound):
    return settings.checked_search(
        NONE_BETTER, "flowshop", instance, "--bound", bound, answer=proof
    )


def against_pbb(settings, instance, bound):
    ours = prove(settings, instance, bound)
    return settings.against("pbb", ours, True, lambda peer: peers.pbb(peer, instance, bound))


def taillard_proof(settings, name):
    yield against_pbb(settings, name, optimum(settings, name))


def vrf_proof(settings, name, bound):
    yield against_pbb(settings, settings.data / f"bench/{name}_Gap.txt", bound)


def mean_of_proofs(settings):
    if ratios := settings.ratios.get("pbb"):
        yield f"of {len(ratios)} proofs: {speed_up(statistics.geometric_mean(ratios), 100)}"


def long_proof(settings):
    yield within(prove(settings, "ta056", optimum(settings, "ta056")), 45)


def from_no_bound(settings):
    """One run each, since the slowest of fifty is what counts."""
    times = {}
    for name in (f"ta{number:03}" for number in range(1, 51)):
        times[name], summary = search("flowshop", name)
        expect(name, proof(summary), (optimum(settings, name), True))
    slowest = max(times, key=times.get)
    median = statistics.median(times.values())
    yield f"median {median:.4f} s; slowest {slowest}, {within(times[slowest], 1)}"


def count_cliques(settings, graph, wanted, kind):
    """With no `wanted`, only the peer checks the answer."""
    ours, summary = median_search(settings.repeats, "cliques", graph)
    found = summary["totals"]["cliques"]
    expect("cliques", found, wanted or found)
    measure = functools.partial(peers.mce_gpu, graph=graph, kind=kind)
    line = settings.against("mce-gpu", ours, found, measure, CLIQUE_TARGETS[kind])
    return line if wanted or "mce-gpu" in settings.peers else f"{line}, so {found} is unchecked"


def cliques(settings, path, kind):
    graph = settings.data / path
    known = settings.reference("cliques/expected.tsv", graph.stem).get("maximal_cliques", 0)
    yield count_cliques(settings, graph, int(known), kind)


def moon_moser(settings):
    """A clique takes one vertex from each triple."""
    triples = 18
    graph = Path("moon-moser.txt")
    pairs = itertools.combinations(range(3 * triples), 2)
    graph.write_text("".join(f"{a} {b}\n" for a, b in pairs if a // 3 != b // 3))
    yield count_cliques(settings, graph, 3**triples, "dense")


def time_tree(settings, tree):
    """The seconds, and G nodes a second."""
    wanted = settings.tree_totals(tree)
    seconds = settings.checked_search(wanted, "uts", "--tree", tree)
    return seconds, wanted["nodes"] / seconds / 1e9


def bushy_tree(settings):
    seconds, rate = time_tree(settings, "T1XXL")
    plain, tuned = map(float, output_of(build_cuda("card.cu"), "sha1").split())
    yield (
        f"{seconds:.4f} s, {rate:.1f} G nodes/s; {rate / plain:.0%} of a bare SHA-1 loop's "
        f"{plain:.1f} {verdict(rate / plain >= 0.85, '85%')}, and {rate / tuned:.0%} of "
        f"{tuned:.1f} with the step's own tuning"
    )


def binomial_tree(settings):
    seconds, rate = time_tree(settings, "T3XXL")
    yield f"{seconds:.4f} s, {rate:.1f} G nodes/s {verdict(rate >= 15, 15)}"


def thin_tree(settings):
    yield within(time_tree(settings, "T3L")[0], 0.04)


def stored_kinships(people):
    with h5py.File("bench.h5") as stored:
        rows = stored["results"][:]
    rows = rows[(rows["index1"] >= people.start) & (rows["index2"] < people.stop)]
    return {(int(row["index1"]), int(row["index2"])): row["kinship"] for row in rows}


def kinship(settings):
    """The peer would take minutes, so it gets a sample of the unrelated people, who are 90%."""
    people, snps, sample = 2000, 20000, range(1000, 1200)
    tolerance = 0.005  # its EM stops short of the maximum
    run_script("make_genotypes.py", "set", "--people", people, "--snps", snps, "--admixture")
    pairs = math.comb(people, 2)
    ours = settings.checked_search({"pairs": pairs}, "kinship", "set.bed")
    threads = len(os.sched_getaffinity(0))

    def measure(peer):
        seconds, theirs = peers.ngsremix(peer, "set", sample, threads)
        own = stored_kinships(sample)
        agree = all(abs(own[pair] - theirs[pair]) < tolerance for pair in own)
        return seconds * pairs / len(own), agree

    line = settings.against("NGSremix", ours, True, measure, 100)
    scaled = f", scaled from {math.comb(len(sample), 2)} pairs on {threads} threads"
    yield line + (scaled if "NGSremix" in settings.peers else "")


def trivial(settings, backend, target):
    def measure():
        summary = run("queens", "-n", 8, "--backend", backend)
        expect("queens", summary["totals"], settings.solutions(8))
        return summary["seconds"]["wall"], None

    measure()  # fills the cache
    yield f"whole process {within(median_of(settings.repeats, measure)[0], target)}"


SlowCase = functools.partial(Case, slow=True)

CASES = [
    Case("queens/20", queens, (20,)),
    SlowCase("queens/21", queens, (21,)),
    Case("flowshop/ta021", taillard_proof, ("ta021",)),
    SlowCase("flowshop/ta023", taillard_proof, ("ta023",)),
    Case("flowshop/ta024", taillard_proof, ("ta024",)),
    Case("flowshop/VFR30_15_8", vrf_proof, ("VFR30_15_8", 2366)),
    Case("flowshop/VFR30_15_10", vrf_proof, ("VFR30_15_10", 2385)),
    Case("flowshop/geometric-mean", mean_of_proofs),
    Case("flowshop/ta001-ta050", from_no_bound),
    SlowCase("flowshop/ta056", long_proof),
    Case("cliques/brock200_1", cliques, ("bench/brock200_1.txt", "dense")),
    Case("cliques/ego-Facebook", cliques, ("bench/ego-Facebook.txt", "dense")),
    Case("cliques/moon-moser", moon_moser),
    Case("cliques/wiki-Vote", cliques, ("cliques/wiki-Vote.txt", "sparse")),
    Case("cliques/biogrid-yeast", cliques, ("bench/biogrid-yeast.txt", "sparse")),
    Case("uts/T1XXL", bushy_tree),
    Case("uts/T3XXL", binomial_tree),
    Case("uts/T3L", thin_tree),
    Case("kinship/2000x20000", kinship),
    Case("trivial/gpu", trivial, ("gpu", 0.5)),
    Case("trivial/cpu", trivial, ("cpu", 0.1)),
]
