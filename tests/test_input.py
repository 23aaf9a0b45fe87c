"""--input in whole runs. tests/unit/test_input.c has the many forms of CSV."""

import h5py
import numpy as np
import pytest

# Keeps every item as it came; under --spin, never finishes with any.
ECHO = """
#include <spillway.h>
#if SPW_HOST
SPW_WORKLOAD("Keeps its input.", SPW_FLAG("--spin", "push every row again"));
void spw_setup(spw_host *host)
{
    int64_t spin = spw_given(host, "--spin");
    spw_data(host, "spin", &spin, sizeof spin);
}
#else
#define FIELDS (uint64_t, id), (double, wide), (float, narrow), (int8_t, trio, 3), (bool, flag)
SPW_ITEM(row, FIELDS);
SPW_RESULT(kept, FIELDS);
#define SPW_KEEPS 1
SPW_INLINE void spw_first(spw_context *context, uint64_t index, row *item) {}
SPW_INLINE void spw_step(spw_context *context, const row *item)
{
    kept copy = {item->id, item->wide, item->narrow,
                 {item->trio[0], item->trio[1], item->trio[2]}, item->flag};
    if (*spw_data_of(context, int64_t, spin) > 0)
        spw_push(context, item);
    else
        spw_keep(context, &copy);
}
#endif
"""
ROW = np.dtype([("id", "u8"), ("wide", "f8"), ("narrow", "f4"), ("trio", "i1", 3), ("flag", "u1")])
HEADER = "id,wide,narrow,trio[0],trio[1],trio[2],flag\n"


@pytest.fixture(scope="module")
def echo(module_spillway):
    path = module_spillway.cwd / "echo.c"
    path.write_text(ECHO)
    return path


def make_rows(count):
    random = np.random.default_rng(1)
    rows = np.zeros(count, ROW)
    rows["id"] = np.uint64(2**64 - count) + np.arange(count, dtype="u8")
    rows["wide"] = random.normal(size=count) * 10.0 ** random.integers(-40, 40, count)
    rows["narrow"] = random.normal(size=count)
    rows["trio"] = random.integers(-128, 128, (count, 3))
    rows["flag"] = random.integers(0, 2, count)
    return rows


def write_tables(path, **tables):
    with h5py.File(path, "w") as file:
        for name, table in tables.items():
            file.create_dataset(name, data=table, compression="gzip")


def read_back(spillway, echo, source, *more, **options):
    spillway("run", echo, "--input", source, "-o", "out.h5", "--force", *more, **options)
    with h5py.File(spillway.cwd / "out.h5") as file:
        rows = file["results"][:].astype(ROW)
    return rows[np.argsort(rows["id"])]


def test_rows_beyond_memory_come_once_and_an_export_reads_back(spillway, echo):
    rows = make_rows(100_000)
    write_tables(spillway.cwd / "in.h5", anything=rows)
    small = ("--device-memory", "1M", "--host-memory", "2M")
    assert np.array_equal(read_back(spillway, echo, "in.h5", *small), rows)
    spillway("export", "out.h5", "-o", "in.csv")
    assert np.array_equal(read_back(spillway, echo, "in.csv", *small, ranks=2), rows)
    (spillway.cwd / "out.h5").rename(spillway.cwd / "run.h5")
    assert np.array_equal(read_back(spillway, echo, "run.h5"), rows)
    with h5py.File(spillway.cwd / "run.h5", "r+") as file:
        file["results"][7] = file["results"][8]
    assert "damaged" in spillway("run", echo, "--input", "run.h5", status=2).stderr


def test_members_of_other_types_names_and_order(spillway, echo):
    members = [("Flag", "?"), ("note", h5py.string_dtype()), ("trio_2", "f8"), ("trio[0]", ">i4")]
    members += [("TRIO 1", "u2"), ("narrow", "f2"), ("wide", "i8"), ("ID", ">u2")]
    table = np.array([(True, "text", -128.0, 127, 5, 0.5, -3, 258)], members)
    write_tables(spillway.cwd / "in.h5", first=make_rows(2), **{"group/second": table})
    expected = np.array([(258, -3, 0.5, (127, 5, -128), 1)], ROW)
    assert np.array_equal(read_back(spillway, echo, "in.h5:/group/second"), expected)


def test_no_rows_is_no_work(spillway, echo):
    (spillway.cwd / "in.csv").write_text(HEADER)
    assert spillway.json("run", echo, "--input", "in.csv")["steps"] == 0


def with_member(name, kind, value):
    table = np.zeros(3, [(each, kind if each == name else ROW[each]) for each in ROW.names])
    table[name][2] = value
    return {"rows": table}


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        (with_member("trio", ("i4", 3), 128), "row 2 (from 0): trio: expected a whole number from"),
        (with_member("id", "i8", -1), "found -1"),
        (with_member("id", "f8", 1.5), "found 1.5"),
        (with_member("id", "f8", np.nan), "found nan"),
        (with_member("narrow", "f8", 1e300), "narrow: expected a number within"),
        (with_member("id", "S4", b"12"), "id: expected integers or reals"),
        (with_member("trio", ("i1", 4), 0), "trio has 4 numbers"),
        ({"rows": np.zeros(1, [("id", "u8")])}, "no column is named wide"),
        ({"rows": np.arange(3)}, "holds no table"),
        ({"a": make_rows(1), "b": make_rows(1)}, "in.h5:/a"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(spillway, echo, tables, complaint):
    write_tables(spillway.cwd / "in.h5", **tables)
    assert complaint in spillway("run", echo, "--input", "in.h5", status=2).stderr


def test_rows_in_other_files_are_refused(spillway, echo):
    write_tables(spillway.cwd / "real.h5", rows=make_rows(1))
    with h5py.File(spillway.cwd / "in.h5", "w") as file:
        file["results"] = h5py.ExternalLink("real.h5", "/rows")
    assert "other files" in spillway("run", echo, "--input", "in.h5", status=2).stderr


def test_a_bad_row_is_named_by_any_rank(spillway, echo):
    (spillway.cwd / "in.csv").write_text(HEADER + "1,2,3,4,5,6,0\n" * 5000 + "1,2,3,4,x,6,0\n")
    refused = spillway("run", echo, "--input", "in.csv", ranks=2, status=2)
    assert refused.stderr.count("in.csv:5002: trio[1]: expected a whole number") == 1


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [(HEADER.encode("utf-16"), "UTF-8"), (b"x" * 5_000_000, "longer than"), (None, "No such file")],
    ids=["utf-16", "one long line", "missing"],
)
def test_other_files_are_refused(spillway, echo, contents, complaint):
    if contents is not None:
        (spillway.cwd / "in.csv").write_bytes(contents)
    assert complaint in spillway("run", echo, "--input", "in.csv", status=2).stderr


def test_a_resume_refuses_changed_input(spillway, echo):
    source = spillway.cwd / "in.csv"
    source.write_text(HEADER + "1,2,3,4,5,6,0\n" * 100_000)
    brief = ("--time-limit", "0.3s", "--device-memory", "1M")
    spillway("run", echo, "--spin", "--input", source, "-o", "out.h5", *brief, status=75)
    moved = source.rename(spillway.cwd / "moved.csv")
    spillway("resume", "out.h5", "--input", moved, *brief, status=75)
    moved.write_text(moved.read_text()[:-2] + "1\n")
    assert "changed" in spillway("resume", "out.h5", "--input", moved, *brief, status=2).stderr


def test_a_stopped_run_says_that_input_is_unread(spillway, echo):
    write_tables(spillway.cwd / "in.h5", rows=make_rows(100_000))
    limits = ["--device-memory", "1M", "--time-limit", "0.001s"]
    summary = spillway.json("run", echo, "--input", "in.h5", *limits, "-o", "e.h5", status=75)
    assert summary["unread_input"] is True
    assert "--input that are not yet read" in spillway("status", "e.h5").stdout
    summary = spillway.json("resume", "e.h5")
    assert summary["results"] == 100_000
    assert "unread_input" not in summary


def test_a_run_never_replaces_its_own_input(spillway, echo):
    source = spillway.cwd / "in.h5"
    with h5py.File(source, "w") as file:
        file["rows"] = make_rows(3)
    before = source.read_bytes()
    refused = spillway("run", echo, "--input", "in.h5:/rows", "-o", source, "--force", status=2)
    assert "its own --input" in refused.stderr
    assert source.read_bytes() == before
