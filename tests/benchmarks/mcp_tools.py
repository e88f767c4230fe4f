"""Times `dog mcp` through a real client, and weighs its results.

`python tests/benchmarks/mcp_tools.py [GOALS]...` A project has half as many tasks as goals, and one
goal in ten fails. Processor time is that of the server and the commands that it waits for; it is
read from /proc.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from measuring import markdown, progress

SIZES = (20, 2000)
#: What some clients allow a result is 25,000 tokens.
MOST_CHARACTERS = 50_000
CHECKS = """
def check(subject):
    if subject.args["rule"] == 0:
        finding = {"quote": "simply", "note": "It tells the reader that the step is easy."}
        return {"verdict": "fail", "evidence": {"summary": "It belittles.", "findings": [finding]}}
    return {"verdict": "pass", "evidence": {"summary": "The page keeps to this rule throughout."}}

def pytest_dog_checks():
    return {"check": check}
"""


def write_project(folder, goals):
    subprocess.run(["git", "init", "-q", folder], check=True)
    (folder / "docs").mkdir()
    for page in range(goals // 10):
        text = f"# Page {page}\n\nYou simply run it.\n\n" + "It prints what it has done. " * 70
        (folder / f"docs/page-{page}.md").write_text(text)
    (folder / "conftest.py").write_text(CHECKS)
    rules = "".join(f"  rule{n}: {{script: check, args: {{rule: {n}}}}}\n" for n in range(8))
    rules += "  present: {script: file-non-empty}\n"
    # The assertion is never reached, so no judge is needed.
    (folder / "g.dog.yaml").write_text(f"each: docs/*.md\ninstruction: Clear.\nall:\n{rules}")
    claims = "".join(f"  claim{n}: It keeps to rule {n}.\n" for n in range(9))
    (folder / "open.dog.yaml").write_text(f"each: docs/*.md\nall:\n{claims}")


def cpu_of(pid_file):
    stat = Path("/proc", pid_file.read_text().strip(), "stat").read_text()
    return sum(map(int, stat.rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")


async def session(folder, goals):
    """Each call's seconds, processor seconds and characters."""
    figures, pid_file = {}, folder / ".git/pid"
    command = ["-c", 'echo $$ > "$0"; exec "$@"', str(pid_file), sys.executable]
    server = StdioServerParameters(
        command="sh", args=[*command, "-m", "pytest_dog", "mcp"], cwd=folder
    )
    started = time.perf_counter()
    async with Client(server) as client:

        async def call(label, tool, refused=False, **arguments):
            start, cpu = (time.perf_counter(), cpu_of(pid_file)) if figures else (started, 0)
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            figures[label] = time.perf_counter() - start, cpu_of(pid_file) - cpu, len(text)
            progress(f"{goals:,} goals: {label}: {cell(*figures[label])}")
            assert result.is_error == refused, text[:2000]
            return result.structured_content

        async def graph(tool, name="g.dog.yaml", **arguments):
            return await call(tool, tool, graph=name, **arguments)

        async def goal(action, label="", **arguments):
            return await call(f"goal {action}{label}", "goal", action=action, **arguments)

        await call("start-up to a first result", "goal", action="status")
        await graph("dog_validate")
        await graph("dog_create")
        await goal("create", outcome="Be quick", gate="g.dog.yaml")
        run = {"run_id": (await graph("dog_run"))["runId"]}
        await call("dog_wait, for a cold run", "dog_wait", timeout=3600, **run)
        for tool in ("dog_wait", "dog_status", "dog_cancel"):
            report = await call(tool, tool, **run)
            assert report["state"] == "failure"
        report = await call("dog_status, in full", "dog_status", full=True, **run)
        more = {"after": report.get("after"), "full": True}
        await call("dog_status, next page", "dog_status", **more, **run)
        first = await graph("dog_brief", "open.dog.yaml")
        await call("dog_brief, next page", "dog_brief", graph="open.dog.yaml", after=first["after"])
        brief = first["briefs"][0]
        answer = {"anchor": brief["anchor"], "summary": "It does.", "verdict": "pass"}
        await graph("dog_settle", "open.dog.yaml", goal=brief["goal"], by="a-model", answer=answer)
        await goal("sync")
        tasks = Path((await goal("status", ", in full", full=True))["folder"], "tasks")
        for number in range(goals // 2 - goals // 10):
            task = {"id": f"t{number}", "title": f"Task {number}", "summary": "Words. " * 20}
            (tasks / f"t{number}.json").write_text(json.dumps(task))
        assert (await goal("status"))["taskCounts"]["pending"] == goals // 2
        await goal("plan", plan="Mend the pages.")
        await goal("report", expected_version=0, progress="baseline", summary="Nothing yet")
        await goal("task_add", task_id="new", title="New", depends_on=["t1"])
        await goal("task_update", task_id="new", expected_version=1, status="in_progress")
        await goal("task_get", task_id="new")
        await goal("task_get", ", mistyped", task_id="t1x", refused=True)
        await goal("task_list")
        await goal("grant", tasks=["new"], assignee="worker")
        await goal("wait", tasks=["new"])
        await goal("activate")
        await goal("complete", ", refused", summary="Done", refused=True)
        await goal("history")
    return figures


def cell(seconds, cpu, characters):
    return f"{seconds:.3f} s, {cpu:.2f} s CPU, {characters / 1000:,.1f} kB"


def main():
    sizes, columns = [*map(int, sys.argv[1:])] or SIZES, []
    for goals in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_project(Path(folder), goals)
            columns.append(asyncio.run(session(Path(folder), goals)))
    head = ["call", *(f"{goals:,} goals, {goals // 2:,} tasks" for goals in sizes)]
    rows = [[name, *(cell(*column[name]) for column in columns)] for name in columns[0]]
    largest = max(size for column in columns for _, _, size in column.values())
    print(markdown(head, rows))
    print(f"largest result: {largest:,} characters (target: at most {MOST_CHARACTERS:,})")
    return largest > MOST_CHARACTERS


if __name__ == "__main__":
    sys.exit(main())
