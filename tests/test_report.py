"""spillway report, as headless Chromium shows it."""

import json
import re
import shutil
from html import unescape

import pytest

DATA = re.compile(r'(?<=<script id="data" type="application/json">).*?(?=</script>)', re.DOTALL)
MARKUP = "<img src=x onerror=document.title='owned'><!--<script>\"&amp;"

# Appended to a page, to say what only a browser knows.
PROBE = """<script>
const inside = (text) => {
  const [box, frame] = [text, text.ownerSVGElement].map((node) => node.getBoundingClientRect());
  return box.left >= frame.left - 1 && box.right <= frame.right + 1;
};
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
for (const canvas of all("#charts svg"))
  canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: innerWidth }));
document.body.dataset.probe = JSON.stringify({
  title: document.title,
  images: all("img").length,
  charts: texts("figure h3"),
  legends: texts(".legend"),
  tiles: Object.fromEntries(texts("dt").map((name, i) => [name, texts("dd")[i]])),
  attempts: all("tr").slice(1).map((row) => [...row.cells].map((cell) => cell.textContent)),
  text: document.querySelector("main").textContent,
  paths: all("path").map((node) => node.getAttribute("d")).join(),
  fits: all("svg text").every(inside) && document.documentElement.scrollWidth <= innerWidth,
  background: getComputedStyle(document.body).backgroundColor,
});
</script>"""


@pytest.fixture(scope="module")
def page(module_spillway):
    """The report of a run of two attempts, whose file has markup in its name."""
    spillway, name = module_spillway, f"{MARKUP}.h5"
    brief = ("--time-limit", "0.5s", "--checkpoint-every", "0.2s")
    spillway("run", "queens", "-n", 24, "-o", name, *brief, status=75)
    spillway("resume", name, *brief, ranks=2, status=75)
    spillway("report", name)
    return (spillway.cwd / f"{MARKUP}.html").read_text()


@pytest.fixture
def browse(spillway):
    browser = shutil.which("chromium")
    if browser is None or spillway.start_command(browser, "--version").wait(None).returncode != 0:
        pytest.skip("needs Chromium")

    def show(text, width=1200, dark=False):
        path = spillway.cwd / "page.html"
        path.write_text(text + PROBE)
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--user-data-dir={spillway.cwd}/profile", f"--window-size={width},900"]
        flags += [f"--blink-settings=preferredColorScheme={0 if dark else 1}"]
        flags += ["--enable-logging=stderr", "--dump-dom"]
        shown = spillway.start_command(browser, *flags, path.as_uri()).wait()
        assert ":CONSOLE" not in shown.stderr
        seen = json.loads(unescape(re.search('data-probe="([^"]*)"', shown.stdout)[1]))
        assert not re.search("NaN|undefined|Infinity", seen["text"] + seen["paths"])
        assert seen["fits"]
        return seen

    return show


def with_large_history(page, ranks=1000, starting=0):
    """Two attempts that search for an hour each, with ranks busy 3/4 of it and lanes 1/2. The
    first takes `starting` seconds to start."""
    data = json.loads(DATA.search(page)[0])
    times = [(attempt, 36 * i) for attempt in (1, 2) for i in range(1, 101)]
    per_second = {"steps": 1e9 * ranks, "lane_slots": 2e9 * ranks, "busy_seconds": 0.75 * ranks}
    for name in data["samples"]:
        data["samples"][name] = [per_second.get(name, 1e6) * seconds for _, seconds in times]
    data["samples"] |= {
        "seconds": [starting + 3600 * (attempt - 1) + seconds for attempt, seconds in times],
        "attempt": [attempt for attempt, _ in times],
        "ranks": [ranks] * len(times),
        "best": [None if i < 5 else 2400 - i // 20 for i in range(len(times))],
    }
    data["events"] = {"seconds": [starting + seconds for seconds in (0, 1800, 3600, 7200)]}
    data["events"] |= {"kind": [0, 1, 0, 4], "date": [1.8e9] * 4}
    data["events"] |= {"duration": [0, 90, 0, 0], "held": [0, 72, 0, 0]}
    data["ranks"] = {"seconds": [3600] * ranks, "steps": [3.6e12] * ranks}
    data["ranks"]["busy_seconds"] = [360 if rank == 617 else 2700 for rank in range(ranks)]
    data["summary"] |= {"ranks": ranks, "status": "complete"}
    data["goal"] = MARKUP
    return DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), page)


def test_the_page_needs_nothing_else(page):
    assert not re.search(r"\b(src|href)=[\"']|url\(|@import", page)
    data = json.loads(DATA.search(page)[0])
    assert set(data["samples"]["attempt"]) == {1, 2}
    assert len(data["ranks"]["seconds"]) == 2
    assert "Spillway" in data["versions"]


def test_a_real_run_with_markup_in_its_name(page, browse):
    seen = browse(page)
    assert (seen["title"], seen["images"]) == ("queens: Spillway report", 0)
    assert f"{MARKUP}.h5" in seen["text"]
    assert {"Throughput", "Memory by tier", "Busy and idle time by rank"} <= set(seen["charts"])
    assert [(row[2], row[-1]) for row in seen["attempts"]] == [("1", "stopped"), ("2", "stopped")]
    assert seen["background"] == "rgb(245, 246, 248)"


def test_a_thousand_ranks_in_a_narrow_dark_window(page, browse):
    seen = browse(with_large_history(page), width=500, dark=True)
    assert [seen["tiles"][name] for name in ("Ranks busy", "Lanes busy")] == ["75%", "50%"]
    assert seen["tiles"]["Held by checkpoints"] == "1%"
    assert "Least busy: rank 617 (10%)" in seen["text"]
    assert [row[-1] for row in seen["attempts"]] == ["killed", "complete"]
    legends = dict(zip(seen["charts"], seen["legends"], strict=True))
    assert "steps a second 1 T" in legends["Throughput"]
    assert "stolen 7.2 G" in legends["Items moved"]
    assert f"{MARKUP} 2,391" in legends["Best value"]
    assert seen["background"] == "rgb(17, 20, 24)"


def test_the_time_to_start_counts_as_idle(page, browse):
    seen = browse(with_large_history(page, starting=1800))
    assert seen["tiles"]["Ranks busy"] == "60%"
    assert [row[5] for row in seen["attempts"]] == ["50%", "75%"]
    assert "Starting took 20% of the time" in seen["text"]


def test_only_a_page_is_overwritten(spillway):
    spillway("run", "queens", "-o", "q.h5")
    spillway("report", "q.h5", "-o", "page.html")
    spillway("report", "q.h5", "-o", "page.html")
    assert "not a web page" in spillway("report", "q.h5", "-o", "q.h5", status=2).stderr
    spillway("verify", "q.h5")
    page = (spillway.cwd / "page.html").read_text()
    assert spillway("report", "q.h5", "-o", "-").stdout == page
