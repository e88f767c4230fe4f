"""Switching a gate on in a repository that fails today."""

import json

import pytest
from judge_server import failure, verdict

GRAPH = """
    target: docs
    instruction: avoid whole
    all:
      tidy: {each: docs/*.md, instruction: avoid slop}
"""


@pytest.fixture(autouse=True)
def repository(project):
    project.git("init")
    project.git("config", "user.name", "Tester")
    project.graph(GRAPH)
    project.write("docs/good.md", "Clean.")
    project.write("docs/old.md", "Old slop, on the whole.")


def baseline(project, *options):
    done = project.dog("baseline", "g.dog.yaml", "--json", *options)
    return done.returncode, json.loads(done.stdout)


def test_known_failures_are_counted_and_any_other_blocks(either, judge):
    code, said = baseline(either)
    assert (code, said["added"]) == (0, ["tidy[docs/old.md]", "root"])
    either.write("docs/old.md", "Edited, but still slop on the whole.")
    result = either.run("-rx")
    assert (result.code, result.outcomes) == (0, {"passed": 2, "xfailed": 2})
    assert "2 known to fail" in result.output
    assert "XFAIL g.dog.yaml::tidy[docs/old.md] - failure, known" in result.output
    assert either.run("--dog-strict").code == either.run("--dog-ignore-lock").code == 1
    either.write("docs/good.md", "New slop.")
    assert either.run().blocking == {"tidy[docs/good.md]", "tidy", "root"}


def test_running_it_again_only_removes_unless_asked_to_add(project, judge):
    baseline(project)
    project.write("docs/old.md", "Mended.")
    assert baseline(project)[1]["known"] == 0
    project.write("docs/old.md", "Slop, and slop again.")
    code, said = baseline(project)
    assert (code, said["added"], list(said["blocking"])) == (1, [], ["tidy[docs/old.md]"])
    assert baseline(project, "--add")[1]["added"] == ["tidy[docs/old.md]"]


def test_a_new_instruction_is_a_new_goal(project, judge):
    baseline(project)
    project.graph(GRAPH.replace("avoid slop", "avoid Old"))
    assert project.run().code == 1


@pytest.mark.parametrize(("word", "code"), [("error", 1), ("inconclusive", 10)])
def test_only_a_failure_is_ever_known(project, judge, word, code):
    baseline(project)
    judge.script(failure(400) if word == "error" else verdict(word))
    project.write("docs/old.md", "Edited.")
    assert project.run().code == code
    (project.path / "g.dog.lock").unlink()
    assert baseline(project)[1]["known"] == 0


def waive(project, quote):
    goal = "root[docs/old.md]"
    return project.dog("review", "g.dog.yaml", goal, "--waive", quote, "--reason", "It is a name.")


def test_a_waiver_dismisses_one_finding_and_survives_other_edits(project, judge):
    def find(request):
        quotes = [each for each in ("Old slop", "more slop") if each in request.material]
        return verdict(
            "fail" if quotes else "pass", findings=[{"note": "Slop.", "quote": q} for q in quotes]
        )

    judge.respond = find
    project.graph("{each: docs/*.md, instruction: No slop.}")
    project.write("docs/old.md", "Old slop, and more slop.")
    project.run()
    assert "could be any of" in waive(project, "slop").stderr
    assert "No finding" in waive(project, "nothing").stderr
    assert waive(project, "Old").returncode == 0
    result = project.run()
    assert result.code == 1
    result.pytest.stdout.fnmatch_lines(["docs/old.md:1: Slop.", "docs/old.md:1: [[]waived] Slop."])
    project.write("docs/old.md", "Moved.\n\nOld slop.")
    result = project.run("--dog-record")
    assert (result.code, result.states["root[docs/old.md]"]) == (0, "partial")
    assert "waived, by Tester (It is a name.)" in result.goals["root[docs/old.md]"]["reason"]
    project.write("docs/good.md", "Old slop.")
    assert project.run().blocking == {"root[docs/good.md]", "root"}
    project.graph("{each: docs/old.md, instruction: No slop at all.}")
    assert project.run().code == 1


def test_a_team_of_clones(project, judge, tmp_path):
    """300 pages and five rubrics, from the baseline to a merge."""
    words = ["slop", "jargon", "hype", "TODO", "simply"]
    rubrics = "".join(
        f"  {word}: {{each: docs/*.md, instruction: avoid {word}}}\n" for word in words
    )
    project.graph(f"all:\n{rubrics}")
    for name in ("good", "old"):
        (project.path / f"docs/{name}.md").unlink()
    for number in range(300):
        project.write(f"docs/{number}.md", f"Page {number}.{' Some slop.' * (number % 10 == 0)}\n")
    project.write(".gitattributes", "*.dog.lock merge=union\n")

    def commit(message):
        project.git("add", "-A")
        project.git("commit", "-m", message)

    def paid_for(*options):
        judge.requests.clear()
        return project.run("-q", *options).code, len(judge.requests)

    def become_a_fresh_clone(name):
        project.git("clone", str(origin), str(tmp_path / name))
        project.path = tmp_path / name
        project.git("config", "user.name", name)
        project.git("switch", "-c", name)
        return project.path

    origin = project.path
    assert baseline(project)[1]["known"] == 30
    assert len(judge.requests) == 1500
    commit("Switch the gate on")
    project.git("branch", "-M", "main")

    first = become_a_fresh_clone("first")
    changed = (str(first), "--dog-changed=origin/main")
    project.write("docs/1.md", "Page 1, with hype.\n")
    assert paid_for(*changed) == (1, 5)
    waived = project.dog(
        "review", "g.dog.yaml", "hype[docs/1.md]", "--waive=hype", "--reason=A name."
    )
    assert waived.returncode == 0, waived.stderr
    project.write("docs/1.md", "A new start.\n\nPage 1, with hype.\n")
    assert paid_for(*changed, "--dog-record") == (0, 5)
    commit("Edit page 1")

    second = become_a_fresh_clone("second")
    project.write("docs/10.md", "Page 10, edited. Some slop.\n")
    assert paid_for(str(second), "--dog-changed=origin/main", "--dog-record") == (0, 5)
    commit("Edit page 10")

    project.path = origin
    for clone in (first, second):
        project.git("pull", "--no-rebase", "--no-edit", str(clone), clone.name)
    assert paid_for() == (0, 0)
