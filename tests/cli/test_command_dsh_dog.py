"""What docs/reference/dsh-dog.md promises."""

import json
import shutil

import pytest
from command_help import answer

LISTS_A_FOLDER = """
    const files = require('fs').readdirSync(process.argv[2])
    console.log(JSON.stringify({verdict: 'fail', evidence: {files}}))
"""


def node(verifier, **more):
    kind = "composite" if more else "leaf"
    plain = {"title": "目标", "constraint": "hard", "target": "site"}
    return {"kind": kind, **plain, "verifier": verifier, **more}


def test_a_graph_runs_with_its_own_library_and_workspace(project, judge):
    if not shutil.which("node"):
        pytest.skip("needs node on PATH")
    refs = [{"op": "ref", "id": id} for id in ("clear", "hint")]
    agentic = {"mode": "agentic", "instruction": "通顺。"}
    graph = {
        "schemaVersion": "0.9",
        "id": "site",
        "root": "root",
        "nodes": {
            "root": node(agentic, completion={"op": "all", "items": refs}),
            "clear": node(agentic),
            "hint": node({"mode": "programmatic", "script": "slop-phrases"}),
        },
        "contains": [
            {"parent": "root", "child": "clear", "required": True, "failure": "fatal"},
            {"parent": "root", "child": "hint", "required": False, "failure": "tolerable"},
        ],
        "dependsOn": [{"source": "clear", "target": "hint"}],
    }
    project.write("graphs/site.graph.json", json.dumps(graph, indent="\t", ensure_ascii=False))
    project.write("work/site/index.md", "# 标题\n")
    project.code("library/slop-phrases.js", LISTS_A_FOLDER)
    command = ("run", "graphs/site.graph.json", "--dog-scripts=library", "--dog-workspace=work")
    (run,) = answer(project, *command)["graphs"]
    assert (run["state"], run["goals"]["clear"]["state"]) == ("partial", "success")
    assert run["goals"]["hint"]["evidence"]["data"] == {"files": ["index.md"]}
    answer(project, *command, "--dog-strict", code=1)
