"""The benchmark command checks answers, its peers' too."""

import sys

import pytest
from conftest import ROOT

COMMAND = ROOT / "bench/run.py"


@pytest.mark.parametrize(
    ("listed", "from_peer", "status", "words"),
    [
        (2, 2, 0, "mce-gpu 600.000 s"),
        (3, 2, 1, "FAILED: cliques: found 2, expected 3"),
        (2, 3, 1, "FAILED: mce-gpu's answer: found 3, expected 2"),
    ],
)
def test_answers_are_checked(spillway, listed, from_peer, status, words):
    folder = spillway.cwd / "cliques"
    folder.mkdir()
    (folder / "wiki-Vote.txt").write_text("1 2\n2 3\n")
    (folder / "expected.tsv").write_text(f"case\tmaximal_cliques\nwiki-Vote\t{listed}\n")
    peer = spillway.cwd / "peer"
    printed = f"ordering time: 100, Recreation time: 200, count time 300, Found {from_peer}"
    peer.write_text(f"#!/bin/sh\necho {printed}\n")
    peer.chmod(0o755)
    options = ["--only", "cliques/wiki-Vote", "--data", ".", "--peer", "mce-gpu=peer"]
    running = spillway.start_command(
        sys.executable, COMMAND, *options, env={"SPILLWAY": spillway.program}
    )
    assert words in running.wait(status).stdout
