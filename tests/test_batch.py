"""spillway batch. A tree of depth d has 2^d leaves, and one of depth 60 never ends."""

import ctypes
import json
import os
import shlex
import shutil
import signal

import h5py
import pytest
from conftest import ROOT
from workload_files import PACED

ENDLESS = "moody.c --depth 60"
AT_ONCE_LARGE = ("--large-after", "0.000001s")
NEVER_LARGE = ("--large-after", "1h")


class Batch:
    def __init__(self, spillway):
        self.spillway = spillway
        self.folder = spillway.cwd / "out"

    def start(self, lines, *options, **settings):
        text = lines if isinstance(lines, bytes) else "\n".join(lines).encode()
        (self.spillway.cwd / "list").write_bytes(text)
        return self.spillway.start("batch", "list", "-o", "out", "--json", *options, **settings)

    def __call__(self, lines, *options, status=0, **settings):
        return outcome(self.start(lines, *options, **settings).wait(status))


def outcome(process):
    """The runs by line, and the tally. No run is announced twice."""
    *announced, tally = map(json.loads, process.stdout.splitlines())
    runs = {run["line"]: run for run in announced}
    assert len(runs) == len(announced) == tally["runs"] - tally["waiting"]
    return runs, tally


def leaves(runs):
    return {line: run["totals"]["leaves"] for line, run in runs.items() if "totals" in run}


def trees(depths):
    return [f"moody.c --depth {depth}" for depth in depths]


@pytest.fixture
def batch(spillway):
    shutil.copy(ROOT / "tests/workloads/moody.c", spillway.cwd)
    return Batch(spillway)


@pytest.mark.parametrize("ranks", [None, 3])
def test_every_run_gets_its_own_answer_and_file(batch, spillway, ranks):
    depths = [line % 13 for line in range(40)]
    runs, tally = batch(trees(depths), ranks=ranks)
    assert leaves(runs) == {line: 2**depth for line, depth in enumerate(depths, 1)}
    assert (tally["status"], tally["complete"], tally["skipped"]) == ("complete", 40, 0)
    assert {spillway.cwd / run["output"] for run in runs.values()} == set(batch.folder.iterdir())
    assert len(list(batch.folder.iterdir())) == 40
    spillway("verify", runs[9]["output"])
    assert spillway.json("status", runs[9]["output"])["totals"]["leaves"] == 2**8


def test_runs_of_several_kinds_follow_each_other_on_one_device(batch, spillway):
    lines = ["queens -n 8 --keep", "moody.c", "queens -n 8 --keep --order breadth"] * 2
    runs, _ = batch([*lines, "moody.c --backend cpu --threads 3"], "--at-once", 2)
    alone = spillway.json("run", "queens", "-n", 8, "--keep")
    for line in (1, 3, 4, 6):
        assert runs[line]["digest"] == alone["digest"]
        with h5py.File(spillway.cwd / runs[line]["output"]) as file:
            assert len(file["results"]) == 92
    assert [runs[line]["totals"]["leaves"] for line in (2, 5, 7)] == [16] * 3


def test_lines_for_people(batch, spillway):
    (spillway.cwd / "list").write_text("moody.c -o a.h5\nmoody.c --depth 99\n")
    done = spillway("batch", "list", "-o", "out/", status=2)
    first, second, tally = sorted(done.stdout.splitlines(), key=lambda line: line[0].isdigit())
    assert {first.partition(";")[0], second.partition(";")[0]} == {
        "line 1: complete, out/a.h5, leaves 16, luck 0",
        "line 2: failed",
    }
    assert tally.startswith("2 runs: 1 complete, 1 failed;")
    assert "list:2: --depth: expected" in done.stderr


def test_a_list_as_people_write_it(batch, spillway):
    runs, _ = batch(
        b"\xef\xbb\xbf# a title\r\n\r\n"
        b'  moody.c\t--depth \'3\' -o "a \\"b\\".h5" # a comment, isn\'t it\r\n'
        b"spillway run moody.c --depth=2 -o c\\ #d.h5 --json\r"
        b"moody.c --note '' -o $(touch\\ made);*`x`.h5\n \t\n"
    )
    assert leaves(runs) == {3: 8, 4: 4, 5: 16}
    names = {path.name for path in batch.folder.iterdir()}
    assert names == {'a "b".h5', "c #d.h5", "$(touch made);*`x`.h5"}
    assert not (spillway.cwd / "made").exists()


def test_bad_lines_spoil_nothing(batch, spillway):
    (spillway.cwd / "broken.c").write_text("this is no C")
    causes = {
        "moody.c --note 'open": "never closed",
        "moody.c \\": "backslash",
        "nonesuch": "unknown workload",
        "broken.c": "does not compile",
        "moody.c --depth 61": "--depth",
        "moody.c --threads many": "--threads",
        "moody.c --help": "--help",
        "spillway run": "no workload",
        "moody.c -o ../up.h5": "no folder",
        "moody.c -o ..": "ordinary file",
        "moody.c -o first.h5": "the file of line 1",
        "moody.c --device-memory 1K": "--device-memory",
        "moody.c --note " + "x" * 70000: "longer than",
    }
    runs, tally = batch(["moody.c -o first.h5", *causes, "moody.c -o last.h5"], status=2)
    for line, cause in enumerate(causes.values(), 2):
        assert cause in runs[line]["error"]
    assert (tally["status"], tally["complete"], tally["failed"]) == ("failed", 2, len(causes))
    assert sorted(path.name for path in batch.folder.iterdir()) == ["first.h5", "last.h5"]


@pytest.mark.parametrize(
    ("contents", "options", "cause"),
    [
        (None, ("-o", "out"), "cannot read"),
        (b"# nothing\n\n", ("-o", "out"), "holds no runs"),
        ("queens -n 8".encode("utf-16"), ("-o", "out"), "UTF-8"),
        (b"queens -n 8", (), "-o DIR"),
        (b"queens -n 8", ("-o", "list"), "Not a directory"),
        (b"queens -n 8", ("-o", "out", "--at-once", 65), "at most 64"),
    ],
)
def test_refusals_of_the_whole_batch(spillway, contents, options, cause):
    if contents is not None:
        (spillway.cwd / "list").write_bytes(contents)
    assert cause in spillway("batch", "list", *options, status=2).stderr
    assert not (spillway.cwd / "out").exists()


def test_a_changed_list_keeps_its_names_and_finished_runs(batch):
    first, _ = batch(trees([1, 2, 2]))
    stamps = {path: path.stat().st_mtime_ns for path in batch.folder.iterdir()}
    second, tally = batch(["moody.c   --depth '2' # again", *trees([5, 1, 2])])
    assert [second[line]["output"] for line in (3, 1, 4)] == [first[n]["output"] for n in (1, 2, 3)]
    assert (tally["complete"], tally["skipped"], second[2]["skipped"]) == (4, 3, False)
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_a_named_file_is_replaced_only_by_force(batch):
    batch(["moody.c --depth 2 -o a.h5"])
    runs, _ = batch(["moody.c --depth 20 -o a.h5"], status=2)
    assert "--depth" in runs[1]["error"]
    runs, _ = batch(["moody.c --depth 20 -o a.h5"], "--force", *AT_ONCE_LARGE)
    assert runs[1]["totals"]["leaves"] == 2**20


def test_a_stopped_batch_names_the_files_that_force_has_not_replaced(batch):
    batch(["moody.c -o a.h5", "moody.c -o b.h5"])
    lines = [ENDLESS + " -o a.h5", "moody.c -o b.h5", "moody.c -o c.h5"]
    options = ("--force", "--at-once", 1, "--time-limit", "0.001s", *NEVER_LARGE)
    warnings = batch.start(lines, *options).wait(status=75).stderr
    assert [name in warnings for name in ("a.h5", "b.h5", "c.h5")] == [False, True, False]


@pytest.mark.parametrize("ranks", [None, 2])
def test_only_the_guilty_runs_fail(batch, ranks):
    lines = trees(range(20))
    causes = {3: ("step", "a step crashed"), 9: ("setup", "Abort"), 14: ("exit", "status 0")}
    for line, (fault, _) in causes.items():
        lines[line - 1] += f" --fault {fault}"
    runs, _ = batch(lines, ranks=ranks, status=1)
    assert leaves(runs) == {line: 2 ** (line - 1) for line in range(1, 21) if line not in causes}
    for line, (_, cause) in causes.items():
        assert cause in runs[line]["error"]


def test_a_run_that_needs_all_the_memory_gets_it(batch):
    runs, _ = batch(trees([6] * 8), "--device-memory", "256K")
    assert leaves(runs) == dict.fromkeys(range(1, 9), 64)


def test_runs_do_not_draw_each_others_random_numbers(batch):
    runs, _ = batch([f"moody.c --seed {seed}" for seed in range(1, 9)])
    library = ctypes.CDLL(None)
    for seed, run in runs.items():
        library.srandom(seed)
        assert run["totals"]["luck"] == library.random()


def test_large_runs_get_the_idle_ranks(batch, spillway):
    lines = [*trees([22, 23]), ENDLESS + " -o a.h5"]
    running = batch.start(lines, *AT_ONCE_LARGE, ranks=2)
    running.wait_until(lambda: running.stdout.count('"complete"') == 2)
    running.wait_until(lambda: "line 3 is large" in running.stderr)
    running.wait_until(lambda: spillway.json("status", "out/a.h5")["ranks"] == 2)
    spillway("stop", "out/a.h5")
    runs, _ = outcome(running.wait(status=75))
    assert (leaves(runs)[1], leaves(runs)[2]) == (2**22, 2**23)
    assert (runs[3]["status"], runs[3]["ranks"]) == ("stopped", 2)


@pytest.mark.parametrize("fault", ["next-step", "next-round"])
def test_a_fault_on_all_ranks_spoils_nothing(batch, fault):
    lines = [f"moody.c --depth 23 --fault {fault}", *trees([23])]
    runs, _ = batch(lines, *AT_ONCE_LARGE, ranks=3, status=1)
    assert (runs[1]["status"], leaves(runs)) == ("failed", {2: 2**23})


@pytest.mark.parametrize(("ranks", "number"), [(None, signal.SIGINT), (2, signal.SIGUSR1)])
def test_small_runs_pass_large_ones_and_a_signal_stops_those(batch, ranks, number):
    lines = [ENDLESS, ENDLESS, *trees([1, 2, 3])]
    running = batch.start(lines, "--at-once", 1, "--large-after", "0.3s", ranks=ranks)
    running.wait_until(lambda: running.stdout.count('"complete"') == 3)
    running.wait_until(lambda: running.stderr.count("is large") == 2)
    running.signal(number)
    runs, tally = outcome(running.wait(status=75))
    assert (tally["status"], tally["complete"], tally["stopped"]) == ("stopped", 3, 2)
    assert runs[1]["steps"] > 0


def test_time_limits_lose_nothing(batch):
    lines = trees([24, 24, 24])
    options = ("--backend", "cpu", "--threads", 1, "--at-once", 1, *NEVER_LARGE)
    _, tally = batch(lines, *options, "--time-limit", "0.001s", status=75)
    assert (tally["stopped"], tally["waiting"]) == (1, 2)
    runs, _ = batch(lines)
    assert [run["steps"] for run in runs.values()] == [2**25 - 1] * 3
    assert len(list(batch.folder.iterdir())) == 3


def test_a_step_that_never_returns_spoils_nothing(batch):
    runs, _ = batch(["moody.c --fault hang --stall-limit 0.2s", *trees([1, 2])], status=1)
    assert "has not returned" in runs[1]["error"]
    assert leaves(runs) == {2: 2, 3: 4}


def test_steps_that_wait_for_a_pause_get_it_while_their_neighbours_load(batch):
    runs, _ = batch([f"{shlex.quote(str(PACED))} --links 2 --tuning quantum=64"] * 16)
    assert [run["totals"]["kinds"]["1"] for run in runs.values()] == [2] * 16


def test_a_long_run_gets_its_file_however_late_it_counts_as_large(batch, spillway):
    running = batch.start([ENDLESS + " -o a.h5"], *NEVER_LARGE, "--threads", 1)
    running.wait_until((batch.folder / "a.h5").exists)
    assert spillway.json("stop", "out/a.h5")["steps"] > 0
    running.wait(status=75)


def test_a_killed_batch_leaves_no_process_and_continues(batch):
    lines = [ENDLESS + " --time-limit 1h -o a.h5", *trees([3])]
    running = batch.start(lines, *NEVER_LARGE, "--checkpoint-every", "0.1s")
    running.wait_until(lambda: "complete" in running.stdout and (batch.folder / "a.h5").exists())
    os.kill(running.pid, signal.SIGKILL)
    running.wait(status=-signal.SIGKILL)
    runs, _ = batch([lines[0].replace("1h", "0.1s"), lines[1]], status=75)
    assert (runs[1]["status"], runs[2]["skipped"]) == ("stopped", True)
    assert running.pids() == []
