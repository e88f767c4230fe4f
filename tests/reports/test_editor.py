import os
import re

from judge_server import verdict
from repositories import committed

# The pattern of VS Code's problem matcher for gcc.
MATCHER = re.compile(r"^(.*?):(\d+):(\d*):?\s+(?:fatal\s+)?(warning|error):\s+(.*)$")


def problems(project, *options):
    project.run(f"--dog-editor={project.path / 'problems.txt'}", *options)
    lines = (project.path / "problems.txt").read_text("utf-8").splitlines()
    return [MATCHER.match(line).groups() for line in lines]


def test_each_finding_has_its_line_and_column(either, judge):
    either.write("docs/b c.md", "One.\r\nCafé SLOP\r\n".encode("utf-16"))
    either.graph("""
        all:
          pages: {each: docs, instruction: avoid SLOP}
          advice: {target: a.md, constraint: soft, instruction: avoid first}
          whole: {target: a.md, instruction: fail}
          gone: {target: gone.md, instruction: pass}
    """)
    advice, page, whole, gone = problems(either)
    assert advice == ("a.md", "3", "5", "warning", "Banned. [advice]")
    name = f"docs{os.sep}b c.md"
    assert page == (name, "2", "6", "error", "Banned. [pages[docs/b c.md]]")
    assert whole[:4] == ("g.dog.yaml", "4", "1", "error")
    assert gone[1] == "5" and "gone.md does not exist" in gone[4]


def test_a_message_is_one_line_and_ends_with_its_fix(project, judge):
    findings = [
        {"note": "Vague.\nb.md:1:1: error: no", "quote": "first", "fix": "::first-line"},
        {"note": "Long.", "quote": "longer", "fix": ""},
    ]
    judge.script(verdict("fail", findings=findings))
    project.graph("target: a.md\ninstruction: x")
    assert [each[4] for each in problems(project)] == [
        'Vague. b.md:1:1: error: no Fix: "::first-line" [root]',
        "Long. Fix: delete it. [root]",
    ]


def test_a_dash_prints_the_lines_with_paths_from_the_working_folder(project, judge, monkeypatch):
    project.git("init", "-q")
    project.graph("target: ../a.md\ninstruction: avoid first", "gates/g.dog.yaml")
    monkeypatch.chdir("gates")
    lines = project.run("--dog-editor=-").output.splitlines()
    assert [*filter(MATCHER.match, lines)] == [f"..{os.sep}a.md:3:5: error: Banned. [root]"]


def test_an_invalid_graph_is_a_problem_and_a_known_finding_is_none(project, judge):
    committed(project, "target: a.md\ninstruction: avoid first")
    project.run()
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    assert problems(project) == []
    project.graph("target: a.md\ninstrution: x")
    assert [each[:4] for each in problems(project)] == [("g.dog.yaml", "2", "1", "error")]
