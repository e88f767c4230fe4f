import json

import pytest
from judge_server import verdict
from repositories import committed

GRAPH = """
    all:
      pages: {each: docs/*.md, instruction: avoid SLOP}
      advice: {target: a.md, constraint: soft, instruction: avoid first}
"""


def sarif(project):
    project.run("--dog-sarif=out/dog.sarif")
    log = json.loads((project.path / "out/dog.sarif").read_bytes())
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    return run


def place(result):
    location = result["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


def test_findings_are_results_under_the_goal_as_it_is_written(either, judge):
    either.write("docs/one two.md", "One.\nSLOP\n")
    either.write("docs/é#.md", "SLOP\n")
    either.graph(GRAPH)

    run = sarif(either)

    assert [(each["ruleId"], each["level"], *place(each)) for each in run["results"]] == [
        ("g.dog.yaml/pages", "error", "docs/one%20two.md", 2),
        ("g.dog.yaml/pages", "error", "docs/%C3%A9%23.md", 1),
        ("g.dog.yaml/advice", "warning", "a.md", 3),
    ]
    rules = {rule["id"]: rule["fullDescription"]["text"] for rule in run["tool"]["driver"]["rules"]}
    assert rules == {"g.dog.yaml/pages": "avoid SLOP", "g.dog.yaml/advice": "avoid first"}
    assert run["invocations"][0]["executionSuccessful"]


def test_a_finding_keeps_its_fingerprint_when_it_moves(project, judge):
    project.graph("target: a.md\ninstruction: avoid SLOP")
    project.write("a.md", "SLOP\n")
    (before,) = sarif(project)["results"]
    project.write("a.md", "New.\nSLOP\n")
    (after,) = sarif(project)["results"]
    assert place(before) != place(after)
    assert before["partialFingerprints"] == after["partialFingerprints"]


def test_a_message_holds_no_link_or_placeholder(project, judge):
    judge.script(verdict("fail", "See `` [this](https://example.com) {0}\x1b[0m"))
    project.graph("target: a.md\ninstruction: fail")
    (result,) = sarif(project)["results"]
    text = "See `` [this] (https://example.com) {{0}}\\x1b[0m"
    assert result["message"] == {"text": text, "markdown": f"``` {text} ```"}


def test_errors_and_invalid_graphs_are_never_a_clean_run(project, judge):
    for graph, words in [
        ("target: gone.md\ninstruction: pass", "gone.md does not exist"),
        ("target: a.md\ninstrution: pass", "g.dog.yaml:2"),
    ]:
        project.graph(graph)
        (invocation,) = sarif(project)["invocations"]
        assert not invocation["executionSuccessful"]
        assert words in json.dumps(project.last_report())
        assert words in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_known_and_waived_findings_open_no_alert(project, judge):
    committed(project, "target: a.md\nall: {known: avoid first, waived: avoid wraps}")
    project.run()
    waiver = project.dog("review", "g.dog.yaml", "waived", "--waive=wraps", "--reason=Meant.")
    assert (waiver.returncode, project.dog("baseline", "g.dog.yaml").returncode) == (0, 0)
    run = sarif(project)
    counts = run["properties"]["findings"]
    assert (run["results"], counts["new"], counts["known"], counts["waived"]) == ([], 0, 1, 1)


@pytest.mark.parametrize(
    ("text", "region", "deleted", "inserted"),
    [
        ("One.\r\nIt is very\r\ngood. É\r\n", (2, 7, 3, 5), (2, 7, 3, 5), "fine"),
        # Whole lines, where tools that count columns in bytes would cut elsewhere.
        ("\ufeff😀 is very good.\n", (1, 7, 1, 16), (1, 1, 1), "😀 is fine."),
        ("\ufeffIt is very good.\n", (1, 7, 1, 16), (1, 1, 1), "It is fine."),
    ],
)
def test_a_finding_and_its_fix_have_exact_regions(project, judge, text, region, deleted, inserted):
    project.write("a.md", text)
    project.graph("target: a.md\ninstruction: x")
    judge.script(verdict("fail", findings=[{"note": "No.", "quote": "very good", "fix": "fine"}]))
    (result,) = sarif(project)["results"]
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    location = result["locations"][0]["physicalLocation"]
    assert location["region"] == dict(zip(keys, region, strict=True))
    replacement = {
        "deletedRegion": dict(zip(keys, deleted, strict=False)),
        "insertedContent": {"text": inserted},
    }
    assert result["fixes"][0]["artifactChanges"] == [
        {"artifactLocation": location["artifactLocation"], "replacements": [replacement]}
    ]


def test_deleting_the_last_paragraph_names_no_line_after_it(project, judge):
    project.write("a.md", "One.\n\nDrop this.\n")
    project.graph("target: a.md\ninstruction: x")
    judge.script(verdict("fail", findings=[{"note": "No.", "quote": "Drop this.", "fix": ""}]))
    (result,) = sarif(project)["results"]
    (replacement,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert tuple(replacement["deletedRegion"].values()) == (1, 5, 3, 11)


def test_a_fix_that_could_go_in_two_places_is_left_out(project, judge):
    project.graph("target: a.md\ninstruction: x")
    judge.script(verdict("fail", findings=[{"note": "No.", "quote": "claim", "fix": "point"}]))
    (result,) = sarif(project)["results"]
    assert "fixes" not in result


@pytest.mark.parametrize("key", ["target", "each"])
@pytest.mark.parametrize(
    ("quote", "fix", "inserted"),
    [
        ("x = 1\n   print(y)", "x = 1\n   print(x)", ["x = 1\nprint(x)"]),
        ("print(y)", "y = x\n   print(y)", []),
        ("An item.", "An\n  entry.", ["An\n  entry."]),
    ],
)
def test_a_fix_has_the_indentation_of_its_own_file(project, judge, key, quote, fix, inserted):
    project.write("docs/ex.py", "x = 1\nprint(y)\n")
    project.write("docs/a.rst", "- An item.\n\n.. literalinclude:: ex.py\n")
    project.write("docs/g.dog.yaml", f"{key}: a.rst\ninstruction: x")
    judge.script(verdict("fail", findings=[{"note": "No.", "quote": quote, "fix": fix}]))
    (result,) = sarif(project)["results"]
    changes = [each["artifactChanges"][0] for each in result.get("fixes", [])]
    assert [each["replacements"][0]["insertedContent"]["text"] for each in changes] == inserted
