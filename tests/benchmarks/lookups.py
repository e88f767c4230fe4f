"""How often a change to the code has a page judged again, and what checking traces costs.

`history` and `planted` run the gate on encode/httpx, with a judge that repeats the lookups that a
model made there (lookups_data/recorded.json). `speed` needs no network. It prints Markdown, and
exits 1 if a target is missed.
"""

import argparse
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import yaml
from measuring import Targets, in_turns, machine, measure, progress

sys.path.append(str(Path(__file__).parents[1]))
from judge_server import JudgeServer, reply, verdict

DATA = Path(__file__).with_name("lookups_data")
HTTPX = "https://github.com/encode/httpx"
COMMIT = "ae1b9f66"
COMMITS, PAGES, FILES = 100, 2000, 5000
GRAPH = """\
each: docs/**/*.md
context: {}/**/*.py
instruction: >-
  What the page says of the library's names, defaults and behaviour is true of the source code.
"""


class Gate:
    """A project whose judge makes the calls that `lookups` gives for a page, and then passes it."""

    def __init__(self, folder, code, lookups):
        self.folder = folder
        self.asked = []
        self._lookups = lookups
        self._server = JudgeServer()
        self._server.respond = self._respond
        (folder / "pytest.ini").touch()
        (folder / "docs.dog.yaml").write_text(GRAPH.format(code))
        (folder / "dog.toml").write_text("[judges.default]\nimages = false")

    def run(self):
        """What it cost. `asked` then names the pages that were judged."""
        self.asked.clear()
        self._server.requests.clear()
        environ = {k: v for k, v in os.environ.items() if not k.startswith(("DOG_", "OPENAI_"))}
        environ |= {"DOG_MODEL": "scripted", "OPENAI_BASE_URL": self._server.url}
        environ |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_dog.plugin"}
        return measure([sys.executable, "-m", "pytest", "-q"], self.folder, environ)

    def close(self):
        self._server.close()

    def _respond(self, request):
        if request.messages[-1]["role"] == "tool":
            return verdict("pass")
        self.asked.append(page := re.search(r'BEGIN "(.*?)"', request.prompt)[1])
        return reply(calls=self._lookups(page))


class Httpx:
    """The pages of one commit, beside the code of any."""

    def __init__(self, folder, source):
        self._clone, self.project = folder / "clone", folder / "project"
        subprocess.run(["git", "clone", "-q", source, self._clone], check=True)
        self.git("checkout", "-q", COMMIT)
        shutil.copytree(self._clone / "docs", self.project / "docs")
        recorded = json.loads((DATA / "recorded.json").read_text())
        self.calls = {Path(page).name: calls for page, calls in recorded.items()}
        self.code = self.project / "httpx"

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self._clone, encoding="utf-8")

    def check_out(self, commit):
        self.git("checkout", "-q", commit)
        shutil.rmtree(self.code, ignore_errors=True)
        shutil.copytree(self._clone / "httpx", self.code)

    def lookups(self, page):
        """The recorded calls. A range follows its lines to where they are now."""
        return [
            (tool, self._moved(arguments) if tool == "read_file" else arguments)
            for tool, arguments in self.calls[page]
        ]

    def _moved(self, arguments):
        name = arguments["file"].removeprefix("context:")
        if not (self.code / name).is_file():
            return arguments
        then = self.git("show", f"{COMMIT}:httpx/{name}").splitlines()
        now = (self.code / name).read_text(encoding="utf-8").splitlines()
        moved = dict(arguments)
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, then, now
        ).get_opcodes():
            for key, edge in (("start", new_start + 1), ("end", new_end)):
                if start < (line := arguments.get(key) or 0) <= end:
                    moved[key] = line - start + new_start if tag == "equal" else edge
        return moved


def history(folder, targets, options):
    """The lookups were recorded at the newest commit, so the commits are undone one by one."""
    httpx = Httpx(folder, options.httpx)
    log = httpx.git("log", "--first-parent", "--format=%H", f"-{COMMITS + 1}", "--", "httpx")
    counts = []
    with closing(Gate(httpx.project, "httpx", httpx.lookups)) as gate:
        for commit in log.split():
            httpx.check_out(commit)
            gate.run()
            counts.append(len(gate.asked))
            progress(f"{commit[:8]}: {counts[-1]}")
    pages, *again = counts
    share = sum(again) / (pages * COMMITS)
    what = f"{pages} pages over {COMMITS} commits to the code: judged again"
    figures = f"{sum(again)} of {pages * COMMITS:,}; none at {again.count(0)} commits"
    targets.add(what, figures, f"{share:.1%}", "at most 10%", share <= 0.1)


def planted(folder, targets, options):
    """Each change alone, on the verdicts of the unchanged code."""
    httpx = Httpx(folder, options.httpx)
    changes = yaml.safe_load((DATA / "planted.yaml").read_text())
    found = yaml.safe_load((DATA / "found.yaml").read_text())
    caught = missed = 0
    with closing(Gate(httpx.project, "httpx", httpx.lookups)) as gate:
        httpx.check_out(COMMIT)
        gate.run()
        shutil.copytree(httpx.project / ".dog", folder / "store")
        for name, change in changes.items():
            httpx.check_out(COMMIT)
            shutil.rmtree(httpx.project / ".dog")
            shutil.copytree(folder / "store", httpx.project / ".dog")
            file = httpx.code / change["file"]
            file.write_text(file.read_text().replace(change["old"], change["new"]))
            gate.run()
            inherited = [page for page in found[name] if Path(page).name not in gate.asked]
            caught += len(inherited) < len(found[name])
            missed += len(inherited)
            progress(f"{name}: {len(gate.asked)} judged again; wrongly inherited: {inherited}")
    what = f"{len(changes)} planted changes"
    targets.note(f"{what}: caught", caught)
    figures = f"{missed} of {sum(map(len, found.values()))}"
    targets.add(
        f"{what}: untrue pages whose verdict was inherited", figures, "", "none", not missed
    )


def speed(folder, targets, options):
    pages, files = (size // 10 if options.small else size for size in (PAGES, FILES))
    for number in range(files):
        path = folder / f"src/package_{number // 100}/module_{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(_function(number, each) for each in range(25)))
    (folder / "docs").mkdir()
    for number in range(pages):
        (folder / f"docs/{number}.md").write_text(f"`task_{number}_7` waits 7 seconds.\n")

    def lookups(page):
        number = int(Path(page).stem)
        file = f"package_{number // 100}/module_{number}.py"
        return [
            ("search", {"text": f"def task_{number}_7("}),
            ("search", {"text": rf"task_{number}_(8|9)\b", "regex": True}),
            ("search", {"text": "timeout", "files": file}),
            ("read_file", {"file": file, "start": 30, "end": 60}),
        ]

    def run(edit):
        if edit:
            with (folder / "src/package_0/module_0.py").open("a") as module:
                module.write("# A remark.\n")
        cost = gate.run()
        assert not gate.asked, gate.asked
        return cost

    with closing(Gate(folder, "src", lookups)) as gate:
        progress(f"Judging {pages:,} pages took {gate.run()}.")
        unchanged = in_turns(3, {"": lambda: run(False)})[""]
        edited = in_turns(3, {"": lambda: run(True)})[""]
        after = in_turns(3, {"": lambda: run(False)})[""]
    what = f"{pages:,} traces of 4 lookups, {files:,} files"
    costs = {"an unchanged gate": unchanged, "after an edit": edited, "the run after that": after}
    for which, cost in costs.items():
        targets.note(f"{what}: {which}", f"{cost}, {cost.cpu:.2f} s of CPU")
    targets.under(f"{what}: checking them", edited.cpu - unchanged.cpu, 3, "s of CPU")


def _function(module, number):
    return (
        f"def task_{module}_{number}(request, timeout={number}):\n"
        f'    """Send the request, and wait for its response."""\n'
        f"    response = send(request, timeout=timeout)\n"
        f"    return response\n\n\n"
    )


def main():
    parts = {part.__name__: part for part in (history, planted, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--httpx", default=HTTPX, help="where to clone encode/httpx from")
    parser.add_argument("--small", action="store_true", help="try `speed` out on small inputs")
    options = parser.parse_args()
    hardware, targets = machine(), Targets()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder).resolve(), targets, options)
    print(targets, f"{hardware}.", sep="\n")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
