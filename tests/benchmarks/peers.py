"""Runs pytest-dog beside promptfoo, DeepEval, pydantic-evals and bare pytest, and prints Markdown.

It exits 1 if a target is missed. The first run installs each tool under .tools/.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import environments
from contenders import PEERS, BarePytest, DeepEval, Dog
from environments import clean_environ, programs
from measuring import Invalid, Targets, in_turns, machine, markdown, measure, median, progress
from scripted import scripted_judge
from workloads import AT_ONCE, PAGE_BYTES, RUBRICS, Workload

WORKLOADS = {"8": Workload(8, 1.0), "200": Workload(200, 0.5), "2000": Workload(2000)}
PARTS = ("cold", "unchanged", "tokens", "unrelated")
#: What a cache holds depends on what has finished. Slow replies keep the machine's speed out of it.
TOKENS_WORKLOAD = Workload(200, 3.0)
#: How many runs each figure is the median of, by goals.
COLD_ROUNDS = {8: 5, 200: 3, 2000: 3}
UNCHANGED_ROUNDS = {8: 5, 200: 5, 2000: 3}
UNRELATED_ROUNDS = 30


class Comparison:
    def __init__(self, folder, judge, peers, rounds):
        self.folder, self.judge, self.peers, self.rounds = folder, judge, peers, rounds
        self.tools = [Dog, *peers, BarePytest]
        self.targets = Targets()
        self.figures = []

    def enter(self, workload):
        return {tool: tool(self.folder, workload, self.judge) for tool in self.tools}

    def warm_up(self):
        """So that every tool has its bytecode, and its files in the system's cache."""
        for tool in self.tools:
            tool(self.folder / "warm-up", Workload(len(RUBRICS)), self.judge).cold()

    def cold(self, workload, entered):
        judging = [Dog, *self.peers]
        runs = {tool: [] for tool in judging}
        for _ in range(self.rounds or COLD_ROUNDS[workload.goals]):
            for tool in judging:
                runs[tool].append(entered[tool].cold())
                progress(f"{workload}, cold, {tool.name}: {runs[tool][-1][0]}")
        costs = {tool: median(cost for cost, _ in runs[tool]) for tool in judging}
        what, ours, ideal = f"{workload}, cold", costs[Dog], workload.ideal
        self._show(what, costs)
        if best := min(self.peers, key=lambda peer: costs[peer].seconds, default=None):
            figures = f"{ours}; {best.name} {costs[best]}"
            self._faster(what, figures, costs[best].seconds / ours.seconds, 1 if ideal else 2)
        if workload == WORKLOADS["200"]:
            figures = f"{ours}; ideal {ideal:g} s"
            self.targets.at_most(f"{what}: against the ideal", figures, ours.seconds / ideal, 1.2)
        if not ideal:
            spent = max(traffic.cpu for _, traffic in runs[Dog])
            self.targets.note(f"{workload}: the server's own processor time", f"{spent:.2f} s")

    def tokens(self):
        what = f"{TOKENS_WORKLOAD.goals} goals"
        entered = {
            tool: tool(self.folder / "tokens", TOKENS_WORKLOAD, self.judge)
            for tool in (Dog, *self.peers)
        }
        seen = {tool: entered[tool].cold(prefixes=True)[1] for tool in entered}
        (entered[Dog].folder / "dog.toml").write_text("[judges.default]\ncache_marks = true\n")
        marked = entered[Dog].cold(prefixes=True)[1]

        def each(figure):
            return "; ".join(f"{tool.name} {figure(traffic)}" for tool, traffic in seen.items())

        self.targets.note(f"{what}: input tokens sent", each(lambda it: f"{it.tokens:,.0f}"))
        self.targets.add(
            f"{what}: prompt text that repeats a finished request's prefix",
            each(lambda it: f"{it.repeated:.0%}"),
            "",
            "at least 80%",
            seen[Dog].repeated >= 0.8,
        )
        if not self.peers:
            return
        self.targets.at_most(
            f"{what}: input tokens billed, with cached ones at a tenth",
            each(lambda it: f"{it.billed:,.0f}"),
            seen[Dog].billed / min(seen[peer].billed for peer in self.peers),
            0.25,
        )
        best = min(self.peers, key=lambda peer: seen[peer].tokens)  # None of them sets a mark.
        self.targets.note(
            f"{what}: the same where caching needs a mark, and writing costs 1.25×",
            f"{marked.billed:,.0f}; {best.name} {seen[best].tokens:,.0f}",
            f"{marked.billed / seen[best].tokens:.2f}×",
        )

    def unchanged(self, workload, entered):
        what = f"{workload.goals:,} goals, unchanged"
        progress(what)
        for contender in entered.values():
            contender.fill_cache()
        runs = {tool: contender.unchanged for tool, contender in entered.items()}
        costs = in_turns(self.rounds or UNCHANGED_ROUNDS[workload.goals], runs)
        self._show(what, costs)
        ours, bare = costs[Dog], costs[BarePytest]
        caching = [peer for peer in self.peers if peer.has_cache]
        if caching:
            best = min(caching, key=lambda peer: costs[peer].seconds)
            ratio = costs[best].seconds / ours.seconds
            self._faster(what, f"{ours}; {best.name} {costs[best]}", ratio, 4)
        self.targets.against(what, ours, "bare pytest", bare, 2)
        largest = workload == WORKLOADS["2000"]
        if caching and largest:
            least = min(caching, key=lambda peer: costs[peer].megabytes)
            theirs = costs[least].megabytes
            figures = f"{ours.megabytes:.0f} MB; {least.name} {theirs:.0f} MB"
            self.targets.at_most(f"{what}: memory", figures, ours.megabytes / theirs, 0.5)
        for peer in self.peers:
            if not peer.has_cache:
                figures = f"{ours}; {peer.name} with an added cache {costs[peer]}"
                self.targets.note(
                    what, figures, f"{costs[peer].seconds / ours.seconds:.2f}× faster"
                )

    def unrelated(self):
        folder = self.folder / "unrelated"
        folder.mkdir()
        (folder / "test_other.py").write_text("def test_other():\n    pass\n")
        environ = clean_environ(self.folder / "home", **DeepEval.variables)

        def run_in(name):
            command = [programs(name) / "pytest", "-q", "test_other.py"]
            return lambda: measure(command, folder, environ, prints="1 passed")

        runs = {name: run_in(name) for name in (Dog.name, "dependencies", BarePytest.name)}
        costs = in_turns(self.rounds or UNRELATED_ROUNDS, runs, warm_up=True)
        ours, others, bare = (cost.seconds * 1000 for cost in costs.values())
        what = "an unrelated pytest run"
        self.targets.under(f"{what}: added by pytest-dog itself", ours - others, 10, "ms")
        figures = f"{others - bare:.0f} ms, to bare pytest's {bare:.0f} ms"
        self.targets.note(f"{what}: added by its dependencies' plugin (xdist)", figures)
        if DeepEval in self.peers:
            (cost,) = in_turns(self.rounds or 3, {0: run_in(DeepEval.name)}, warm_up=True).values()
            self.targets.note(f"{what}: added by deepeval", f"{cost.seconds * 1000 - bare:,.0f} ms")

    def _faster(self, what, figures, ratio, least):
        self.targets.add(what, figures, f"{ratio:.2f}× faster", f"{least}× faster", ratio >= least)

    def _show(self, what, costs):
        cells = (
            f"{cost}, {cost.cpu:.2f} s, {cost.megabytes:.0f} MB" if cost else ""
            for cost in map(costs.get, self.tools)
        )
        self.figures.append([what, *cells])

    def __str__(self):
        table = markdown(["workload", *(tool.name for tool in self.tools)], self.figures)
        tunings = "\n".join(
            f"- {tool.name} {tool.version()}: {tool.tuning}." for tool in self.tools
        )
        return (
            f"{self.targets}\nTime, processor time and peak memory of each command:\n\n{table}\n"
            f"{len(RUBRICS)} rubrics on pages of {PAGE_BYTES // 1024} KB, {AT_ONCE} at once, with "
            "no network but loopback. Peers have telemetry off, and their caches off when cold. "
            f"Every run passed, and made exactly the requests expected.\n\n{tunings}\n"
        )


def main():
    by_name = {peer.name: peer for peer in PEERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--goals", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="*", choices=by_name, default=list(by_name))
    parser.add_argument("--rounds", type=int, help="how many runs each figure is the median of")
    parser.add_argument("--no-install", action="store_true", help="use .tools/ as it is")
    options = parser.parse_args()
    peers = [by_name[name] for name in options.peers]

    def install():
        for tool in () if options.no_install else (Dog, BarePytest, *peers):
            tool.install()
        if "unrelated" in options.only and not options.no_install:
            environments.install_dependencies_alone()

    environments.isolate(install)
    hardware = machine()
    with tempfile.TemporaryDirectory() as folder, scripted_judge() as judge:
        comparison = Comparison(Path(folder), judge, peers, options.rounds)
        if {"cold", "unchanged"} & set(options.only):
            comparison.warm_up()
            for workload in map(WORKLOADS.get, options.goals):
                entered = comparison.enter(workload)
                if "cold" in options.only:
                    comparison.cold(workload, entered)
                if "unchanged" in options.only:
                    comparison.unchanged(workload, entered)
        if "tokens" in options.only:
            comparison.tokens()
        if "unrelated" in options.only:
            comparison.unrelated()
    print(f"{comparison}\n{hardware}.")
    return comparison.targets.missed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Invalid as error:
        sys.exit(str(error))
