#!/usr/bin/env python3
"""Writes a seeded PLINK set of simulated people, for timing the kinship workload."""

import argparse
from pathlib import Path

import numpy as np

BED_START = bytes([0x6C, 0x1B, 0x01])
CODE_OF_COPIES = np.array([3, 2, 0], np.uint8)  # by copies of allele 1
CODE_MISSING = 1
AUTOSOMES = 22
CALLS_AT_ONCE = 1 << 22  # bounds the memory used
FAMILY = 4  # two parents, then their two children


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("prefix", help="writes PREFIX.bed, PREFIX.bim and PREFIX.fam")
    parser.add_argument("--people", type=int, default=2000, help="how many people")
    parser.add_argument("--snps", type=int, default=20000, help="how many SNPs")
    parser.add_argument("--related", type=float, default=0.1, help="fraction in families of four")
    parser.add_argument("--missing", type=float, default=0.01, help="fraction of calls missing")
    parser.add_argument("--maf", type=float, default=0.05, help="lowest allele frequency drawn")
    parser.add_argument("--seed", type=int, default=1, help="the same seed gives the same files")
    parser.add_argument(
        "--admixture",
        action="store_true",
        help="also write PREFIX.P and PREFIX.Q for one population, as ADMIXTURE would",
    )
    return parser.parse_args()


def draw_copies(random, snps, families, options):
    """Copies of allele 1, by SNP and person. The families come first."""
    frequency = random.uniform(options.maf, 1 - options.maf, (snps, 1))
    alleles = random.random((2, snps, options.people), np.float32) < frequency
    fathers = np.arange(families) * FAMILY
    for child in (2, 3):
        for parent in (0, 1):
            own = alleles[:, :, fathers + parent]
            first = random.random(own[0].shape) < 0.5
            alleles[parent][:, fathers + child] = np.where(first, own[0], own[1])
    return alleles.sum(axis=0, dtype=np.uint8)


def pack(codes):
    padded = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4)))
    return padded[:, 0::4] | padded[:, 1::4] << 2 | padded[:, 2::4] << 4 | padded[:, 3::4] << 6


def write_calls(path, families, options):
    """Gives the frequency of allele 2 among each SNP's calls."""
    random = np.random.default_rng(options.seed)
    batch = max(1, CALLS_AT_ONCE // options.people)
    frequencies = []
    with open(path, "wb") as bed:
        bed.write(BED_START)
        for done in range(0, options.snps, batch):
            copies = draw_copies(random, min(batch, options.snps - done), families, options)
            called = random.random(copies.shape, np.float32) >= options.missing
            bed.write(pack(np.where(called, CODE_OF_COPIES[copies], CODE_MISSING)).tobytes())
            alleles = np.maximum(2 * called.sum(axis=1), 1)
            frequencies.append(1 - (copies * called).sum(axis=1) / alleles)
    return np.concatenate(frequencies)


def fam_line(person, families):
    family, place = divmod(person, FAMILY)
    if family >= families:
        return f"U{person} P{person} 0 0 0 -9\n"
    parents = f"P{person - place} P{person - place + 1}" if place >= 2 else "0 0"
    return f"F{family} P{person} {parents} {1 + place % 2} -9\n"


def bim_line(snp, snps):
    return f"{1 + snp * AUTOSOMES // snps}\tsnp{snp}\t0\t{snp + 1}\tA\tG\n"


def main():
    options = parse_arguments()
    prefix = options.prefix
    families = int(options.people * options.related) // FAMILY
    frequencies = write_calls(f"{prefix}.bed", families, options)
    Path(f"{prefix}.fam").write_text("".join(fam_line(i, families) for i in range(options.people)))
    Path(f"{prefix}.bim").write_text(
        "".join(bim_line(i, options.snps) for i in range(options.snps))
    )
    if options.admixture:
        np.savetxt(f"{prefix}.P", frequencies, fmt="%.9f")
        Path(f"{prefix}.Q").write_text("1\n" * options.people)


if __name__ == "__main__":
    main()
