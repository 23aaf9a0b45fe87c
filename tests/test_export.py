"""spillway export."""

import csv
import io
import json

import h5py
import pytest

NAMES = [
    "plain",
    "a,b",
    'say "hi"',
    "=1+1",
    "+x",
    "-5",
    "@sum",
    " =2",
    "two\nlines",
    "<b>é",
    "a;b",
    "",
]
SHOWN = [f"'{name}" if name in ("=1+1", "+x", "@sum", " =2") else name for name in NAMES]

# Row i has the label i, and the list i, i + 1, ... of i % 4 elements. Label 12 has no name.
LABELLED = """
#include <spillway.h>
#if SPW_HOST
SPW_WORKLOAD("Keeps labels.", SPW_FLAG("--in-place", "name the list's numbers"));
void spw_setup(spw_host *host)
{
    static const char *const names[] = {NAMES};
    size_t count = sizeof names / sizeof *names;
    spw_first_count(host, count + 1);
    spw_labels(host, "index", "=name", names, count);
    if (spw_given(host, "--in-place"))
        spw_labels(host, "members", "members", names, count);
}
#else
SPW_ITEM(task, (uint16_t, index));
SPW_RESULT(row, (uint16_t, index), (int64_t, ends, 2), (float, third));
#define SPW_KEEPS 1
#define SPW_LIST (uint32_t, members, 3)
SPW_INLINE void spw_first(spw_context *context, uint64_t index, task *item)
{
    item->index = (uint16_t)index;
}
SPW_INLINE void spw_step(spw_context *context, const task *item)
{
    row kept = {item->index, {INT64_MIN, INT64_MAX}, 1.0f / 3};
    uint32_t members[3] = {item->index, item->index + 1U, item->index + 2U};
    spw_keep_list(context, &kept, members, item->index % 4U);
}
#endif
""".replace("NAMES", json.dumps(NAMES)[1:-1])


@pytest.fixture(scope="module")
def queens(module_spillway):
    """More results than a pipe holds."""
    path = module_spillway.cwd / "queens.h5"
    module_spillway("run", "queens", "-n", 12, "--keep", "-o", path)
    return path


def parse(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def results_of(path):
    with h5py.File(path) as file:
        return sorted(file["results"]["columns"].tolist())


def export_labelled(spillway, write_workload, *options):
    spillway("run", write_workload(LABELLED), *options, "-o", "out.h5")
    header, *rows = parse(spillway("export", "out.h5").stdout)
    assert header == ["index", "ends[0]", "ends[1]", "third", "members", "'=name"]
    return sorted(rows, key=lambda row: int(row[0]))


def test_csv_has_the_files_rows(spillway, queens):
    header, *rows = parse(spillway("export", queens).stdout)
    assert header == [f"columns[{i}]" for i in range(12)]
    assert len(rows) == 14200
    assert sorted([int(cell) for cell in row] for row in rows) == results_of(queens)


def test_numbers_lists_and_labels_that_stay_text(spillway, write_workload):
    rows = export_labelled(spillway, write_workload)
    assert rows[3][:5] == ["3", str(-(2**63)), str(2**63 - 1), "0.33333334", "3 4 5"]
    assert rows[4][4] == ""
    assert [row[5] for row in rows] == [*SHOWN, "12"]


def test_lists_of_labels_can_be_taken_apart(spillway, write_workload):
    cells = [row[4] for row in export_labelled(spillway, write_workload, "--in-place")]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    for i, cell in enumerate(cells):
        expected = [*NAMES, "12", "13"][i : i + i % 4]
        assert parse(cell.removeprefix("'"), delimiter=" ") == ([expected] if expected else [])


def test_a_dash_means_stdout(spillway, queens):
    assert spillway("export", queens, "-o", "-").stdout.startswith("columns[0],")
    assert list(spillway.cwd.iterdir()) == []


def test_a_name_that_suggests_text_gets_a_notice(spillway, queens):
    assert "wrote q.tsv as HDF5" in spillway("export", queens, "-o", "q.tsv").stderr
    assert spillway("export", queens, "-o", "q.h5").stderr == ""


def test_a_closed_pipe_is_no_error(spillway, queens):
    prefix = ["sh", "-c", 'trap "" PIPE; "$@" | head -n 1', "sh"]
    piped = spillway("export", queens, prefix=prefix)
    assert piped.stdout.startswith("columns[0],")
    assert piped.stderr == ""


def test_a_full_disk_is_an_error_and_leaves_no_file(spillway, queens):
    prefix = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh"]
    assert "too large" in spillway("export", queens, "-o", "q.csv", prefix=prefix, status=1).stderr
    assert list(spillway.cwd.iterdir()) == []


def test_no_file_is_overwritten(spillway, queens):
    before = queens.read_bytes()
    (spillway.cwd / "link.csv").symlink_to(queens)
    for target in (queens, "link.csv"):
        assert "exists" in spillway("export", queens, "-o", target, status=2).stderr
    assert queens.read_bytes() == before


def test_damaged_results_are_never_written(spillway, queens):
    with h5py.File(queens) as file:
        offset = file["results"].id.get_offset()
    contents = bytearray(queens.read_bytes())
    contents[offset] ^= 64
    (spillway.cwd / "bad.h5").write_bytes(contents)
    refused = spillway("export", "bad.h5", status=2)
    assert "damaged" in refused.stderr
    assert refused.stdout == ""
    assert "damaged" in spillway("verify", "bad.h5", status=2).stderr


def test_parts_become_one_file(spillway, queens):
    run = ("run", "queens", "-n", 12, "--keep", "--keep-parts", "-o", "parts.h5")
    summary = spillway.json(*run)
    spillway("export", "parts.h5", "-o", "one.h5")
    assert results_of(spillway.cwd / "one.h5") == results_of(queens)
    assert spillway.json("verify", "one.h5")["digest"] == summary["digest"]


def test_an_unfinished_run_gives_its_committed_results(spillway):
    run = ("run", "queens", "-n", 24, "--keep", "--time-limit", "0.3s", "-o", "q.h5")
    summary = spillway.json(*run, status=75)
    exported = spillway("export", "q.h5")
    assert exported.stdout.count("\n") == 1 + summary["results"]
    assert "not finished" in exported.stderr
    spillway("export", "q.h5", "-o", "snapshot.h5")
    assert "resume the run it came from" in spillway("status", "snapshot.h5").stdout
