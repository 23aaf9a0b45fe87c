"""What the groups of run.py share: settings, reference answers, and the wording of ratios."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from common import expect, median_of, search


@dataclass
class Case:
    """`lines` takes the Settings and the `arguments`, and yields what to print."""

    name: str
    lines: Callable
    arguments: tuple = ()
    slow: bool = False


@dataclass
class Settings:
    data: Path
    peers: dict
    repeats: int
    ratios: dict = field(default_factory=dict)  # against each peer, so far

    def reference(self, table, name):
        """A row of a table in the data folder, by its first column. Empty if there is none."""
        with open(self.data / table, newline="") as text:
            rows = csv.DictReader(text, delimiter="\t")
            return next((row for row in rows if row[rows.fieldnames[0]] == name), {})

    def solutions(self, side):
        return {"solutions": int(self.reference("queens/expected.tsv", f"queens{side}")["total"])}

    def tree_totals(self, tree):
        row = self.reference("uts/expected.tsv", tree)
        return {name: int(row[name]) for name in ("nodes", "leaves", "depth")}

    def checked_search(self, wanted, *arguments, answer=itemgetter("totals"), **settings):
        """The median of seconds.search. `answer` picks from a summary what must be `wanted`."""
        seconds, summaries = median_of(self.repeats, lambda: search(*arguments, **settings))
        for summary in summaries:
            expect("Spillway's answer", answer(summary), wanted)
        return seconds

    def against(self, peer, ours, answer, measure, target=None):
        """Times a peer with `measure(binary)`, checks that it agrees, and describes both times."""
        if peer not in self.peers:
            return f"{ours:.4f} s; {peer} was not given"
        theirs, answers = median_of(self.repeats, lambda: measure(self.peers[peer]))
        for found in answers:
            expect(f"{peer}'s answer", found, answer)
        self.ratios.setdefault(peer, []).append(theirs / ours)
        return f"{ours:.4f} s; {peer} {theirs:.3f} s; {speed_up(theirs / ours, target)}"


def verdict(met, target):
    return f"({'meets' if met else 'MISSES'} {target})"


def speed_up(ratio, target=None):
    return f"{ratio:.1f}x" + (f" {verdict(ratio >= target, f'{target}x')}" if target else "")


def within(seconds, target):
    return f"{seconds:.4f} s {verdict(seconds <= target, f'{target} s')}"


def proof(summary):
    """The answer of an optimisation."""
    return summary["best"], summary["proven"]
