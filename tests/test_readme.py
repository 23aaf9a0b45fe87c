"""The README's workload, and the links between the pages of the manual."""

import re

from conftest import ROOT


def test_the_workload_in_the_readme_counts_partitions(spillway, write_workload):
    source = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    summary = spillway.json("run", write_workload(source, "partitions.c"), "-n", 60)
    assert summary["totals"] == {"partitions": 966467}


def test_links_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [
        (page, target)
        for page in pages
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []
