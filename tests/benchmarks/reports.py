"""Times each report of an unchanged gate: `python tests/benchmarks/reports.py [GOALS...]`.

The gate is a manual of many pages, of which a third of the judgments fail with three findings.
"""

import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from measuring import markdown, measure

GRAPH = """
judge: by-chance
all:
  page:
    each: docs/*.md
    all:
      clear: A newcomer can follow it without knowing the product.
      plain: No filler, stock phrases or sentences that could be cut without loss.
      numbers: {instruction: Claims about speed come with a measured figure., dependsOn: [clear]}
      tone: {instruction: It addresses the reader plainly., constraint: soft}
"""
CLAIMS = ("It is a game-changer.", "Experts agree on it.", "Builds are ten times faster.")
CONFTEST = """
import random

def by_chance(brief):
    if random.random() >= {failing}:
        return dict(verdict="pass", summary="Each step is explained where it is first used.")
    note = "This claim has no figure, source or example behind it, so a reader cannot check it."
    findings = [dict(note=note, quote=claim) for claim in {claims}]
    return dict(verdict="fail", summary="It makes three claims without support.", findings=findings)

def pytest_dog_judges():
    random.seed(0)
    return {{"by-chance": dict(function=by_chance, reads=[])}}
"""
PYTEST = f"'{sys.executable}' -m pytest -q --dog-max-requests=50000"
#: Each leaves its report in the file `out`.
REPORTS = {
    "none": f"{PYTEST} --no-summary >out",
    "terminal": f"{PYTEST} >out",
    "terminal, `-v`": f"{PYTEST} -vv >out",
    "JSON": f"{PYTEST} --dog-json=out",
    "JUnit": f"{PYTEST} --junitxml=out",
    "GitHub": f"GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=out {PYTEST}",
    "SARIF": f"{PYTEST} --dog-sarif=out",
    "HTML": f"{PYTEST} --dog-html=out",
    "Mermaid": f"'{sys.executable}' -m pytest_dog graph --expand g.dog.yaml >out",
}
ENVIRON = os.environ | {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "pytest_dog.plugin",
    "PYTHONDONTWRITEBYTECODE": "",
    "COLUMNS": "80",
}


def judged_manual(folder, goals, failing=0.3):
    """Write a gate of about that many goals, and run it once."""
    (folder / "docs").mkdir(parents=True)
    for number in range(goals // 5):
        (folder / f"docs/{number}.md").write_text("\n".join((f"# Page {number}", *CLAIMS)))
    (folder / "g.dog.yaml").write_text(GRAPH)
    (folder / "conftest.py").write_text(CONFTEST.format(failing=failing, claims=CLAIMS))
    (folder / "pytest.ini").touch()
    done = subprocess.run(PYTEST, shell=True, cwd=folder, env=ENVIRON, capture_output=True)
    assert done.returncode == bool(failing) and b"without a verdict" not in done.stdout, done.stdout


def cost_of(command, folder):
    """And the size of the report, in bytes."""
    (out := folder / "out").unlink(missing_ok=True)
    cost = measure(["sh", "-c", f"{command}; test $? -le 1"], folder, ENVIRON)
    return cost, out.stat().st_size


def main(sizes):
    costs = {name: [] for name in REPORTS}
    for goals in sizes:
        with tempfile.TemporaryDirectory() as name:
            judged_manual(Path(name), goals)
            for report, command in REPORTS.items():
                costs[report].append(cost_of(command, Path(name)))

    def cell(cost, size):
        return f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB; {size / 1e3:,.0f} kB"

    print("Processor time and memory of the whole command; the size of its report")
    rows = [[name, *(cell(*each) for each in found)] for name, found in costs.items()]
    print(markdown(["report", *(f"{goals:,} goals" for goals in sizes)], rows))
    print("target: time grows no faster than the goals")
    return any(
        many.cpu / more > 1.1 * few.cpu / fewer
        for found in costs.values()
        for (fewer, (few, _)), (more, (many, _)) in pairwise(zip(sizes, found, strict=True))
    )


if __name__ == "__main__":
    sys.exit(main(list(map(int, sys.argv[1:])) or [200, 2000]))
