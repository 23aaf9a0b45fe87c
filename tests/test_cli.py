"""The command line: options, messages, summaries, status, stop, verify, and the manuals."""

import re
import shutil
import signal
from pathlib import Path

import h5py
import pytest
from conftest import ROOT

# Every kind of total, an optimisation, and a search that goes on for as long as --steps says.
TALLY = r"""
#include <spillway.h>
#if SPW_HOST
SPW_WORKLOAD("Tallies things.", SPW_INTEGER("--steps", 0, 0, INT64_MAX, "further steps"),
             SPW_REAL("-r", 0, -9, 9, "a real"), SPW_TEXT("--word", "", "a word"));
void spw_setup(spw_host *host)
{
    int64_t steps = spw_integer(host, "--steps");
    spw_data(host, "steps", &steps, sizeof steps);
    spw_first_count(host, 4);
    spw_total(host, "huge", SPW_SUM);
    spw_total(host, "least", SPW_MIN);
    spw_total(host, "never", SPW_MAX);
    spw_total(host, "tenths", SPW_REAL_SUM);
    spw_histogram(host, "sizes", 10);
    spw_maximise(host, "value", 1);
}
void spw_present(spw_host *host)
{
    spw_print(host, "given %g and %s\n", spw_real(host, "-r"), spw_text(host, "--word"));
}
#else
SPW_ITEM(task, (int64_t, index), (int64_t, done));
SPW_RESULT(find, (int32_t, value));
#define SPW_KEEPS 1
SPW_INLINE void spw_first(spw_context *context, uint64_t index, task *item)
{
    item->index = (int64_t)index;
}
SPW_INLINE void spw_step(spw_context *context, const task *item)
{
    if (item->done == 0) {
        find found = {(int32_t)item->index * 10};
        spw_keep(context, &found);
        spw_add(context, huge, INT64_MAX);
        spw_min(context, least, item->index - 7);
        spw_add_real(context, tenths, item->index < 3 ? 0.1 : 0);
        spw_count(context, sizes, item->index < 3 ? 2 : 9);
    }
    task next = {item->index, item->done + 1};
    if (item->done < *spw_data_of(context, int64_t, steps))
        spw_push(context, &next);
}
#endif
"""
ENDLESS = ("--steps", 10**18)


@pytest.fixture(scope="module")
def tally(module_spillway):
    path = module_spillway.cwd / "tally.c"
    path.write_text(TALLY)
    return path


@pytest.fixture(scope="module")
def finished(module_spillway, tally):
    """A finished run's file, and its summary."""
    path = module_spillway.cwd / "done.h5"
    return path, module_spillway.json("run", tally, "-o", path)


@pytest.fixture(scope="module")
def helps(module_spillway):
    """Each command's --help."""
    names = re.findall(r"^  ([a-z]+)  ", module_spillway("--help").stdout, re.MULTILINE)
    assert {"run", "resume", "stop", "status", "verify", "export", "report"} <= set(names)
    return {name: module_spillway(name, "--help").stdout for name in names}


def options_in(text):
    return set(re.findall(r"^  (-[-\w]+)", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "a command is missing"),
        ("walk", 'unknown command "walk"'),
        ("run", "WORKLOAD is missing"),
        ("run -n 8 queens", "after its name"),
        ("run queens --thread 2", 'unknown option "--thread"'),
        ("run queens --threads", "--threads needs a value"),
        ("run queens -o --json", "-o needs a value"),
        ("run queens --threads=0", "from 1 to"),
        ("run queens --json=yes", "takes no value"),
        ("run queens --backend tpu", "auto, gpu, cpu or lanes"),
        ("run queens --time-limit 10", "with its unit"),
        ("run queens --host-memory 200%", 'found "200%"'),
        ("run queens --gpu-share 0.5", "from 1 to 100"),
        ("run queens --tuning warps=4,speed=9", "lane-depth"),
        ("run queens --resume", "needs -o"),
        ("run queens -o q.h5 --resume --force", "choose one"),
        ("resume q.h5 -n 8", "unknown option -n"),
        ("status a.h5 b.h5", 'unexpected argument "b.h5"'),
    ],
)
def test_wrong_usage_gets_one_message_and_makes_no_file(spillway, line, complaint):
    refused = spillway(*line.split(), status=2)
    assert complaint in refused.stderr
    assert len(refused.stderr.splitlines()) == 1
    assert refused.stdout == ""
    assert list(spillway.cwd.iterdir()) == []


def test_only_one_rank_complains(spillway):
    refused = spillway("run", "queens", "--threads", "x", ranks=2, status=2)
    assert refused.stderr.count("--threads") == 1


def test_json_summary(finished):
    path, summary = finished
    assert summary["totals"] == {
        "huge": 4 * (2**63 - 1),
        "least": -7,
        "never": None,
        "tenths": 0.30000000000000004,
        "sizes": {"2": 3, "9": 1},
    }
    expected = {"status": "complete", "workload": "tally", "ranks": 1, "best": 30, "proven": True}
    expected |= {"results": 1, "steps": 4, "pending": 0, "output": str(path)}
    assert {name: summary[name] for name in expected} == expected
    assert re.fullmatch("[0-9a-f]{16}", summary["digest"])
    assert set(summary["moved"]) == {"stolen", "overflow", "host", "disk"}
    assert 0 <= summary["seconds"]["search"] <= summary["seconds"]["total"]


def test_workload_words_and_the_default_name(spillway, tally):
    run = spillway("run", tally, "-r", "-5", "--quiet", "--word=--json", ranks=2)
    assert run.stdout.startswith("given -5 and --json\n")
    assert re.search(r"best +value 30 \(proven\)", run.stdout)
    assert str(4 * (2**63 - 1)) in run.stdout
    (output,) = spillway.cwd.iterdir()
    assert re.fullmatch(r"tally-\d{8}-\d{6}\.h5", output.name)
    assert output.name in run.stdout


def test_runs_that_start_together_get_different_names(spillway, tally):
    started = [spillway.start("run", tally, "--json") for _ in range(4)]
    spillway("run", tally, "--no-such-option", status=2)
    names = [run.wait().json["output"] for run in started]
    assert sorted(names) == sorted(path.name for path in spillway.cwd.iterdir())


def test_json_moves_the_workloads_text_to_stderr(spillway, tally):
    run = spillway("run", tally, "--json", "--", "--word", "--force")
    assert run.json["status"] == "complete"
    assert "given 0 and --force" in run.stderr


def test_an_existing_output_is_kept_unless_forced(spillway, tally):
    output = spillway.cwd / "out.h5"
    output.write_text("precious")
    assert "--force" in spillway("run", tally, "-o", output, status=2).stderr
    assert output.read_text() == "precious"
    assert "missing" in spillway("run", tally, "-o", "missing/out.h5", status=(1, 2)).stderr


def test_the_parts_of_a_renamed_run_are_kept_unless_forced(spillway, tally):
    brief = ("--time-limit", "0.001s")
    for name in ("a.h5", "b.h5"):
        spillway("run", tally, *ENDLESS, *brief, "-o", name, status=75)
        (spillway.cwd / name).rename(spillway.cwd / f"old-{name}")
    for start in ([], ["--resume"]):
        assert "a.h5.parts" in spillway("run", tally, "-o", "a.h5", *start, status=2).stderr
    (spillway.cwd / "a.h5.parts").rename(spillway.cwd / "old-a.h5.parts")
    spillway("resume", "old-a.h5", *brief, status=75)
    spillway("run", tally, "-o", "b.h5", "--force")
    assert not (spillway.cwd / "b.h5.parts").exists()


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_shortest_time_limit_still_makes_progress(spillway, tally, ranks):
    words = (
        "run",
        tally,
        *ENDLESS,
        "--time-limit",
        "0.000001s",
        "--resume",
        "-o",
        "t.h5",
        "--json",
    )
    first, second = (spillway(*words, ranks=ranks, status=75) for _ in range(2))
    assert 0 < first.json["steps"] < second.json["steps"]
    assert "before this search began" in first.stderr


def test_status_and_verify_of_a_finished_run(spillway, finished):
    path, summary = finished
    shown = spillway.json("status", path, env={"CC": "false", "SPILLWAY_CACHE": "/nonexistent"})
    assert {**shown, "seconds": None} == {**summary, "seconds": None}
    assert spillway.json("verify", path)["digest"] == summary["digest"]
    assert "4 first + 0 pushed = 4 stepped + 0 pending" in spillway("verify", path).stdout
    assert "was not running" in spillway("stop", path).stderr


def test_a_run_is_live_then_stopped_then_killed(spillway, tally):
    def is_running_with_a_best():
        shown = spillway("status", "my run.h5", "--json", status=None)
        return shown.returncode == 0 and shown.json["status"] == "running" and shown.json["best"]

    run = spillway.start("run", tally, *ENDLESS, "-o", "my run.h5", "--checkpoint-every", "0.2s")
    run.wait_until(is_running_with_a_best)
    stopped = spillway.json("stop", "my run.h5")
    assert (stopped["status"], stopped["proven"]) == ("stopped", False)
    assert stopped["pending"] > 0
    run.wait(status=75)
    assert "unproven" in run.stdout
    assert "spillway resume 'my run.h5'" in run.stdout
    assert spillway.json("verify", "my run.h5")["complete"] is False

    again = spillway.start("resume", "my run.h5")
    again.wait_until(is_running_with_a_best)
    again.signal(signal.SIGKILL)
    again.wait(status=None)
    assert spillway.json("status", "my run.h5")["status"] == "stopped"


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[contents.index(b"Tallies things")] ^= 1
    path.write_bytes(contents)


def make_foreign(path):
    with h5py.File(path, "w") as file:
        file["results"] = [1, 2, 3]


def make_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["spillway_format_version"] = 99


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (cut_short, "damaged"),
        (flip_a_bit, "damaged"),
        (make_foreign, "not a Spillway run"),
        (make_newer, "format version 99"),
        (lambda path: path.write_text("a,b\n"), "not a Spillway run"),
    ],
)
def test_every_command_refuses_a_bad_file(spillway, tally, finished, spoil, complaint):
    path = Path(shutil.copy(finished[0], spillway.cwd / "bad.h5"))
    spoil(path)
    before = path.read_bytes()
    lines = [[name] for name in ("resume", "stop", "status", "verify", "export", "report")]
    for line in [*lines, ["export", "-o", "out.h5"], ["run", tally, "--resume", "-o"]]:
        refused = spillway(*line, "bad.h5", status=2)
        assert complaint in refused.stderr, refused
        assert "bad.h5" in refused.stderr
        assert refused.stdout == ""
    assert list(spillway.cwd.iterdir()) == [path]
    assert path.read_bytes() == before


def test_a_full_stdout_is_a_failure(spillway, finished):
    prefix = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    assert "No space" in spillway("status", finished[0], prefix=prefix, status=1).stderr


def test_help_lists_the_workloads_options(spillway, tally):
    assert {"--steps", "--word", "--backend"} <= options_in(spillway("run", tally, "-h").stdout)


def test_the_manual_has_every_command_and_option(helps):
    manual = (ROOT / "docs/commands.md").read_text()
    options = set().union(*map(options_in, helps.values()))
    assert [name for name in helps if f"`spillway {name}" not in manual] == []
    assert [name for name in options if not re.search(f"[` ]{name}[` ]", manual)] == []
    assert set(re.findall(r"^\| `(-[-\w]+)", manual, re.MULTILINE)) <= options


def test_the_man_page_has_every_command_and_option(spillway, helps):
    page = spillway("help", "--man").stdout.replace("\\N'45'", "-").replace("\\&", "")
    sections = {text.split()[0]: text for text in page.split("\n.SS spillway ")[1:]}
    assert list(sections) == list(helps)
    for name, text in sections.items():
        assert set(re.findall(r"^\\fB(-[-\w]+)", text, re.MULTILINE)) == options_in(helps[name])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sta", ["status"]),
        ("run quee", ["queens"]),
        ("run queens --kee", ["--keep", "--keep-parts"]),
        ("resume x.h5 --order b", ["breadth"]),
        ("status x.h5 --", ["--help", "--json"]),
        ("export ru", ["run.h5"]),
    ],
)
def test_completion(spillway, line, expected):
    (spillway.cwd / "run.h5").touch()
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _spillway "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    words = [ROOT / "src/cli/spillway.bash", spillway.program, *line.split()]
    assert spillway.start_command("bash", "-c", script, *words).wait().stdout.split() == expected
