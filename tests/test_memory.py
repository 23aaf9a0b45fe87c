"""Work larger than device memory: other ranks, host memory and disk."""

import random

import h5py
import pytest
from workload_files import TREE, tree_totals

T1 = {"nodes": 4130071, "leaves": 3305118, "depth": 10}
CRAMPED = ["--order", "breadth", "--device-memory", "1M", "--host-memory", "128K"]
KIB, MIB = 2**10, 2**20


def samples(spillway, name):
    with h5py.File(spillway.cwd / name) as run:
        return run["history/samples"][:]


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_wide_frontier_uses_every_tier(spillway, ranks):
    """Other ranks may finish most of what overflows before it piles up, so the host has little."""
    summary = spillway.json("run", "uts", "--tree", "T1", *CRAMPED, "-o", "t.h5", ranks=ranks)
    assert summary["totals"] == T1
    assert summary["moved"]["host"] > 0
    assert summary["moved"]["disk"] > 0
    assert (summary["moved"]["overflow"] > 0) == bool(ranks)
    history = samples(spillway, "t.h5")
    assert history["device_bytes"].max() <= (ranks or 1) * MIB
    assert history["host_bytes"].max() <= (ranks or 1) * 128 * KIB
    assert sorted(path.name for path in spillway.cwd.iterdir()) == ["t.h5"]


def test_all_tiers_resume_on_another_rank_count(spillway):
    nodes = 3_000_000
    tree = ["run", TREE, "--nodes", nodes, "--fan", 4, "--bytes", 32, "--every", 101]
    whole = spillway.json(*tree, "-o", "whole.h5")
    caps = ["--device-memory", "1M", "--host-memory", "1M"]
    seconds, summary, overshoots = 0.05, {"moved": {"disk": 0}}, 0
    while summary["moved"]["disk"] == 0 or summary["status"] != "stopped":
        arguments = ["--order", "breadth", "-o", "t.h5", "--resume", "--time-limit", f"{seconds}s"]
        summary = spillway.json(*tree, *caps, *arguments, status=(0, 75))
        seconds *= 1.2
        if summary["status"] == "complete":  # on a shared GPU, start-up times vary widely
            overshoots += 1
            assert overshoots <= 3, "the run never stops with items on disk"
            assert summary["digest"] == whole["digest"]
            (spillway.cwd / "t.h5").unlink()
            seconds /= 4
    spillway("verify", "t.h5")
    summary = spillway.json("resume", "t.h5", *caps, ranks=3)
    assert summary["totals"] == tree_totals(nodes)
    assert summary["digest"] == whole["digest"]


def test_depth_first_needs_no_other_tier(spillway):
    summary = spillway.json("run", "uts", "--tree", "T1", "--device-memory", "1M", "--threads", 2)
    assert summary["totals"] == T1
    assert summary["moved"]["host"] == 0


@pytest.mark.parametrize("seed", range(10))
def test_any_budget_item_size_and_fan_out(spillway, seed):
    choose = random.Random(seed)
    size = [4, 4096, 7, 12, 64, 200, 1000, 16, 33, 520][seed]
    fan = choose.choice([2, 3, 5, 8] if size > 200 else [2, 4, 17, 60])
    nodes = min(choose.randrange(8 * MIB, 24 * MIB) // size, 1_500_000)
    device = choose.randrange(1024, 3072) + size * fan // 4
    summary = spillway.json(
        *("run", TREE, "--nodes", nodes, "--fan", fan, "--bytes", size, "--every", 3),
        *("--order", "depth" if seed % 4 == 3 else "breadth", "--checkpoint-every", "0.3s"),
        *("--device-memory", f"{device}K", "--host-memory", f"{choose.randrange(256, 4096)}K"),
        *("--backend", "lanes" if seed == 5 else "auto"),
        ranks=choose.choice([None, 2, 3]),
    )
    assert summary["totals"] == tree_totals(nodes)
    assert summary["results"] == len(range(0, nodes, 3))


def test_a_cramped_rank_overflows_into_a_roomy_one(spillway):
    (spillway.cwd / "size0").write_text(str(2 * MIB))
    (spillway.cwd / "size1").write_text(str(2048 * MIB))
    own_reading = 'SPILLWAY_DEVICE_SIZE_FILE=size$OMPI_COMM_WORLD_RANK exec "$@"'
    summary = spillway.json(
        *("run", "uts", "--tree", "T1", "--order", "breadth", "-o", "t.h5"),
        ranks=2,
        prefix=["sh", "-c", own_reading, "sh"],
    )
    assert summary["totals"] == T1
    with h5py.File(spillway.cwd / "t.h5") as run:
        cramped, roomy = run["history/ranks"][:]
    assert cramped["overflow"] == summary["moved"]["overflow"] > 0
    assert cramped["device_bytes"] <= 2 * MIB
    assert roomy["to_host"] == 0


def live_figure(spillway, name):
    """From the status of t.h5; 0 until that file is there."""
    status = spillway("status", "t.h5", "--json", status=(0, 2))
    return status.json[name] if status.returncode == 0 else 0


def await_reports(spillway, running, name, count):
    """Waits until a figure has shown more than `count` values."""
    seen = set()
    running.wait_until(lambda: seen.add(live_figure(spillway, name)) or len(seen) > count)


def resize_device(size_file, size):
    """By a rename, so that the run never reads half a number."""
    draft = size_file.with_name("new size")
    draft.write_text(str(size))
    draft.rename(size_file)


def test_memory_is_given_back_when_the_device_fills(spillway):
    size = spillway.cwd / "size"
    size.write_text(str(64 * MIB))
    running = spillway.start(
        *("run", "uts", "--tree", "T1XXL", "--order", "breadth", "--host-memory", "8M"),
        *("--threads", 1, "--tuning", "blocks=1", "-o", "t.h5", "--json"),
        env={"SPILLWAY_DEVICE_SIZE_FILE": size},
    )

    running.wait_until(lambda: live_figure(spillway, "pending") * 32 > 48 * MIB)
    resize_device(size, 32 * MIB)
    # Memory goes back at the next pause, and the report after that shows it.
    await_reports(spillway, running, "pending", 2)
    spillway("stop", "t.h5")
    running.wait(status=75)
    used = samples(spillway, "t.h5")["device_bytes"]
    assert 40 * MIB < used.max() <= 64 * MIB
    assert used[-1] <= 32 * MIB
    spillway("verify", "t.h5")


def test_a_run_goes_on_when_no_more_can_be_allocated(spillway):
    size = spillway.cwd / "size"
    size.write_text(str(64 * MIB))
    running = spillway.start(
        *("run", "uts", "--tree", "T3WL", "--backend", "cpu", "--host-memory", "64K"),
        *("--checkpoint-every", "1.5s", "-o", "t.h5"),
        env={"SPILLWAY_DEVICE_SIZE_FILE": size},
    )

    running.wait_until(lambda: live_figure(spillway, "steps") > 0)
    resize_device(size, 0)
    # The launch after a checkpoint is the first to need pages for both input and output.
    await_reports(spillway, running, "steps", 4)
    spillway("stop", "t.h5")
    running.wait(status=75)
    spillway("verify", "t.h5")


def test_results_far_beyond_the_budget_are_all_kept(spillway):
    nodes = 2_000_000
    arguments = ["--nodes", nodes, "--every", 1, "--device-memory", "1M", "-o", "t.h5"]
    spillway("run", TREE, *arguments)
    with h5py.File(spillway.cwd / "t.h5") as run:
        numbers = run["results"]["number"]
    numbers.sort()
    assert numbers.tolist() == list(range(nodes))
