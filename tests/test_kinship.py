"""The kinship workload and its PLINK reader."""

import csv
import gzip
import io
import os
import re
import sys

import h5py
import numpy as np
import pytest
from conftest import ROOT

GENERATOR = ROOT / "bench/make_genotypes.py"
MISSING = -1
CODES = np.array([3, 2, 0, 1], np.uint8)  # by copies of allele 1, and MISSING


def bed_bytes(copies, by_snp=True):
    """`copies` is by person and SNP. The spare bits of a row are set, as a reader must bear."""
    codes = CODES[copies.T if by_snp else copies]
    padded = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4)), constant_values=3)
    rows = sum(padded[:, i::4] << 2 * i for i in range(4))
    return bytes([0x6C, 0x1B, by_snp]) + rows.tobytes()


def plink_files(copies, chromosomes=None):
    people, snps = copies.shape
    chromosomes = chromosomes or [1] * snps
    return {
        "bed": bed_bytes(copies),
        "bim": "".join(f"{c}\t.\t0\t{i + 1}\tA\tG\n" for i, c in enumerate(chromosomes)).encode(),
        "fam": "".join(f"0 P{i} 0 0 1 -9\n" for i in range(people)).encode(),
    }


def write_files(spillway, files):
    for ending, contents in files.items():
        (spillway.cwd / f"set.{ending}").write_bytes(contents)


def random_copies(seed, people, snps, missing=0.1, rarity=1):
    """People who copy alleles from earlier ones, so that estimates lie all over the triangle."""
    random = np.random.default_rng(seed)
    alleles = random.random((people, 2, snps)) < random.random(snps) ** rarity
    for person in range(1, people):
        shares = random.choice([0, 0, 0.3, 0.98, 1], (2, 1))
        copied = random.random((2, snps)) < shares
        alleles[person][copied] = alleles[random.integers(person)][copied]
    return np.where(random.random((people, snps)) < missing, MISSING, alleles.sum(axis=1))


def run(spillway, *arguments, **launch):
    """The summary, and the results in order of pair."""
    summary = spillway.json("run", "kinship", *arguments, "-o", "k.h5", "--force", **launch)
    with h5py.File(spillway.cwd / "k.h5") as file:
        return summary, np.sort(file["results"][:], order=["index1", "index2"])


def run_on(spillway, copies, *options, chromosomes=None, **launch):
    write_files(spillway, plink_files(copies, chromosomes))
    return run(spillway, "set", *options, **launch)


def frequencies(copies):
    called = copies != MISSING
    return (copies * called).sum(axis=0) / np.maximum(2 * called.sum(axis=0), 1)


def likelihood_terms(first, second, p):
    """For each usable SNP, the genotypes' probability given 0, 1 and 2 shared alleles."""
    usable = (first != MISSING) & (second != MISSING) & (p > 0) & (p < 1)
    first, second, p = first[usable], second[usable], p[usable]
    q, snps = 1 - p, np.arange(len(p))
    prior = np.array([q * q, 2 * p * q, p * p])
    child_of = np.array([[q, p, 0 * p], [q / 2, 0 * p + 0.5, p / 2], [0 * p, q, p]])
    given_first = [prior[second, snps], child_of[first, second, snps], first == second]
    return (prior[first, snps] * np.array(given_first)).T


def maximise(terms):
    """The maximum over the triangle, by bisection on one slope inside bisection on the other."""

    def root(slope):
        low, high = 0.0, 1.0
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if slope(middle) > 0 else (low, middle)
        return (low + high) / 2

    def best_with(k2):
        def point(part):
            return np.array([(1 - k2) * (1 - part), (1 - k2) * part, k2])

        return point(root(lambda part: ((terms[:, 1] - terms[:, 0]) / (terms @ point(part))).sum()))

    return best_with(root(lambda k2: (terms[:, 2] / (terms @ best_with(k2)) - 1).sum()))


def coefficients(row):
    return np.array([row["k0"], row["k1"], row["k2"]])


@pytest.mark.parametrize(
    ("people", "snps", "rarity"),
    [(7, 3, 1), (9, 33, 1), (35, 64, 6), (8, 700, 1), (8, 1500, 1), (70, 300, 12), (34, 3300, 2)],
)
def test_finds_the_maximum(spillway, people, snps, rarity):
    copies = random_copies(snps, people, snps, rarity=rarity)
    summary, rows = run_on(spillway, copies)
    assert summary["totals"]["pairs"] == people * (people - 1) // 2
    assert rows[["index1", "index2"]].tolist() == list(
        zip(*np.triu_indices(people, 1), strict=True)
    )
    p = frequencies(copies)
    for number, row in enumerate(rows):
        terms = likelihood_terms(copies[row["index1"]], copies[row["index2"]], p)
        assert row["snps"] == len(terms)
        if len(terms) == 0:
            continue
        k = coefficients(row)
        assert k.min() >= 0
        assert k.sum() == pytest.approx(1, abs=1e-12)
        assert row["kinship"] == k[1] / 4 + k[2] / 2
        assert row["loglik"] == pytest.approx(np.log(terms @ k).sum(), abs=1e-6)
        # By concavity, no point is better than this one by more than the bound.
        assert (terms.T / (terms @ k)).sum(axis=1).max() - len(terms) < max(1e-3, 1e-6 * snps)
        if snps > 30 and number % (len(rows) // 12) == 0:
            assert k == pytest.approx(maximise(terms), abs=1e-5)


def read_table(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize(
    "name",
    [
        "plinkhapmap",
        "plinkhapmap_mr",
        "hapmap_yri",
        "small",
        pytest.param("data_chr1", marks=pytest.mark.slow),
    ],
)
def test_reference_pairs(spillway, shared_data, name):
    table = read_table(shared_data / "kinship/expected.tsv")
    cases = [case for case in table if case["case"].startswith(f"{name}:")]
    bed = shared_data / "kinship" / cases[0]["files"].split(",")[0]
    _, rows = run(spillway, bed, "--missing-rate", cases[0]["missing_rate"].replace("none", "1"))
    for case in cases:
        first, second = sorted([int(case["index1"]), int(case["index2"])])
        (row,) = rows[(rows["index1"] == first) & (rows["index2"] == second)]
        assert row["snps"] == int(case["snps_in_pair"])
        for field in ("k0", "k1", "k2", "loglik"):
            assert row[field] == pytest.approx(float(case[f"mle_{field}"]), abs=1e-5), case["case"]


def test_is_never_worse_than_plain_em(spillway, shared_data):
    table = read_table(shared_data / "kinship/plinkhapmap.all_pairs.tsv")
    _, rows = run(spillway, shared_data / "kinship/plinkhapmap")
    assert rows[["index1", "index2"]].tolist() == [
        (int(t["index1"]), int(t["index2"])) for t in table
    ]
    gains = rows["loglik"] - [float(case["loglik"]) for case in table]
    assert gains.min() > -2e-6
    assert gains.max() < 0.1
    assert rows["iterations"].mean() < 3


@pytest.fixture(scope="module")
def sample(module_spillway):
    """Genotypes, with their summary and results."""
    copies = random_copies(1, 37, 150)
    return copies, *run_on(module_spillway, copies)


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        (["--backend", "cpu"], 3),
        (["--backend", "lanes"], None),
        (["--order", "breadth", "--device-memory", "4M"], 2),
    ],
)
@pytest.mark.parametrize(("people", "snps"), [(37, 150), (12, 3000)], ids=["thread", "warp"])
def test_digest_is_the_same_however_it_runs(spillway, people, snps, options, ranks):
    copies = random_copies(1, people, snps)
    summary, _ = run_on(spillway, copies)
    assert run_on(spillway, copies, *options, ranks=ranks)[0]["digest"] == summary["digest"]


def test_a_large_set_is_prepared_alike_on_one_core(spillway):
    copies = np.tile(random_copies(5, 33, 4001), 16)
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    summary, rows = run_on(spillway, copies)
    assert run(spillway, "set", prefix=one_core)[0]["digest"] == summary["digest"]
    terms = likelihood_terms(copies[0], copies[32], frequencies(copies))
    assert rows[31]["loglik"] == pytest.approx(np.log(terms @ coefficients(rows[31])).sum())


def test_finds_the_families_of_a_generated_set(spillway):
    size = ["--people", 40, "--snps", 5000, "--related", 0.2]
    spillway.start_command(sys.executable, GENERATOR, "set", *size).wait()
    summary, rows = run(spillway, "set.bed", "--min-kinship", 0.1)
    assert summary["totals"]["pairs"] == 780
    within = [(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    assert rows[["index1", "index2"]].tolist() == within + [(i + 4, j + 4) for i, j in within]
    assert rows["k0"] == pytest.approx([0, 0, 0, 0, 0.25] * 2, abs=0.06)


def test_a_pair_with_no_shared_snp_has_no_estimate(spillway):
    copies = random_copies(2, 5, 40, missing=0)
    copies[0, :20] = copies[1, 20:] = MISSING
    _, rows = run_on(spillway, copies)
    assert rows[0]["snps"] == 0
    assert np.isnan([rows[0][name] for name in ("k0", "k1", "k2", "kinship", "loglik")]).all()
    assert not np.isnan(rows[1:]["k0"]).any()


def test_export_adds_the_ids(spillway, sample):
    run_on(spillway, sample[0])
    exported = list(csv.DictReader(io.StringIO(spillway("export", "k.h5").stdout)))
    assert len(exported) == len(sample[2])
    for row in exported:
        assert (row["id1"], row["id2"]) == (f"P{row['index1']}", f"P{row['index2']}")


def test_filters_act_as_if_the_snps_were_not_there(spillway):
    copies = random_copies(3, 20, 200)
    chromosomes = ["1", "chr22", "X", "07", "23", "0", "Chr3", "MT", "scaffold_5", "2"] * 20
    autosomal = np.tile([True, True, False, True, False, False, True, False, False, True], 20)
    called = (copies != MISSING).sum(axis=0)
    firsts = np.maximum(copies, 0).sum(axis=0)
    common = 4 * np.minimum(firsts, 2 * called - firsts) >= 2 * called
    for options, kept in [
        ([], autosomal),
        (["--maf", 0.25], autosomal & common),
        (["--all-chromosomes", "--missing-rate", 0.1], called >= 18),
    ]:
        filtered, _ = run_on(spillway, copies, *options, chromosomes=chromosomes)
        assert filtered["digest"] == run_on(spillway, copies[:, kept])[0]["digest"]


def test_says_when_it_leaves_out_unknown_chromosomes(spillway):
    chromosomes = ["chr1", "chrX", "0", "2A", "MT", "26", "29", "3"] * 5
    write_files(spillway, plink_files(random_copies(4, 6, 40), chromosomes))
    notice = 'left out 10 SNPs on unknown chromosomes, such as "2A"'
    assert notice in spillway("run", "kinship", "set").stderr
    assert "left out" not in spillway("run", "kinship", "set", "--all-chromosomes").stderr


def test_an_input_item_must_name_people_of_the_set(spillway, sample):
    write_files(spillway, plink_files(sample[0]))
    heading = "index1,index2,passes,trial[0],trial[1],fallback[0],fallback[1],best"
    (spillway.cwd / "pairs.csv").write_text(f"{heading}\n0,37,0,0,0,0,0,0\n")
    failed = spillway("run", "kinship", "set", "--input", "pairs.csv", status=1)
    assert "no person: 37" in failed.stderr


def change_text(change):
    return lambda files, _: {**files, "bim": change(files["bim"]), "fam": change(files["fam"])}


FORMS = {
    "gzipped": lambda files, _: {f"{end}.gz": gzip.compress(data) for end, data in files.items()},
    "a row for each person": lambda files, copies: {**files, "bed": bed_bytes(copies, False)},
    "no genetic position": lambda files, _: {**files, "bim": files["bim"].replace(b"\t0\t", b" ")},
    "Windows": change_text(lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
    "blank lines": change_text(lambda text: b"# made today\n" + text.replace(b"\n", b" \n\n")),
    "commas": change_text(lambda text: re.sub(rb"[ \t]", b", ", text) + b",,,,,\n"),
    "semicolons": change_text(lambda text: re.sub(rb"[ \t]", b";", text)),
    "semicolons in names": change_text(lambda text: text.replace(b"\t.", b"\ta;b;c;d;e;f")),
    "no last newline": change_text(bytes.rstrip),
    "quoted": change_text(lambda text: text.replace(b"1\t.", b'"1"\t"."')),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_give_the_same_results(spillway, sample, form):
    copies, summary, _ = sample
    write_files(spillway, FORMS[form](plink_files(copies), copies))
    assert (
        run(spillway, "set.bed" if form != "gzipped" else "set")[0]["digest"] == summary["digest"]
    )


FAULTS = [
    ("bed", lambda _: b"", "set.bed: the file is empty"),
    ("bed", lambda data: data[:-1], "set.bed: the file ends before the 1503 bytes"),
    ("bed", lambda data: data + b"\0", "set.bed: the file goes on after the 1503 bytes"),
    ("bed", lambda _: b"chr1\t100\t200\n", "set.bed: not a PLINK .bed file"),
    ("bed", lambda data: data[:2] + b"\x10" + data[3:], "set.bed: mode 16"),
    ("bed", lambda data: data[:3] + bytes(1500), "set.bed: none of the 150 SNPs has both alleles"),
    ("bed", lambda data: gzip.compress(data)[:-40], "set.bed"),
    ("bim", lambda _: b"", "set.bim: the file lists no SNPs"),
    ("bim", lambda data: b"CHR SNP CM BP A1 A2\n" + data, "set.bim:1: expected a base position"),
    ("bim", lambda data: data + b"1 rs9", "set.bim:151: expected 6 fields"),
    ("bim", lambda data: data.replace(b"1\t.", b"X\t."), "add --all-chromosomes"),
    ("fam", lambda data: data.partition(b"\n")[0], "set.fam: a pair needs two people"),
    ("fam", lambda data: b"FID IID PAT MAT SEX PHENO\n" + data, "set.fam:1: expected a sex"),
    ("fam", lambda data: data.replace(b" ", b"|"), "set.fam:1: expected 6 fields"),
    ("fam", lambda data: b'0,"Lee, Ann",0,0,2,-9\n' + data, 'set.fam:1: the field "Lee has'),
    ("fam", lambda data: data * 2, "74 people (set.fam) and 150 SNPs (set.bim)"),
]


@pytest.mark.parametrize(("ending", "damage", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_refuses_a_faulty_file(spillway, sample, ending, damage, message):
    files = plink_files(sample[0])
    write_files(spillway, {**files, ending: damage(files[ending])})
    assert message in spillway("run", "kinship", "set", status=2).stderr


def test_notices_a_list_that_is_one_line_off(spillway):
    """Rows of 6, 7 and 8 calls all take two bytes."""
    copies = random_copies(1, 7, 151)
    files = plink_files(copies)
    write_files(spillway, {**files, "fam": files["fam"].partition(b"\n")[2]})
    said = spillway("run", "kinship", "set", status=2).stderr
    assert "set.bed has calls for more than the 6 lines of set.fam" in said

    by_person = {"bed": bed_bytes(copies, False), "bim": files["bim"].partition(b"\n")[2]}
    write_files(spillway, {**files, **by_person})
    assert "150 lines of set.bim" in spillway("run", "kinship", "set", status=2).stderr

    filled_with_zeros = bed_bytes(np.vstack([copies, np.full(151, 2)]))
    write_files(spillway, {**files, "bed": filled_with_zeros})
    assert "too many" not in spillway("run", "kinship", "set").stderr
    write_files(spillway, {"fam": files["fam"] + b"0 extra 0 0 1 -9\n"})
    assert "set.fam: extra has allele 1 twice" in spillway("run", "kinship", "set").stderr


def test_names_the_file_that_is_missing(spillway, sample):
    write_files(spillway, plink_files(sample[0]))
    (spillway.cwd / "set.fam").unlink()
    assert "set.fam: no such file" in spillway("run", "kinship", "set.bed", status=2).stderr
