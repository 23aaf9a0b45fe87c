"""The files are what docs/file-format.md says, and those of earlier releases still open."""

import hashlib
import re
import shutil
import struct
from urllib.parse import unquote

import h5py
import pytest
from conftest import ROOT
from tree_runs import FORMATS, Tree, listed_parts, read_results

PAGE = ROOT / "docs/file-format.md"
BUILTINS = ["queens -n 8", "uts --tree T1 -d 3", "flowshop ta001", "cliques g.txt", "kinship k"]

# What finished.h5 and stopped.h5 in tests/formats/ were made with. The other runs there hold their
# workloads in /problem/source.
KEPT = Tree(depth=5, links=400, link_work=100_000, lists=True)


@pytest.fixture(params=sorted(path.name for path in FORMATS.glob("version-*")))
def kept(request, tmp_path):
    shutil.copytree(FORMATS / request.param, tmp_path, dirs_exist_ok=True)
    # A release's source tree may be read-only.
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o755)
    return tmp_path


def run_examples():
    """Runs the page's Python in the working folder, and gives the names that it defines."""
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(example, names)
    return names


def test_finished_run_of_each_version(spillway, kept):
    KEPT.check(kept / "finished.h5")
    spillway("verify", "finished.h5")
    summary = spillway.json("status", "finished.h5")
    assert summary["status"] == "complete"
    assert summary["totals"]["nodes"] == KEPT.nodes
    assert len(spillway("export", "finished.h5").stdout.splitlines()) == 1 + len(KEPT.results)


def test_stopped_run_of_each_version(spillway, kept):
    spillway("verify", "stopped.h5")
    stopped = spillway.json("status", "stopped.h5")
    assert stopped["status"] == "stopped"
    assert 0 < stopped["results"] < len(KEPT.results)
    resumed = spillway.json("resume", "stopped.h5", "--stored-source")
    finished = spillway.json("status", "finished.h5")
    assert (resumed["digest"], resumed["totals"]) == (finished["digest"], finished["totals"])
    KEPT.check(kept / "stopped.h5")


@pytest.mark.parametrize("name", ["rounds.h5", "input.h5"])
def test_stopped_optimisation_of_each_version(spillway, kept, name):
    """One is in its second round, with its data in a part. The other has --input left to read."""
    numbers = range(300_000)
    (kept / "rows.csv").write_text("number\n" + "".join(f"{number}\n" for number in numbers))
    spillway("verify", name)
    rows = ["--input", "rows.csv"] if name == "input.h5" else []
    resumed = spillway.json("resume", name, "--stored-source", *rows)
    weight = sum(number % 7 for number in numbers)
    assert resumed["totals"] == {"weight": weight, "least": 0, "most": numbers[-1]}
    scored = [(number, number * 7919 % 1_000_003) for number in numbers]
    with h5py.File(kept / name, "r") as run:
        assert run["results"][:].tolist() == sorted(scored, key=lambda row: -row[1])[:3]


@pytest.mark.parametrize(
    "words", [["resume", "cliques.h5"], ["run", "cliques", "g.txt", "--resume", "-o", "cliques.h5"]]
)
def test_stopped_builtin_goes_on_with_its_own_source(spillway, kept, words):
    """It is of a complete graph less 14 disjoint triangles."""
    assert spillway.json(*words)["totals"]["cliques"] == 3**14


@pytest.mark.parametrize("words", BUILTINS)
def test_later_releases_will_recognise_each_builtin(spillway, words):
    (spillway.cwd / "g.txt").write_text("1 2\n")
    (spillway.cwd / "k.fam").write_text("a a 0 0 0 0\nb b 0 0 0 0\n")
    (spillway.cwd / "k.bim").write_text("1 s 0 1 A C\n")
    (spillway.cwd / "k.bed").write_bytes(bytes([0x6C, 0x1B, 1, 0b1000]))
    spillway("run", *words.split(), "-o", "run.h5", "--backend", "cpu")
    with h5py.File(spillway.cwd / "run.h5", "r") as run:
        texts = {unquote(name).encode(): text[()] for name, text in run["problem/source"].items()}
        names = [name for name in run["run/entry_names"][:].tobytes().split(b"\0") if name in texts]
    listing = b"".join(b"%s\n%d\n%s" % (name, len(texts[name]), texts[name]) for name in names)
    digest = hashlib.sha256(listing).hexdigest()
    assert digest in (ROOT / "src/workload/released.c").read_text(), f"add {digest}"


def test_batch_finds_the_runs_of_earlier_releases_by_their_names(spillway):
    (spillway.cwd / "list").write_text("queens -n 12\n")
    spillway("batch", "list", "-o", "runs")
    assert [path.name for path in spillway.cwd.glob("runs/*")] == ["queens-n-12-2125287e.h5"]


def test_export_holds_the_committed_results_and_cannot_be_resumed(spillway, kept):
    spillway("export", "stopped.h5", "-o", "copy.h5")
    spillway("verify", "copy.h5")
    results = read_results(kept / "copy.h5")
    assert len(results) == spillway.json("status", "stopped.h5")["results"]
    assert all(result in KEPT.results for result in results)
    assert "export" in spillway("resume", "copy.h5", "--stored-source", status=2).stderr


def test_examples_of_the_page(spillway, monkeypatch, capsys):
    tree = Tree(lists=True)
    summary = spillway.json("run", *tree.arguments, "-o", "run.h5")
    monkeypatch.chdir(spillway.cwd)
    checksum = run_examples()["checksum"]
    printed = capsys.readouterr().out
    assert f"complete {summary['digest']}" in printed
    assert f"{len(tree.results)} ('is_link', 'number')" in printed
    assert "colours [" in printed

    records = [
        struct.pack(f"<BxxxIQ{len(colours)}H", kind, number, len(colours), *colours)
        for kind, number, colours in tree.results
    ]
    digest = sum(checksum(record + bytes(-len(record) % 8)) for record in records)
    assert f"{digest % 2**64:016x}" == summary["digest"]


def test_finished_file_records_its_problem(spillway):
    tree = Tree(depth=3)
    spillway("run", *tree.arguments, "-o", "run.h5")
    tree.check(spillway.cwd / "run.h5")
    with h5py.File(spillway.cwd / "run.h5", "r") as run:
        assert run.attrs["spillway_format_version"] == 1
        [source] = run["problem/source"].values()
        assert source[()] == (FORMATS / "tree.c").read_bytes()
        assert run["problem/options/--depth"][()] == b"3"
        assert list(run["problem/data/sizes"][:].view("<u4")) == [3, 4, 1, 0, 0]
        assert run["history/events"][-1]["kind"] == 4
        assert b"--depth 3" in run["run/command"][()]


def test_winners_come_best_first(spillway):
    tree = Tree(depth=8, best=20)
    spillway("run", *tree.arguments, "-o", "run.h5", ranks=2)
    with h5py.File(spillway.cwd / "run.h5", "r") as run:
        assert list(run["results"][:]["number"]) == list(range(511, 491, -1))
        assert run.attrs["best"] == 511


def test_results_may_be_empty(spillway):
    spillway("run", "queens", "-n", 3, "--keep", "-o", "run.h5")
    with h5py.File(spillway.cwd / "run.h5", "r") as run:
        assert run["results"][:]["columns"].shape == (0, 3)


def test_parts_are_tables(spillway):
    tree = Tree()
    spillway("run", *tree.arguments, "-o", "run.h5", "--keep-parts")
    parts = [spillway.cwd / "run.h5.parts" / name for name in listed_parts(spillway.cwd / "run.h5")]
    assert sorted(row for part in parts for row in read_results(part)) == tree.results
    assert "one part of a run" in spillway("status", parts[0], status=2).stderr


def make_foreign(path):
    with h5py.File(path, "w") as other:
        other["results"] = [1, 2, 3]


def make_newer(path):
    with h5py.File(path, "r+") as run:
        run.attrs["spillway_format_version"] = 99


def change_a_result(path):
    with h5py.File(path, "r+") as run:
        run["list"][0] += 1


@pytest.mark.parametrize(
    ("change", "words"),
    [(make_foreign, "not a Spillway run"), (make_newer, "format version 99")],
)
def test_other_files_do_not_fall_back(spillway, kept, change, words):
    change(kept / "stopped.h5")
    before = sorted(kept.rglob("*"))
    assert words in spillway("resume", "stopped.h5", "--stored-source", status=2).stderr
    assert sorted(kept.rglob("*")) == before


def test_changed_result_is_not_exported(spillway, kept):
    change_a_result(kept / "finished.h5")
    assert "checksum" in spillway("export", "finished.h5", "-o", "copy.h5", status=2).stderr
    assert not list(kept.glob("copy*"))
