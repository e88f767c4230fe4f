"""Times the goal commands against their targets: `python tests/benchmarks/goal.py`."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from pytest_dog.goal import Goals

ROUNDS = 15
TASKS = 10_000
SCRIPTS = Path(sysconfig.get_path("scripts"))
DOG = [SCRIPTS / "dog", "goal"]
COMMANDS = {
    "pytest --version": ([SCRIPTS / "pytest", "--version"], "pytest"),
    "dog goal hook": ([*DOG, "hook", "--max-reminders", "1000"], '"block"'),
    "dog goal status": ([*DOG, "status"], f"{TASKS:,} pending"),
}


def main():
    with tempfile.TemporaryDirectory() as folder:
        goals = Goals(folder)
        goals.create("Be quick", max_turns=1000)
        goals.report(0, "baseline", "Nothing yet")
        for number in range(TASKS):
            task = {"id": f"t{number}", "title": f"Task {number}", "summary": "Words. " * 20}
            (goals.folder() / f"tasks/t{number}.json").write_text(json.dumps(task))
        # An installed package has its bytecode. The first round writes it, and is not counted.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/pyc"}
        times = {name: [] for name in COMMANDS}
        for _ in range(ROUNDS + 1):
            for name, (command, expected) in COMMANDS.items():
                start = time.perf_counter()
                output = subprocess.check_output(command, cwd=folder, env=env, input=b"{}")
                times[name].append(time.perf_counter() - start)
                assert expected in output.decode(), output
    baseline, hook, status = (statistics.median(seconds[1:]) for seconds in times.values())
    print(f"medians of {ROUNDS}, with {TASKS:,} tasks")
    print(f"pytest --version  {baseline:.3f} s")
    print(f"dog goal hook     {hook:.3f} s  {hook / baseline:.2f}x (target: at most 1.5x)")
    print(f"dog goal status   {status:.3f} s  (target: under 1 s)")
    return hook > 1.5 * baseline or status >= 1


if __name__ == "__main__":
    sys.exit(main())
