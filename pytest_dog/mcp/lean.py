"""Results with only what a model acts on. `full` gets the commands' own JSON."""

from collections import Counter, defaultdict
from typing import Any

import msgspec

from pytest_dog.goal import wording
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import AgentGoal, Status, Task

Json = dict[str, Any]

_OF_A_GOAL = ("state", "origin", "role", "instruction", "script", "evidence", "gaps")


def lean(record: object) -> Any:
    """JSON without its empty fields. An empty `fix` says something, and `data` is a script's."""
    match content := msgspec.to_builtins(record):
        case list() | tuple():
            return [*map(lean, content)]
        case dict():
            fields = {k: v if k == "data" else lean(v) for k, v in content.items()}
            return {
                key: value
                for key, value in fields.items()
                if value not in (None, "", [], (), {}) or (key == "fix" and value == "")
            }
    return content


def _only(content: Json, *keys: str) -> Json:
    return {key: content[key] for key in keys if key in content}


def run_report(report: Json) -> Json:
    """Only the goals that there is something to do about. Goals with one error share it."""
    graphs = []
    for run in report["graphs"]:
        goals, errors = {}, defaultdict(list)
        for id, goal in run["goals"].items():
            if goal["error"]:
                errors[goal["error"]].append(id)
            elif goal["origin"] or (
                goal["verdict"] and goal["state"] in ("failure", "needs_human")
            ):
                says_more = goal["provisional"] or not goal["verdict"]
                why = _only(goal, "reason") if says_more else {}
                goals[id] = lean(_only(goal, *_OF_A_GOAL) | why)
        rest = {
            "errors": [{"error": error, "goalIds": ids} for error, ids in errors.items()],
            "gaps": len({gap for goal in run["goals"].values() for gap in goal["gaps"]}) or None,
            "goalCounts": Counter(goal["state"] for goal in run["goals"].values()),
        }
        shown = _only(run, "path", "state", "passed", "complete", "error", "notices")
        graphs.append(lean(shown | rest) | {"goals": goals})
    return dict(lean(_only(report, "runId", "state", "passed", "unchanged"))) | {"graphs": graphs}


def passes_counted(batch: Json) -> Json:
    """What `dog settle` says of a batch, with only the goals that did not pass named."""
    others = [it for it in batch["settled"] if it["verdict"] != "pass"]
    return batch | {"settled": others, "passCount": len(batch["settled"]) - len(others)}


def state(goal: AgentGoal) -> Json:
    """Where a goal stands after a change."""
    fields = {"id": goal.id, "state": goal.state, "wait": goal.wait, "needs": needs_of(goal)}
    account = wording.account_lines(goal) if goal.finished else None
    passed = goal.gate.last if goal.gate and goal.state == "completed" else None
    return dict(lean(fields | {"runId": passed and passed.run_id, "account": account}))


def terms(goal: AgentGoal) -> Json:
    gate = goal.gate and {"graph": goal.gate.graph, "note": wording.recorded_line(goal)}
    fields = {"gate": gate, "checks": goal.checks, "budget": wording.budget_line(goal)}
    return state(goal) | dict(lean(fields))


def status(it: Status) -> Json:
    whole = lean(it)
    shown = terms(it) | _only(whole, "outcome", "criteria", "answers", "summary", "hasPlan")
    if it.gate and it.gate.last:
        shown["gate"]["last"] = whole["gate"]["last"]
    more = {
        "account": wording.account_lines(it),
        "taskCounts": {status: count for status, count in it.task_counts.items() if count},
        "openTasks": [*map(task_outline, it.open_tasks)],
    }
    return shown | dict(lean(more)) | _only(whole, "reportVersion", "lastReport", "damaged")


def task_outline(task: Task) -> Json:
    """A blocked task keeps its summary, which says what it needs."""
    keys = ("id", "title", "status", "version", "assignee", "dependsOn")
    return _only(lean(task), *keys, *["summary"] * (task.status == "blocked"))


def task_receipt(task: Task) -> Json:
    return {"id": task.id, "status": task.status, "version": task.version}
