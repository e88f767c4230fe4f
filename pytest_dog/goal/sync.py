"""Keeping one task for each goal that blocks the gate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256

from msgspec.structs import replace

from pytest_dog.core.record import RunRecord
from pytest_dog.goal import gate, lifecycle, tasks, wording
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.owner import Owner, Transaction
from pytest_dog.goal.records import Blocker, Synced, Task, TaskStatus

#: Starts each line of a task's evidence that the gate gave. All other lines are left alone.
MARK = "gate: "
#: No id that `task_id` makes starts so.
_SHARED_ERROR = "gate-error@"
_TITLE = "Pass the gate's goal "


def sync(owner: Owner) -> Synced:
    goal = owner.required()
    lifecycle.check_unfinished(goal)
    run = gate.run(owner.project, lifecycle.gate_of(goal).graph, gate.run_options(owner))
    with owner.change(goal.id) as change:
        gate.record(change.goal, gate.result_of(run))
        synced = update_tasks(change, run)
    synced.needs = needs_of(gate.refresh(owner)[0])
    return synced


def update_tasks(change: Transaction, run: RunRecord) -> Synced:
    result = gate.result_of(run)
    found = change.folder.read_tasks()
    known = {task.id: task for task in found.tasks}
    unreadable = set(change.folder.task_ids()) - set(known)
    synced = Synced(result, damaged=found.damaged)
    written = []
    wanted = {task.id: task for task in _wanted(result.blockers)}
    for name, new in wanted.items():
        old = known.get(name)
        task = _blocking(old, new) if old else new
        if old is None and name not in unreadable:
            written.append(task)
            synced.added.append(name)
        elif old is not None and task != old:
            written.append(replace(task, version=old.version + 1))
            synced.updated.append(name)
    for task in _closed(run, [task for task in found.tasks if task.id not in wanted]):
        written.append(replace(task, version=task.version + 1))
        synced.closed.append(task.id)
    tasks.write(change, written)
    return synced


def _wanted(blockers: list[Blocker]) -> Iterator[Task]:
    """A task for each blocker, but one for all that have the same error, such as no judge."""
    alike = defaultdict(list)
    for blocker in blockers:
        alike[blocker.evidence[0] if blocker.state == "error" else (blocker.goal,)].append(blocker)
    for first, *others in alike.values():
        evidence = [MARK + line for line in first.evidence]
        if others:
            name = _SHARED_ERROR + sha256(first.evidence[0].encode()).hexdigest()[:8]
            evidence.append(f"{MARK}it stops {wording.names([it.goal for it in (first, *others)])}")
            yield Task(name, "Mend an error that stops several goals", evidence=evidence)
        else:
            yield Task(task_id(first.goal), _TITLE + first.goal, evidence=evidence)


def task_id(goal_id: str) -> str:
    """A file name that differs for every goal, also where file names ignore case."""
    plain = re.sub(r"[^a-z0-9._-]+", "-", goal_id.lower())[:80].strip("-")
    if plain == goal_id:
        return f"gate-{plain}"
    return f"gate-{plain}-{sha256(goal_id.encode()).hexdigest()[:8]}"


def _blocking(task: Task, wanted: Task) -> Task:
    if task.status == "cancelled":
        return task
    status = "pending" if task.status == "completed" else task.status
    return replace(task, status=status, evidence=[*wanted.evidence, *_own_evidence(task)])


def _closed(graph: RunRecord, others: list[Task]) -> list[Task]:
    """The gate's open tasks among `others` that this run shows to be done with."""
    goals = {task_id(name): settled for name, settled in graph.goals.items()}
    closed = []
    for task in others:
        if not (_is_the_gates(task) and task.open):
            continue
        settled = goals.get(task.id)
        if settled is None and task.id.startswith(_SHARED_ERROR):
            closed.append(_ended(task, "completed", "this error no longer stops several goals"))
        elif settled is None and graph.complete:
            closed.append(_ended(task, "cancelled", "this goal is no longer in the graph"))
        elif settled and not settled.blocking and (graph.passed or settled.state == "success"):
            closed.append(_ended(task, "completed", f"no longer blocks ({settled.state})"))
    return closed


def _is_the_gates(task: Task) -> bool:
    """An agent may have replaced its evidence, or its title."""
    is_marked = task.title.startswith(_TITLE) or any(it.startswith(MARK) for it in task.evidence)
    return task.id.startswith(_SHARED_ERROR) or (task.id.startswith("gate-") and is_marked)


def _ended(task: Task, status: TaskStatus, why: str) -> Task:
    return replace(task, status=status, evidence=[MARK + why, *_own_evidence(task)])


def _own_evidence(task: Task) -> list[str]:
    return [line for line in task.evidence if not line.startswith(MARK)]
