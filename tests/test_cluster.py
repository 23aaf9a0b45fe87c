"""The transport on real ranks, through tests/ranks/exercise.c, which checks its own results."""

import contextlib

import pytest
from conftest import Spillway


@pytest.fixture
def exercise(program, environment, tmp_path):
    path = program.parent / "tests/ranks/exercise"
    with contextlib.closing(Spillway(path, environment, tmp_path)) as runner:
        yield runner


@pytest.mark.parametrize(("ranks", "message"), [(None, "fault 0"), (4, "rank 2: fault 2")])
def test_collective_calls(exercise, ranks, message):
    assert exercise("collectives", 3_000_000, ranks=ranks).stdout == message + "\n"


@pytest.mark.slow
def test_a_block_above_2_gib_is_broadcast(exercise):
    assert exercise("broadcast", 2**31 + 8, ranks=2).stderr == ""


@pytest.mark.parametrize("ranks", [None, 2, 10])
def test_rounds_of_a_search_with_cuts(exercise, ranks):
    rounds = exercise("search", 19, ranks=ranks).stdout.splitlines()
    assert len(rounds) == 3
    for line in rounds:
        steps, stolen, cuts = map(int, line.split())
        assert steps == 2**19 - 1
        assert (stolen > 0) == (ranks is not None)
        assert cuts > 0


def test_overflow_fills_exactly_the_room_there_is(exercise):
    assert exercise("overflow", 1500, ranks=3).stdout.startswith("3000 bales")


def test_a_failure_ends_all_ranks_and_leaves_no_message_behind(exercise):
    assert exercise("fail", 5000, ranks=3).stdout.startswith("1023 ")


def test_the_watchdog_names_a_silent_rank(exercise):
    said = exercise("stall-search", 1000, ranks=3, status=1).stderr
    assert "for rank 2 (the state of the search)" in said
    assert "ending the stalled job" in said


def test_the_watchdog_names_a_collective_call(exercise):
    said = exercise("stall-collective", 1, ranks=2, status=1).stderr
    assert "for other ranks (a meeting); ending the stalled job" in said


def test_unconnected_tasks_are_refused(exercise):
    said = exercise("search", 5, env={"SLURM_STEP_NUM_TASKS": 4}, status=2).stderr
    assert "4 processes" in said
    assert "srun --mpi=pmix" in said
