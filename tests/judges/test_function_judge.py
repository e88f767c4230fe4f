"""A Python judge's verdict is inherited only while all that it may have read is the same."""

import pytest
from repositories import committed

GRAPH = "{target: a.md, judge: own, instruction: It is fine.}"
CONFTEST = """
import os
from pathlib import Path

FILE = Path(__file__).parent / os.environ["WORD_FILE"]

def own(brief):
    word = FILE.read_text()
    if word == "scribble":
        FILE.write_text(word := "pass")
    return {"verdict": word, "summary": "So."}

def pytest_dog_judges():
    return {"own": %s, "board": {"panel": ["own", "own"]}}
"""
LISTED = "{'function': own, 'reads': [FILE]}"


@pytest.fixture
def register(project, monkeypatch):
    def register(judge, file="rules/word.txt", graph=GRAPH):
        monkeypatch.setenv("WORD_FILE", file)
        project.write("conftest.py", CONFTEST % judge)
        project.write(".gitignore", "*.local\n__pycache__\n")
        path = project.write(file, "pass")
        committed(project, graph)
        return path

    return register


def settled(project, *options):
    goal = project.run(*options).goals["root"]
    return goal["verdict"] or goal["error"], goal["inherited"]


@pytest.mark.parametrize("file", ["rules/word.txt", "rules/word.local"])
@pytest.mark.parametrize("judge", [LISTED, "{'function': own, 'reads': ['rules']}"])
def test_an_edit_to_a_file_that_it_lists_is_judged_again(project, register, judge, file):
    path = register(judge, file)
    assert settled(project, "--dog-record") == ("pass", False)
    project.write("other.txt", "")
    assert settled(project, "--dog-store=.dog/empty") == ("pass", True)
    path.write_text("fail")
    assert project.run("--dog-changed=HEAD", "--dog-store=.dog/other").code == 1
    assert settled(project) == ("fail", False)


def test_another_file_that_a_variable_names_is_judged_again(project, register, monkeypatch):
    project.write("strict.txt", "fail")
    register(LISTED)
    assert settled(project) == ("pass", False)
    monkeypatch.setenv("WORD_FILE", "strict.txt")
    assert settled(project) == ("fail", False)


@pytest.mark.parametrize(
    ("judge", "file", "name"),
    [
        ("own", "word.local", "own"),
        ("own", "word.txt", "board"),
        (LISTED, ".env", "own"),
        ("{'function': own, 'reads': ['rules']}", "rules/.env", "own"),
    ],
)
def test_one_that_may_read_anything_or_a_secret_is_always_asked(
    project, register, judge, file, name
):
    path = register(judge, file, GRAPH.replace("own", name))
    mend = 'on every run, until pytest_dog_judges gives own as {"function": FUNCTION, "reads": ['
    assert f"asking own ({mend}" in project.run("--dog-record").output
    assert mend in project.dog("plan").stdout
    assert mend in settled(project, "--dog-offline")[0]
    assert "To record" not in project.run("--dog-changed=HEAD").output
    assert "code:unknown" in (project.path / "g.dog.lock").read_text()
    path.write_text("fail")
    assert project.run("--dog-changed=HEAD").code == 1
    assert settled(project) == ("fail", False)


def test_a_verdict_is_not_kept_if_its_file_changed_meanwhile(project, register):
    register(LISTED).write_text("scribble")
    assert "changed meanwhile" in settled(project)[0]


@pytest.mark.parametrize(
    "table", ["'reads': ['mistyped']", "'reads': 'rules'", "'read': []", "'function': 'own'"]
)
def test_a_wrong_table_is_refused_with_the_right_form(project, register, table):
    register(f"{{'function': own, {table}}}")
    result = project.run()
    assert result.code != 0
    assert '{"function": FUNCTION, "reads": [PATH, ...]}' in result.output
    assert "Traceback" not in result.output


def test_a_crash_deep_in_a_library_names_the_users_line(project, register):
    register("lambda brief: __import__('json').loads('Sorry.')")
    error, _ = settled(project)
    assert 'conftest.py", line 14' in error and "JSONDecodeError" in error
