import json

import pytest
from command_help import answer, dog, graph, refusal

LONG = "a" * 300


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        (["review", "g.dog.yaml", "good", "--verdict=pass", "--reason=caf\udce9"], 1, "UTF-8"),
        (["history", "g.dog.yaml", "\udcff"], 1, "UTF-8"),
        (["prune", "--older-than=nan"], 2, "not a number"),
        (["wait", "--timeout=nan"], 2, "not a number"),
        (["history", "-n", "9" * 20], 2, "range"),
        (["goal", "create", "Ship", "--gate", LONG], 1, "not a file"),
        (["import", LONG, "--missing-ok"], 1, "Check the path"),
    ],
)
def test_bad_arguments_are_refused_in_words(project, arguments, code, complaint):
    graph(project, good="Is good.")
    assert complaint in refusal(project, *arguments, code=code)


@pytest.mark.parametrize("command", [["goal", "create"], ["export"]])
def test_json_holds_nothing_that_a_terminal_or_a_runner_acts_on(project, command):
    text = "##[error]##vso[x]\x9b\x7f\u202e\U0001f415"
    printed = dog(project, *command, text, "--json").stdout
    assert text in json.loads(printed).values()
    assert all(line.isascii() and line.isprintable() for line in printed.split("\n"))
    assert "##[" not in printed
    assert "##vso[" not in printed


def test_there_is_nothing_to_brief_if_nothing_changed(project, judge):
    graph(project, good="Is good.")
    project.write("pytest.ini", "[pytest]\naddopts = --dog-changed=HEAD\n")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        project.git(*command)
    assert answer(project, "brief", "g.dog.yaml") == {"briefs": [], "problems": []}
    assert len(answer(project, "brief", "g.dog.yaml", "good")["briefs"]) == 1


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["rnu"], 2, "Did you mean 'run'?"),
        (["run", "--record"], 4, "did you mean --dog-record?"),
        (["run", "--dog-chnged=main"], 4, "did you mean --dog-changed?"),
        (["run", "g.dog.yaml::plian"], 4, "Did you mean 'plain'?"),
        (["run", "-k", "absent"], 5, "None was selected."),
        (["run", "goals.yaml"], 2, "end its name in .dog.yaml"),
        (["validate", "docs"], 2, "Did you mean g.dog.yaml?"),
        (["run", "--help"], 0, "--dog-changed REF"),
    ],
)
def test_a_slip_is_answered_with_what_was_meant(project, arguments, code, advice):
    project.write("docs/a.md", "Text.")
    project.write("goals.yaml", "target: a.md")
    project.graph("all: {plain: {each: docs/*.md, instruction: It is plain.}}")
    done = project.dog(*arguments)
    assert done.returncode == code and advice in done.stdout + done.stderr
