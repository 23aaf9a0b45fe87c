"""The step's side of the workload API, on one lane and on 32."""

import math
from collections import Counter
from itertools import accumulate
from pathlib import Path

import h5py
import pytest
from workload_files import BACKENDS, BEST, FAULTY, ROUNDS, TEAMS, TREE, tree_totals

ENGINES = {
    "warp stack": ["--fan", 3, "--bytes", 24],
    "short window": ["--fan", 2, "--bytes", 52],
    "long window": ["--fan", 4, "--bytes", 48],
    "lane stacks": ["--fan", 3, "--bytes", 16, "--lane-depth", 4],
    "warp-wide": ["--fan", 3, "--bytes", 160, "--width", 2],
    "block-wide": ["--fan", 3, "--bytes", 6, "--width", 3],
}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_visits_and_keeps_each_node_once(spillway, engine, backend):
    arguments = ["--nodes", 6000, "--every", 7, "--backend", backend, "--threads", 2]
    summary = spillway.json("run", TREE, *ENGINES[engine], *arguments, "-o", "tree.h5")
    assert summary["totals"] == tree_totals(6000)
    assert summary["steps"] == 6000
    with h5py.File(spillway.cwd / "tree.h5") as run:
        assert sorted(run["results"]["number"]) == list(range(0, 6000, 7))


@pytest.mark.parametrize(
    ("declaration", "width", "nodes"),
    [
        ("#define SPW_PUSHES 1 << 2", 1, 400000),
        ("static const int most = FAN;\n#define SPW_PUSHES most", 2, 600),
    ],
    ids=["expression", "variable"],
)
def test_the_most_pushes_need_not_be_a_plain_number(spillway, declaration, width, nodes):
    source = Path(TREE).read_text().replace("#define SPW_PUSHES FAN", declaration)
    (spillway.cwd / "tree.c").write_text(source)
    arguments = [*ENGINES["long window"], "--width", width, "--backend", "lanes", "--threads", 1]
    summary = spillway.json("run", "tree.c", "--nodes", nodes, *arguments)
    assert summary["totals"] == tree_totals(nodes)


@pytest.mark.parametrize(("depth", "fan"), [(1, 2), (3, 9)])
def test_the_cpu_stack_overflows_and_refills(spillway, depth, fan):
    tuning = ["--tuning", f"lane-depth={depth}", "--backend", "cpu", "--threads", 2]
    summary = spillway.json("run", TREE, "--nodes", 300000, "--fan", fan, *tuning, "-o", "tree.h5")
    assert summary["totals"] == tree_totals(300000)
    assert summary["steps"] == 300000


def piece_values(piece):
    return [i * 7919 % 1000 - 500 for i in range(piece * 200, piece * 200 + 200)]


SMALL_ITEMS = ["-D", "PADDING=2"]


@pytest.mark.parametrize(("backend", "ranks"), [("auto", None), ("auto", 3), ("lanes", None)])
@pytest.mark.parametrize("options", [[], SMALL_ITEMS, [*SMALL_ITEMS, "--order", "breadth"]])
def test_kinds_of_three_widths_cooperate(spillway, options, backend, ranks):
    pieces = [piece_values(piece) for piece in range(150)]
    values = [value for piece in pieces for value in piece]
    summary = spillway.json(
        "run", TEAMS, "--pieces", 150, *options, "--backend", backend, "-o", "teams.h5", ranks=ranks
    )
    residues = Counter(str((value + 500) % 7) for value in values)
    assert summary["totals"] == {
        "sum": sum(values),
        "huge": sum(2**63 - 1 - value - 500 for value in values),
        "least": min(values),
        "most": max(values),
        "real": math.fsum(value * (1e-3 if i % 2 else 1e17) for i, value in enumerate(values)),
        "residues": dict(residues),
    }
    with h5py.File(spillway.cwd / "teams.h5") as run:
        rows, offsets, lists = run["results"][:], run["offsets"][:], run["list"][:]
    assert sorted(rows["piece"]) == list(range(150))
    for at, row in enumerate(rows):
        own = pieces[row["piece"]]
        assert tuple(row)[1:] == (sum(own), min(own), max(own), sum(own) / 2)
        assert list(lists[offsets[at] : offsets[at + 1]]) == [i for i, v in enumerate(own) if v > 0]


LONG_BLOCKS = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Keeps each number after a long step.", SPW_INTEGER("--items", 1, 1, 9999, "n"));
    void spw_setup(spw_host *host)
    {
        spw_first_count(host, spw_integer(host, "--items"));
        spw_total(host, "noise", SPW_MAX);
    }
    #else
    SPW_KIND(order, (uint32_t, number));
    SPW_KIND(job, (uint32_t, number));
    SPW_RESULT(done, (uint32_t, number));
    #define SPW_KEEPS 1
    #define SPW_KINDS (order, FIRST_WIDTH, accept), (job, SPW_BLOCK, work)
    void spw_first(spw_context *context, uint64_t index, order *item) { item->number = index; }
    SPW_INLINE void accept(spw_context *context, const order *item)
    {
        job next = {item->number};
        spw_push_as(context, job, &next);
    }
    SPW_INLINE void work(spw_context *context, const job *item)
    {
        uint32_t noise = item->number;
        for (uint32_t i = 0; i < (SPW_GPU ? 30000 : 2000) * (1 + item->number % 4); i++)
            noise = (noise ^ noise >> 7) * 2654435761U;
        spw_max(context, noise, noise);
        done result = {item->number};
        spw_keep(context, &result);
    }
    #endif
"""


@pytest.mark.parametrize("backend", ["auto", "lanes"])
@pytest.mark.parametrize("width", ["SPW_THREAD", "SPW_BLOCK"])
def test_items_that_wait_behind_long_steps_run_once(spillway, write_workload, width, backend):
    arguments = [write_workload(LONG_BLOCKS), "-D", f"FIRST_WIDTH={width}", "--backend", backend]
    for items in 1, 3, 7, 300:
        summary = spillway.json(
            "run", *arguments, "--items", items, "--threads", 3, "-o", f"{items}.h5"
        )
        assert summary["steps"] == 2 * items
        with h5py.File(spillway.cwd / f"{items}.h5") as run:
            assert sorted(run["results"]["number"]) == list(range(items))


def test_scratch_beyond_the_budget_means_fewer_workers_or_says_what_is_needed(spillway):
    arguments = ["run", TEAMS, "--scratch", 2**20, "--threads", 64, "--device-memory"]
    assert spillway.json(*arguments, "48M")["results"] == 64
    assert "MiB; raise --device-memory" in spillway(*arguments, "1M", status=2).stderr


def scores_kept(spillway, *arguments, **options):
    summary = spillway.json("run", BEST, *arguments, "-o", "best.h5", "--force", **options)
    with h5py.File(spillway.cwd / "best.h5") as run:
        rows = run["results"][:]
    assert len(set(rows["number"])) == len(rows) == summary["results"]
    assert all(row["score"] == (int(row["number"]) * 7919 + 13) % 1009 for row in rows)
    assert summary["best"] == (rows["score"][0] if len(rows) else None)
    return list(rows["score"])


@pytest.mark.parametrize(("backend", "ranks"), [("auto", None), ("auto", 3), ("lanes", None)])
def test_optimisation_keeps_what_was_asked_for(spillway, backend, ranks):
    scores = sorted((number * 7919 + 13) % 1009 for number in range(5000))

    def kept(*arguments):
        return scores_kept(spillway, "--backend", backend, *arguments, ranks=ranks)

    assert kept() == [0]
    assert kept("--keep", 0) == [0] * scores.count(0)
    assert kept("--keep", 23, "--highest") == scores[:-24:-1]
    assert kept("--bound", 0) == []
    hit = kept("--keep", -1, "--bound", 3, "--count", 2**31 - 1)
    assert len(hit) == 1
    assert hit[0] < 3


def test_rounds_survive_stops_on_other_rank_counts(spillway):
    count, rounds = 100_000, 200
    arguments = ["run", BEST, "--count", count, "--rounds", rounds, "--keep", 0, "-o", "best.h5"]
    assert spillway.json(*arguments, "--time-limit", "0.01s", status=75)["status"] == "stopped"
    spillway("resume", "best.h5", "--time-limit", "0.3s", ranks=2, status=(0, 75))
    summary = spillway.json(*arguments, "--resume", "--checkpoint-every", "0.2s")
    first_zero = -13 * pow(7919, -1, 1009) % 1009
    assert summary["totals"] == {"tried": count * rounds}
    assert summary["results"] == len(range(first_zero, count * rounds, 1009))


@pytest.mark.parametrize("ranks", [None, 2])
def test_each_round_sees_its_own_data_table_scratch_and_constant(spillway, ranks):
    many = sum(range(5000))
    shifted = many + 9 * 5000
    sums = [45, 95, 24, many, shifted, 2 * shifted, 2 * shifted, 0, 145]
    done = spillway("run", ROUNDS, "--quiet", ranks=ranks)
    assert list(map(int, done.stderr.split())) == list(accumulate(sums))


@pytest.mark.parametrize("ranks", [None, 2])
def test_first_items_are_pending_before_they_are_made(spillway, ranks):
    count = 2**31 - 1
    arguments = ["--count", count, "--backend", "lanes", "--threads", 1, "-o", "best.h5", "--json"]
    running = spillway.start("run", BEST, *arguments, ranks=ranks)
    running.wait_until((spillway.cwd / "best.h5").exists)
    running.wait_until(lambda: spillway.json("status", "best.h5")["steps"] > 0)
    summaries = [spillway.json(command, "best.h5") for command in ("status", "stop")]
    summaries.append(running.wait(status=75).json)
    spillway("export", "best.h5", "-o", "export.h5")
    spillway("verify", "export.h5")
    summaries.append(spillway.json("status", "export.h5"))
    assert [summary["steps"] + summary["pending"] for summary in summaries] == [count] * 4
    assert f"{summaries[-1]['pending']} items" in spillway("status", "best.h5").stdout


MANY_TERMS = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Adds many terms of like size.", SPW_REAL("--unit", 1, 0, 1e300, "their factor"));
    void spw_setup(spw_host *host)
    {
        double unit = spw_real(host, "--unit");
        spw_data(host, "unit", &unit, sizeof unit);
        spw_total(host, "up", SPW_REAL_SUM);
        spw_total(host, "down", SPW_REAL_SUM);
        spw_first_count(host, 30000);
    }
    #else
    SPW_ITEM(term, (double, number));
    void spw_first(spw_context *context, uint64_t index, term *item) { item->number = index; }
    void spw_step(spw_context *context, const term *item)
    {
        double value = (item->number - 9000) / 7 * *spw_data_of(context, double, unit);
        spw_add_real(context, up, value);
        spw_add_real(context, down, -value);
    }
    #endif
"""


@pytest.mark.parametrize("unit", [1.0, 1e290, 1e-307])
def test_many_terms_of_one_exponent_add_up_exactly(spillway, write_workload, unit):
    summary = spillway.json("run", write_workload(MANY_TERMS), "--unit", unit, "-o", "terms.h5")
    wanted = math.fsum((number - 9000) / 7 * unit for number in range(30000))
    assert summary["totals"] == {"up": wanted, "down": -wanted}


SLOW_SETUP = """
    #include <spillway.h>
    #if SPW_HOST
    #include <unistd.h>
    SPW_WORKLOAD("Outlasts the wait before a GPU is started.", SPW_FLAG("--refuse", "in the end"));
    void spw_setup(spw_host *host)
    {
        usleep(50000);
        if (spw_given(host, "--refuse"))
            spw_refuse(host, "refused after a while");
        spw_first_count(host, 1000);
        spw_total(host, "items", SPW_SUM);
    }
    #else
    SPW_ITEM(unit, (uint32_t, nothing));
    void spw_first(spw_context *context, uint64_t index, unit *item) {}
    void spw_step(spw_context *context, const unit *item) { spw_add(context, items, 1); }
    #endif
"""


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_setup_ends_cleanly_while_the_gpu_is_starting(spillway, write_workload, ranks):
    path = write_workload(SLOW_SETUP)
    refused = spillway("run", path, "--refuse", ranks=ranks, status=2)
    assert "refused after a while" in refused.stderr
    assert spillway.json("run", path, ranks=ranks)["totals"] == {"items": 1000}


LONG_ARRAY = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Compares each word of an array with its place.",
                 SPW_INTEGER("--words", 1, 1, INT32_MAX, "in the array"));
    void spw_setup(spw_host *host)
    {
        uint32_t count = spw_integer(host, "--words");
        uint32_t *words = spw_alloc(host, count, sizeof *words);
        for (uint32_t i = 0; i < count; i++)
            words[i] = ~i;
        spw_give_data(host, "words", words, count * sizeof *words);
        spw_first_count(host, count);
        spw_total(host, "right", SPW_SUM);
    }
    #else
    SPW_ITEM(word, (uint32_t, place));
    void spw_first(spw_context *context, uint64_t index, word *item) { item->place = index; }
    void spw_step(spw_context *context, const word *item)
    {
        spw_add(context, right, spw_data_of(context, uint32_t, words)[item->place] == ~item->place);
    }
    #endif
"""


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_long_array_reaches_the_device_whole(spillway, write_workload, ranks):
    """It is copied in parts, which meet at the bounds of pages."""
    words = 3_000_001
    summary = spillway.json("run", write_workload(LONG_ARRAY), "--words", words, ranks=ranks)
    assert summary["totals"] == {"right": words}


LAST_WORD = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("Replaces large data after its last round.");
    static char letters[1 << 17] = "first";
    void spw_setup(spw_host *host) { spw_data(host, "word", letters, sizeof letters); }
    bool spw_next_round(spw_host *host)
    {
        letters[0] = 'F';
        spw_data(host, "word", letters, sizeof letters);
        return false;
    }
    void spw_present(spw_host *host)
    {
        spw_print(host, "%s\\n", (const char *)spw_get_data(host, "word", NULL));
    }
    #else
    SPW_ITEM(nothing, (uint32_t, unused));
    void spw_first(spw_context *context, uint64_t index, nothing *item) {}
    void spw_step(spw_context *context, const nothing *item) {}
    #endif
"""


def test_data_given_after_the_last_round_is_committed(spillway, write_workload):
    kept = spillway("run", write_workload(LAST_WORD), "-o", "w.h5", "--keep-parts")
    assert kept.stdout.split()[0] == spillway("resume", "w.h5").stdout.split()[0] == "First"


@pytest.mark.parametrize("keep", [1, -1])
def test_the_last_step_of_a_round_can_find_the_best(spillway, keep):
    arguments = ["--count", 1, "--rounds", 50, "--keep", keep, "--bound", 14, "--until-found"]
    summary = spillway.json("run", BEST, *arguments)
    assert (summary["best"], summary["totals"]) == (13, {"tried": 1})


def test_a_stop_finishes_a_last_short_round_and_ends_a_series_of_them(spillway):
    arguments = ["run", BEST, "--count", 1, "--time-limit", "0.001s", "-o", "best.h5", "--force"]
    summary = spillway.json(*arguments, "--rounds", 100_000, ranks=2, status=75)
    assert summary["totals"]["tried"] <= 1
    summary = spillway.json(*arguments, status=(0, 75))
    assert (summary["status"] == "complete") == (summary["steps"] == 1)


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (1, "more items than SPW_PUSHES"),
        (2, "more results than SPW_KEEPS"),
        (3, "an unlucky number: 99500"),
        (4, "a step crashed"),
        (5, "a step has not returned"),
    ],
)
def test_a_faulty_step_ends_the_run_on_its_last_commit(spillway, fault, cause, ranks):
    failed = spillway(
        "run", FAULTY, "--fault", fault, "--stall-limit", "2s", "-o", "f.h5", ranks=ranks, status=1
    )
    assert failed.stderr.count(cause) == 1
    assert spillway.json("status", "f.h5")["status"] == "stopped"
    spillway("verify", "f.h5")


def test_a_long_step_can_yield(spillway):
    assert spillway.json("run", FAULTY, "--fault", 6)["steps"] == 100_000


@pytest.mark.gpu
def test_items_with_6_gb_of_scratch_run_in_a_fifth_of_that(spillway):
    arguments = ["--pieces", 6144, "--scratch", 2**20, "--device-memory", "1.25G", "-o", "t.h5"]
    assert spillway.json("run", TEAMS, *arguments)["results"] == 6144
    with h5py.File(spillway.cwd / "t.h5") as run:
        assert run["history/ranks"]["device_bytes"].max() <= 1.25 * 2**30
