"""Times a baseline, lookups and fixes: `python tests/benchmarks/lifecycle.py [PAGES]...`

The pages are the docstrings of Python's own library, and the code is its source, so neither was
written for this. Times are processor times. It exits 1 if a step grows faster than the pages.
"""

import ast
import json
import re
import subprocess
import sys
import sysconfig
import tempfile
from itertools import islice
from pathlib import Path

from environments import clean_environ
from measuring import machine, markdown, measure, progress

sys.path.insert(0, str(Path(__file__).parents[1]))

from judge_server import JudgeServer, reply, verdict

SIZES = (35, 350)
GRAPH = """
each: docs/**/*.md
all:
  plain: It has no filler.
  true-to-code: {context: src, instruction: It is true of the code.}
  phrases: {script: slop-phrases}
"""
FILLER = re.compile(r"\b(\w+) (?:just|simply) (\w+ \w+)\b")
NEW_FAULT = "\nYou can simply call it.\n"


def judge(request):
    """Finds filler and offers a fix, looks up a page's first names, and blames no change."""
    if "FINDINGS IN DOUBT" in request.prompt:
        return verdict("pass")
    if "filler" in request.instruction:
        found = [
            {"note": "Filler.", "quote": each[0], "fix": f"{each[1]} {each[2]}"}
            for each in FILLER.finditer(request.material)
        ]
        return verdict("fail" if found else "pass", findings=found)
    if request.messages[-1]["role"] == "tool":
        return verdict("pass")
    names = re.findall(r"^## `(\w+)`", request.material, re.M)[:4]
    return reply(calls=[("search", {"text": f"def {name}("}) for name in names])


def documented_modules():
    """Each module's path, source and page."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py"), key=lambda path: (path.name, path)):
        name = path.relative_to(library)
        if "site-packages" in name.parts or "test" in str(name):
            continue
        source = path.read_bytes()
        sections = [
            f"## `{node.name}`\n\n{text}\n"
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.FunctionDef) and (text := ast.get_docstring(node))
        ]
        if sections:
            yield name, source, "\n".join([f"# {name.stem}\n", *sections, '--8<-- "footer.md"\n'])


class Team:
    """A repository with a gate. `costs` has what each step took."""

    def __init__(self, top, pages, server):
        self.folder, self.server, self.costs = top / "project", server, {}
        self.environ = clean_environ(top / "home", DOG_MODEL="scripted", OPENAI_BASE_URL=server.url)
        self.environ["PATH"] = f"{sysconfig.get_path('scripts')}:{self.environ['PATH']}"
        for name, source, page in islice(documented_modules(), pages):
            self.write(f"src/{name}", source)
            self.write(f"docs/{name.with_suffix('.md')}", page.encode())
        self.write("footer.md", b"See the index for more.\n")
        self.write("docs.dog.yaml", GRAPH.encode())
        self.write("dog.toml", b"max_requests = 50000\n")
        self.pages = sorted(self.folder.glob("docs/**/*.md"), key=lambda page: page.stat().st_size)
        self.git("init")
        self.git("config", "user.name", "Tester")
        self.git("config", "user.email", "tester@example.com")

    def write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data)

    def append(self, path, text):
        path.write_bytes(path.read_bytes() + text.encode())

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.folder, check=True, capture_output=True)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "Change")

    def time(self, what, command, *, code=0, prints=""):
        self.server.requests.clear()
        script = ["sh", "-c", f"{command}; test $? = {code}"]
        cost = measure(script, self.folder, self.environ, prints=prints)
        self.costs[what] = cost, len(self.server.requests)
        progress(f"{len(self.pages)} pages, {what}: {cell(*self.costs[what])}")

    def time_change(self, what, *, code=0):
        """Through the hook, and then as CI with an empty store. The change is undone after."""
        self.git("add", ".")
        self.time(f"{what}: the hook", "dog pre-commit", code=code)
        changed = f"dog run -q --dog-changed HEAD --dog-store ../store-{len(self.costs)}"
        self.time(f"{what}: `--dog-changed`, empty store", changed, code=code)
        self.git("reset", "--hard")

    def adopt(self):
        self.time("`dog plan`, at first", "dog plan")
        self.time("`dog baseline`, judging all", "dog baseline docs.dog.yaml", prints="known")
        self.time("`dog run --dog-record`", "dog run -q --dog-record")
        self.commit()
        self.time("unchanged: `pytest`", "pytest -q")
        self.time("unchanged: `pytest -n 2`", "pytest -q -n 2")
        self.time("unchanged: offline, empty store", "pytest -q --dog-offline --dog-store ../new")
        self.time("unchanged: the hook", "dog pre-commit")

    def change(self):
        self.append(self.pages[len(self.pages) // 2], NEW_FAULT)
        self.time_change("a new fault", code=1)
        for module in sorted(self.folder.glob("src/**/*.py"))[:3]:
            self.append(module, "\n# A comment.\n")
        self.time("a code change: `dog plan`", "dog plan")
        self.time_change("a code change")
        self.append(self.folder / "footer.md", "Or ask us.\n")
        self.time_change("an edit that all pages include")
        self.git("mv", "docs", "moved")
        (self.folder / "docs").mkdir()
        self.git("mv", "moved", "docs/reference")
        self.time_change("every page moved")

    def work_down(self):
        self.time("back to the start: `pytest`", "pytest -q --dog-json ../run.json")
        (graph,) = json.loads((self.folder.parent / "run.json").read_bytes())["graphs"]
        assert any(goal["state"] == "failure" for goal in graph["goals"].values())
        self.time("`dog fix --known --yes`", "dog fix --known --yes")
        self.time("after the fixes: `pytest`", "pytest -q", prints="mended")
        self.time("after the fixes: `dog baseline`", "dog baseline docs.dog.yaml")


def cell(cost, requests):
    return f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB, {requests:,} requests"


def main(sizes):
    hardware, columns = machine(), []
    for pages in sizes:
        with tempfile.TemporaryDirectory() as top, JudgeServer() as server:
            server.respond = judge
            team = Team(Path(top).resolve(), pages, server)
            team.adopt()
            team.change()
            team.work_down()
            columns.append(team.costs)
            server.shutdown()
    rows = [[step, *(cell(*column[step]) for column in columns)] for step in columns[0]]
    print(markdown(["step", *(f"{pages:,} pages" for pages in sizes)], rows), f"{hardware}.")
    few, many = columns[0], columns[-1]
    growth = sizes[-1] / sizes[0]
    return any(many[step][0].cpu > 1.1 * growth * few[step][0].cpu for step in few)


if __name__ == "__main__":
    sys.exit(main([*map(int, sys.argv[1:])] or SIZES))
