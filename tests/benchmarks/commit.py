"""Times the git hook against its targets: `python tests/benchmarks/commit.py`.

A commit is timed with the hook and with one that does nothing, both under pre-commit.
"""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import yaml

TESTS = Path(__file__).parents[1]
sys.path.insert(0, str(TESTS))

from judge_server import JudgeServer  # noqa: E402

ROUNDS = 7
RUBRICS = 5
(HOOK,) = yaml.safe_load((TESTS.parent / ".pre-commit-hooks.yaml").read_text())
HOOKS = {"dog": HOOK, "idle": HOOK | {"id": "idle", "entry": "git --version"}}
#: What is timed, the number of pages, the file that is edited, its requests and the target.
CASES = [
    ("nothing to judge", 40, "notes.txt", 0, 0.6),
    ("one page to judge", 300, "docs/0.md", RUBRICS, 1.5),
    ("one page to judge", 4000, "docs/0.md", RUBRICS, 15),
]


def clocks():
    """Wall time, and processor time, which other work on the machine disturbs less."""
    used = os.times()
    return time.perf_counter(), used.children_user + used.children_system


def added_seconds(folder, pages, edited, env):
    def run(*command, **more):
        subprocess.run(command, cwd=folder, env=env | more, check=True, capture_output=True)

    (folder / "docs").mkdir()
    for page in range(pages):
        (folder / f"docs/{page}.md").write_text(f"# Page {page}\n\n" + "Some words.\n" * 200)
    rubrics = {f"rubric-{number}": f"Rubric {number} is met." for number in range(RUBRICS)}
    (folder / "docs.dog.yaml").write_text(yaml.dump({"each": "docs/*.md", "all": rubrics}))
    hooks = [hook | {"language": "system"} for hook in HOOKS.values()]
    config = {"repos": [{"repo": "local", "hooks": hooks}]}
    (folder / ".pre-commit-config.yaml").write_text(yaml.dump(config))
    run("git", "init")
    run("git", "config", "user.name", "Tester")
    run("git", "config", "user.email", "tester@example.com")
    run("git", "add", ".")
    run("git", "commit", "-m", "Start")
    run("pre-commit", "install")
    times = {name: [] for name in HOOKS}
    for turn in range(ROUNDS + 1):
        for name, skipped in zip(HOOKS, reversed(HOOKS), strict=True):
            (folder / edited).write_text(f"Edit {turn}, for {name}.\n")
            run("git", "add", edited)
            start = clocks()
            run("git", "commit", "-m", "Edit", SKIP=skipped)
            times[name].append([end - begun for end, begun in zip(clocks(), start, strict=True)])
    # The first round writes bytecode and compiles the graph.
    dog, idle = (map(statistics.median, zip(*each[1:], strict=True)) for each in times.values())
    return [more - less for more, less in zip(dog, idle, strict=True)]


def main():
    missed = False
    print(f"medians of {ROUNDS} commits, with a judge that answers at once")
    for what, pages, edited, requests, target in CASES:
        with tempfile.TemporaryDirectory() as scratch, JudgeServer() as judge:
            env = {k: v for k, v in os.environ.items() if not k.startswith(("DOG_", "OPENAI_"))}
            env |= {"DOG_MODEL": "scripted", "OPENAI_BASE_URL": judge.url}
            env |= {"PATH": sysconfig.get_path("scripts") + os.pathsep + env["PATH"]}
            env |= {"PRE_COMMIT_HOME": f"{scratch}/home", "PYTHONDONTWRITEBYTECODE": ""}
            (folder := Path(scratch, "project")).mkdir()
            seconds, used = added_seconds(folder, pages, edited, env)
            assert len(judge.requests) == requests * (ROUNDS + 1)
            judge.shutdown()
        added = f"{seconds:.2f} s, {used:.2f} s of processor time"
        print(f"{pages * RUBRICS:,} goals, {what}: adds {added} (target: under {target} s)")
        missed |= seconds >= target
    return missed


if __name__ == "__main__":
    sys.exit(main())
