import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from pytest_dog.goal import Goals
from pytest_dog.mcp.pages import shortened


class Tools:
    def __init__(self, client):
        self.client = client

    async def call(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def goal(self, action, **arguments):
        return await self.call("goal", action=action, **arguments)

    async def refusal(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def schemas(self):
        return {tool.name: tool.input_schema for tool in (await self.client.list_tools()).tools}


@asynccontextmanager
async def connect(*options):
    arguments = ["-m", "pytest_dog", "mcp", *options]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        yield Tools(client)


def test_an_agent_keeps_its_records_but_cannot_speak_for_the_user(cli):
    async def session():
        async with connect() as tools:
            schemas = await tools.schemas()
            names = ["validate", "create", "run", "wait", "status", "cancel", "brief", "settle"]
            assert list(schemas) == [*(f"dog_{name}" for name in names), "goal"]
            actions = schemas["goal"]["properties"]["action"]["enum"]
            assert not {"answer", "resume", "consent", "review", "revise"} & set(actions)

            assert await tools.goal("status") == {"state": None}
            for key in ("allow_recorded", "checks", "max_turns"):
                assert "no argument" in await tools.refusal("goal", action="create", **{key: 1})
            await tools.goal("create", outcome="Ship", criteria=["Clear"], title="", tasks=[])
            for text in ("null", "[1, 2]", '{"a": 1}', "42"):
                await tools.goal("plan", plan=text)
                assert await tools.goal("plan") == {"plan": text + "\n"}
            await tools.goal("report", expected_version=0, progress="baseline", summary="Start")
            await tools.goal("task_add", task_id="a", title="A")
            assert len((await tools.goal("task_list", ready=True))["tasks"]) == 1
            await tools.goal("task_update", task_id="a", expected_version=1, status="blocked")
            assert await tools.goal("task_list", ready=True) == {"tasks": []}
            stale = {"action": "task_update", "task_id": "a", "expected_version": 1, "summary": "x"}
            assert json.loads(await tools.refusal("goal", **stale))["current"]["version"] == 2
            assert "needs: title" in await tools.refusal("goal", action="task_add", task_id="b")
            assert "does not take" in await tools.refusal("goal", action="pause", summary="x")
            assert "'task_id'?" in await tools.refusal("goal", action="task_get", taskId="a")

            question = (await tools.goal("wait", question="Which?"))["wait"]["id"]
            for action in ("answer", "activate", "clear"):
                await tools.refusal("goal", action=action)
            cli("answer", question, "This one")
            await tools.goal("pause", reason="Stuck")
            for action in ("resume", "activate", "clear"):
                await tools.refusal("goal", action=action)
            status = await tools.goal("status", full=True)
            assert status == cli("status", "--json")
            assert (status["state"], status["answers"][0]["text"]) == ("paused", "This one")
            assert "is paused. Stuck." in await tools.refusal(
                "goal", action="complete", summary="x"
            )
            cli("resume")
            await tools.goal("complete", summary="Done")
            await tools.goal("clear")
            assert [goal["state"] for goal in (await tools.goal("history"))["goals"]] == ["cleared"]

    asyncio.run(session())


def test_a_worker_reads_and_updates_only_its_tasks(goals, cli):
    goals.tasks.add("mine", "Mine", assignee="w1")
    goals.tasks.add("other", "Other")
    token = cli("grant", "mine", "--json")["token"]
    update = {"action": "task_update", "task_id": "mine", "expected_version": 1}

    async def session():
        async with connect("--scope", token) as tools:
            assert list(await tools.schemas()) == ["goal"]
            assert [task["id"] for task in (await tools.goal("task_list"))["tasks"]] == ["mine"]
            for action in ("status", "plan", "report", "complete", "task_add", "grant"):
                await tools.refusal("goal", action=action)
            await tools.refusal("dog_run", graph="a.dog.yaml")
            await tools.refusal("goal", action="task_get", task_id="other")
            await tools.refusal("goal", **update | {"task_id": "other"}, status="cancelled")
            await tools.refusal("goal", **update, status="blocked", assignee="w2")
            await tools.refusal("goal", **update, description="Less.")
            await tools.call("goal", **update, status="completed", evidence=["guide.md:3"])
            assert goals.tasks.update("mine", 2, assignee="w2").evidence == ["guide.md:3"]
            assert "has ended" in await tools.refusal("goal", action="task_list")

    asyncio.run(session())
    assert goals.tasks.get("other").version == 1


def test_a_long_task_list_comes_in_pages(goals):
    names = [f"t{number:03}" for number in range(250)]
    for name in names:
        (goals.folder() / f"tasks/{name}.json").write_text(json.dumps({"id": name, "title": "T"}))

    async def session():
        async with connect() as tools:
            first = await tools.goal("task_list")
            return first, await tools.goal("task_list", after=first["after"])

    first, last = asyncio.run(session())
    assert [task["id"] for task in first["tasks"] + last["tasks"]] == names
    assert "after" not in last


async def pages(tools, name, **arguments):
    found = [await tools.call(name, **arguments)]
    while "after" in found[-1]:
        found.append(await tools.call(name, **arguments, after=found[-1]["after"]))
    assert len(found) > 1
    assert all(len(json.dumps(page)) < 40_000 for page in found)
    return found


def test_long_tasks_make_short_pages_and_are_never_cut(goals):
    evidence = ["Words. " * 20 + "End."] * 50
    for name in "abcdef":
        goals.tasks.add(name, "T")
        goals.tasks.update(name, 1, evidence=evidence)

    async def session():
        async with connect() as tools:
            return await pages(tools, "goal", action="task_list")

    tasks = [task for page in asyncio.run(session()) for task in page["tasks"]]
    assert {task["id"]: task["evidence"] for task in tasks} == dict.fromkeys("abcdef", evidence)


def test_a_large_run_comes_in_pages_with_the_goals_at_fault_first(repo):
    for number in range(120):
        (repo / f"p{number:03}.md").write_text("Text.\n" if number < 20 else "")
    (repo / "g.dog.yaml").write_text("each: '*.md'\nscript: file-non-empty\n")

    async def session():
        async with connect() as tools:
            await tools.goal("create", outcome="Fill the pages", gate="g.dog.yaml")
            run_id = (await tools.call("dog_run", graph="g.dog.yaml"))["runId"]
            waited = await tools.call("dog_wait", run_id=run_id, timeout=300, full=True)
            await tools.goal("sync")
            return (
                waited,
                await pages(tools, "dog_status", run_id=run_id, full=True),
                await tools.goal("status", full=True),
            )

    waited, reports, status = asyncio.run(session())
    assert (waited, waited["passed"]) == (reports[0], False)
    assert waited["graphs"][0]["goalCounts"] == {"failure": 101, "success": 20}
    goals = [goal for report in reports for goal in report["graphs"][0]["goals"].values()]
    assert [goal["origin"] for goal in goals] == [True] * 100 + [False] * 21
    assert (goals[100]["id"], goals[100]["leftOut"]) == ("root", {"children": 100})
    last = status["gate"]["last"]
    assert (len(last["blockers"]), last["leftOut"]) == (20, {"blockers": 80})


def test_a_scripts_long_evidence_does_not_crowd_out_the_answer(repo):
    (repo / "dog_scripts").mkdir()
    (repo / "dog_scripts/lint.py").write_text(
        "import json\n"
        "print(json.dumps({'verdict': 'fail', 'evidence': {'errors': ['Wrong.'] * 20_000}}))"
    )
    (repo / "a.md").write_text("Text.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, script: lint}")

    async def session():
        async with connect() as tools:
            run_id = (await tools.call("dog_run", graph="g.dog.yaml"))["runId"]
            return await tools.call("dog_wait", run_id=run_id, timeout=300)

    report = asyncio.run(session())
    assert len(json.dumps(report)) < 15_000
    evidence = report["graphs"][0]["goals"]["root"]["evidence"]
    assert evidence["data"].startswith('{"errors":["Wrong.",')
    assert len(evidence["data"]) + evidence["leftOut"]["data"] == 180_012


def test_a_cut_keeps_the_findings_that_block():
    waived = [{"note": "Old. " * 200, "label": "waived"}] * 30
    cut = shortened({"findings": [*waived, blocking := {"note": "New.", "label": None}]})
    assert (cut["findings"][0], cut["leftOut"]) == (blocking, {"findings": 11})


def test_many_briefs_come_in_pages(repo):
    (repo / "a.md").write_text("Plain words.\n" * 700)
    claims = {f"g{number}": f"It makes claim {number}." for number in range(4)}
    (repo / "a.dog.json").write_text(json.dumps({"target": "a.md", "all": claims}))

    async def session():
        async with connect() as tools:
            return await pages(tools, "dog_brief", graph="a.dog.json")

    assert [brief["goal"] for page in asyncio.run(session()) for brief in page["briefs"]] == [
        *claims
    ]


def test_an_agent_runs_a_gate_and_completes_on_it(gate, repo):
    (repo / "bad.dog.yaml").write_text("target: notes.md\ninstructon: Clear.\n")

    async def session():
        async with connect() as tools:
            assert "bad.dog.yaml:2" in await tools.refusal("dog_validate", graph="bad.dog.yaml")
            assert "--help" in await tools.refusal("dog_validate", graph="--help")
            assert (await tools.call("dog_validate", graph=gate))["graphs"][0]["goals"] == 1
            await tools.goal("create", outcome="Finish the notes", gate=gate)
            revision = (await tools.call("dog_create", graph=gate))["revision"]
            run_id = (await tools.call("dog_run", graph=revision))["runId"]
            [run] = (await tools.call("dog_wait", run_id=run_id))["graphs"]
            assert (run["state"], run["passed"]) == ("failure", False)
            assert (await tools.call("dog_status", run_id=run_id))["graphs"] == [run]
            status = await tools.goal("status", full=True)
            assert status["gate"]["last"]["runId"] == run_id
            assert status["reminders"]["pending"][0]["kind"] == "gate"
            (repo / "notes.md").write_text("Written.\n")
            assert (await tools.goal("complete", summary="Done"))["state"] == "completed"

    asyncio.run(session())


def test_a_run_returns_at_once_and_can_be_cancelled(gate, repo):
    (repo / "dog_scripts/no-todo.py").write_text("import time\ntime.sleep(60)\n")

    async def session():
        async with connect() as tools:
            run_id = (await tools.call("dog_run", graph=gate))["runId"]
            waited = await tools.call("dog_wait", run_id=run_id, timeout=0.1)
            await tools.call("dog_cancel", run_id=run_id)
            return waited, await tools.call("dog_wait", run_id=run_id)

    during, after = asyncio.run(session())
    assert during["state"] in ("starting", "running")
    assert (after["state"], after["passed"]) == ("cancelled", False)


def test_a_sub_agents_answer_is_checked_and_recorded(repo):
    (repo / "a.md").write_text("Plain words.\n")
    (repo / "a.dog.yaml").write_text("target: a.md\ninstruction: It is clear.\n")
    goal = {"graph": "a.dog.yaml", "goal": "root", "by": "a-model"}

    async def session():
        async with connect() as tools:
            [brief] = (await tools.call("dog_brief", graph="a.dog.yaml"))["briefs"]
            assert "It is clear." in brief["brief"]
            answer = {"anchor": brief["anchor"], "summary": "Yes.", "verdict": "pass"}
            invented = answer | {"findings": [{"note": "Here.", "quote": "Invented"}]}
            assert "Invented" in await tools.refusal("dog_settle", **goal, answer=invented)
            await tools.call("dog_settle", **goal, answer=f"```json\n{json.dumps(answer)}\n```")
            run = await tools.call("dog_run", graph="a.dog.yaml")
            return await tools.call("dog_wait", run_id=run["runId"], full=True)

    root = asyncio.run(session())["graphs"][0]["goals"]["root"]
    assert (root["state"], root["source"], root["by"]) == ("success", "lock", "a-model")


def test_with_no_judge_a_goal_is_finished_on_verdicts_settled_in_batches(repo):
    (repo / "a.md").write_text("# One\n\nFine.\n\n# Two\n\nLet us delve.\n\n# Three\n\nGood.\n")
    (repo / "g.dog.yaml").write_text("{each: a.md, per: section, instruction: It is plain.}")
    graph = {"graph": "g.dog.yaml"}

    def reply(brief):
        answer = {"anchor": re.search(r'"anchor": "(\w+)"', brief)[1], "summary": "So."}
        findings = [{"note": "Stock.", "quote": "delve", "fix": ""}] * ("us delve" in brief)
        return answer | {"findings": findings, "verdict": "fail" if findings else "pass"}

    async def session():
        async with connect() as tools:
            created = await tools.goal("create", outcome="Be plain", gate="g.dog.yaml")
            assert "no judge" in created["gate"]["note"]
            [unjudged] = (await tools.call("dog_run", **graph, timeout=300))["graphs"]
            assert [len(error["goalIds"]) for error in unjudged["errors"]] == [3]

            briefs = await tools.call("dog_brief", **graph, to_files=True)
            for path in (Path(briefs["folder"], name) for name in briefs["briefFiles"]):
                path.with_suffix(".json").write_text(json.dumps(reply(path.read_text())))
            settled = await tools.call("dog_settle", **graph, by="sub", folder=briefs["folder"])
            assert settled["settled"] == [{"goal": "root[a.md#two]", "verdict": "fail"}]
            [run] = (await tools.call("dog_run", **graph, timeout=300))["graphs"]
            assert run["goalCounts"] == {"success": 2, "failure": 2}
            assert list(run["goals"]) == ["root[a.md#two]"]
            assert run["goals"]["root[a.md#two]"]["evidence"]["findings"][0]["fix"] == ""
            assert "Fix: delete it." in await tools.refusal("goal", action="complete", summary="x")

            (repo / "a.md").write_text((repo / "a.md").read_text().replace("delve", "look"))
            [brief] = (await tools.call("dog_brief", **graph))["briefs"]
            answers = [reply(brief["brief"]), "Looks fine to me."]
            settled = await tools.call("dog_settle", **graph, by="sub", answers=answers)
            assert (settled["passCount"], "answer-002" in settled["problems"][0]) == (1, True)
            said = json.dumps([run, await tools.goal("status")])
            assert "sha256" not in said
            return await tools.goal("complete", summary="Done")

    completed = asyncio.run(session())
    assert completed["runId"] == Goals().current().gate.last.run_id
    assert completed["account"][0] == "Judged by sub, as recorded in the lock file: 3 verdicts."
    assert '  At fault, and changed: "Let us delve." to "Let us look."' in completed["account"]
    assert Goals().current().events[-1].by == "mcp"


def test_with_no_judge_a_second_brief_asks_whether_a_finding_was_mended(repo):
    (repo / "a.md").write_text("We use a bucket.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, instruction: It explains its terms.}")
    graph = {"graph": "g.dog.yaml"}
    Goals().create("Explain", gate="g.dog.yaml")

    async def judged(tools, verdict, *findings):
        [brief] = (await tools.call("dog_brief", **graph))["briefs"]
        answer = {
            "anchor": brief["anchor"],
            "summary": "So.",
            "verdict": verdict,
            "findings": findings,
        }
        return await tools.call("dog_settle", **graph, by="sub", answers=[answer])

    async def session():
        async with connect() as tools:
            await judged(tools, "fail", {"note": "Unexplained.", "quote": "a bucket"})
            (repo / "a.md").write_text("We use a bucket.\n\nThat is a counter of requests.\n")
            assert "one more judgment is needed" in (await judged(tools, "pass"))["warning"]
            assert not (await tools.call("dog_run", **graph, timeout=100))["passed"]
            assert "warning" not in await judged(tools, "pass")
            return await tools.goal("complete", summary="Done")

    judges, *lines = asyncio.run(session())["account"]
    assert '  At fault, and still there: "a bucket"' in lines
    assert judges == "Judged by sub, as recorded in the lock file: 1 verdict."


def test_a_run_is_held_to_the_goals_tokens(repo, judge, monkeypatch):
    monkeypatch.setenv("DOG_CONCURRENCY", "1")
    (repo / "a.md").write_text("Text.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, all: {a: One., b: Two., c: Three.}}")
    Goals().create("Ship", gate="g.dog.yaml", max_tokens=100)

    async def session():
        async with connect() as tools:
            assert not (await tools.call("dog_run", graph="g.dog.yaml", timeout=300))["passed"]
            assert "110 of 100 tokens for the gate's judges" in await tools.refusal(
                "dog_run", graph="g.dog.yaml"
            )
            return await tools.goal("status")

    assert [need["why"] for need in asyncio.run(session())["needs"]] == ["budget"]
    assert len(judge.requests) == 1


def test_runs_under_a_limit_on_tokens_do_not_overlap(repo, judge):
    judge.delay = 60
    (repo / "a.md").write_text("Text.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, instruction: One.}")
    Goals().create("Ship", gate="g.dog.yaml", max_tokens=300)

    async def session():
        async with connect() as tools:
            first = (await tools.call("dog_run", graph="g.dog.yaml"))["runId"]
            refusal = await tools.refusal("dog_run", graph="g.dog.yaml")
            await tools.call("dog_cancel", run_id=first)
            assert f"Run {first} is still going." in refusal

    asyncio.run(session())


def test_a_run_for_a_goal_leaves_the_lock_file_alone(repo, judge):
    (repo / "dog.toml").write_text("record = true\n")
    (repo / "a.md").write_text("Text.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, instruction: pass}")
    Goals().create("Ship", gate="g.dog.yaml")

    async def session():
        async with connect() as tools:
            assert (await tools.call("dog_run", graph="g.dog.yaml", timeout=300))["passed"]

    asyncio.run(session())
    assert not (repo / "g.dog.lock").exists()
    assert Goals().complete("Done.").state == "completed"


def test_an_agent_is_told_when_only_a_blame_judgment_is_missing(repo, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Tester")
    (repo / "a.md").write_text("Let us delve.\n")
    (repo / "g.dog.yaml").write_text("{target: a.md, instruction: It is plain.}")
    graph = {"graph": "g.dog.yaml"}

    async def settle(tools, **answer):
        [brief] = (await tools.call("dog_brief", **graph))["briefs"]
        answer |= {"anchor": re.search(r'"anchor": "(\w+)"', brief["brief"])[1], "summary": "So."}
        await tools.call("dog_settle", **graph, by="sub", answers=[answer])

    async def session():
        async with connect() as tools:
            await settle(tools, verdict="pass", findings=[])
            subprocess.run([sys.executable, "-m", "pytest_dog", "baseline"], check=True)
            await tools.goal("create", outcome="Say more", gate="g.dog.yaml")
            (repo / "a.md").write_text("Let us delve.\n\nHere is more.\n")
            await settle(tools, verdict="fail", findings=[{"note": "Stock.", "quote": "delve"}])

            [run] = (await tools.call("dog_run", **graph, timeout=300))["graphs"]
            assert "dog brief" in run["goals"]["root"]["reason"]
            assert "dog brief" in await tools.refusal("goal", action="complete", summary="Done")
            await settle(tools, verdict="pass", findings=[])
            return await tools.goal("complete", summary="Done")

    assert asyncio.run(session())["state"] == "completed"
