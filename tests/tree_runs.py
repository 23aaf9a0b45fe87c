"""Runs of tests/formats/tree.c, and what they must give."""

from dataclasses import dataclass
from pathlib import Path

import h5py

FORMATS = Path(__file__).resolve().parent / "formats"


@dataclass(frozen=True)
class Tree:
    depth: int = 4
    links: int = 4
    every: int = 1
    node_work: int = 0
    link_work: int = 0
    lists: bool = False
    best: int = 0
    source: Path = FORMATS / "tree.c"

    @property
    def arguments(self):
        sizes = ["--depth", self.depth, "--links", self.links, "--every", self.every]
        work = ["--node-work", self.node_work, "--link-work", self.link_work]
        kinds = ["--best", self.best] + ["--lists"] * self.lists
        return [self.source, *sizes, *work, *kinds]

    @property
    def nodes(self):
        return 2 ** (self.depth + 1) - 1 + self.links

    @property
    def results(self):
        """Each is (is_link, number, list), in sorted order."""
        nodes = [(0, number) for number in range(self.every, 2 ** (self.depth + 1), self.every)]
        links = [(1, number) for number in range(1, self.links + 1)]
        kept = sorted(nodes + links, key=lambda visit: visit[1])[-self.best :]
        return sorted((kind, n, [2, 1, 0][: n % 4 * self.lists]) for kind, n in kept)

    def check(self, path):
        """Asserts that `path` is the finished run, with no folder beside it."""
        assert read_results(path) == self.results
        with h5py.File(path, "r") as run:
            assert run.attrs["status"] == "complete"
            assert run.attrs["steps"] == run["totals"].attrs["nodes"] == self.nodes
            assert run["totals"].attrs["halves"] == self.nodes / 2
            assert list(run["totals"].attrs["kinds"]) == [self.nodes - self.links, self.links]
        assert not Path(f"{path}.parts").exists()


def read_results(path):
    with h5py.File(path, "r") as run:
        rows = run["results"][:].tolist()
        if "list" not in run:
            return sorted((*row, []) for row in rows)
        numbers, offsets = run["list"][:].tolist(), run["offsets"][:].tolist()
        return sorted((*row, numbers[offsets[i] : offsets[i + 1]]) for i, row in enumerate(rows))


def listed_parts(manifest, kind=None):
    """The names of the files that a manifest lists; `kind` is "results" or "items"."""
    with h5py.File(manifest, "r") as run:
        names = {name.decode() for name in run["run/parts"][:]["name"]} - {""}
    return {name for name in names if kind is None or name.startswith(kind)}
