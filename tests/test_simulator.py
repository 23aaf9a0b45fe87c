"""The protocol in the simulator. See docs/protocol.md."""

import math
import os
import shlex
import shutil

import pytest
from conftest import ROOT


@pytest.fixture
def simulate(spillway, program):
    def run(*arguments):
        simulator = program.parent / "tests/simulator/simulate"
        # Without Open MPI, the leak check needs none of its slow settings.
        running = spillway.start_command(simulator, *arguments, env={"LSAN_OPTIONS": None})
        return running.wait(timeout=1800).json

    return run


@pytest.mark.parametrize("count", [2000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_no_schedule_loses_an_item_ends_early_or_hangs(simulate, count):
    seen = simulate("schedules", 0, count)
    assert all(seen[event] > 0 for event in ("done", "failed", "cuts", "stolen", "overflow"))


def test_a_seed_replays_exactly(simulate):
    assert simulate("schedules", 7, 20) == simulate("schedules", 7, 20)


@pytest.mark.parametrize(
    ("ranks", "seconds"),
    [
        (256, 5),
        pytest.param(1024, 60, marks=pytest.mark.slow),
        pytest.param(4096, 60, marks=pytest.mark.slow),
    ],
)
def test_many_ranks_stay_busy_with_few_messages(simulate, ranks, seconds):
    few = simulate("scale", 16, seconds)
    many = simulate("scale", ranks, seconds)
    assert many["efficiency"] >= 0.9
    for messages in ("sweep_messages", "trade_messages"):
        assert many[messages] / few[messages] <= math.log(ranks) / math.log(16)


# The file, some of its text, what replaces that, and what the simulator must then say.
SABOTAGE = {
    "one sweep ends the search": (
        "sweep.c",
        "return agrees && is_at_rest(result)",
        "return is_at_rest(result)",
        "in flight at a verdict|sent after a verdict|ended early",
    ),
    "items in flight are not counted": (
        "sweep.c",
        "result->busy == 0 && result->sent == result->received",
        "result->busy == 0",
        "in flight at a verdict|sent after a verdict|ended early",
    ),
    "a cut does not drain": (
        "sweep.c",
        "self->wishes != 0 && result->sent == result->received",
        "self->wishes != 0",
        "in flight at a verdict",
    ),
    "trade goes on while draining": (
        "protocol.c",
        " && !is_draining",
        "",
        "in flight at a verdict|sent after a verdict",
    ),
    "a rank stays idle when items arrive": (
        "member.c",
        "self->status.idle = false;",
        "",
        "miscounted steps|in flight at a verdict|ended early",
    ),
    "received items are miscounted": (
        "member.c",
        "self->received += count;",
        "self->received += 1;",
        "hung",
    ),
    "room is granted twice": (
        "overflow.c",
        "left_after(rank->status.room, self->promised)",
        "rank->status.room",
        "more than its room",
    ),
    "a grant is ignored": (
        "overflow.c",
        "deal->count = grant->granted;",
        "",
        "without a grant",
    ),
    "a failed rank trades on": ("protocol.c", " && !has_failed", "", "from a failed rank"),
    "loot is sent without being counted": (
        "member.c",
        "self->sent += count;",
        "self->sent += message.kind == MESSAGE_LOOT ? 0 : count;",
        "in flight at a verdict|hung",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_simulator_catches_a_broken_protocol(spillway, tmp_path, fault):
    name, sound, broken, complaints = SABOTAGE[fault]
    folder = shutil.copytree(ROOT / "src/cluster", tmp_path / "cluster")
    text = (folder / name).read_text()
    assert text.count(sound) == 1
    (folder / name).write_text(text.replace(sound, broken))

    parts = ("member", "overflow", "protocol", "steal", "sweep")
    sources = [folder / f"{part}.c" for part in parts]
    sources += [ROOT / "src/base/alloc.c", ROOT / "src/base/history.c"]
    sources += (ROOT / "tests/simulator").glob("*.c")
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-O1", "-D_GNU_SOURCE"]
    spillway.start_command(*compiler, "-I.", f"-I{ROOT}/src", *sources, "-lm", "-o", "sim").wait()

    said = spillway.start_command("./sim", "schedules", 0, 10_000).wait(status=1).stderr
    assert any(complaint in said for complaint in complaints.split("|"))
