"""A Python judge's verdict stands only while the files that its code names are the same."""

import pytest

GRAPH = "{target: a.md, judge: own, instruction: It is fine.}"
CONFTEST = """
import os
from pathlib import Path
HERE = Path(__file__).parent
RULES = HERE / "rules"

def load(name):
    return (HERE / "" / name).read_text()

def own(brief):
    %s
    return {"verdict": word, "summary": "So."}

def pytest_dog_judges():
    return {"own": own}
"""


def settled(project, *options):
    goal = project.run(*options).goals["root"]
    return goal["verdict"], goal["inherited"]


@pytest.mark.parametrize(
    "code",
    [
        "word = (HERE / 'rules' / 'word.txt').read_text()",
        "word = load('rules/word.txt')",
        "word = Path(os.path.join(os.path.dirname(__file__), 'rules', 'word.txt')).read_text()",
        "name = 'word'; word = (RULES / f'{name}.txt').read_text()",
        "word = next(RULES.glob('*.txt')).read_text()",
    ],
)
def test_an_edit_to_a_file_that_it_reads_is_judged_again(project, code):
    project.write("conftest.py", CONFTEST % code)
    project.write("rules/word.txt", "pass")
    project.write("a.md", "Text.")
    project.graph(GRAPH)
    assert settled(project, "--dog-record") == ("pass", False)
    project.write("other.txt", "")
    assert settled(project, "--dog-store=empty") == ("pass", True)
    project.write("rules/word.txt", "fail")
    assert settled(project) == ("fail", False)


def test_its_log_its_secrets_and_ignored_files_do_not_count(project):
    reads = "word = load('word'); load('.env'); load('local.txt')"
    project.write("conftest.py", CONFTEST % f"{reads}; (HERE / 'log').write_text(str(brief))")
    for name in ("word", ".env", "local.txt"):
        project.write(name, "pass")
    project.write(".gitignore", "local.txt")
    project.git("init")
    project.write("a.md", "Text.")
    project.graph(GRAPH)
    assert settled(project) == ("pass", False)
    for name in (".env", "local.txt"):
        project.write(name, "other")
    assert settled(project) == ("pass", True)
