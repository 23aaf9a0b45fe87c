"""`spillway estimate`, and the same estimate within a run."""

import math
import time

import pytest
from workload_files import TREE

# Every first item has the same tree below it, of 7 nodes with 4 leaves. --input gives other
# heights, and a chain of `trunk` nodes before the first fork.
FOREST = """
    #include <spillway.h>
    #if SPW_HOST
    SPW_WORKLOAD("A forest.", SPW_INTEGER("--trees", 1, 0, INT64_MAX, "trees"),
                 SPW_INTEGER("--toil", 0, 0, INT32_MAX, "work in each step"),
                 SPW_INTEGER("--bad-from", INT64_MAX, 0, INT64_MAX, "the first tree that fails"),
                 SPW_INTEGER("--every", 1, 1, INT64_MAX, "keep the leaves of every so many trees"));
    void spw_setup(spw_host *host)
    {
        int64_t settings[] = {spw_integer(host, "--toil"), spw_integer(host, "--bad-from"),
                              spw_integer(host, "--every")};
        spw_table(host, "settings", settings, sizeof settings);
        spw_first_count(host, spw_integer(host, "--trees"));
        spw_total(host, "nodes", SPW_SUM);
        spw_total(host, "kept", SPW_SUM);
        spw_total(host, "noise", SPW_MAX);
    }
    #else
    SPW_ITEM(node, (int64_t, tree), (uint32_t, height), (uint32_t, trunk));
    SPW_RESULT(leaf, (int64_t, tree));
    #define SPW_KEEPS 1
    SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *item)
    {
        item->tree = index;
        item->height = 2;
    }
    SPW_INLINE void spw_step(spw_context *context, const node *item)
    {
        const int64_t *settings = spw_table_of(context, int64_t, settings);
        uint32_t noise = item->tree;
        for (int64_t i = 0; i < settings[0]; i++)
            noise = (noise ^ noise >> 7) * 2654435761U;
        spw_max(context, noise, noise);
        spw_add(context, nodes, 1);
        if (item->tree >= settings[1])
            spw_fail(context, "a bad tree", item->tree);
        node child = {item->tree, item->height - 1};
        leaf found = {item->tree};
        if (item->trunk > 0) {
            node above = {item->tree, item->height, item->trunk - 1};
            spw_push(context, &above);
        } else if (item->height > 0) {
            spw_push(context, &child);
            spw_push(context, &child);
        } else if (item->tree % settings[2] == 0) {
            spw_add(context, kept, 1);
            spw_keep(context, &found);
        }
    }
    #endif
"""


@pytest.fixture
def forest(write_workload):
    return write_workload(FOREST)


def estimate(spillway, *arguments, enough=math.inf):
    """A busy machine makes few steps in a second, so the time grows until the range is narrow."""
    for seconds in (0.5, 2, 8, 32):
        made = spillway.json("estimate", *arguments, "--sample-time", f"{seconds}s")
        steps = made["steps"]
        wide = made["basis"] == "sampled" and steps["high"] > enough * steps["estimate"]
        if made["basis"] != "unknown" and not wide:
            break
    return made


def test_a_small_search_is_counted_exactly_and_no_file_is_written(spillway):
    made = estimate(spillway, TREE, "--nodes", 1000, "--every", 10)
    assert made["basis"] == "exact"
    assert made["steps"] == {"estimate": 1000, "low": 1000, "high": 1000}
    assert made["results"] == {"estimate": 100, "low": 100, "high": 100}
    assert list(spillway.cwd.iterdir()) == []


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--order breadth",
        "--device-memory 32M",
        "--backend lanes --threads 1",
        "--backend lanes --threads 1 --lane-depth 4",
        "--backend lanes --threads 1 --width 2",
        "--backend lanes --threads 1 --width 3",
    ],
)
def test_every_engine_expands_levels(spillway, options):
    """All nodes of a level of a full tree are alike, so that sampling them has little error."""
    nodes = (8**10 - 1) // 7
    arguments = [TREE, "--nodes", nodes, "--fan", 8, "--bytes", 64, "--every", 1, *options.split()]
    made = estimate(spillway, *arguments, enough=1.1)
    assert made["steps"]["estimate"] == pytest.approx(nodes, rel=0.15)
    assert made["results"]["estimate"] == pytest.approx(nodes, rel=0.15)


def test_a_level_whose_children_outgrow_the_memory_is_thinned_in_parts(spillway):
    nodes = (60**6 - 1) // 59
    arguments = [TREE, "--nodes", nodes, "--fan", 60, "--device-memory", "8M"]
    made = estimate(spillway, *arguments, "--backend", "cpu", "--threads", 2, enough=1.1)
    assert made["steps"]["estimate"] == pytest.approx(nodes, rel=0.15)


def test_rare_items_that_hold_most_of_the_tree_are_spared(spillway, forest):
    """The tall tree is one item among millions by the end of its trunk."""
    (spillway.cwd / "trees.csv").write_text("tree,height,trunk\n0,30,0\n1,40,25\n")
    made = estimate(spillway, forest, "--input", "trees.csv", enough=1.2)
    assert made["steps"]["estimate"] == pytest.approx(2**41, rel=0.3)


def test_a_tree_too_large_to_weigh_gets_no_estimate(spillway, forest):
    (spillway.cwd / "trees.csv").write_text("tree,height,trunk\n0,300,0\n")
    made = spillway.json("estimate", forest, "--input", "trees.csv", "--sample-time", "1s")
    assert made["basis"] == "unknown"
    assert made["steps"]["high"] is None


def test_first_items_are_sampled_from_their_whole_range(spillway, forest):
    trees = 3 * 10**17
    made = estimate(spillway, forest, "--trees", trees, enough=1.05)
    assert made["basis"] == "sampled"
    assert made["steps"]["estimate"] == pytest.approx(7 * trees, rel=0.1)
    assert made["results"]["estimate"] == pytest.approx(4 * trees, rel=0.1)
    assert made["seconds"]["low"] < made["seconds"]["estimate"] < made["seconds"]["high"]
    assert made["seconds"]["estimate"] == pytest.approx(7 * trees / made["steps_a_second"], rel=0.1)


def test_a_pattern_in_the_first_items_does_not_bias_their_sample(spillway, forest):
    """Items drawn at a fixed spacing would all keep their leaves, or none would."""
    trees = 2**50 + 12345
    made = estimate(spillway, forest, "--trees", trees, "--every", 4, enough=1.05)
    assert made["results"]["estimate"] == pytest.approx(trees, rel=0.15)


def test_input_is_sampled_from_the_whole_file(spillway, forest):
    """The last quarter of the rows holds nearly all of the work."""
    rows = 200_000
    lines = (f"{tree},{24 if tree >= rows * 3 // 4 else 0},0\n" for tree in range(rows))
    (spillway.cwd / "trees.csv").write_text("tree,height,trunk\n" + "".join(lines))
    made = estimate(spillway, forest, "--input", "trees.csv", enough=1.2)
    assert made["steps"]["estimate"] == pytest.approx(rows / 4 * 2**25, rel=0.4)


def test_a_geometric_tree_is_within_a_factor_of_two(spillway):
    published_nodes = 270751679750
    steps = estimate(spillway, "uts", "--tree", "T1WL", enough=1.5)["steps"]
    assert published_nodes / 2 < steps["estimate"] < published_nodes * 2


def test_a_deep_binomial_tree_gets_no_estimate(spillway):
    arguments = ["estimate", "uts", "--tree", "T3WL", "--sample-time", "1s"]
    made = spillway.json(*arguments)
    assert made["basis"] == "unknown"
    assert made["steps"]["estimate"] is made["seconds"]["estimate"] is made["steps"]["high"] is None
    assert 0 < made["steps"]["low"] < 157063495159
    assert "defeats sampling" in spillway(*arguments).stdout


def test_a_loose_bound_and_further_rounds_are_named(spillway):
    rounds = estimate(spillway, "flowshop", "ta021")
    assert rounds["basis"] == "further rounds"
    assert rounds["steps"]["estimate"] is rounds["steps"]["high"] is None

    edges = (f"{a} {b}\n" for a in range(600) for b in range(a) if hash((a, b)) % 10 > 0)
    (spillway.cwd / "dense.txt").write_text("".join(edges))
    moving = estimate(spillway, "cliques", "dense.txt", "--maximum")
    assert moving["basis"] == "bound moves"
    assert moving["steps"]["estimate"] is None


def test_the_time_of_a_cpu_is_not_passed_off_as_that_of_gpus(spillway, forest):
    arguments = ["estimate", forest, "--backend", "cpu", "--gpus", 64]
    assert "this CPU, not a GPU" in spillway(*arguments).stdout
    assert spillway.json(*arguments)["gpus"] == 0


@pytest.mark.gpu
def test_the_time_is_divided_among_gpus(spillway, forest):
    made = estimate(spillway, forest, "--trees", 10**15, "--gpus", 64)
    on_one = made["steps"]["estimate"] / made["steps_a_second"]
    assert made["seconds"]["estimate"] == pytest.approx(on_one / 64, rel=0.01)


def test_a_failure_in_a_sample_is_reported(spillway, forest):
    arguments = ["estimate", forest, "--trees", 10**15, "--bad-from", 9 * 10**14]
    assert "a bad tree" in spillway(*arguments, status=1).stderr
    assert "--gpus" in spillway("estimate", forest, "--gpus", 0, status=2).stderr


# A GPU would otherwise fill the disk with leaves.
ENDURING = ["--toil", 10_000, "--every", 10_000]


def await_estimate(spillway, running):
    def look():
        live = spillway("status", "run.h5", "--json", status=None)
        if live.returncode == 0 and "seconds_left" in live.json:
            return live.json
        return time.sleep(0.5)

    return running.wait_until(look)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_run_tells_how_far_it_is_and_keeps_that(spillway, forest, ranks):
    trees = 10**13
    arguments = [forest, "--trees", trees, *ENDURING, "--threads", 1, "-o", "run.h5"]
    running = spillway.start("run", *arguments, ranks=ranks)
    live = await_estimate(spillway, running)
    spillway("stop", "run.h5")
    running.wait(status=75)
    stopped = spillway.json("status", "run.h5")
    resumed = spillway.json("resume", "run.h5", "--time-limit", "1s", status=75)
    for summary in live, stopped, resumed:
        assert summary["steps"] / summary["fraction_done"] == pytest.approx(7 * trees, rel=0.5)

    # The samples have left no trace.
    assert stopped["totals"]["nodes"] == stopped["steps"]
    assert stopped["results"] == stopped["totals"]["kept"] > 0
    spillway("verify", "run.h5")


def test_a_step_that_fails_in_a_sample_does_not_fail_the_run(spillway, forest):
    arguments = [forest, "--trees", 10**15, "--bad-from", 10**14, *ENDURING]
    stopped = spillway.json("run", *arguments, "--time-limit", "6s", status=75)
    assert "fraction_done" not in stopped
    assert stopped["totals"]["nodes"] == stopped["steps"]
