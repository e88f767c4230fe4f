"""Times `dog --help` and `dog status`: `python tests/benchmarks/command.py`."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

ROUNDS = 15
GOALS = 200
SCRIPTS = Path(sysconfig.get_path("scripts"))
COMMANDS = ("pytest --version", "dog --help", "dog status")


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.md").write_text("Text.\n")
        goals = "".join(f"  g{number}: Is good, {number}.\n" for number in range(GOALS))
        Path(folder, "g.dog.yaml").write_text(f"target: a.md\nall:\n{goals}")
        # An installed package has its bytecode. The first round writes it, and is not counted.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/pyc"}

        def run(command):
            program, *arguments = command.split()
            start = time.perf_counter()
            done = subprocess.run(
                [SCRIPTS / program, *arguments], cwd=folder, env=env, capture_output=True, text=True
            )
            return time.perf_counter() - start, done.stdout

        run("dog run --dog-offline")
        assert f"{GOALS + 1} goals" in run("dog status")[1]
        rounds = [[run(command)[0] for command in COMMANDS] for _ in range(ROUNDS + 1)]
    medians = [statistics.median(seconds[1:]) for seconds in zip(*rounds, strict=True)]
    print(f"medians of {ROUNDS}, after a run of {GOALS} goals (target: at most 1.5x)")
    for command, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{command:17} {seconds:.3f} s  {seconds / medians[0]:.2f}x")
    return max(medians) > 1.5 * medians[0]


if __name__ == "__main__":
    sys.exit(main())
