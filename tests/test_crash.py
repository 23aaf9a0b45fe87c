"""Kills, failed writes, full disks and damaged files lose only the work since the last commit.

SPILLWAY_KILLS sets the number of seeded kills. For many, spread them over the cores:

    SPILLWAY_KILLS=1000 pytest tests/test_crash.py -k seeded_kill -n 16
"""

import functools
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from tree_runs import Tree, listed_parts
from workload_files import PACED

KILLS = int(os.environ.get("SPILLWAY_KILLS", "24"))

# Lasts for some tens of checkpoints. In breadth order its frontier is 8 MiB.
BUSY = Tree(
    depth=15, links=2000, every=8, node_work=1000, link_work=25_000, lists=True, source=PACED
)
QUICK = Tree(depth=8, lists=True)
ENDLESS = Tree(links=10**9, link_work=25_000, lists=True)

ONE_THREAD = ["--threads", 1]
OFTEN = [*ONE_THREAD, "--checkpoint-every", "0.01s"]
TIGHT = ["--order", "breadth", "--device-memory", "1M", "--host-memory", "1M"]
RUN = "out/run.h5"
COMMIT = "rename */next.h5"

# An attempt at BUSY with this takes a thousand launches, so it cannot end before its fault.
HELD = ["--tuning", "quantum=64"]


@pytest.fixture(scope="session")
def fault_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


class Crashes:
    """Runs of one output, RUN, with faults from tests/faults.c."""

    def __init__(self, spillway, library):
        self.spillway = spillway
        self.library = library
        self.folder = spillway.cwd.resolve() / "out"
        self.folder.mkdir()
        self.path = self.folder / "run.h5"
        self.parts = self.folder / "run.h5.parts"
        self.log = spillway.cwd / "faults.log"

    def start(self, *arguments, action, at=1, match="*", rank=-1, **options):
        self.log.write_text("")
        faults = {
            "LD_PRELOAD": self.library,
            "ASAN_OPTIONS": self.spillway.environment["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
            "FAULT_FOLDER": self.folder,
            "FAULT_MATCH": match,
            "FAULT_RANK": rank,
            "FAULT_AT": at,
            "FAULT_ACTION": action if isinstance(action, str) else int(action),
            "FAULT_LOG": self.log,
        }
        prefix = ["env", *(f"{name}={value}" for name, value in faults.items())]
        return self.spillway.start(*arguments, prefix=prefix, **options)

    @property
    def struck(self):
        """The operation that the latest run's fault hit, or "" if it never came."""
        return self.log.read_text().strip()

    def stop(self, *options, at=3, match=COMMIT):
        """Leaves a stopped run of BUSY."""
        arguments = ["run", *BUSY.arguments, "-o", RUN, *OFTEN, *HELD, *options]
        self.start(*arguments, action=signal.SIGUSR1, at=at, match=match).wait(status=75)

    def finish(self, tree=BUSY, *options):
        process = self.spillway("resume", RUN, "--json", *options)
        tree.check(self.path)
        return process

    def save(self):
        shutil.copytree(self.folder, self.spillway.cwd / "saved")

    def restore(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.spillway.cwd / "saved", self.folder)

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def crashes(spillway, fault_library):
    return Crashes(spillway, fault_library)


@pytest.fixture(scope="module")
def unbroken(module_spillway):
    """Gives the summary of a tree's run without faults."""
    return functools.cache(
        lambda tree: module_spillway.json("run", *tree.arguments, "-o", "whole.h5", "--force")
    )


def assert_same(summary, expected):
    for key in ("status", "digest", "results", "best", "totals", "steps"):
        assert summary[key] == expected[key]


def kill_at_an_operation(crashes, arguments, ranks, chance):
    """One rank dies by its own hand; the others go on for a moment, and then are killed too."""
    match, most = chance.choice(
        [
            ("*", 60),
            ("*", 8),
            ("sync *", 20),
            ("rename *", 12),
            ("*/merged-*", 6),
            ("*/items-*", 60),
        ]
    )
    rank = chance.randrange(ranks or 1) if chance.random() < 0.5 else 0
    at = chance.randint(1, most)
    process = crashes.start(
        *arguments, action=signal.SIGKILL, at=at, match=match, rank=rank, ranks=ranks
    )
    process.wait_until(lambda: crashes.struck or process.returncode is not None)
    if crashes.struck:
        time.sleep(chance.uniform(0, 0.05))
    return process, bool(crashes.struck)


def kill_at_a_time(crashes, arguments, ranks, chance):
    claims = set(crashes.parts.glob("attempt-*"))
    process = crashes.spillway.start(*arguments, ranks=ranks)
    process.wait_until(
        lambda: set(crashes.parts.glob("attempt-*")) - claims or process.returncode is not None
    )
    time.sleep(chance.uniform(0, 0.15))
    return process, process.returncode is None


@pytest.mark.parametrize("seed", range(KILLS))
def test_seeded_kill(crashes, unbroken, seed):
    """A run is killed, and in half of the cases its resume is killed too."""
    chance = random.Random(seed)
    tree = chance.choice([BUSY, BUSY, replace(BUSY, lists=False), replace(BUSY, best=500)])
    overflow = chance.choice([[], TIGHT, [*TIGHT, "--spill-dir", "out/scratch"]])
    arguments = ["run", *tree.arguments, "-o", RUN, "--resume", *OFTEN, *overflow]
    wanted, kills = chance.randint(1, 2), 0
    while kills < wanted:
        kill = chance.choice([kill_at_an_operation, kill_at_an_operation, kill_at_a_time])
        process, killed = kill(crashes, arguments, chance.choice([None, None, 2, 3]), chance)
        if killed:
            process.kill()
            kills += 1
            assert process.returncode not in (1, 2), process
        else:
            process.wait()
            tree.check(crashes.path)
            crashes.path.unlink()
        if crashes.path.exists():
            crashes.spillway("verify", RUN)
        if chance.random() < 0.5:
            shutil.rmtree(crashes.folder / "scratch", ignore_errors=True)
    resumed = crashes.spillway(*arguments, "--json", ranks=chance.choice([None, None, None, 2]))
    assert "falling back" not in resumed.stderr
    assert_same(resumed.json, unbroken(tree))
    tree.check(crashes.path)


def check_fault(crashes, process, action):
    """A failure to tidy up may pass in silence, but no other."""
    if action == signal.SIGKILL:
        assert process.returncode == -signal.SIGKILL, process
    elif process.returncode in (0, 75):
        assert crashes.struck.startswith("rename") and "/attempt-" not in crashes.struck, process
    else:
        assert process.returncode in (1, 2), process
        assert re.search(r"spillway: out.*: Input/output error", process.stderr), process


@pytest.mark.parametrize("action", ["fail", signal.SIGKILL], ids=["fail", "kill"])
def test_each_operation_of_a_checkpoint(crashes, unbroken, action):
    """Each attempt resumes what the one before left, and so checks it."""
    crashes.stop()
    verbs = set()
    for at in itertools.count(1):
        arguments = ["resume", RUN, *ONE_THREAD, *HELD, "--time-limit", "0.001s"]
        process = crashes.start(*arguments, action=action, at=at).wait(status=None)
        assert "falling back" not in process.stderr
        if not crashes.struck:
            break
        verbs.add(crashes.struck.split()[0])
        check_fault(crashes, process, action)
    assert verbs == {"write", "sync", "rename"}
    assert_same(crashes.finish().json, unbroken(BUSY))


@pytest.mark.parametrize("action", ["fail", signal.SIGKILL], ids=["fail", "kill"])
def test_each_operation_of_the_merge(crashes, action):
    crashes.spillway("run", *QUICK.arguments, "-o", RUN, "--keep-parts")
    crashes.save()
    for at in itertools.count(1):
        process = crashes.start("resume", RUN, action=action, at=at).wait(status=None)
        if not crashes.struck:
            break
        check_fault(crashes, process, action)
        crashes.finish(QUICK)
        crashes.restore()
    assert at > 5
    QUICK.check(crashes.path)


def test_failed_write_on_one_rank_ends_all(crashes, unbroken):
    arguments = ["run", *BUSY.arguments, "-o", RUN, *OFTEN, *HELD]
    process = crashes.start(*arguments, action="fail", match="sync *", rank=1, ranks=2)
    assert process.wait(status=1).stderr.count("Input/output error") == 1
    assert_same(crashes.finish().json, unbroken(BUSY))


def test_frozen_writer_is_taken_over(crashes, unbroken):
    """It freezes at the worst place: with its new manifest written, just before the rename."""
    arguments = ["run", *BUSY.arguments, "-o", RUN, *OFTEN]
    frozen = crashes.start(*arguments, action=signal.SIGSTOP, at=2, match=COMMIT)
    frozen.wait_until(lambda: crashes.struck)
    crashes.spillway("resume", RUN, *HELD, "--time-limit", "0.001s", status=75)
    before = crashes.contents()
    frozen.signal(signal.SIGCONT)
    assert "taken this run over" in frozen.wait(status=1).stderr
    assert before.items() <= crashes.contents().items()
    assert_same(crashes.finish().json, unbroken(BUSY))


def test_a_signal_to_all_processes_spares_the_compiler(spillway):
    compiler = spillway.cwd / "signalling-cc"
    compiler.write_text(
        f"#!{sys.executable}\n"
        "import os, signal, sys\n"
        "os.killpg(0, signal.SIGTERM)\n"
        "os.execvp('cc', ['cc', *sys.argv[1:]])\n"
    )
    compiler.chmod(0o755)
    stopped = spillway("run", *ENDLESS.arguments, env={"SPILLWAY_CC": compiler}, status=75)
    assert "stopping for SIGTERM" in stopped.stderr


def test_two_runs_cannot_share_an_output(crashes):
    arguments = ["run", *ENDLESS.arguments, "-o", RUN, *ONE_THREAD, "--resume"]
    runs = [crashes.spillway.start(*arguments) for _ in range(2)]
    while all(run.returncode is None for run in runs):
        time.sleep(0.02)
    loser, winner = sorted(runs, key=lambda run: run.returncode is None)
    assert "run.h5" in loser.wait(status=2).stderr
    winner.wait_until(crashes.path.exists)
    for rival in (["resume", RUN], ["run", *QUICK.arguments, "-o", RUN, "--force"]):
        assert "live run" in crashes.spillway(*rival, status=2).stderr
    crashes.spillway("stop", RUN)
    winner.wait(status=75)
    crashes.spillway("verify", RUN)


def test_force_replaces_a_stopped_run_only_by_a_commit(crashes):
    crashes.stop()
    before = crashes.path.read_bytes()
    arguments = ["run", *QUICK.arguments, "-o", RUN, "--force"]
    crashes.start(*arguments, action=signal.SIGKILL, match=COMMIT).wait(status=-signal.SIGKILL)
    assert crashes.path.read_bytes() == before
    crashes.spillway("verify", RUN)
    crashes.spillway(*arguments)
    QUICK.check(crashes.path)


@pytest.mark.parametrize(
    ("files", "at", "options"),
    [("results-*", 4, []), ("next.h5", 8, []), ("items-*", 40, TIGHT)],
    ids=["results", "manifest", "overflow"],
)
def test_full_disk_stops_the_run(crashes, unbroken, files, at, options):
    arguments = ["run", *BUSY.arguments, "-o", RUN, *OFTEN, *HELD, *options]
    process = crashes.start(*arguments, action="full", at=at, match=f"write */{files}")
    assert "No space left on device" in process.wait(status=1).stderr
    assert_same(crashes.finish().json, unbroken(BUSY))


def test_no_room_to_merge_is_no_failure(crashes):
    arguments = ["run", *QUICK.arguments, "-o", RUN, "--json"]
    process = crashes.start(*arguments, action="full", match="write */merged-*").wait()
    assert process.json["status"] == "complete"
    assert "no room to merge" in process.stderr
    crashes.finish(QUICK)


def truncate(path):
    os.truncate(path, path.stat().st_size - 1)


def flip(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 0x10
    path.write_bytes(contents)


def newest_items(crashes):
    older = listed_parts(crashes.parts / "previous.h5")
    return crashes.parts / min(listed_parts(crashes.path, "items") - older)


@pytest.mark.parametrize(
    ("victim", "damage"),
    [("items", truncate), ("items", flip), ("items", Path.unlink), ("manifest", flip)],
)
def test_damaged_checkpoint_falls_back(crashes, unbroken, victim, damage):
    crashes.stop()
    path = newest_items(crashes) if victim == "items" else crashes.path
    damage(path)
    assert path.name in crashes.spillway("verify", RUN, status=(1, 2)).stderr
    resumed = crashes.finish()
    assert path.name in resumed.stderr and "falling back" in resumed.stderr
    assert_same(resumed.json, unbroken(BUSY))


@pytest.mark.parametrize("damage", [truncate, flip, Path.unlink])
def test_damage_beyond_repair_is_refused(crashes, damage):
    crashes.stop(match="sync */results-*", at=2)
    name = min(listed_parts(crashes.parts / "previous.h5", "results"))
    damage(crashes.parts / name)
    before = crashes.contents()
    for command in ("resume", "verify", "export"):
        assert name in crashes.spillway(command, RUN, status=(1, 2)).stderr
    assert crashes.contents() == before


def test_spill_dir_may_vanish_between_attempts(crashes, unbroken):
    spilling = [*TIGHT, "--spill-dir", "out/scratch"]
    crashes.stop(*spilling, match="write */scratch/*", at=20)
    assert not any((crashes.folder / "scratch").iterdir())
    (crashes.folder / "scratch").rmdir()
    assert_same(crashes.finish(BUSY, *spilling).json, unbroken(BUSY))


def test_checkpoints_do_not_rewrite_overflow_files(crashes):
    """The frontier grows by an item a step, so most of it outlasts the step to the next commit."""
    wide = Tree(depth=24, every=1000, node_work=1500, lists=True)
    arguments = ["run", *wide.arguments, "-o", RUN, *OFTEN, *TIGHT]
    crashes.start(*arguments, action=signal.SIGUSR1, at=20, match=COMMIT).wait(status=75)
    latest = listed_parts(crashes.path, "items")
    assert latest & listed_parts(crashes.parts / "previous.h5")

    before = {name: (crashes.parts / name).stat().st_mtime_ns for name in latest}
    crashes.spillway("resume", RUN, *OFTEN, *TIGHT, "--time-limit", "0.001s", status=75)
    kept = latest & listed_parts(crashes.path)
    assert kept
    assert all((crashes.parts / name).stat().st_mtime_ns == before[name] for name in kept)


def test_files_do_not_pile_up(crashes):
    """Without new results, the folder holds two checkpoints however many there were."""
    idle = Tree(depth=24, links=1, every=10**6, node_work=100_000, lists=True)
    arguments = ["run", *idle.arguments, "-o", RUN, *OFTEN, "--backend", "cpu"]
    crashes.start(*arguments, action=signal.SIGUSR1, at=12, match=COMMIT).wait(status=75)
    needed = listed_parts(crashes.path) | listed_parts(crashes.parts / "previous.h5")
    assert {path.name for path in crashes.parts.iterdir()} == needed | {"previous.h5"}
    assert len(needed) < 8
