"""The workloads in tests/workloads, and what they must give."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "workloads"
TREE = FOLDER / "tree.c"
PACED = FOLDER / "paced.c"
ROUNDS = FOLDER / "rounds.c"
TEAMS = FOLDER / "teams.c"
BEST = FOLDER / "best.c"
FAULTY = FOLDER / "faulty.c"

# "auto" is the GPU where there is one.
BACKENDS = ["auto", "lanes"]


def tree_totals(nodes):
    return {"nodes": nodes, "squares": (nodes - 1) * nodes * (2 * nodes - 1) // 6}
