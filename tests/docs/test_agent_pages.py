"""The blocks of the pages on agents, MCP and local models, run as shown."""

import asyncio
import json
import os
import re
import shlex
import sys
import sysconfig

import pytest
from manual import ROOT, blocks
from mcp import Client, StdioServerParameters

from pytest_dog.goal import Goals
from pytest_dog.judges.local.entrance import TWINS

PASS = json.dumps({"verdict": "pass", "summary": "It does."})


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a stand-in for another's program on PATH: Python, with these arguments first."""
    (folder := tmp_path / "bin").mkdir()
    path = os.pathsep.join([str(folder), sysconfig.get_path("scripts")])
    monkeypatch.setenv("PATH", path, prepend=os.pathsep)
    monkeypatch.setenv("AGENT_LOG", str(tmp_path / "agent.log"))
    monkeypatch.setenv("SERVER_NOTES", str(tmp_path / "notes"))

    def install(name, script, *arguments):
        command = shlex.join([sys.executable, str(ROOT / "tests" / script), *arguments])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)

    return install


def ask(folder, command, arguments, **goal):
    """Starts a server as a client would, and calls its goal tool."""

    async def session():
        environ = {"PATH": os.environ["PATH"]}
        server = StdioServerParameters(command=command, args=arguments, cwd=folder, env=environ)
        async with Client(server) as client:
            return (await client.call_tool("goal", goal)).structured_content

    return asyncio.run(session())


def test_an_agent_is_driven_to_a_gated_goal(reader, judge, shell, install):
    steps = [{"say": "Thinking."}, {"goal": ["complete", "--summary", "It does."]}]
    install("opencode", "goal/scripted_agent.py", json.dumps(steps))
    (reader.path / "guide.dog.yaml").unlink()
    tools, goal, *_ = blocks("sh", "agent.md")
    printed = shell(tools.text, goal.text)
    assert "(your turn ended)" in printed
    assert "Gate: guide.dog.yaml (passed at" in printed
    assert len(judge.requests) == len(set(judge.instructions)) > 0
    assert (reader.path / ".agents/skills/dog-goals/SKILL.md").is_file()


def test_verdicts_without_a_key(reader, shell):
    one, every = blocks("sh", "agent.md", "Verdicts without a key")
    (reader.path / "article.dog.lock").unlink()

    def answer(brief, name):
        (anchor,) = re.findall(r'"anchor": "(.*?)"', brief.read_text("utf-8"))
        reader.write(name, json.dumps({"anchor": anchor, "summary": "Yes.", "verdict": "pass"}))

    shell(one.commands[0])
    answer(reader.path / "brief.txt", "answer.json")
    shell(one.commands[1], every.commands[0])
    for brief in reader.path.glob("briefs/*.txt"):
        answer(brief, brief.with_suffix(".json"))
    assert "recorded by MODEL" in shell(every.commands[1], "pytest article.dog.yaml")


def test_a_goal_gets_a_plan_and_a_finished_task(reader, shell):
    shell(blocks("sh", "agent-goals.md")[0].text, blocks("sh", "agent-tasks.md")[0].text)
    assert '"completed"' in shell("dog goal task show install --json")


def test_the_stop_hook_keeps_an_agent_going_until_it_completes(reader, shell):
    (stop,) = json.loads(blocks("json", "agent-tasks.md", "`dog goal hook`")[0].text)["hooks"][
        "Stop"
    ]
    event = json.dumps({"hook_event_name": "Stop", "cwd": str(reader.path / "docs")})
    hook = f"echo {shlex.quote(event)} | {stop['hooks'][0]['command']}"
    (goals := Goals()).create("Ship the guide")
    answer = json.loads(shell(hook))
    assert (list(answer), answer["decision"]) == (["decision", "reason"], "block")
    assert "Ship the guide" in answer["reason"]
    goals.complete("Shipped")
    assert shell(hook) == ""


def test_a_clients_entry_serves_the_project_from_anywhere(reader, install, tmp_path):
    Goals().create("Ship the guide")
    entry = json.loads(blocks("json", "mcp.md")[0].text)["mcpServers"]["dog"]
    arguments = [each.replace("/path/to/project", str(reader.path)) for each in entry["args"]]
    status = ask(tmp_path, entry["command"], arguments, action="status")
    assert status["outcome"] == "Ship the guide"


def test_a_scope_serves_the_granted_tasks(reader, shell, install):
    (goals := Goals()).create("Ship the guide")
    for name in ("install", "examples", "other"):
        goals.tasks.add(name, f"Write {name}")
    script = blocks("sh", "mcp.md", "Scopes for workers")[0].text
    tasks = ask(reader.path, "sh", ["-ec", script], action="task_list")["tasks"]
    assert [(task["id"], task["assignee"]) for task in tasks] == [
        ("install", "writer-2"),
        ("examples", "writer-2"),
    ]


def test_a_coding_agent_judges(reader, shell, install):
    install("opencode", "goal/scripted_agent.py", json.dumps([{"ask": ["execute"], "say": PASS}]))
    reader.write("dog.toml", blocks("toml", "other-judges.md", "A coding agent")[0].text)
    reader.graph(blocks("yaml", "other-judges.md", "A coding agent")[0].text)
    assert "judged by opencode with MODEL" in shell("pytest g.dog.yaml")


def test_a_local_model_judges(project, shell, install):
    install("llama-server", "judges/fake_llama_server.py")
    settings = blocks("toml", "other-judges.md", "A local model")[0].text
    project.write("dog.toml", settings.replace("hf://OWNER/REPOSITORY/FILE", "tiny"))
    faults = [twins.faulty.partition("\n")[0] for twins in TWINS]
    project.write("tiny.gguf", json.dumps({"finds": faults}))
    project.graph("{target: a.md, instruction: It is plain.}")
    assert "judged by tiny" in shell(*blocks("sh", "other-judges.md", "A local model")[0].commands)
