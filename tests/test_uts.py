"""The uts workload, and with it whole runs on several ranks."""

import csv
import signal

import pytest

T1 = {"nodes": 4130071, "leaves": 3305118, "depth": 10}
T3 = {"nodes": 4112897, "leaves": 3599034, "depth": 1572}
MOST_QUICK_NODES = 5_000_000
MOST_SLOW_NODES = 20_000_000_000


def reference_cases(shared_data, least, most):
    with open(shared_data / "uts/expected.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    cases = [
        (row["case"], row["flags"].split(), {key: int(row[key]) for key in T1})
        for row in rows
        if least < int(row["nodes"]) <= most
    ]
    assert cases
    return cases


@pytest.mark.parametrize("ranks", [None, 2, 3, 5])
def test_small_reference_trees(spillway, shared_data, ranks):
    for name, flags, totals in reference_cases(shared_data, 0, MOST_QUICK_NODES):
        summary = spillway.json("run", "uts", *flags, "-o", f"{name}.h5", ranks=ranks)
        assert summary["totals"] == totals, name


@pytest.mark.slow
@pytest.mark.gpu
def test_large_reference_trees_by_name(spillway, shared_data):
    for name, _, totals in reference_cases(shared_data, MOST_QUICK_NODES, MOST_SLOW_NODES):
        assert spillway.json("run", "uts", "--tree", name, "-o", f"{name}.h5")["totals"] == totals


@pytest.mark.parametrize(("tree", "totals"), [("T1", T1), ("t3", T3)])
def test_sample_trees_on_32_lanes(spillway, tree, totals):
    assert spillway.json("run", "uts", "--tree", tree, "--backend", "lanes")["totals"] == totals


def test_more_ranks_than_items(spillway):
    summary = spillway.json("run", "uts", "-t", 3, "-b", 1, "-d", 1, ranks=5)
    assert summary["totals"] == {"nodes": 2, "leaves": 1, "depth": 1}
    assert summary["ranks"] == 5


def test_idle_ranks_steal(spillway):
    summary = spillway.json("run", "uts", "--tree", "T1", "-g", 4, "--backend", "cpu", ranks=3)
    assert summary["totals"] == T1
    assert summary["moved"]["stolen"] > 0


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_run_on_a_checkpoint(spillway, number):
    running = spillway.start("run", "uts", "--tree", "T1WL", "-o", "t.h5", "--json")
    running.wait_until((spillway.cwd / "t.h5").exists)
    running.signal(number)
    assert running.wait(status=75).json["status"] == "stopped"
    spillway("verify", "t.h5")


def test_the_run_stops_before_its_job_ends(spillway):
    stopped = spillway("run", "uts", "--tree", "T1WL", env={"SLURM_JOB_END_TIME": 1}, status=75)
    assert "the end of the job" in stopped.stderr


def test_a_gpu_that_was_allotted_must_work(spillway):
    failed = spillway("run", "uts", env={"CUDA_VISIBLE_DEVICES": "99"}, status=1)
    assert "--backend cpu" in failed.stderr


@pytest.mark.gpu
def test_ranks_share_a_gpu_only_if_no_other_is_idle(spillway):
    assert "shared by 2 ranks" in spillway("run", "uts", "-o", "a.h5", ranks=2).stderr or (
        len(spillway.json("devices")["gpus"]) > 1
    )
    narrowed = {"SLURM_GPUS_ON_NODE": 2, "CUDA_VISIBLE_DEVICES": 0}
    assert "sit unused" in spillway("run", "uts", ranks=2, env=narrowed, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tree", "T9"], "no sample tree"),
        (["-t", 2, "-f", 2], "no valid mean"),
        (["-a", 1, "-d", 10, "-b", 1], "does not thin out"),
    ],
)
def test_flags_that_give_no_tree(spillway, flags, cause):
    assert cause in spillway("run", "uts", *flags, status=2).stderr
    assert not list(spillway.cwd.iterdir())
