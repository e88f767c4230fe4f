"""Scripts, Python checks and the built-ins."""

import json
import os
import shutil

import pytest

PASS = """print('{"verdict": "pass", "evidence": "Fine."}')"""
ECHO = """
import json, os, pathlib, sys
(path,) = map(pathlib.Path, sys.argv[1:])
context = os.environ.get("DOG_CONTEXT")
print(json.dumps({"verdict": "pass" if path.exists() else "fail", "evidence": {
    "name": path.name,
    "exists": path.exists(),
    "files": sorted(p.relative_to(path).as_posix() for p in path.rglob("*.md")),
    "args": json.loads(os.environ["DOG_ARGS"]),
    "context": context and os.listdir(context),
    "variables": sorted(name for name in os.environ if name.endswith(("_KEY", "_MINE"))),
}}))
"""


def goal(project, keys, *options):
    project.graph(f"{{target: a.md, {keys}}}" if "target" not in keys else f"{{{keys}}}")
    return project.run(*options).goals["root"]


def test_what_a_script_is_given(either, monkeypatch):
    either.write("dog_scripts/echo.py", ECHO)
    either.write("docs/sub/b.md", "text")
    either.write("dog.toml", "[judges.j]\nmodel = 'm'\napi_key_env = 'OTHER_KEY'")
    for name in list(os.environ):
        if name.endswith("_KEY"):
            monkeypatch.delenv(name)
    for name in ("OPENAI_API_KEY", "OTHER_KEY", "IS_MINE"):
        monkeypatch.setenv(name, "value")
    either.graph("""
        all:
          model: {target: a.md, instruction: x}
          file: {target: a.md, script: echo, args: {n: 3, x: 1.5, on: true, no: no, s: '3', z: 007}}
          folder: {target: docs, script: echo.py, context: a.md}
          missing: {target: gone.md, script: echo}
    """)
    seen = {id: goal["evidence"]["data"] for id, goal in either.run().goals.items()}
    assert seen["file"] == {
        "name": "a.md",
        "exists": True,
        "files": [],
        "args": {"n": 3, "x": 1.5, "on": True, "no": "no", "s": "3", "z": "007"},
        "context": None,
        "variables": ["IS_MINE"],
    }
    assert (seen["folder"]["files"], seen["folder"]["context"]) == (["sub/b.md"], ["a.md"])
    assert (seen["missing"]["name"], seen["missing"]["exists"]) == ("gone.md", False)


@pytest.mark.parametrize("target", ["gone.md", "gone", "empty", "'docs/**/*.md'"])
def test_a_pass_on_a_missing_target_is_an_error(project, target):
    (project.path / "empty").mkdir()
    project.write("dog_scripts/s.py", PASS)
    assert "missing or holds no file" in goal(project, f"target: {target}, script: s")["error"]


def test_a_script_cannot_change_what_another_sees(project, judge):
    project.write(
        "dog_scripts/spoil.py", f"import sys; open(sys.argv[1], 'w').write('Spoilt')\n{PASS}"
    )
    project.graph("""
        target: a.md
        all:
          spoil: {script: spoil}
          model: {instruction: avoid Spoilt, dependsOn: spoil}
          count: {script: word-count, args: {min: 5}, dependsOn: spoil}
    """)
    assert project.run().code == 0
    assert "Spoilt" not in (project.path / "a.md").read_text()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f"{PASS}; import sys; sys.exit('It broke.')", "ended with status 1"),
        ("raise ValueError('It broke.')", "ValueError: It broke."),
        (f"print('Starting'); {PASS}", "It printed: Starting"),
        (f"{PASS}; {PASS}", "not one JSON object"),
        ("pass", "It printed: nothing"),
        ("print('true')", "not one JSON object"),
        ("""print('{"verdict": "PASS"}')""", "no 'verdict' of pass"),
        ("""print('{"verdict": "fail", "verdict": "pass"}')""", "a key is repeated"),
        ("print('x' * 17_000_000)", "limit of 16 MiB"),
    ],
)
def test_anything_but_one_verdict_is_an_error(project, code, message):
    project.write("dog_scripts/s.py", code)
    settled = goal(project, "script: s")
    assert (settled["state"], settled["verdict"]) == ("needs_human", None)
    assert message in settled["error"]


def test_a_script_that_takes_too_long(project):
    project.write("dog_scripts/s.py", "import time; time.sleep(60)")
    assert "timed out" in goal(project, "script: s", "--dog-timeout=0.3")["error"]


def test_evidence_is_kept_and_shown_like_a_judges(project):
    findings = [
        {"note": "By line.", "line": 3},
        {"note": "By quote.", "quote": "that wraps"},
        "Bare.",
    ]
    answer = {
        "verdict": "fail",
        "evidence": {"summary": "Bad\x1b[2J.", "findings": findings, "n": 2},
    }
    project.write("dog_scripts/s.py", f"print({json.dumps(answer)!r})")
    project.graph("{target: a.md, script: s}")
    result = project.run()
    assert result.goals["root"]["evidence"]["data"] == answer["evidence"]
    result.pytest.stdout.fnmatch_lines(["a.md:3: By line.", "a.md:5: By quote.", "a.md: Bare."])
    assert "\x1b" not in result.output


def test_where_a_name_is_looked_up(project):
    def says(where):
        return f"""print('{{"verdict": "pass", "evidence": "{where}"}}')"""

    def found(*options):
        return project.run(*options).goals["root"]["evidence"]["summary"]

    project.graph("{target: ../a.md, script: file-non-empty}", "sub/g.dog.yaml")
    assert "It holds" in found()
    project.code(
        "sub/conftest.py",
        """
        def pytest_dog_checks():
            return {"file-non-empty": lambda subject: {"verdict": "pass", "evidence": "check"}}
        """,
    )
    assert found() == "check"
    for folder in ("dog_scripts", "sub/dog_scripts"):
        project.write(f"{folder}/file-non-empty.py", says(folder))
        assert found() == folder
    project.write("mine/file-non-empty.py", says("mine"))
    assert found("--dog-scripts=mine") == "mine"
    project.write("mine/file-non-empty.js", "")
    assert "Give its extension" in project.run("--dog-scripts=mine").output


def test_args_and_all_of_the_folder_are_in_the_anchor(project):
    project.write("dog_scripts/s.py", f"import helper\n{PASS}")
    project.write("dog_scripts/helper.py", "")
    assert not goal(project, "script: s")["inherited"]
    assert goal(project, "script: s")["inherited"]
    assert not goal(project, "script: s, args: 1")["inherited"]
    project.write("dog_scripts/data/words.txt", "new")
    assert not goal(project, "script: s")["inherited"]
    project.write("a.md", (project.path / "a.md").read_text().replace("\n", "\r\n"))
    assert not goal(project, "script: s")["inherited"]


def test_a_script_that_is_edited_during_the_run_files_no_verdict(project):
    project.write("dog_scripts/s.py", f"open(__file__, 'a').write('#')\n{PASS}")
    assert "changed after the goals were collected" in goal(project, "script: s")["error"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript(project):
    project.write(
        "dog_scripts/s.js", 'console.log(JSON.stringify({verdict: "fail", evidence: [1]}))'
    )
    assert goal(project, "script: s")["evidence"]["data"] == [1]


@pytest.mark.skipif(os.name != "posix", reason="uses a #! line")
def test_an_executable(project):
    script = project.write("dog_scripts/s.sh", """#!/bin/sh\necho '{"verdict": "inconclusive"}'""")
    assert "make it executable" in goal(project, "script: s")["error"]
    script.chmod(0o755)
    assert goal(project, "script: s")["verdict"] == "inconclusive"


CHECKS = """
import pytest

def short(subject):
    size = len(subject.path.read_text())
    return {"verdict": "pass" if size < subject.args["most"] else "fail", "evidence": size}

def pytest_dog_checks():
    return {"short": short, "skips": lambda _: pytest.skip("no"), "truthy": lambda _: True}
"""


def test_python_checks(either):
    either.write("sub/conftest.py", CHECKS)
    either.graph(
        """
        target: ../a.md
        all:
          model: x
          yes: {script: short, args: {most: 100}}
          no: {script: short, args: {most: 10}}
          crash: {script: short}
          skips: {script: skips}
          truthy: {script: truthy}
        """,
        "sub/g.dog.yaml",
    )
    goals = either.run().goals
    assert (goals["yes"]["verdict"], goals["no"]["verdict"]) == ("pass", "fail")
    assert "KeyError: 'most'" in goals["crash"]["error"]
    assert "Skipped" in goals["skips"]["error"]
    assert "gave no verdict" in goals["truthy"]["error"]
    assert either.run().goals["yes"]["inherited"]
    either.write("sub/conftest.py", CHECKS + "# edited")
    assert not either.run().goals["yes"]["inherited"]


@pytest.mark.parametrize(
    ("text", "keys", "verdict"),
    [
        ("x", "script: file-non-empty", "pass"),
        (b"\0" * 64, "script: file-non-empty", None),
        (b"\xa0", "script: file-non-empty", None),
        ("\ufeff \r\n", "script: file-non-empty", "fail"),
        ("\n" * 5000, "script: file-non-empty", "fail"),
        ("# One two - three", "script: word-count, args: {min: 3, max: 3}", "pass"),
        ("One two", "script: word-count, args: {min: 3}", "fail"),
        ("你好世界 ok", "script: word-count, args: {min: 5, max: 5}", "pass"),
        ("It’s worth\nnoting this.", "script: slop-phrases", "fail"),
        ("A _game-changer_.", "script: slop-phrases", "fail"),
        ("Delvers of the deep diversion.", "script: slop-phrases", "pass"),
        ("We delve.", "script: slop-phrases, args: {allow: [Delve]}", "pass"),
        ("Synergy (c++).", "script: slop-phrases, args: {phrases: ['(c++)']}", "fail"),
        ("fast—really", "script: slop-phrases, args: {phrases: [—]}", "fail"),
        ("fast--really", "script: slop-phrases, args: {phrases: ['--']}", "fail"),
        (None, "script: file-non-empty", "fail"),
        (None, "script: slop-phrases", "fail"),
        (None, "script: word-count, args: {max: 5}", "fail"),
        ("x", "script: word-count", None),
        ("x", "script: word-count, args: {mxa: 5}", None),
    ],
)
def test_built_ins(project, text, keys, verdict):
    if text is not None:
        project.write("b.md", text)
    assert goal(project, f"target: b.md, {keys}")["verdict"] == verdict


@pytest.mark.parametrize(
    "made", ["partial(rules.at_most, limit=%d)", "rules.factory(%d)", "rules.AtMost(%d)"]
)
def test_the_values_that_a_check_was_made_with_are_in_the_anchor(project, made):
    project.code(
        "rules.py",
        """
        def at_most(subject, limit):
            passed = sum(subject.sizes.values()) <= limit
            return {"verdict": "pass" if passed else "fail", "reads": []}

        def factory(limit):
            return lambda subject: at_most(subject, limit)

        class AtMost:
            def __init__(self, limit):
                self.limit = limit

            def __call__(self, subject):
                return at_most(subject, self.limit)
        """,
    )
    for limit, expected in ((1000, ("pass", False)), (1, ("fail", False)), (1000, ("pass", True))):
        hook = f"def pytest_dog_checks(): return {{'c': {made % limit}}}"
        project.write("conftest.py", f"from functools import partial\nimport rules\n{hook}")
        settled = goal(project, "script: c")
        assert (settled["verdict"], settled["inherited"]) == expected


@pytest.mark.parametrize(
    "imported",
    [
        "from house.limits import MOST",
        "from house import MOST",
        "import house.limits; MOST = house.limits.MOST",
        "from house.limits import *",
        "def most():\n    from house import limits\n    return limits.MOST\nMOST = most()",
    ],
)
@pytest.mark.parametrize("option", ["--dog-record", "--dog-changed=HEAD"])
def test_the_modules_that_a_check_imports_count(project, imported, option):
    project.write("house/__init__.py", "from .limits import MOST")
    project.write("house/limits.py", "from .deep.values import MOST")
    project.write("house/deep/values.py", "MOST = 1000")
    check = "lambda subject: {'verdict': 'pass' if subject.sizes['a.md'] <= MOST else 'fail'}"
    project.write("conftest.py", f"{imported}\ndef pytest_dog_checks(): return {{'c': {check}}}")
    project.graph("{target: a.md, script: c}")
    assert project.run("--dog-record").code == 0
    assert project.run("--dog-store=.dog/other").goals["root"]["source"] == "lock"
    project.git("init", "-q")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    project.write("house/deep/values.py", "MOST = 1")
    assert project.run(option).states == {"root": "failure"}


def test_a_module_that_is_imported_for_its_effect_counts(project):
    project.write("rules.py", "BANNED = []")
    project.write("more_rules.py", "import rules")
    check = "lambda _: {'verdict': 'fail' if rules.BANNED else 'pass'}"
    hook = f"def pytest_dog_checks(): return {{'c': {check}}}"
    project.write("conftest.py", f"import rules, more_rules\n{hook}")
    assert goal(project, "script: c")["verdict"] == "pass"
    project.write("more_rules.py", "import rules; rules.BANNED.append('claim')")
    assert goal(project, "script: c")["verdict"] == "fail"


def test_modules_that_change_places_count(project):
    check = "lambda _: {'verdict': 'pass' if low.N < high.N else 'fail'}"
    hook = f"def pytest_dog_checks(): return {{'c': {check}}}"
    project.write("conftest.py", f"import low, high\n{hook}")
    for low, high, verdict in ((1, 20, "pass"), (20, 1, "fail")):
        project.write("low.py", f"N = {low}")
        project.write("high.py", f"N = {high}")
        assert goal(project, "script: c")["verdict"] == verdict


def test_what_only_fixtures_import_does_not_count(project):
    project.code(
        "conftest.py",
        """
        import json, pytest, app

        @pytest.fixture(scope="session")
        def client():
            return app

        def pytest_dog_checks():
            return {"c": lambda subject: json.loads('{"verdict": "pass"}')}
        """,
    )
    for text, inherited in (("", False), ("EDITED = True", True)):
        project.write("app.py", text)
        settled = goal(project, "script: c")
        assert (settled["inherited"], settled["anchor"]["judge"]) == (inherited, "script")


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_a_linked_script_is_anchored_to_its_real_folder(project):
    project.write("tools/s.py", f"import rule\n{PASS}")
    project.write("tools/rule.py", "")
    (project.path / "dog_scripts").mkdir()
    (project.path / "dog_scripts/s.py").symlink_to("../tools/s.py")
    goal(project, "script: s")
    project.write("tools/rule.py", "# edited")
    assert not goal(project, "script: s")["inherited"]


def test_a_finding_in_the_private_copy_is_placed_in_the_project(project):
    project.code(
        "dog_scripts/audit.py",
        """
        import json, sys
        finding = {"file": sys.argv[1] + "/sub/b.md", "line": 2, "note": "Here."}
        print(json.dumps({"verdict": "fail", "evidence": {"findings": [finding]}}))
        """,
    )
    project.write("docs/sub/b.md", "One.\nTwo.")
    settled = goal(project, "target: docs, script: audit", "--dog-record")
    assert settled["evidence"]["findings"][0]["file"] == "docs/sub/b.md"
    assert (project.path / "g.dog.lock").exists()
