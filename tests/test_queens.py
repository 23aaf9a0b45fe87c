"""The queens workload."""

import csv

import h5py
import numpy as np
import pytest

# OEIS A000170
SOLUTIONS = {1: 1, 2: 0, 3: 0, 4: 2, 5: 10, 6: 4, 8: 92, 9: 352, 12: 14200, 13: 73712}


def count(spillway, side, *options, **launch):
    summary = spillway.json("run", "queens", "-n", side, *options, **launch)
    assert summary["status"] == "complete"
    return summary["totals"]["solutions"]


def checked_boards(path, side):
    """The kept boards, which must be distinct and have no two queens on a line."""
    with h5py.File(path) as file:
        boards = file["results"]["columns"].astype(int).reshape(-1, side)
    rows = np.arange(side)
    assert (np.sort(boards) == rows).all()
    for diagonals in (boards + rows, boards - rows):
        assert (np.diff(np.sort(diagonals)) > 0).all()
    assert len(np.unique(boards, axis=0)) == len(boards)
    return boards


@pytest.mark.parametrize("side", [1, 2, 3, 8, 9, 12])
def test_counts(spillway, side):
    assert count(spillway, side) == SOLUTIONS[side]


@pytest.mark.slow
@pytest.mark.parametrize(
    "side", [*range(1, 18), *(pytest.param(n, marks=pytest.mark.gpu) for n in range(18, 22))]
)
def test_reference_counts(spillway, shared_data, side):
    with open(shared_data / "queens/expected.tsv") as file:
        expected = {
            int(row["N"]): int(row["total"]) for row in csv.DictReader(file, delimiter="\t")
        }
    assert count(spillway, side) == expected[side]


@pytest.mark.parametrize(("side", "ranks"), [(12, 2), (12, 3), (12, 5), (1, 3)])
def test_counts_on_several_ranks(spillway, side, ranks):
    assert count(spillway, side, ranks=ranks) == SOLUTIONS[side]


def test_counts_on_emulated_lanes(spillway):
    assert count(spillway, 9, "--backend", "lanes") == SOLUTIONS[9]


# These sides have crosses that a rotation maps to themselves, and so classes of 1, 2 and 4.
@pytest.mark.parametrize("side", [1, 4, 5, 6])
def test_keeps_symmetric_boards_once(spillway, side):
    assert count(spillway, side, "--keep", "-o", "q.h5") == SOLUTIONS[side]
    assert len(checked_boards(spillway.cwd / "q.h5", side)) == SOLUTIONS[side]


@pytest.fixture(scope="module")
def thirteen(module_spillway):
    summary = module_spillway.json("run", "queens", "-n", 13, "--keep", "-o", "q.h5")
    return summary, module_spillway.cwd / "q.h5"


def test_keeps_every_solution(thirteen):
    summary, path = thirteen
    assert summary["results"] == summary["totals"]["solutions"] == SOLUTIONS[13]
    assert len(checked_boards(path, 13)) == SOLUTIONS[13]


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        (["--backend", "cpu"], 3),
        (["--backend", "lanes"], None),
        (["--order", "breadth", "--device-memory", "4M"], 2),
    ],
)
def test_digest_is_the_same_however_it_runs(spillway, thirteen, options, ranks):
    summary = spillway.json("run", "queens", "-n", 13, "--keep", *options, ranks=ranks)
    assert summary["digest"] == thirteen[0]["digest"]


def test_digest_is_the_same_after_a_stop(spillway, thirteen):
    slowly = ["--backend", "lanes", "--time-limit", "0.05s"]
    spillway("run", "queens", "-n", 13, "--keep", "-o", "q.h5", *slowly, status=(0, 75))
    assert spillway.json("resume", "q.h5", ranks=2)["digest"] == thirteen[0]["digest"]


def test_the_largest_board_stops_with_valid_solutions(spillway):
    briefly = ["--backend", "cpu", "--threads", 1, "--time-limit", "0.5s"]
    summary = spillway.json("run", "queens", "-n", 32, "--keep", "-o", "q.h5", *briefly, status=75)
    for _ in range(60):
        if summary["results"] == 0:
            summary = spillway.json("resume", "q.h5", *briefly, status=75)
    assert summary["results"] > 0
    spillway("export", "q.h5", "-o", "found.h5")
    assert len(checked_boards(spillway.cwd / "found.h5", 32)) == summary["totals"]["solutions"]


@pytest.mark.parametrize("side", [0, 33])
def test_refuses_a_side_out_of_range(spillway, side):
    assert "32" in spillway("run", "queens", "-n", side, status=2).stderr
