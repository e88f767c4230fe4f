"""Measures pytest-dog against its targets for size and speed, and prints Markdown.

It exits 1 if a target is missed. pytest-dog is installed from a wheel, under .tools/.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from capture import capture
from command import many_graphs, old_store, upkeep
from contenders import BarePytest, Dog
from documents import documents, install_with_extra, office, reading
from measuring import Invalid, Targets, in_turns, machine, median, progress
from prefixes import prefixes
from scripted import scripted_judge
from stage import Stage
from workloads import Workload

#: Benchmarks beside this file that print their own reports, and exit 1 on a miss.
SCRIPTS = ("lifecycle", "includes", "commit", "goal", "mcp_tools", "reports", "viewer")
BURNERS, BURN_SECONDS = 16, 0.4
BURN = f"""
import time

def burn(subject=None):
    start = time.thread_time()
    while time.thread_time() < start + {BURN_SECONDS}:
        sum(range(10_000))
    return {{"verdict": "pass", "evidence": "Burnt."}}
"""


def gate(stage):
    both = {tool: tool(stage.folder, Workload(8), stage.judge) for tool in (Dog, BarePytest)}
    both[Dog].fill_cache()
    runs = {tool: contender.unchanged for tool, contender in both.items()}
    ours, bare = in_turns(stage.rounds(15), runs, warm_up=True).values()
    stage.targets.against("8 goals, unchanged", ours, "bare pytest", bare, 2)
    stage.targets.under("8 goals, unchanged: memory", ours.megabytes, 60, "MB")


def budget(stage):
    workload = Workload(32 if stage.small else 200, 0.5)
    dog = Dog(stage.folder, workload, stage.judge)
    for dog.options in ((), ("-n", "2")):
        cost, traffic = dog.cold()
        stage.targets.at_most(
            ", ".join([str(workload), *["`-n 2`"] * bool(dog.options)])
            + ": first request to last reply",
            f"{traffic.seconds:.2f} s; ideal {workload.ideal:g} s; whole command {cost}",
            traffic.seconds / workload.ideal,
            1.1,
        )


def cores(stage):
    project, count = stage.folder / "project", 4 if stage.small else BURNERS
    (project / "dog_scripts").mkdir(parents=True)
    (project / "a.md").write_text("Text.\n")
    (project / "dog_scripts/script.py").write_text(
        f"{BURN}\nimport json\nprint(json.dumps(burn()))"
    )
    (project / "conftest.py").write_text(
        f"{BURN}\ndef pytest_dog_checks(): return {{'check': burn}}"
    )
    for kind, what, options in (
        ("script", "scripts", []),
        ("script", "scripts, `-n 2`", ["-n", "2"]),
        ("check", "Python checks, `-n 2`", ["-n", "2"]),
        ("check", "Python checks, which without xdist run in turn", []),
    ):
        goals = "".join(f"  burn{n}: {{script: {kind}, args: {{n: {n}}}}}\n" for n in range(count))
        (project / "g.dog.yaml").write_text(f"target: a.md\nall:\n  unused: Is good.\n{goals}")
        burnt = stage.goals(project, "--dog-rejudge", "-k", "burn", *options, "g.dog.yaml").values()
        assert len(burnt) == count
        start = min(goal["started"] for goal in burnt)
        seconds = max(goal["started"] + goal["seconds"] for goal in burnt) - start
        used = count * BURN_SECONDS / seconds
        row = f"{count} CPU-bound {what}", f"{count * BURN_SECONDS:g} s of work in {seconds:.2f} s"
        if kind == "check" and not options:
            stage.targets.note(*row, f"{used:.2f} cores")
        else:
            stage.targets.add(*row, f"{used:.2f} cores", "both cores: at least 1.6", used >= 1.6)


def growth(stage, options=()):
    sizes = [stage.size(2000), stage.size(20_000)]
    dogs = [Dog(stage.folder, Workload(goals), stage.judge) for goals in sizes]
    for dog in dogs:
        dog.options = options
    for what, run in (("cold", lambda dog: dog.cold()[0]), ("unchanged", Dog.unchanged)):
        few = median(run(dogs[0]) for _ in range(stage.rounds(3)))
        many = run(dogs[1])
        what = " ".join([f"{sizes[1]:,} goals, {what}", *options])
        stage.targets.against(what, many, f"{sizes[0]:,} goals", few, 11)
        stage.targets.under(f"{what}: memory", many.megabytes, 500, "MB")


def workers(stage):
    growth(stage, ("-n", "2"))


def commands(stage):
    dog = Dog(stage.folder, Workload(200), stage.judge)
    dog.fill_cache()
    expected = {"pytest --version": "pytest", "dog --help": "Usage", "dog status": "success"}
    runs = {
        command: partial(stage.run, dog.folder, *command.split(), prints=prints)
        for command, prints in expected.items()
    }
    costs = in_turns(stage.rounds(15), runs, warm_up=True)
    pytest = costs.pop("pytest --version")
    for command, cost in costs.items():
        stage.targets.against(
            f"`{command}`, after 200 goals", cost, "`pytest --version`", pytest, 1.5
        )


PARTS = {part.__name__: part for part in (gate, budget, cores, growth, capture, commands, prefixes)}
PARTS |= {part.__name__: part for part in (workers, documents, office, reading)}
PARTS |= {part.__name__: part for part in (upkeep, many_graphs, old_store)}


def run_script(name):
    """Its report, and whether it missed a target."""
    environ = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
    done = subprocess.run(command, env=environ, stdout=subprocess.PIPE, text=True)
    result = "**missed or failed**" if done.returncode else "met"
    return f"{name}.py: {result}\n\n```\n{done.stdout.rstrip()}\n```\n", done.returncode != 0


def main():
    names = [*PARTS, *SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--small", action="store_true", help="try it out on small inputs")
    parser.add_argument("--no-install", action="store_true", help="use .tools/ as it is")
    options = parser.parse_args()
    hardware, targets, reports, missed = machine(), Targets(), [], False
    for tool in () if options.no_install else (Dog, BarePytest):
        tool.install()
    if not options.no_install and {"documents", "office"} & set(options.only):
        install_with_extra()
    for name in options.only:
        progress(name)
        if name in SCRIPTS:
            report, failed = run_script(name)
            reports.append(report)
            missed |= failed
            continue
        with tempfile.TemporaryDirectory() as folder, scripted_judge() as judge:
            PARTS[name](Stage(Path(folder).resolve(), judge, targets, options.small))
    versions = f"pytest-dog {Dog.version()}, pytest {BarePytest.version()}"
    print(targets, *reports, f"{versions}; {hardware}.", sep="\n")
    if options.small:
        print("These are small inputs. The targets are meant for the full ones.")
    return missed or targets.missed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Invalid as error:
        sys.exit(str(error))
