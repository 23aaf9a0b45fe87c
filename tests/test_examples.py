"""The examples give their known answers: on one lane, on 32, and on several ranks."""

import csv
import itertools
import math
import operator
import random
from collections import Counter

import h5py
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples"

everywhere = pytest.mark.parametrize(
    ("backend", "ranks"), [("auto", None), ("auto", 3), ("lanes", None)]
)


@pytest.fixture
def run(spillway):
    def example(name, *arguments, backend="auto", ranks=None):
        words = (EXAMPLES / f"{name}.c", *arguments, "--backend", backend, "--threads", 2)
        return spillway.json("run", *words, "-o", "run.h5", "--force", ranks=ranks)

    return example


@pytest.fixture
def results(spillway):
    def read():
        with h5py.File(spillway.cwd / "run.h5") as file:
            return file["results"][:]

    return read


@everywhere
def test_filter_splits_the_numbers_up_to_n(run, results, backend, ranks):
    run("filter", "--input", EXAMPLES / "lists.csv", backend=backend, ranks=ranks)
    oeis_a058377 = {3: 1, 4: 1, 7: 4, 8: 7, 11: 35, 12: 62, 15: 361, 16: 657}
    assert Counter(results()["id"]) == oeis_a058377


def test_filter_has_a_list_of_its_own(run):
    assert run("filter")["results"] == 7636


def write_lists(path, lists):
    with open(path, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", *(f"numbers[{i}]" for i in range(20))])
        table.writerows([i, *row, *[0] * (20 - len(row))] for i, row in enumerate(lists))
    return path


def even_splits(numbers):
    signs = itertools.product((1, -1), repeat=len(numbers))
    return sum(sum(map(operator.mul, chosen, numbers)) == 0 for chosen in signs) // 2


def test_filter_takes_repeated_numbers_in_any_order(run, results, tmp_path):
    chance = random.Random(1)
    lists = [chance.choices(range(1, 9), k=chance.randint(1, 9)) for _ in range(200)]
    run("filter", "--input", write_lists(tmp_path / "lists.csv", lists))
    kept = Counter(results()["id"])
    assert [kept[i] for i in range(len(lists))] == list(map(even_splits, lists))


def test_filter_refuses_sums_that_would_wrap(spillway, tmp_path):
    lists = write_lists(tmp_path / "lists.csv", [[1, 1], [2**31] * 3])
    failed = spillway("run", EXAMPLES / "filter.c", "--input", lists, status=1)
    assert "the list with id: 1" in failed.stderr


def test_cubature_has_the_same_bits_everywhere(run):
    ways = [("cpu", None), ("auto", None), ("auto", 3), ("lanes", None)]
    summaries = [run("cubature", "--tolerance", 1e-7, backend=b, ranks=r) for b, r in ways]
    (integral,) = {summary["totals"]["integral"] for summary in summaries}
    assert integral == pytest.approx(math.pi**2 / 32, abs=1e-4)


@everywhere
def test_langford_counts_each_sequence_both_ways(run, backend, ranks):
    assert run("langford", "-n", 8, backend=backend, ranks=ranks)["totals"] == {"sequences": 300}


@everywhere
def test_paving_encloses_the_torus(run, results, backend, ranks):
    totals = run("paving", "--depth", 21, "--keep", backend=backend, ranks=ranks)["totals"]
    assert 35 < totals["inside"] < 4 * math.pi**2 < totals["inside"] + totals["undecided"] < 43
    low, high = results()["low"], results()["high"]
    assert (high - low).prod(axis=1).sum() == totals["inside"]
    for x, y, z in itertools.product(*zip(low.T, high.T, strict=True)):
        assert (((x**2 + y**2) ** 0.5 - 2) ** 2 + z**2 <= 1).all()


@everywhere
def test_puzzle_solves_korfs_twelfth(run, backend, ranks):
    board = "14 1 9 6 4 8 12 5 7 2 3 0 10 11 13 15"
    assert run("puzzle", board, backend=backend, ranks=ranks)["totals"]["moves"] == 45


def test_puzzle_counts_both_ways_round_a_square(run):
    half_turned = "5 4 2 3 1 0 6 7 8 9 10 11 12 13 14 15"
    assert run("puzzle", half_turned)["totals"] == {"solutions": 2, "moves": 6}
    assert run("puzzle", " ".join(map(str, range(16))))["totals"] == {"solutions": 1, "moves": 0}


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("0 2 1 3 4 5 6 7 8 9 10 11 12 13 14 15", "no solution"),
        ("0 1 1 3 4 5 6 7 8 9 10 11 12 13 14 15", "once each"),
        ("0 1 2", "0 to 15"),
    ],
)
def test_puzzle_refuses_a_bad_board(spillway, board, cause):
    assert cause in spillway("run", EXAMPLES / "puzzle.c", board, status=2).stderr


def reduced_forms(prime):
    """Counts the classes another way: as the reduced quadratic forms of discriminant -prime."""
    forms = [
        (a, b, (b * b + prime) // (4 * a))
        for a in range(1, math.isqrt(prime // 3) + 1)
        for b in range(1 - a, a + 1)
        if (b * b + prime) % (4 * a) == 0
    ]
    return sum(c > a or (c == a and b > 0) for a, b, c in forms)


@everywhere
def test_pipeline_finds_the_heegner_numbers(run, results, backend, ranks):
    totals = run("pipeline", "--below", 2000, backend=backend, ranks=ranks)["totals"]
    assert sorted(results()["prime"]) == [7, 11, 19, 43, 67, 163]
    primes = [p for p in range(7, 2000, 4) if all(p % d for d in range(3, p))]
    assert totals == {"primes": len(primes), "classes": sum(map(reduced_forms, primes))}


@pytest.mark.parametrize(
    "words",
    [
        ["filter.c"],
        ["cubature.c", "--tolerance", 1e-6],
        ["paving.c", "--depth", 15, "--keep"],
        ["puzzle.c", "5 4 2 3 1 0 6 7 8 9 10 11 12 13 14 15"],
        ["pipeline.c", "--below", 500],
    ],
    ids=lambda words: words[0],
)
@pytest.mark.slow
def test_check_finds_nothing(spillway, words):
    checked = spillway("check", EXAMPLES / words[0], *words[1:])
    assert "warning" not in checked.stdout + checked.stderr
