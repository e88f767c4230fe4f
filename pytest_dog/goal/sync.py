"""Keeping one task for each goal that blocks the gate."""

import re
from hashlib import sha256

from msgspec.structs import replace

from pytest_dog.core.record import RunRecord
from pytest_dog.goal import gate, lifecycle, tasks
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import Blocker, Synced, Task

#: Starts each line of a task's evidence that the gate gave. All other lines are left alone.
MARK = "gate: "


def sync(owner: Owner) -> Synced:
    goal = owner.required()
    lifecycle.check_unfinished(goal)
    graph = gate.run(owner.project, lifecycle.gate_of(goal))
    result = gate.result_of(graph)
    with owner.change(goal.id) as change:
        gate.record(change.goal, result)
        found = change.folder.read_tasks()
        known = {task.id: task for task in found.tasks}
        unreadable = set(change.folder.task_ids()) - set(known)
        synced = Synced(result, damaged=found.damaged)
        written = []
        blockers = {task_id(blocker.goal): blocker for blocker in result.blockers}
        for name, blocker in blockers.items():
            old = known.get(name)
            task = _blocking(old or Task(name, f"Pass the gate's goal {blocker.goal}"), blocker)
            if old is None and name not in unreadable:
                written.append(task)
                synced.added.append(name)
            elif old is not None and task != old:
                written.append(replace(task, version=old.version + 1))
                synced.updated.append(name)
        for task in _closed(graph, [task for task in found.tasks if task.id not in blockers]):
            written.append(replace(task, version=task.version + 1))
            synced.closed.append(task.id)
        tasks.write(change, written)
    return synced


def task_id(goal_id: str) -> str:
    """A file name that differs for every goal, also where file names ignore case."""
    plain = re.sub(r"[^a-z0-9._-]+", "-", goal_id.lower())[:80].strip("-")
    if plain == goal_id:
        return f"gate-{plain}"
    return f"gate-{plain}-{sha256(goal_id.encode()).hexdigest()[:8]}"


def _blocking(task: Task, blocker: Blocker) -> Task:
    if task.status == "cancelled":
        return task
    status = "pending" if task.status == "completed" else task.status
    return replace(task, status=status, evidence=_evidence(task, blocker.evidence))


def _closed(graph: RunRecord, others: list[Task]) -> list[Task]:
    """The gate's open tasks among `others` that this run shows to be done with."""
    goals = {task_id(name): settled for name, settled in graph.goals.items()}
    closed = []
    for task in others:
        ours = task.id.startswith("gate-") and any(it.startswith(MARK) for it in task.evidence)
        if not (ours and task.open):
            continue
        settled = goals.get(task.id)
        if settled is None and graph.complete:
            evidence = _evidence(task, ["this goal is no longer in the graph"])
            closed.append(replace(task, status="cancelled", evidence=evidence))
        elif settled and not settled.blocking and (graph.passed or settled.state == "success"):
            evidence = _evidence(task, [f"no longer blocks ({settled.state})"])
            closed.append(replace(task, status="completed", evidence=evidence))
    return closed


def _evidence(task: Task, lines: list[str]) -> list[str]:
    own = [line for line in task.evidence if not line.startswith(MARK)]
    return [*(MARK + line for line in lines), *own]
