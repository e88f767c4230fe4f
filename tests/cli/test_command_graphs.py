from command_help import answer, dog, graph

GRAPH = """
    target: a.md
    all:
      house: {use: house.yaml}
      pages:
        each: "docs/*.md"
        context: [docs, style.md]
        all:
          good: {instruction: Is good., controls: {fail: [bad.md]}}
          rule: {script: rule}
"""


def test_validate_lists_every_problem_or_each_graph(project):
    graph(project, one={"instrction": "Is good."}, two={"script": "word-cont"})
    problems = "\n".join(answer(project, "validate", code=2)["problems"])
    assert "g.dog.yaml:5:" in problems
    assert "Did you mean 'word-count'" in problems
    graph(project, target="gone.md", one="Is good.", two="Is short.")
    (found,) = answer(project, "validate")["graphs"]
    assert (found["id"], found["path"], found["goals"]) == ("g", "g.dog.yaml", 3)
    assert ["gone.md does not exist" in warning for warning in found["warnings"]] == [True]
    project.write("g.dog.lock", "<<<<<<< HEAD\n")
    assert "g.dog.lock:1" in answer(project, "validate", code=2)["problems"][0]
    assert "not exist" in answer(project, "validate", "nope.dog.yaml", code=2)["problems"][0]
    assert ".graph.json" in answer(project, "validate", "a.md", code=2)["problems"][0]


def test_the_standard_covers_all_but_the_targets(project, judge, monkeypatch):
    project.graph(GRAPH)
    for name in ("docs/one.md", "docs/terms.txt", "style.md", "bad.md", "dog_scripts/rule.py"):
        project.write(name, "# Text\n")
    project.write("house.yaml", "instruction: Is tidy.\n")
    standards = []

    def changed():
        standards.append(answer(project, "validate", "g.dog.yaml")["graphs"][0]["standard"])
        return [part for part in standards[-1] if standards[-1][part] != standards[-2:][0][part]]

    changed()
    for name in ("a.md", "docs/one.md", "docs/two.md"):
        project.write(name, "Edited.\n")
    assert changed() == []
    for name in ("docs/one.md", "docs/two.md"):
        (project.path / name).unlink()
    assert changed() == []
    for name, text, part in [
        ("house.yaml", "instruction: Is anything.\n", "graph"),
        ("dog_scripts/rule.py", "pass\n", "scripts"),
        ("conftest.py", "pass\n", "scripts"),
        ("style.md", "Anything goes.\n", "context"),
        ("bad.md", "Worse.\n", "controls"),
        ("dog.toml", "accept = ['other']\n", "judges"),
        ("pytest.ini", "[pytest]\naddopts = --dog-strict\n", "judges"),
    ]:
        project.write(name, text)
        assert changed() == [part], name
    monkeypatch.setenv("OPENAI_BASE_URL", judge.url + "/other")
    assert changed() == ["judges"]
    project.run("g.dog.yaml::house", "--dog-record")
    assert changed() == ["recorded"]


def test_plan_says_what_would_be_judged_and_why_and_spends_nothing(project, judge):
    project.write("b.md", "word " * 4000)
    long = {"instruction": "Is good.", "target": "b.md", "votes": 3}
    failing = {"instruction": "Holds together.", "all": {"bad": "fail"}}
    rule = {"script": "file-non-empty"}
    graph(project, one="Is good.", twin="Is good.", long=long, group=failing, rule=rule)

    def planned(*options):
        report = answer(project, "plan", *options)
        return report, report["graphs"][0]["goals"]

    report, goals = planned()
    assert {id: step["action"] for id, step in goals.items()} == {
        **dict.fromkeys(("one", "long", "bad", "group"), "judge"),
        "twin": "inherit",
        "rule": "script",
    }
    assert report["judgments"] == 6
    assert 3 * 5000 < goals["long"]["inputTokens"] < 3 * 6500
    assert (judge.requests, answer(project, "history")["runs"]) == ([], [])

    project.run()
    assert "Nothing to judge" in dog(project, "plan").stdout
    project.write("b.md", "Short.\n")
    report, goals = planned("g.dog.yaml")
    assert (goals["long"]["why"], goals["group"]["action"]) == ("object changed", "skip")
    assert report["judgments"] == 3
    assert planned("--dog-rejudge", "-k", "twin")[1].keys() == {"twin"}


def test_plan_tells_of_what_would_be_an_error(project):
    graph(project, one="Is good.", lost={"instruction": "Is good.", "target": "gone.md"})
    text = dog(project, "plan").stdout
    assert "gone.md does not exist" in text
    assert "There is no judge" in text
