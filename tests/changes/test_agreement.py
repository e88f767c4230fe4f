"""After any series of edits, every way to run a gate agrees with judging everything afresh.

To cover a new feature, give it a goal in `GRAPH`, its files in `FILES` and an `@edit` or two. The
best edits plant a fault where the gate cannot see it, or bring such a place into view.
`SOAK_STEPS` sets the number of steps.
"""

import json
import os
import re
import subprocess
from contextlib import chdir, suppress
from itertools import count
from random import Random

import pytest
from command_help import dog
from judge_server import by_instruction, reply, verdict
from repositories import committed, with_submodule

pytestmark = pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")

STEPS = int(os.environ.get("SOAK_STEPS", 12))
STEPS_A_SEED = 20 if "SOAK_STEPS" in os.environ else 4

GRAPH = """
    all:
      pages:
        each: ['docs/**/*.md', '!docs/drafts']
        all:
          clean: avoid SLOP
          scripted: {script: ban}
          checked: {script: check}
      sections: {each: 'docs/*.md', per: section, instruction: avoid MEH anywhere}
      notes: {target: '{README.md,notes}', instruction: avoid SLOP}
      tolerated: {target: README.md, instruction: avoid MEH, failure: tolerable}
      true-to-code: {target: README.md, context: src, instruction: search OBSOLETE}
      in-house: {target: README.md, judge: house, instruction: It is fine.}
      either:
        any:
          first: {target: README.md, script: ban}
          second: {target: docs/a.md, instruction: avoid MEH}
"""
FILES = {
    "README.md": "Read JUNK.\n",
    "docs/drafts/d.md": "SLOP\n",
    "docs/old.txt": "SLOP\n",
    "notes/v1.1/n.md": "A note.\n",
    "parts/good.md": "A part.\n",
    "parts/bad.md": "SLOP\n",
    "src/one.py": "def one():\n    return 1\n" * 30,
    "src/two.py": "def two():\n    return 2\n" * 30,
    "dog.toml": "[judges.default]\ninline_limit = 1000\n",
    "data/script.txt": "NONE",
    "data/check.txt": "NONE",
    "tools/rules.py": "WORD = 'NONE'",
    "client.py": "WORD = 'NONE'",
    "dog_scripts/ban.py": """
        import json, os, sys
        root = os.path.dirname(os.path.dirname(__file__))
        sys.path.insert(0, root)
        from tools.rules import WORD
        words = [WORD, open(f"{root}/data/script.txt").read()]
        words += ["JUNK"] * (not os.path.exists(f"{root}/data/lenient"))
        text = open(sys.argv[1]).read()
        print(json.dumps({"verdict": "fail" if any(word in text for word in words) else "pass"}))
    """,
    "data/lenient": "",
    "conftest.py": """
        from pathlib import Path

        import client

        WORD = (Path(__file__).parent / "data/check.txt").read_text()

        def check(subject):
            failed = WORD in subject.path.read_text()
            return {"verdict": "fail" if failed else "pass", "reads": ["data/check.txt"]}

        def house(brief):
            return {"verdict": "fail" if client.WORD == "JUNK" else "pass", "summary": "So."}

        def pytest_dog_checks():
            return {"check": check}

        def pytest_dog_judges():
            return {"house": {"function": house, "reads": []}}
    """,
}
FOLDERS = ("docs", "docs", "docs/sub", "docs/drafts", "docs/v1.0", "notes", "parts", "docs/api")
EDITS = []


def respond(request):
    """As `by_instruction`, but "search WORD" fails if a search of the context finds it.

    It blames a change that adds a line with the word.
    """
    action, _, word = request.instruction.partition(" ")
    if "FINDINGS IN DOUBT" in request.prompt:
        return verdict("fail" if re.search(rf"(?m)^\+.*{word}", request.prompt) else "pass")
    if action != "search":
        return by_instruction(request)
    results = [each["content"] for each in request.messages if each["role"] == "tool"]
    if not results:
        return reply(calls=[("search", {"text": word})])
    return verdict("fail" if f"{word} = " in results[0] else "pass")


class World:
    """A repository whose HEAD always passes."""

    def __init__(self, project, scratch, seed):
        self.project = project
        self.random = Random(seed)
        self.story = []
        self.output = ""
        self._scratch = scratch
        self._numbers = count()

    def path(self, name):
        return self.project.path / name

    def new_folder(self):
        return self._scratch / f"folder{next(self._numbers)}"

    def new_name(self):
        return f"{self.random.choice(FOLDERS)}/p{next(self._numbers)}.md"

    def text(self):
        return f"Words, {self.random.choice(['fine', 'fine', 'JUNK', 'JUNK', 'MEH', 'SLOP'])}.\n"

    def page(self):
        """The name of a file that is, or could become, a page."""
        files = [file for top in ("docs", "notes", "parts") for file in self.path(top).rglob("*.*")]
        names = [file.relative_to(self.project.path) for file in files if file.is_file()]
        visible = (name.as_posix() for name in names if not name.name.startswith("."))
        return self.random.choice(["README.md", *sorted(visible)])

    def append(self, name, text):
        with self.path(name).open("a") as file:
            file.write(text)

    def git(self, *arguments):
        with suppress(subprocess.CalledProcessError):
            return self.project.git(*arguments)
        return None

    def change(self):
        chosen = self.random.choice(EDITS)
        with suppress(OSError):  # An earlier edit took its file away.
            self.story.append(f"{chosen.__name__}: {chosen(self)}")

    def undo(self):
        self.project.git("reset", "-q", "--hard")
        self.project.git("clean", "-qffdx", "--exclude=.dog", "--exclude=__pycache__")
        self.project.git("submodule", "-q", "update", "--init", "--force")
        self.project.git("-C", "docs/api", "clean", "-qfdx")

    def passes(self, *options):
        result = self.project.run("g.dog.yaml", *options)
        self.output = result.output
        return result.code == 0

    def told(self):
        return "\n".join([*self.story, self.output])

    def passes_afresh(self):
        return self.passes("--dog-rejudge", f"--dog-store={self.new_folder()}")

    def staged_files_pass_afresh(self):
        """In a plain copy, made without the hook's code."""
        copy = self.new_folder()
        self.project.git("checkout-index", "--all", f"--prefix={copy}/")
        id = self.project.git("rev-parse", ":docs/api").strip()
        self.project.git("clone", "-q", self.path(".git/modules/docs/api"), copy / "docs/api")
        self.project.git("-C", copy / "docs/api", "checkout", "-q", id)
        self.project.git("-C", copy, "init", "-q")
        (copy / ".git/objects/info/alternates").write_text(str(self.path(".git/objects")))
        self.project.git("-C", copy, "add", "--force", ".")
        with chdir(copy):
            return self.passes_afresh()

    def review(self, goal, decision):
        self.passes()
        return dog(self.project, "review", "g.dog.yaml", goal, decision, "--reason=So.").returncode

    def excuses_slop(self):
        lock = self.path("g.dog.lock")
        return lock.exists() and re.search('"kind":"(baseline|person)"', lock.read_text())

    def shows_slop(self):
        """Whether a page that the graph means has the banned word, by a walk of its own."""
        for folder, folders, names in os.walk(self.path("docs"), followlinks=True):
            if folder == str(self.path("docs")) and "drafts" in folders:
                folders.remove("drafts")
            for path in [self.path(folder) / name for name in folders]:
                if path.is_symlink() and self.ignores(path):
                    folders.remove(path.name)
            for path in (self.path(folder) / name for name in names if name.endswith(".md")):
                if not self.ignores(path) and (not path.exists() or "SLOP" in path.read_text()):
                    return True
        return False

    def ignores(self, path):
        return bool(self.git("-C", path.parent.resolve(), "check-ignore", path.name))


def edit(function):
    EDITS.append(function)
    return function


@edit
def write_a_page(world):
    world.project.write(name := world.new_name(), text := world.text())
    return name, text


@edit
def add_to_a_page(world):
    world.append(name := world.page(), text := world.text())
    return name, text


@edit
def rename_a_page(world):
    old, new = world.page(), world.new_name()
    world.path(new).parent.mkdir(parents=True, exist_ok=True)
    world.path(old).rename(world.path(new))
    return old, new


@edit
def delete_a_page(world):
    world.path(name := world.page()).unlink()
    return name


@edit
def link(world):
    target = world.random.choice([world.page(), world.page(), "gone.md", "parts", "notes"])
    name = f"docs/link{world.random.randrange(2)}{'.md' * ('.' in target)}"
    if world.path(name).is_symlink():
        world.path(name).unlink()
    world.path(name).symlink_to(f"../{target}")
    return name, target


@edit
def include(world):
    page, part = world.page(), world.random.choice(["parts/good.md", "parts/bad.md", world.page()])
    world.append(page, f"\n```{{include}} {'../' * page.count('/')}{part}\n```\n")
    return page, part


@edit
def ignore_or_stop_ignoring(world):
    rules = world.random.sample(["docs/sub/", "p*.md", "link*", "v1.*"], world.random.randrange(3))
    world.project.write(".gitignore", "\n".join(["__pycache__/", ".pytest_cache/", *rules]))
    return rules


@edit
def change_what_code_reads(world):
    name = world.random.choice(["data/script.txt", "data/check.txt", "tools/rules.py", "client.py"])
    word = world.random.choice(["NONE", "JUNK", "RARE"])  # All of one size, like old bytecode.
    world.project.write(name, f"WORD = {word!r}" if name.endswith(".py") else word)
    return name, word


@edit
def toggle_a_file_that_a_script_looks_for(world):
    path = world.path("data/lenient")
    path.unlink() if path.exists() else path.touch()
    return path.exists()


@edit
def change_the_context(world):
    name = f"src/{world.random.choice(['one', 'two', 'new'])}.py"
    world.append(name, line := world.random.choice(["more = 1\n", "OBSOLETE = 1\n"]))
    return name, line


@edit
def change_a_setting(world):
    setting = world.random.choice(["strict = true", "concurrency = 3"])
    world.project.write("dog.toml", f"{setting}\n{FILES['dog.toml']}")
    return setting


@edit
def change_the_graph(world):
    old, new = world.random.choice(
        [(", '!docs/drafts'", ", '!docs/drafts/d.md'"), (", failure: tolerable", ""), ("*.md", "*")]
    )
    world.project.graph(GRAPH.replace(old, new))
    return old, new


@edit
def bump_the_submodule(world):
    world.project.write("docs/api/x.md", text := world.text())
    world.git("-C", "docs/api", "add", ".")
    world.git("-C", "docs/api", "commit", "-qm", "Bump")
    return text


@edit
def record(world):
    return world.passes("--dog-record")


@edit
def accept_a_fault(world):
    """Staged first, since a fresh store has the accepted text only from git."""
    world.project.write(name := f"docs/known{world.random.randrange(2)}.md", "Old SLOP.\n")
    world.project.git("add", ".")
    said = dog(world.project, "baseline", "g.dog.yaml", "--add", "--json").stdout
    left = json.loads(said or "{}").get("blocking", {}).values()
    if "strict" not in world.path("dog.toml").read_text():
        assert not any(reason.startswith("It says") for reason in left), f"{world.told()}\n{said}"
    return name


@edit
def waive_a_fault(world):
    world.project.write(name := f"docs/waived{world.random.randrange(2)}.md", "A MEH word.\n")
    return name, world.review(f"sections[{name}#_top]", "--waive=MEH")


@edit
def review_a_page(world):
    world.append(name := world.random.choice(["docs/a.md", "docs/b.md"]), text := world.text())
    ruling = world.random.choice(["pass", "pass", "fail"])
    return name, text, ruling, world.review(f"clean[{name}]", f"--verdict={ruling}")


@edit
def add_a_section(world):
    name, text = world.page(), f"## {world.random.choice('AB')}\n\n{world.text()}\n"
    old = world.path(name).read_text()
    world.path(name).write_text(world.random.choice([text + old, f"{old}\n{text}"]))
    return name, text


@edit
def delete_the_lock_file(world):
    world.path("g.dog.lock").unlink()


def merge(world):
    """Leave a merge uncommitted, of a branch that left the last commit's parent."""
    world.project.git("checkout", "-q", "--detach", "HEAD^")
    world.random.choice([write_a_page, add_to_a_page, change_what_code_reads])(world)
    world.git("add", ".", ":!docs/api")
    world.git("commit", "-qm", "Aside")
    aside = world.project.git("rev-parse", "HEAD").strip()
    world.project.git("checkout", "-qf", "main")
    if world.git("merge", "--no-commit", "--no-ff", aside) is None:
        world.undo()
    world.story.append("merge: " + world.project.git("status", "--short"))


def step(world):
    random, project = world.random, world.project
    if random.random() < 0.15 and int(project.git("rev-list", "--count", "HEAD")) > 2:
        merge(world)
    else:
        for _ in range(random.randint(1, 3)):
            world.change()
            if random.random() < 0.7:
                world.story.append("stage")
                project.git("add", ".")

    passes = world.passes_afresh()
    assert not (passes and world.shows_slop() and not world.excuses_slop()), world.told()
    store = random.choice([(), (f"--dog-store={world.new_folder()}",)])
    assert world.passes("--dog-changed=HEAD", *store) == passes, world.told()
    assert world.passes() == passes, world.told()
    staged_passes = world.staged_files_pass_afresh()
    hook = project.dog("pre-commit")
    assert (hook.returncode == 0) == staged_passes, f"{world.told()}\n{hook.stdout}{hook.stderr}"

    if staged_passes:
        world.story.append("commit")
        world.git("commit", "-qm", "Step")
    if not (passes and staged_passes) or random.random() < 0.5:
        world.story.append("undo")
        world.undo()


@pytest.mark.parametrize("seed", range(max(1, STEPS // STEPS_A_SEED)))
def test_every_way_to_run_agrees_with_judging_afresh(project, judge, tmp_path, seed):
    judge.respond = respond
    for name, text in FILES.items():
        project.code(name, text)
    committed(project, GRAPH, pages="ab")
    with_submodule(project, tmp_path / "api", "docs/api", {"x.md": "An API.\n"})
    world = World(project, tmp_path, seed)
    assert world.passes()
    for _ in range(STEPS_A_SEED):
        step(world)
