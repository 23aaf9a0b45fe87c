"""The flowshop workload: answers against brute force and reference values, and its reader."""

import csv
import gzip
import itertools
import os
import random
from pathlib import Path

import h5py
import pytest

DATA = Path(os.environ.get("SPILLWAY_DATA", Path(__file__).parents[2] / "shared/data"))

# Sizes that reach each kind of step: (jobs, machines, longest time).
SHORT_TIMES = (7, 5, 9)
LONG_TIMES = (7, 4, 10**8)
WARP_WIDE = (6, 41, 2)
STEPS = {"short": SHORT_TIMES, "long": LONG_TIMES, "wide": WARP_WIDE}


def random_shop(seed, jobs, machines, longest):
    """Times, job by job. Zero is a time too."""
    chance = random.Random(seed)
    return [[chance.randint(0, longest) for _ in range(machines)] for _ in range(jobs)]


def makespan(shop, order):
    assert sorted(order) == list(range(1, len(shop) + 1))
    finishes = [0] * len(shop[0])
    for job in order:
        finish = 0
        for machine, time in enumerate(shop[job - 1]):
            finish = finishes[machine] = max(finish, finishes[machine]) + time
    return finishes[-1]


def brute_force(shop):
    orders = itertools.permutations(range(1, len(shop) + 1))
    return sorted((makespan(shop, order), order) for order in orders)


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def machine_rows(shop):
    return lines(zip(*shop, strict=True))


def by_machine(shop):
    return f"{len(shop)} {len(shop[0])}\n{machine_rows(shop)}"


def by_job(shop):
    pairs = [itertools.chain.from_iterable(enumerate(times)) for times in shop]
    return f"{len(shop)} {len(shop[0])}\n{lines(pairs)}"


def as_taillard(shop):
    """The bounds in the header are false, and must not matter."""
    header = f"jobs, machines, seed, upper and lower bound :\n {len(shop)} {len(shop[0])} 7 1 999\n"
    return f"{header}processing times :\n{machine_rows(shop)}"


def write(spillway, text):
    path = spillway.cwd / "shop.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def schedules(spillway, shop):
    """Those of the last run, sorted, each with its makespan checked."""
    with h5py.File(spillway.cwd / "out.h5") as file:
        rows = file["results"][:]
    found = [(int(row["makespan"]), tuple(row["order"].ravel().tolist())) for row in rows]
    assert all(makespan(shop, order) == length for length, order in found)
    return sorted(found)


def solve(spillway, shop, *options, source=None, **keywords):
    source = source or write(spillway, by_machine(shop))
    summary = spillway.json(
        "run", "flowshop", source, *options, "-o", "out.h5", "--force", **keywords
    )
    found = schedules(spillway, shop)
    assert summary["status"] == "complete"
    assert summary["best"] == (found[0][0] if found else None)
    return found


# ---- The search ----


@pytest.mark.parametrize("size", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_brute_force(spillway, size, seed):
    shop = random_shop(seed, *size)
    every = brute_force(shop)
    optima = [schedule for schedule in every if schedule[0] == every[0][0]]
    [found] = solve(spillway, shop)
    assert found in optima
    assert solve(spillway, shop, "--all") == optima
    top = solve(spillway, shop, "--top", 40)
    assert [length for length, _ in top] == [length for length, _ in every[:40]]
    assert len(set(top)) == 40


@pytest.mark.parametrize("size", STEPS.values(), ids=STEPS)
def test_top_beyond_all_orders_keeps_each_once(spillway, size):
    shop = random_shop(3, *size)
    assert solve(spillway, shop, "--top", 10000) == brute_force(shop)


@pytest.mark.parametrize("size", STEPS.values(), ids=STEPS)
def test_bound_is_strict(spillway, size):
    shop = random_shop(4, *size)
    every = brute_force(shop)
    best, bound = every[0][0], every[30][0] + 1
    assert solve(spillway, shop, "--bound", best) == []
    assert solve(spillway, shop, "--bound", best + 1)[0][0] == best
    below = [schedule for schedule in every if schedule[0] < bound]
    assert solve(spillway, shop, "--bound", bound, "--top", 10000) == below


@pytest.mark.parametrize("size", STEPS.values(), ids=STEPS)
def test_lanes_and_ranks_find_the_same_optima(spillway, size):
    shop = random_shop(5, *size)
    every = brute_force(shop)
    optima = [schedule for schedule in every if schedule[0] == every[0][0]]
    assert solve(spillway, shop, "--all", "--backend", "lanes") == optima
    assert solve(spillway, shop, "--all", ranks=2) == optima


@pytest.mark.parametrize(
    "shop",
    [[[4]], [[3, 0, 5]], [[2], [0], [7]], [[0], [0], [0]], [[32767]], [[32768]], [[2 * 10**9]]],
    ids=str,
)
def test_smallest_shops(spillway, shop):
    assert solve(spillway, shop, "--all") == brute_force(shop)


def johnson_makespan(shop):
    """The optimum for two machines, by Johnson's rule."""

    def rank(job):
        first, second = shop[job - 1]
        return (0, first) if first < second else (1, -second)

    return makespan(shop, sorted(range(1, len(shop) + 1), key=rank))


@pytest.mark.parametrize("jobs", [32, 128, 129])
def test_many_jobs_agree_with_johnsons_rule(spillway, jobs):
    shop = random_shop(jobs, jobs, 2, 99)
    best = johnson_makespan(shop)
    assert [length for length, _ in solve(spillway, shop, "--top", 2)] == [best, best]


def test_prints_the_answer(spillway):
    path = write(spillway, by_machine([[5, 2], [1, 7], [4, 3]]))
    assert "makespan 13 (optimal)\norder 2 " in spillway("run", "flowshop", path).stdout
    nothing = spillway("run", "flowshop", path, "--bound", 13, "-o", "nothing.h5")
    assert "no schedule has a makespan below 13\n" in nothing.stdout


def attempts(spillway, *arguments):
    """Pieces of one run. Each gets more time, so that a slow machine makes progress too."""
    for attempt in itertools.count():
        limit = f"{0.05 * 1.5**attempt:.2f}s"
        words = ("run", "flowshop", *arguments, "--resume", "--time-limit", limit, "--json")
        yield spillway(*words, "-o", "pieces.h5", status=(0, 75))


def test_largest_published_size_stops_with_an_unproven_schedule(spillway):
    shop = random_shop(6, 800, 60, 99)
    runs = attempts(spillway, write(spillway, by_job(shop)))
    stopped = next(run for run in runs if run.json["best"] is not None)
    assert f"makespan {stopped.json['best']} (unproven; the optimum is at" in stopped.stderr
    [order] = [line.split()[1:] for line in stopped.stderr.splitlines() if line[:6] == "order "]
    assert makespan(shop, [int(job) for job in order]) == stopped.json["best"]


def test_resumed_rounds_keep_the_same_schedules(spillway):
    whole = spillway.json("run", "flowshop", "ta020", "--all")
    pieces = next(run.json for run in attempts(spillway, "ta020", "--all") if run.returncode == 0)
    assert (pieces["best"], pieces["digest"]) == (1591, whole["digest"])


# ---- Reading ----

# Twice as many jobs as machines, so that the length of a row does not tell the layout.
SHOP = random_shop(7, 6, 3, 99)

SPELLINGS = {
    "by job": by_job(SHOP),
    "taillard": as_taillard(SHOP),
    "bare taillard": f" 6 3 7 1 999\n{machine_rows(SHOP)}",
    "comments": f"# 20 5 1234 99 98\n6 3 # jobs and machines\n#times\n{machine_rows(SHOP)}",
    "crlf and blank rows": by_job(SHOP).replace("\n", "\r\n\r\n"),
    "spreadsheet": "\ufeffLine 2, week 14;;\n;;\n" + by_machine(SHOP).replace(" ", ";"),
    "reals": "6 3\n" + machine_rows([[f"{time:.18e}" for time in times] for times in SHOP]),
    "gzipped": gzip.compress(by_job(SHOP).encode()),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_layouts(spillway, text):
    assert solve(spillway, SHOP, source=write(spillway, text))[0][0] == brute_force(SHOP)[0][0]


def test_instance_picks_from_a_file(spillway):
    path = write(spillway, as_taillard([[1, 2]]) + as_taillard(SHOP))
    assert solve(spillway, SHOP, "--instance", 2, source=path)[0][0] == brute_force(SHOP)[0][0]
    assert "holds only 2" in spillway("run", "flowshop", path, "--instance", 3, status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "shop.txt: found no flow shop instance"),
        ("only words\n", "shop.txt:1: found no flow shop instance"),
        ("3 2\n", "shop.txt:1: the file ends after a header"),
        ("3 2\n1 2 3\n", "shop.txt:2: the file ends after 1 of its 2 machines"),
        ("3 2\n0 1 1 2\n0 1 1 2\n", "shop.txt:3: the file ends after 2 of its 3 jobs"),
        ("3 2\n1 2 3\n4 5\n", "shop.txt:3: expected a machine's times for 3 jobs, found 2"),
        ("3 2\n1 2\n3 4\n5 6\n", "shop.txt:2: expected a machine's times for 3 jobs, or"),
        ("3 2\n0 1 1 2\n0 1\n", 'shop.txt:3: expected 2 "machine time" pairs'),
        ("3 2\n0 1 1 2\n1 1 0 2\n", "shop.txt:3: expected machine 0, found 1"),
        ("3 1\n1 2 3\n4 5 6\n", "shop.txt:3: expected a header"),
        ("3 2\n1 2 3\n4 -5 6\n", "shop.txt:3: the time -5 is negative"),
        ("3 2\n1 2 3\n4 5.5 6\n", 'shop.txt:3: expected a whole number, found "5.5"'),
        ("3 2\nNA 2 3\n4 5 6\n", 'shop.txt:2: expected a whole number, found "NA"'),
        ("1 1\n2.000\n", 'shop.txt:2: expected a whole number, found "2.000"'),
        ("1 1\n3000000000\n", "shop.txt:2: the time 3000000000 is above"),
        ("1 2\n2000000000\n1\n", "shop.txt:3: a schedule could take longer than"),
        ("4000000000 5\n", "shop.txt:1: the header gives 4000000000 jobs, and 1 to 1000"),
        ("5 0\n", "shop.txt:1: the header gives 0 machines"),
        ("9" * 30 + " 5\n", "shop.txt:1: the number 9"),
    ],
)
def test_bad_files(spillway, text, message):
    assert message in spillway("run", "flowshop", write(spillway, text), status=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ta121"], "ta121"),
        (["ta001", "--instance", 2], "./ta001"),
        (["ta001", "--all", "--top", 2], "give one of them"),
    ],
)
def test_bad_arguments(spillway, words, message):
    assert message in spillway("run", "flowshop", *words, status=2).stderr


# ---- Reference cases ----


def reference(name):
    path = DATA / "flowshop" / name
    text = path.read_text() if path.exists() else ""
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def taillard_shop(row):
    state = int(row["time_seed"])
    shop = [[] for _ in range(int(row["jobs"]))]
    for _ in range(int(row["machines"])):
        for times in shop:
            state = 16807 * state % 2147483647
            times.append(1 + 99 * state // 2147483647)
    return shop


def read_shop(row):
    text = (DATA / "flowshop" / row["file"]).read_text()
    rows = [line.split() for line in text.splitlines() if line.strip()[:1].isdigit()]
    numbers = [[int(word) for word in words] for words in rows]
    if row["layout"] == "job-pairs":
        return [pairs[1::2] for pairs in numbers[1:]]
    machines = int(row["machines"])
    first = (int(row["instance_in_file"]) - 1) * (machines + 1) + 1
    return list(zip(*numbers[first : first + machines], strict=True))


def cases(rows, key, quick):
    """Those that a GPU solves within a minute. Each size costs a compilation, so few are quick."""
    return [
        pytest.param(row, id=row[key], marks=() if row[key] in quick else pytest.mark.slow)
        for row in rows
        if int(row["machines"]) < 20 or int(row["jobs"]) <= 20
    ]


QUICK_FILES = {"ta002", "ta003", "ta005", "ta007", "ta013", "ta014", "car1", "reC31", "VFR20_5_1"}
QUICK_NAMES = {"ta001", "ta020", "ta044", "ta049"}


@pytest.mark.parametrize("row", cases(reference("expected.tsv"), "case", QUICK_FILES))
def test_reference_files(spillway, row):
    path = DATA / "flowshop" / row["file"]
    found = solve(spillway, read_shop(row), "--instance", row["instance_in_file"], source=path)
    assert found[0][0] == int(row["makespan"])


@pytest.mark.parametrize("row", cases(reference("taillard.tsv"), "instance", QUICK_NAMES))
def test_taillard_by_name(spillway, row):
    found = solve(spillway, taillard_shop(row), source=row["instance"])
    assert found[0][0] == int(row["best_known"])
