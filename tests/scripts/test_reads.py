"""A script's verdict is inherited only while all that the script read is the same."""

import os
import py_compile

import pytest
from repositories import append, commit, committed

CHANGED = "--dog-changed=HEAD"
SCRIPT = """
import json, os, sys
from pathlib import Path
ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
more = {}
%s
print(json.dumps({"verdict": "fail" if failed else "pass", **more}))
"""
CHECK = """
def check(subject):
    return {"verdict": "fail" if failed else "pass", **more}

def pytest_dog_checks():
    return {"s": check}
"""


def script(project, code):
    project.write("dog_scripts/s.py", SCRIPT % code)
    project.graph("{target: a.md, script: s}")


def check(project, code):
    project.write("conftest.py", f"more = {{}}\n{code}\n{CHECK}")
    project.graph("{target: a.md, script: s}")


def settled(project, *options):
    goal = project.run(*options).goals["root"]
    return goal["verdict"] or goal["error"], goal["inherited"]


DATA = "failed = 'bad' in open(f'{ROOT}/data/x.txt').read()"
DECLARED = "failed = 'bad' in open('data/x.txt').read(); more['reads'] = [%r]"


@pytest.mark.parametrize(
    ("make", "code", "edited"),
    [
        (script, DATA, "data/x.txt"),
        (
            script,
            "failed = 'bad' in (ROOT / 'dog_scripts/../data/x.txt').read_text()",
            "data/x.txt",
        ),
        (script, "from data import rules; failed = rules.__doc__", "data/rules.py"),
        (script, "failed = (ROOT / 'data/new').exists()", "data/new"),
        (script, "failed = os.path.isdir(ROOT / 'new')", "new/file"),
        (script, "failed = list(ROOT.glob('data/**/*.tmp'))", "data/deep/new.tmp"),
        (script, "try: import extra as failed\nexcept ImportError: failed = False", "extra.py"),
        (script, f"os.system('cd'); {DATA}; more['reads'] = ['data/x.txt']", "data/x.txt"),
        (check, DECLARED % "data/x.txt", "data/x.txt"),
        (check, DECLARED % "data", "data/x.txt"),
    ],
)
def test_what_is_read_elsewhere_in_the_project_counts(project, make, code, edited):
    project.write("data/x.txt", "good")
    project.write("data/rules.py", "")
    make(project, code)
    committed(project, "{target: a.md, script: s}")
    assert settled(project, "--dog-record") == ("pass", False)
    append(project, "docs/a.md", "No script reads this.")
    assert settled(project) == settled(project, "--dog-store=.dog/other") == ("pass", True)
    commit(project)

    project.write(edited, '"bad"')

    assert project.run(CHANGED, "--dog-store=.dog/empty").code == 1
    assert settled(project) == ("fail", False)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (script, "import subprocess; subprocess.run([sys.executable, '-Sc', ''])"),
        (script, "import socket; socket.socket().close()"),
        (script, "import yaml"),
        (script, "import datetime"),
        (script, "import time; time.time()"),
        (script, "os.getenv('STRICTNESS')"),
        (script, "os.getenv('TERMS_FILE')"),
        (script, "import argparse; os.environ.get('LANG')"),
        (script, "os.link(ROOT / 'a.md', 'copy')"),
        (script, "try: os.open(ROOT, os.O_RDONLY)\nexcept PermissionError: import datetime"),
        (check, "def later(subject): subject.path.cwd()"),
        (check, "HERE = __file__"),
        (script, "os.path.exists(ROOT.parent / 'elsewhere')"),
        (script, "(ROOT / '.env').read_text()"),
        (script, "(ROOT / 'log').write_text('Ran.')"),
        (check, "open('a.md').close()"),
        (check, "import pathlib"),
        (check, "import helper"),
        (check, "def pytest_sessionstart(session): ..."),
    ],
)
def test_a_verdict_that_may_rest_on_anything_is_neither_inherited_nor_recorded(project, make, code):
    project.write(".env", "TOKEN=1")
    project.write("helper.py", "import os")
    make(project, f"{code}\nfailed = False")
    assert [settled(project, "--dog-record") for _ in "12"] == [("pass", False)] * 2
    assert not (project.path / "g.dog.lock").exists()


@pytest.mark.parametrize("folder", ["dog_scripts", "data"])
def test_no_digest_covers_a_secret_in_a_folder(project, folder):
    project.write("data/x.txt", "")
    script(project, "failed = False; more['reads'] = ['data']")
    anchors = []
    for password in "aab":
        project.write(f"{folder}/.env", f"PASSWORD={password}")
        goal = project.run("--dog-record").goals["root"]
        assert (goal["verdict"], goal["inherited"]) == ("pass", False)
        anchors.append(goal["anchor"])
    assert anchors[0] == anchors[2]
    assert not (project.path / "g.dog.lock").exists()


def test_the_usual_tools_of_the_standard_library_keep_a_verdict(project):
    code = """
import argparse, csv, html.parser, re, shutil, urllib.parse
parser = argparse.ArgumentParser()
parser.add_argument("path")
failed = not open(parser.parse_args().path, encoding="cp1252").read()
"""
    script(project, code)
    assert [settled(project) for _ in "12"] == [("pass", False), ("pass", True)]


def test_a_watched_script_runs_as_it_would_alone(project):
    code = """
import __main__, pickle, shutil
class Thing: ...
shutil.copy2(sys.argv[1], "copy")
assert (__name__, sys.argv[0], sys.path[1]) == ("__main__", __file__, str(ROOT / "dog_scripts"))
failed = pickle.loads(pickle.dumps(Thing)) is not __main__.Thing
"""
    script(project, code)
    assert settled(project) == ("pass", False)


@pytest.mark.parametrize("reads", ["'data'", "['mistyped.txt']", "['..']", "[1]"])
def test_reads_that_name_nothing_in_the_project_are_an_error(project, reads):
    check(project, f"failed = False; more['reads'] = {reads}")
    assert "Its 'reads'" in settled(project)[0]


@pytest.mark.parametrize(("graph", "code"), [("all", 0), ("any", 1)])
def test_an_old_failure_blocks_a_change_only_if_the_script_could_notice_it(
    either, judge, graph, code
):
    either.write("data/x.txt", "bad")
    script(either, DATA)
    committed(either, f"target: a.md\n{graph}: {{s: {{script: s}}, m: fail}}")
    either.write("unrelated.txt", "New.")
    assert either.run(CHANGED).code == code
    append(either, "data/x.txt", ", still")
    assert either.run(CHANGED).code == 1


def test_an_ignored_file_that_a_script_reads_always_counts_as_changed(project):
    script(project, DATA)
    committed(project, "{target: a.md, script: s}")
    project.write(".git/info/exclude", "data/\n")
    project.write("data/x.txt", "bad")
    assert project.run(CHANGED).code == 1


def edit_within_the_second(path, text, *, later):
    """As an edit that leaves the size, and the second of the file's time."""
    second = int(path.stat().st_mtime)
    path.write_text(text)
    os.utime(path, (second + later, second + later))


@pytest.mark.parametrize("name", ["dog_scripts/limit.py", "limit.py", "conftest.py"])
def test_old_bytecode_is_not_run(project, name):
    if name == "conftest.py":
        check(project, "failed = 0")
    else:
        project.write(name, "failed = 0")
        (script if "/" in name else check)(project, "from limit import failed")
    os.utime(path := project.path / name, (1e9, 1e9))
    py_compile.compile(path)
    assert project.run(subprocess=True).code == 0
    edit_within_the_second(path, path.read_text().replace("= 0", "= 1"), later=0.5)
    assert project.run(subprocess=True).goals["root"]["verdict"] == "fail"


def test_old_bytecode_that_another_program_left_is_refused(project):
    check(project, "from limit import failed")
    os.utime(path := project.write("limit.py", "failed = 0"), (1e9, 1e9))
    os.utime(py_compile.compile(path), (1e9 + 0.1, 1e9 + 0.1))
    edit_within_the_second(path, "failed = 1", later=0.5)
    assert "loaded limit.py as it was before its last edit" in project.run().output
    assert settled(project) == ("fail", False)
