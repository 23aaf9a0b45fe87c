"""The cliques workload: reference graphs, brute force, the readers and their refusals."""

import collections
import csv
import gzip
import io
import itertools
import random

import h5py
import pytest

REFERENCE_CASES = """wiki-Vote CA-GrQc MIT8 foodweb-baydry karate lesmis polblogs hep-th astro-ph
    power jazz chesapeake adjnoun USAir97 GD01_b brock200_2 keller4 p_hat300-1 anna
    chameleon_edges"""
SLOW_CASES = {"MIT8", "keller4"}


def neighbours_of(edges):
    neighbours = collections.defaultdict(set)
    for a, b in edges:
        neighbours[a] |= {b} - {a}
        neighbours[b] |= {a} - {b}
    return neighbours


def maximal_cliques(edges):
    """Tries every clique, and takes those with no common neighbour."""
    neighbours = neighbours_of(edges)
    found = []

    def grow(clique, common):
        if not common:
            found.append(clique)
        for vertex in common:
            if vertex > clique[-1]:
                grow((*clique, vertex), common & neighbours[vertex])

    for vertex in neighbours:
        grow((vertex,), neighbours[vertex])
    return sorted(found)


def random_edges(seed, vertices, density, first=0):
    chance = random.Random(seed)
    pairs = itertools.combinations(range(first, first + vertices), 2)
    return [pair for pair in pairs if chance.random() < density]


def multipartite_edges(parts, size):
    """Has size ** parts maximal cliques; for size 3, no graph has more."""
    pairs = itertools.combinations(range(parts * size), 2)
    return [(a, b) for a, b in pairs if a // size != b // size]


def assorted_edges():
    """Random graphs from sparse to dense, side by side, with repeats and loops."""
    shapes = [(1, 1), (2, 1), (12, 0.9), (22, 0.8), (40, 0.1), (45, 0.55), (110, 0.35), (200, 0.05)]
    edges = []
    for seed, (vertices, density) in enumerate(shapes):
        edges += random_edges(seed, vertices, density, first=1000 * seed)
    return edges + [(b, a) for a, b in edges[::7]] + [(5, 5), (2001, 2001)]


def write_edges(spillway, edges):
    (spillway.cwd / "graph.txt").write_text("".join(f"{a} {b}\n" for a, b in edges))
    return "graph.txt"


def run(spillway, path, *options, **how):
    return spillway.json("run", "cliques", path, "-o", "out.h5", "--force", *options, **how)


def sizes_of(summary):
    return {int(size): count for size, count in summary["totals"]["sizes"].items()}


def kept(spillway):
    with h5py.File(spillway.cwd / "out.h5") as file:
        vertices, offsets = file["list"][:].tolist(), file["offsets"][:].tolist()
        cliques = [tuple(vertices[a:b]) for a, b in itertools.pairwise(offsets)]
        assert file["results"]["size"].tolist() == [len(clique) for clique in cliques]
    return sorted(cliques)


def exported(spillway):
    rows = csv.DictReader(io.StringIO(spillway("export", "out.h5").stdout))
    return sorted(row["vertices"] for row in rows)


@pytest.fixture(scope="module")
def assorted():
    edges = assorted_edges()
    return edges, maximal_cliques(edges)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name in SLOW_CASES else [])
        for name in REFERENCE_CASES.split()
    ],
)
def test_reference_graph(spillway, shared_data, name):
    with open(shared_data / "cliques/expected.tsv") as table:
        case = next(row for row in csv.DictReader(table, delimiter="\t") if row["case"] == name)
    path = shared_data / "cliques" / case["file"]
    done = spillway("run", "cliques", path, "--json")
    expected = dict(map(int, pair.split(":")) for pair in case["size:count"].split())
    assert sizes_of(done.json) == expected
    assert done.json["totals"]["cliques"] == int(case["maximal_cliques"])
    assert done.json["totals"]["largest"] == int(case["largest_clique"])
    assert f"{case['vertices']} vertices and {case['edges']} edges" in done.stderr
    assert run(spillway, path, "--maximum")["best"] == int(case["largest_clique"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cliques"),
    [("biogrid-yeast", 738613), ("brock200_1", 449560064), ("ego-Facebook", 869325383)],
)
def test_benchmark_graph(spillway, shared_data, name, cliques):
    assert run(spillway, shared_data / f"bench/{name}.txt")["totals"]["cliques"] == cliques


@pytest.mark.parametrize("backend", ["auto", "lanes"])
def test_counts_agree_with_brute_force(spillway, assorted, backend):
    edges, cliques = assorted
    summary = run(spillway, write_edges(spillway, edges), "--backend", backend)
    assert sizes_of(summary) == collections.Counter(map(len, cliques))
    assert summary["totals"]["cliques"] == len(cliques)


@pytest.mark.parametrize("backend", ["auto", "lanes"])
def test_kept_cliques_agree_with_brute_force(spillway, assorted, backend):
    edges, cliques = assorted
    run(spillway, write_edges(spillway, edges), "--keep", "--backend", backend)
    assert kept(spillway) == cliques


@pytest.mark.parametrize("backend", ["auto", "lanes"])
def test_maximum_is_a_largest_clique(spillway, assorted, backend):
    edges, cliques = assorted
    summary = run(spillway, write_edges(spillway, edges), "--maximum", "--backend", backend)
    assert summary["best"] == summary["totals"]["largest"] == max(map(len, cliques))
    (witness,) = kept(spillway)
    assert len(witness) == summary["best"]
    assert witness in cliques


@pytest.mark.parametrize("backend", ["auto", "lanes"])
def test_long_lists_that_share_few_vertices(spillway, backend):
    """Roots have several words of columns, and a branch concerns few of their rows. Under --keep,
    steps end early, so that many branches build their own matrices."""
    edges = random_edges(3, 90, 0.12) + random_edges(4, 10, 0.6, first=90)
    chance = random.Random(5)
    edges += [(a, b) for a in range(100) for b in range(100, 190) if chance.random() < 0.25]
    edges += [(a, b) for a in range(90, 100) for b in range(190) if chance.random() < 0.8]
    edges += [(a, b) for a in range(90) for b in range(200, 320) if chance.random() < 0.9]
    edges += [(a, b) for a in range(200, 320) for b in range(90, 93)]
    cliques = maximal_cliques(edges)
    path = write_edges(spillway, edges)
    summary = run(spillway, path, "--backend", backend)
    assert sizes_of(summary) == collections.Counter(map(len, cliques))
    run(spillway, path, "--keep", "--backend", backend)
    assert kept(spillway) == cliques


def test_min_size_leaves_out_smaller_cliques(spillway, assorted):
    edges, cliques = assorted
    path = write_edges(spillway, edges)
    large = [clique for clique in cliques if len(clique) >= 6]
    assert sizes_of(run(spillway, path, "--min-size", 6)) == collections.Counter(map(len, large))
    run(spillway, path, "--min-size", 6, "--keep")
    assert kept(spillway) == large
    none = spillway("run", "cliques", path, "--maximum", "--min-size", 30)
    assert "no clique of 30 or more vertices exists" in none.stdout


def test_lanes_finish_twigs_that_fill_their_stack(spillway):
    path = write_edges(spillway, multipartite_edges(17, 2))
    assert sizes_of(run(spillway, path, "--backend", "lanes")) == {17: 2**17}


def test_a_hub_with_more_neighbours_than_a_step_holds(spillway):
    """Each leaf is joined to some of eight hubs, which form a clique. The repeats make the edges
    many enough to be sorted by several threads."""
    chance = random.Random(1)
    hubs = range(8)
    leaves = [chance.sample(hubs, chance.randint(4, 7)) for _ in range(40000)]
    edges = list(itertools.combinations(hubs, 2))
    edges += [(8 + leaf, hub) for leaf, joined in enumerate(leaves) for hub in joined]
    expected = collections.Counter([len(hubs), *(len(joined) + 1 for joined in leaves)])
    assert sizes_of(run(spillway, write_edges(spillway, 3 * edges))) == expected


def test_a_sparse_graph_of_many_chunks_and_bands(spillway):
    """Degrees of every size, gaps in the numbers, and repeats that lie far apart in the file."""
    chance = random.Random(2)
    ends = [int(60000 * chance.random() ** 2) * 7919 % 100003 for _ in range(400000)]
    edges = list(zip(ends[::2], ends[1::2], strict=True))
    edges += [(b, a) for a, b in edges[::2]]
    cliques = maximal_cliques(edges)
    path = write_edges(spillway, edges)
    assert sizes_of(run(spillway, path)) == collections.Counter(map(len, cliques))
    run(spillway, path, "--keep")
    assert kept(spillway) == cliques


@pytest.mark.parametrize("backend", ["auto", "lanes"])
def test_light_roots_agree_with_brute_force(spillway, backend):
    """Many graphs whose roots have up to the six columns that one lane takes, or a few more."""
    edges = []
    for seed in range(300):
        edges += random_edges(seed, 2 + seed % 11, 0.4 + seed % 7 / 10, first=20 * seed)
    sizes = collections.Counter(map(len, maximal_cliques(edges)))
    path = write_edges(spillway, edges)
    assert sizes_of(run(spillway, path, "--backend", backend)) == sizes
    large = {size: count for size, count in sizes.items() if size >= 4}
    assert sizes_of(run(spillway, path, "--backend", backend, "--min-size", 4)) == large


@pytest.mark.parametrize("contents", ["p edge 3 0\n", "1 1\n2 2\n3 3\n"])
def test_a_graph_without_edges_has_cliques_of_one(spillway, contents):
    (spillway.cwd / "g").write_text(contents)
    assert sizes_of(run(spillway, "g")) == {1: 3}


def test_sets_of_many_words(spillway):
    """A clique of 300, less three edges that share no vertex."""
    missing = {(0, 299), (40, 170), (100, 101)}
    path = write_edges(spillway, set(itertools.combinations(range(300), 2)) - missing)
    assert sizes_of(run(spillway, path)) == {297: 8}
    assert run(spillway, path, "--maximum")["best"] == 297


def test_ranks_overflow_and_order_change_nothing(spillway):
    path = write_edges(spillway, multipartite_edges(10, 3))
    plain = run(spillway, path, "--keep")
    assert plain["results"] == 3**10
    pressed = run(spillway, path, "--keep", "--order", "breadth", "--device-memory", "2M", ranks=2)
    assert (pressed["digest"], pressed["totals"]) == (plain["digest"], plain["totals"])


def test_a_stopped_run_resumes_without_its_graph(spillway):
    parts = 17
    path = write_edges(spillway, multipartite_edges(parts, 3))
    stopped = run(spillway, path, "--backend", "cpu", "--time-limit", "0.001s", status=75)
    assert stopped["pending"] > 0
    (spillway.cwd / path).unlink()
    assert sizes_of(spillway.json("resume", "out.h5", ranks=2)) == {parts: 3**parts}


# A triangle, an edge from it, and an isolated vertex.
SMALL = [(1, 2, 3), (3, 4), (5,)]
FORMS = {
    "snap.txt": "# FromNodeId\tToNodeId\r\n1\t2\r\n2\t1\r\n2\t3\r\n1\t3\r\n\r\n3\t4\r\n5\t5\r\n",
    "konect": "% sym weighted\n1 2  0.5\n2 3 1\n1 3\n3 4 2\n5 5 1\n",
    "weights.tsv": "1\t2\t1\n2\t3\t-.5\n01\t3\t1e3\n3\t4.0\t2\n5\t5\t\n",
    "exponents.csv": "1.000e+00,2\n2.0E+00,3\n1e+00,3\n3.000e+00,4\n5.000e+00,5\n",
    "networkx.txt": "1 2 {'a': 1, 'b': 2}\n2 3 {}\n1 3 {}\n3 4 {}\n5 5 {}\n",
    "title.csv": '\ufeffMy graph;;\n;;\nA;B;W\n1;2;0,5\n"2";3;1\n1; 3;1\n3;4.0;1\n5;5;1\n;;\n',
    "columns.csv": "Id,Target,Source\n7,1,2\n7,2,3\n7,1,3\n7,3,4\n7,5,5\n",
    "pandas.csv": ",a,b\n0,1,2\n1,2,3\n2,1,3\n3,3,4\n4,5,5\n",
    "dimacs.txt": "c\nc note\nP EDGE 5 4\nn 1 9\ne 1 2\ne 2 3\nE 1 3\n\ne 3 4",
    "matrix": "%%MatrixMarket matrix coordinate real general\n5 5 4\n2 1 .5\n3 2 1\n1 3 1\n4 3 1\n",
    "plain.graph": "% note\n5 4\n2 3\n1 3\n% note\n1 2 4\n3\n\n",
    "weighted.GRAPH.gz": "5 4 011 2\n7 7 2 9 3 9\n7 7 1 9 3 9\n7 7 1 9 2 9 4 9\n7 7 3 9\n7 7\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_cliques(spillway, name):
    contents = FORMS[name].encode()
    (spillway.cwd / name).write_bytes(gzip.compress(contents) if name.endswith("gz") else contents)
    run(spillway, name, "--keep")
    assert kept(spillway) == SMALL


# Each has a header for %d edges, and the form of a row. Rows after the first thousand are read in
# bulk, up to the first that is not plain.
LONG_FORMS = {
    "g.txt": ("# %d edges\n", "{}\t{}\n"),
    "g.csv.gz": ("# %d edges\r\nsource,target,weight\r\n", "{},{},-1.5e+3\r\n"),
    "g.clq": ("p edge 999999 %d\n", "e {} {}\n"),
    "g.mtx": ("%%%%MatrixMarket matrix coordinate real general\n999999 999999 %d\n", "{} {} .5\n"),
}
LONG_EDGES = 150000


def write_path(spillway, name, changes, declared=LONG_EDGES):
    """A path from vertex 1 on. `changes` has other ends for some rows, by their first vertex."""
    header, row = LONG_FORMS[name]
    rows = (row.format(*changes.get(a, (a, a + 1))) for a in range(1, LONG_EDGES + 1))
    contents = (header % declared + "".join(rows)).encode()
    (spillway.cwd / name).write_bytes(gzip.compress(contents, 1) if "gz" in name else contents)
    return header.count("\n")


@pytest.mark.parametrize("name", LONG_FORMS)
def test_a_long_file_loses_no_row_and_no_line_number(spillway, name):
    for odd in (40000, 140000):
        write_path(spillway, name, {odd: (f"{odd}.0", f" {odd + 1}")})
        assert sizes_of(run(spillway, name, "--min-size", 2)) == {2: LONG_EDGES}
    for bad in ("7x", 2**64 + 7):
        above = write_path(spillway, name, {140000: (1, bad)})
        refused = spillway("run", "cliques", name, status=2).stderr
        assert f"{name}:{above + 140000}: expected a vertex" in refused


def test_a_long_file_is_held_to_its_header(spillway):
    for changes, declared, message in (
        ({9000: (0, 1)}, LONG_EDGES, "g.clq:9001: expected a vertex, from 1 to 999999"),
        ({9000: (1, 10**6)}, LONG_EDGES, "g.clq:9001: expected a vertex, from 1 to 999999"),
        ({}, 9000, "g.clq:9002: there are more edges than the 9000"),
    ):
        write_path(spillway, "g.clq", changes, declared)
        assert message in spillway("run", "cliques", "g.clq", status=2).stderr


def test_a_long_file_may_turn_to_large_numbers(spillway):
    write_path(spillway, "g.txt", {9000: (9000, 2**32 + 1)})
    assert sizes_of(run(spillway, "g.txt")) == {2: LONG_EDGES}


@pytest.mark.parametrize("scale", [10**6, 10**18])
def test_numbers_far_apart_are_kept_as_they_are(spillway, scale):
    edges = [(0, 1), (1, 2 * scale), (0, 2 * scale), (2 * scale, 3 * scale)]
    run(spillway, write_edges(spillway, edges), "--keep")
    assert kept(spillway) == [(0, 1, 2 * scale), (2 * scale, 3 * scale)]


@pytest.mark.parametrize("form", ["{:.18e}", "{:.7E}", "{:.9g}"])
def test_numbers_with_exponents_are_read_exactly(spillway, form):
    ends = [0, 30, 1412, 100000, 12000000]
    edges = [(form.format(a), b) for a, b in itertools.combinations(ends, 2)]
    run(spillway, write_edges(spillway, [*edges, ("1e+05", "1.2e+07")]), "--keep")
    assert kept(spillway) == [tuple(ends)]


def test_names_come_back_as_they_are(spillway):
    (spillway.cwd / "g.csv").write_text('source,target\n"Li, A",Zoë\nZoë,c\nc,"Li, A"\nc,007\n')
    run(spillway, "g.csv", "--keep")
    small, large = sorted(exported(spillway), key=len)
    assert "007" in small
    assert all(name in large for name in ("Li, A", "Zoë", "c"))
    assert "3 vertices: Li, A, Zoë, c\n" in spillway("run", "cliques", "g.csv", "--maximum").stdout


@pytest.mark.parametrize(
    ("contents", "options", "cliques"),
    [
        ("c d\nc p\np d\n", [], 1),
        ("ann,bob\ncy,di\n", ["--header", 0], 2),
        ("ann,bob\ncy,di\n", ["--header", 1], 1),
        ("7 07\n07 x\n1 2\n2 3\n", ["--format", "names"], 4),
        ("3 2\n2\n1 3\n2\n", ["--format", "metis"], 2),
    ],
)
def test_doubtful_files_are_read_as_told(spillway, contents, options, cliques):
    (spillway.cwd / "g").write_text(contents)
    assert run(spillway, "g", *options)["totals"]["cliques"] == cliques


MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"
REFUSED = [
    ("g.txt", "# nothing\n\n", "g.txt: the file is empty"),
    ("g.txt", "1 2\n2 3\n7\n", 'g.txt:3: expected two vertices, found "7"'),
    ("g.txt", "1 2\n2 3\n3 -4\n", "g.txt:3: expected a vertex number"),
    ("g.txt", "1 2\n2 3\n3 4x\n", "g.txt:3: expected a vertex number"),
    ("g.txt", f"1 2\n2 3\n3 {2**64 + 1}\n", "g.txt:3: expected a vertex number"),
    ("g.txt", "1.41E+03 2\n1.41E+03 3\n", 'g.txt:1: "1.41E+03" may have been rounded'),
    ("g.txt", "1 2\n2 1.25e+01\n", "is no whole number in range"),
    ("g.txt", "1 2\n2 1e+19\n", "is no whole number in range"),
    ("g.txt", "4 4\n2 3 4\n1 3\n1 2 4 4\n", "g.txt:4: this line has 4 words"),
    ("g.txt", "% bip unweighted\n1 1\n", "g.txt:1: this KONECT graph is bipartite"),
    ("g.txt", '<?xml version="1.0"?>\n<graphml>\n', "g.txt:1: a file that starts with"),
    ("g.csv", "source,target\n", "g.csv:1: the file ends before its first edge"),
    ("g.csv", "a,b\n#N/A,2\n2,3\n", "g.csv:2: expected a vertex number"),
    ("g.csv", "ann,bob\ncy,di\n", 'g.csv:1: "ann" and "bob" could be a header or an edge'),
    ("g.txt", "0 1 1\n1 0 1\n1 1 0\n", "g.txt:1: this seems to be an adjacency matrix"),
    ("g.csv", "a,b,c\n0.0,2.5,0\n2.5,0.0,1\n0,1,0.0\n", "an adjacency matrix"),
    ("g.csv", ",0,1,2\n0,0,1,1\n1,1,0,1\n2,1,1,0\n", "an adjacency matrix"),
    ("g.clq", "e 1 2\n", "g.clq:1: expected the DIMACS header"),
    ("g.clq", "p cnf 3 1\n1 2 0\n", "g.clq:1: this DIMACS file holds a formula"),
    ("g.clq", "p edge 3 3\ne 1 2\n", "g.clq:2: the file ends after 1 of the 3 edges"),
    ("g.clq", "p edge 3 1\ne 1 2\ne 2 3\n", "g.clq:3: there are more edges than the 1"),
    ("g.clq", "p edge 3 1\ne 1 4\n", 'g.clq:2: expected a vertex, from 1 to 3, found "4"'),
    ("g.clq", "p edge 99999999999 1\n", "g.clq:1: expected the number of vertices"),
    ("g.clq", "p edge 400000000 1\ne 1 2\n", "g.clq:1: 400000000 vertices and 1 edges leave"),
    ("g.mtx", MATRIX + "2 3 1\n1 2\n", "g.mtx:2: the matrix has 2 rows and 3 columns"),
    ("g.mtx", MATRIX + "9 9 1000000000\n1 2\n", "g.mtx:3: the file ends after 1 of"),
    ("g.mtx", "%%MatrixMarket matrix array real general\n1 1\n0\n", "g.mtx:1: only a"),
    ("g.graph", "3 1\n2\n1\n", "g.graph:3: the file ends after 2 of the 3 vertices"),
    ("g.graph", "2 1\n2\n1\n1\n", "g.graph:4: there are more lines than the 2 vertices"),
    ("g.graph", "2 2\n2\n1\n", "g.graph:1: the header says 2 edges"),
    ("g.graph", "3 1\n2\n\n1\n", "g.graph:1: some edge is listed at only one of its ends"),
    ("g.graph", "2 1 1\n2 5\n1\n", "g.graph:3: expected a weight"),
]


@pytest.mark.parametrize(("name", "contents", "message"), REFUSED)
def test_a_bad_file_is_refused_at_its_line(spillway, name, contents, message):
    (spillway.cwd / name).write_text(contents)
    assert message in spillway("run", "cliques", name, status=2).stderr
