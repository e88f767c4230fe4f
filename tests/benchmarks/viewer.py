"""Times the page in Chromium: `python tests/benchmarks/viewer.py [GOALS,EARLIER_RUNS...]`."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from measuring import markdown
from msgspec.structs import replace
from reports import ENVIRON, PYTEST, judged_manual

from pytest_dog.core.verdict import now
from pytest_dog.store.ledger import Ledger

sys.path.insert(0, str(Path(__file__).parents[1] / "viewer"))

from browsing import Viewer, launched

ROUNDS = 3
TARGET_GOALS, TARGET_SECONDS = 2000, 2


def start_copy(ledger, id):
    """Start the latest run again, and give it with its goals."""
    run = ledger.run(ledger.runs(limit=1)[0].run_id)
    copy = replace(run, run_id=id, started=now())
    ledger.start_run(replace(copy, state="running", goals={}), ledger.outline(run.run_id))
    return copy


def settle(ledger, run, goals):
    for goal in goals:
        ledger.add_goal(run.run_id, goal)
    ledger.commit()


def add_runs(store, count):
    with Ledger(store) as ledger:
        for number in range(count):
            run = start_copy(ledger, f"copy-{number}")
            ledger.finish_run(run)
            settle(ledger, run, run.goals.values())


def until(page, selector):
    page.wait_for_function("it => document.querySelector(it)", arg=selector, timeout=120_000)
    return time.perf_counter()


def reading(browser, url):
    """The seconds to draw findings and graph, to show evidence and history, and to search."""
    with closing(browser.new_page()) as page:
        times = [time.perf_counter()]
        page.goto(url)
        until(page, ".by-file blockquote")
        page.click('#tabs [data-key="tab Graph"]')
        times.append(until(page, "#canvas .node.origin"))
        page.keyboard.press("n")
        times += until(page, "#panel blockquote"), until(page, "#panel .entries")
        page.fill("#search", "docs/30.md")
        times.append(until(page, '#canvas [data-key="plain[docs/30.md]"]'))
    return [after - before for before, after in pairwise(times)]


def following(browser, url, store):
    """The seconds to show the end of a live run, and then to list older runs."""
    with closing(browser.new_page()) as page, Ledger(store) as ledger:
        run = start_copy(ledger, "live")
        *most, last = run.goals.values()
        settle(ledger, run, most)
        page.goto(url)
        until(page, '#answer [data-state="running"]')
        ledger.finish_run(run)
        settle(ledger, run, [last])
        times = [time.perf_counter(), until(page, '#answer [data-state="failure"]')]
        page.click("#side .more-rows")
        times.append(until(page, "#side .runs li:nth-child(9)"))
    return [after - before for before, after in pairwise(times)]


def measured(browser, folder):
    """The seconds of each step, in `dog view` and in the saved page."""
    save = f"{PYTEST} --dog-html=run.html"
    subprocess.run(save, shell=True, cwd=folder, env=ENVIRON, capture_output=True)
    start = time.perf_counter()
    with closing(Viewer(folder)) as viewer:
        started = time.perf_counter() - start
        served, saved = (
            map(
                statistics.median, zip(*(reading(browser, url) for _ in range(ROUNDS)), strict=True)
            )
            for url in (viewer.url, (folder / "run.html").as_uri())
        )
        return {
            "`dog view`": [*served, started, *following(browser, viewer.url, folder / ".dog")],
            "`--dog-html`": list(saved),
        }


def main(cases):
    steps = [
        "findings and graph",
        "evidence",
        "history",
        "search",
        "start",
        "a live run's end",
        "older runs",
    ]
    rows, slowest = [], 0
    with launched() as browser:
        for goals, runs in cases:
            with tempfile.TemporaryDirectory() as name:
                judged_manual(Path(name), goals)
                add_runs(Path(name, ".dog"), runs)
                for label, seconds in measured(browser, Path(name)).items():
                    cells = [f"{each:.2f}" for each in seconds] + [""] * (len(steps) - len(seconds))
                    rows.append([f"{label}, {goals:,} goals, {runs:,} earlier runs", *cells])
                    slowest = max(slowest, sum(seconds[:2]) * (goals <= TARGET_GOALS))
    print(markdown(["seconds", *steps], rows))
    print(f"target: {TARGET_GOALS:,} goals drawn, with evidence, within {TARGET_SECONDS} s")
    return slowest > TARGET_SECONDS


if __name__ == "__main__":
    given = [tuple(map(int, case.split(","))) for case in sys.argv[1:]]
    sys.exit(main(given or [(200, 1000), (2000, 50)]))
