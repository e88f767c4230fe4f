"""Measures commands, and prints figures beside their targets."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

# A process starts with its parent's peak memory, so its parent must be small.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
io = "/proc/self/io"
written = open(io).read().split()[3] if os.path.exists(io) else used.ru_oublock * 512
with open(sys.argv[1], "w") as file:
    print(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss, written, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_RSS_BYTES = 1 if sys.platform == "darwin" else 1024
_LONGEST_SECONDS = 900


class Invalid(Exception):
    """A command did not do the work that was to be measured."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    #: The peak resident size of the largest process.
    megabytes: float
    megabytes_written: float

    def __str__(self):
        return f"{self.seconds:.2f} s"


def median(costs):
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def measure(command, folder, environ, *, prints=""):
    """Run a command that must succeed, and must print `prints`."""
    with tempfile.NamedTemporaryFile("r") as figures, tempfile.TemporaryFile() as log:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _STOPWATCH, figures.name, *command],
            cwd=folder,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            timeout=_LONGEST_SECONDS,
        )
        log.seek(0)
        output = log.read().decode(errors="replace")
        if done.returncode or prints not in output:
            raise Invalid(
                f"{' '.join(map(str, command))} was to exit 0 and print {prints!r}. It exited "
                f"{done.returncode}, after:\n{output[-3000:]}"
            )
        seconds, cpu, peak, written = map(float, figures.read().split())
    return Cost(seconds, cpu, peak * _RSS_BYTES / 1e6, written / 1e6)


def in_turns(rounds, runs, *, warm_up=False):
    """The median cost of each of `runs`, by its key. Turns share out a machine's slow spells."""
    turns = [[run() for run in runs.values()] for _ in range(warm_up + rounds)][warm_up:]
    return dict(zip(runs, map(median, zip(*turns, strict=True)), strict=True))


def progress(text):
    print(text, file=sys.stderr, flush=True)


def markdown(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines) + "\n"


class Targets:
    """A table of figures, each of which meets its target or misses it."""

    def __init__(self):
        self.rows = []

    def add(self, what, figures, ratio, target, met):
        self.rows.append([what, figures, ratio, target, "met" if met else "**missed**"])
        progress(" | ".join(self.rows[-1]))

    def at_most(self, what, figures, ratio, most):
        self.add(what, figures, f"{ratio:.2f}×", f"at most {most:g}×", ratio <= most)

    def under(self, what, figure, limit, unit):
        self.add(what, f"{figure:.3g} {unit}", "", f"under {limit:g} {unit}", figure < limit)

    def against(self, what, ours, name, theirs, most):
        self.at_most(what, f"{ours}; {name} {theirs}", ours.seconds / theirs.seconds, most)

    def note(self, what, figures, ratio="", result=""):
        self.rows.append([what, figures, ratio, "", result])

    @property
    def missed(self):
        return any(row[-1] == "**missed**" for row in self.rows)

    def __str__(self):
        return markdown(["workload", "figures", "ratio", "target", "result"], self.rows)


def machine():
    """Call this first: it tells how busy the machine was without the benchmark."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{os.cpu_count()} cores of {next(names, platform.machine())}, {memory:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}; "
        f"load {os.getloadavg()[0]:.2f} at the start"
    )
