"""Times the page on a run of 2,000 goals: `python tests/benchmarks/viewer.py`. Needs Chromium."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "viewer")]

from browsing import Viewer, chromium  # noqa: E402
from judge_server import JudgeServer  # noqa: E402

ROUNDS = 5
PAGES = 666
TARGET_SECONDS = 2
GRAPH = """
all:
  page:
    each: docs/*.md
    all:
      present: {script: file-non-empty}
      style: {instruction: avoid zebra, dependsOn: [present]}
"""


def run_twice(folder):
    """So that the page has a run to compare with."""
    (folder / "docs").mkdir()
    for number in range(PAGES):
        (folder / f"docs/{number}.md").write_text(f"Page {number} {'zebra' * (number % 50 == 7)}")
    (folder / "g.dog.yaml").write_text(GRAPH)
    with closing(JudgeServer()) as judge:
        env = {**os.environ, "DOG_MODEL": "scripted", "OPENAI_BASE_URL": judge.url}
        for _ in range(2):
            command = [sys.executable, "-m", "pytest", "-q", "--dog-html=run.html"]
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
            assert done.returncode == 1, done.stdout


def steps(browser, url):
    """The seconds to draw the graph, then to show a failure's evidence, then to find a goal."""
    with closing(browser.new_page()) as page:
        times = [time.perf_counter()]

        def until(selector):
            page.wait_for_function("it => document.querySelector(it)", arg=selector)
            times.append(time.perf_counter())

        page.goto(url)
        until("#canvas .node.origin")
        page.keyboard.press("n")
        until("#panel blockquote")
        page.fill("#search", "docs/600.md")
        until('#canvas [data-key="style[docs/600.md]"]')
        assert "2,000 goals" in page.inner_text("#head")
    return [after - before for before, after in pairwise(times)]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_twice(folder)
        saved, slowest = folder / "run.html", 0
        print(f"2,000 goals, median seconds of {ROUNDS}; file {saved.stat().st_size / 1e6:.1f} MB")
        with closing(Viewer(folder)) as viewer, chromium() as browser:
            for label, url in (("dog view", viewer.url), ("--dog-html", saved.as_uri())):
                rounds = [steps(browser, url) for _ in range(ROUNDS)]
                drawn, selected, found = map(statistics.median, zip(*rounds, strict=True))
                print(f"{label}: graph {drawn:.2f}, evidence {selected:.2f}, search {found:.2f}")
                slowest = max(slowest, drawn + selected)
    print(f"target: drawn, with a failure's evidence, within {TARGET_SECONDS} s")
    return slowest > TARGET_SECONDS


if __name__ == "__main__":
    sys.exit(main())
