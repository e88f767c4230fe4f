"""An invalid graph is a collection error that lists every problem, with its line and mend."""

import json

import pytest

LEAF = {"kind": "leaf", "constraint": "hard", "target": "a.md"}
AGENTIC = {"mode": "agentic", "instruction": "pass"}


def rejected(project, judge):
    result = project.run()
    assert result.code == 2
    assert "Traceback" not in result.output
    assert judge.requests == []
    assert result.report["passed"] is False
    return result.output


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("all:\n  a: {instrution: x}", ":3: Unknown key 'instrution'. Did you mean 'instruction'?"),
        ("at_least: 1\nof: {a: x}", ":2: Unknown key 'at_least'. Did you mean 'atLeast'?"),
        ("instruction: x\ncontrols: b.md", ":3: 'controls' must be a mapping"),
        ("all:\n  a: x\n  a: y", ":4: 'a' is also on line 3"),
        ("all:\n  a: x\n  b:\n    any:\n      a: y", ":6: The id 'a' is taken at g.dog.yaml:3"),
        ("all:\n  root: x", ":3: The id 'root' is taken"),
        ("all:\n  first: x\n  b: {instruction: y, dependsOn: [frist]}", "Did you mean 'first'?"),
        ("all:\n  a: x\n  b: {script: word-cont}", ":4: Unknown script 'word-cont'. Did you mean"),
        ("all:\n  a: {instruction: x, judge: big}", ":3: Unknown judge 'big'. Add [judges.big]"),
        ("all:\n  a: {instruction: x, dependsOn: [root]}", "a cycle: a -> root -> a"),
        ("all:\n  g:\n    dependsOn: a\n    all: {a: x}", "a cycle: a -> a"),
        ("constraint: soft\nall: {a: x}", ":2: The root cannot be soft"),
        ("failure: tolerable\nall: {a: x}", ":2: The root has no parent"),
        ("all:\n  a: {instruction: x, constraint: soft}", "The completion of 'root' is empty"),
        ("all: {}\ninstruction: x", "The completion of 'root' is empty"),
        ("all:\ninstruction: x", ":2: 'all' is empty"),
        ("atLeast: 3\nof: {a: x, b: y}", ":2: The count 3 is out of range. Make it 1 to 2."),
        ("atLeast: 0\nof: {a: x}", ":2: The count 0 is out of range"),
        ("atLeast: true\nof: {a: x}", "'atLeast' must be a whole number"),
        ("of: {a: x}", "'of' needs 'atLeast'"),
        ("all: {a: x}\nany: {b: y}", "has both 'all' and 'any'"),
        ("not: {a: x, b: y}", "'not' takes exactly one child"),
        ("all:\n  a: {instruction: x, degradeTo: c}\n  b: {all: {c: y}}", "'c' is no sibling"),
        ("all:\n  a: {instruction: x, degradeTo: a}", "'a' is no sibling"),
        ("all:\n  a: {instruction: x, failure: degrade}", "go together"),
        (
            "all: {a: {instruction: x, degradeTo: b}, b: {instruction: y, degradeTo: a}, c: z}",
            "is a stand-in, which cannot have one",
        ),
        ("not:\n  a: {each: '*.md', instruction: x}", "'each' cannot be under 'not'"),
        ("all:\n  a: {per: section, instruction: x}", "'per' needs 'each'"),
        ("all:\n  a: {instruction: x, target: /etc/hosts}", ":3: /etc/hosts is absolute"),
        ("all:\n  a: {instruction: x, target: 'C:\\a.md'}", "is absolute"),
        ("all:\n  a: {instruction: x, context: ../b.md}", ":3: ../b.md leaves the project"),
        ("all:\n  a: {script: file-non-empty}", "'root' has no instruction in or under it"),
        ("all:\n  a: {instruction: x, script: word-count}", "an instruction or a script"),
        ("all:\n  a: {instruction: x, args: 1}", "'args' needs 'script'"),
        ("all:\n  a: {instruction: x, votes: 0}", "'votes' must be 1 or more"),
        ("all:\n  a: {script: word-count, args: {max: 1e999}}", ":3: 'args' must be what JSON can"),
        ("all:\n  a:", ":3: 'a' checks nothing"),
        ("all:\n  a b: x", "'a b' cannot be an id"),
        ("all:\n  a: [x]", ":3: Expected a mapping"),
        ("all:\n  a: {instruction: x, failure: soft}", "'failure' must be 'fatal', 'tolerable' or"),
        ("all:\n  a: {instruction: x, controls: {pas: b.md}}", "Did you mean 'pass'?"),
        ("all:\n  a: It says: yes", ":3: This is not YAML"),
        ("all:\n\ta: x", "Indent with spaces, not tabs"),
        ("all:\n  a:\xa0x\n  b: y", "no-break space"),
        ("all: {a: x}\n```", "Remove the Markdown fence"),
        ("all:\n  a:\n    instruction: x\n    target:\n    - docs\n    - !docs/b.md", "quotes"),
        ("all: {a: x}\n---\nall: {b: y}", "A file holds one graph"),
        ("all: &loop\n  a: {all: *loop}", "No &loop is complete"),
        ("instruction: x\ncontext: en/<path>", "has <path>, which needs 'each'"),
        ("all:\n  a: {each: docs, instruction: x, context: <file>}", "Unknown placeholder <file>"),
        ("all:\n  a: {each: docs/<name>, instruction: x}", "<name> works only in 'context'"),
        (
            "all:\n  a: {each: docs, instruction: x, context: <name>, controls: {pass: a.md}}",
            "Remove the 'pass' controls",
        ),
        ("all:\n  a: {use: nowhere.yaml}", ":3: Cannot read nowhere.yaml"),
        ('all:\n  a: {use: "a\\0"}', "leaves the project"),
        ("all:\n  a: {use: g.dog.yaml}", "use each other"),
    ],
)
def test_short_form(project, judge, body, message):
    project.write("g.dog.yaml", f"target: a.md\n{body}\n")
    assert message in rejected(project, judge)


def test_every_problem_is_listed_at_once_and_none_twice(project, judge):
    project.graph("""
        targt: a.md
        all:
          a: {script: nothing}
          b: {instruction: x, dependsOn: [c], votes: many}
          d: {instruction: y, context: /b.md}
    """)
    project.graph("target: a.md\ninstruction: pass", "good.dog.yaml")
    lines = [line for line in rejected(project, judge).splitlines() if line.startswith("g.dog")]
    assert [line.split(":")[1] for line in lines] == ["1", "3", "4", "4", "5"]


def test_an_invalid_graph_spends_nothing_on_any_worker(either, judge):
    either.graph("instruction: pass")
    either.graph("target: a.md\ninstruction: pass", "good.dog.yaml")
    assert "g.dog.yaml:1: 'root' has no target" in rejected(either, judge)


@pytest.mark.parametrize("text", ["", "# only a comment\n", "- a\n", "just text"])
def test_a_file_that_is_no_mapping(project, judge, text):
    project.write("g.dog.yaml", text)
    assert "A graph is a mapping" in rejected(project, judge)


def long_form():
    return {
        "schemaVersion": "0.9",
        "id": "notes",
        "root": "top",
        "nodes": {
            "top": {
                "kind": "composite",
                "constraint": "hard",
                "completion": {"op": "all", "items": [{"op": "ref", "id": "clear"}]},
            },
            "clear": {**LEAF, "verifier": dict(AGENTIC)},
        },
        "contains": [{"parent": "top", "child": "clear", "required": True, "failure": "fatal"}],
        "dependsOn": [],
    }


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("schemaVersion", "0.8", "'schemaVersion' must be '0.9'"),
        ("root", "tpo", "Unknown goal 'tpo'. Did you mean 'top'?"),
        ("nodes/top/constraint", "soft", "The root cannot be soft"),
        ("nodes/stray", {**LEAF, "verifier": AGENTIC}, "'stray' cannot be reached"),
        ("nodes/clear/target", {"kind": "path", "path": "a.md"}, "Write the path alone: 'a.md'"),
        ("nodes/clear/target", {"kind": "git", "ref": "main"}, "cannot be a git revision"),
        ("background", {"general": "a.md"}, "Give its files as each verifier's 'context'"),
        ("nodes/clear", LEAF, "is a leaf with no verifier"),
        ("nodes/clear/verifier/mode", "programmatic", "needs 'script'"),
        ("nodes/clear/verifier/vots", 3, "Did you mean 'votes'?"),
        ("nodes/top/completion/items", [], "is empty"),
        ("nodes/top/completion/items/0/id", "top", "'top' is no child of 'top'"),
        ("nodes/top/completion/items/0/idd", "x", "Did you mean 'id'?"),
        ("nodes/top/completion/op", "atLeast", "takes 'count' and 'items'"),
        ("contains/0/child", "claer", "Did you mean 'clear'?"),
        ("contains/0/degradeTo", "clear", "go together"),
        ("dependsOn", [{"source": "clear", "target": "top"}], "clear -> top -> clear"),
    ],
)
def test_long_form(project, judge, path, value, message):
    graph = place = long_form()
    *steps, last = [int(step) if step.isdigit() else step for step in path.split("/")]
    for step in steps:
        place = place[step]
    place[last] = value
    project.write("g.dog.json", json.dumps(graph, indent="\t"))
    assert message in rejected(project, judge)


def test_json_has_lines_and_no_repeated_keys(project, judge):
    project.write("g.dog.json", '{\n\t"target": "a.md",\n\t"all": {"a": "x",\n\t\t"a": "y"}\n}')
    assert "g.dog.json:4: 'a' is also on line 3" in rejected(project, judge)
    project.write("g.dog.json", '{\n\t"target": "a.md",\n\tall: {}\n}')
    assert "g.dog.json:3: This is not JSON" in rejected(project, judge)
    project.write("g.dog.json", '{"target": "a.md", "script": "word-count", "args": "\\ud83d"}')
    assert "half of a character" in rejected(project, judge)
    project.write("g.dog.json", f'{{"votes": {"1" * 5000}}}')
    assert "g.dog.json:1: This number has too many digits" in rejected(project, judge)


def test_a_soft_goal_on_a_fatal_edge_draws_a_warning(project, judge):
    graph = long_form()
    graph["nodes"]["clear"]["constraint"] = "soft"
    project.write("g.dog.json", json.dumps(graph))
    result = project.run()
    assert result.code == 0
    assert "'clear' is soft, but its edge is required and fatal" in result.output


def nested(levels):
    opening = "".join(f"{{all: {{g{level}: " for level in range(levels - 2))
    return f"target: a.md\nall:\n  top: {opening}pass{'}}' * (levels - 2)}"


def test_nesting_up_to_the_limit_runs(project, judge):
    project.write("g.dog.yaml", nested(64))
    assert project.run().outcomes == {"passed": 64}


def alias_bomb():
    rows = [f"- &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 10)}]" for n in range(12)]
    return "target: a.md\nscript: word-count\nargs:\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("g.dog.yaml", lambda: nested(65), "limit of 64 levels"),
        ("g.dog.yaml", lambda: "[" * 1_000_000, "limit of 64 levels"),
        ("g.dog.json", lambda: "[" * 1_000_000, "limit of 64 levels"),
        ("g.dog.yaml", alias_bomb, "With its aliases expanded"),
        ("g.dog.yaml", lambda: "#" * (16 * 2**20 + 1), "limit of 16 MiB"),
        (
            "g.dog.json",
            lambda: json.dumps({"target": "a.md", "all": dict.fromkeys(range(50_000), "x")}),
            "limit of 50,000 goals",
        ),
    ],
)
def test_limits(project, judge, name, make, message):
    project.write(name, make())
    assert message in rejected(project, judge)


def test_copies_count_towards_the_limit(project, judge):
    for number in range(40):
        project.write(f"docs/{number}.md", "text")
    project.graph("each: docs\nall: {a: {each: docs, all: {b: {each: docs, instruction: x}}}}")
    assert "limit of 50,000 goals" in rejected(project, judge)
