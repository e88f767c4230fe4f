"""A run or a revision as the page draws it: a little about every goal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.record import GoalOutline, GoalRecord, RunRecord
from pytest_dog.core.state import RANK, passes
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Usage
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import outline_of
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.reports.phrases import (
    INCOMPLETE,
    ROLE_WORDS,
    excuse,
    exit_words,
    state_word,
    usage_words,
)
from pytest_dog.store.ledger import Event
from pytest_dog.viewer.redaction import first_line, reason_of

_LONGEST_REASON = 240
_SOURCES = {"store": "inherited", "plugin": "inherited", "lock": "recorded", "review": "reviewed"}
_ROLES = ROLE_WORDS | {"tolerable": "tolerable"}
_AFTER_EVENT = {"requeued": "queued", "throttled": "running"}
_SETTLED = [state for state in sorted(RANK, key=RANK.__getitem__) if state != "cancelled"]

#: What a node can be, with those first that most need a reader. A revision's are `written`.
NODE_STATES = (
    "error",
    *(state for state in _SETTLED if not passes(state)),
    *("cancelled", "running", "answered", "queued", "waiting"),
    *filter(passes, _SETTLED),
    "written",
)


class Node(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    """One goal, with only what its box needs. The rest is fetched when it is selected."""

    id: str
    #: One of `NODE_STATES`.
    state: str
    title: str | None = None
    rule: str | None = None
    children: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    #: How it counts in its parent, or why it is not held against the gate.
    role: str | None = None
    #: For a copy that `each` made, the id as written.
    name: str | None = None
    #: Where its verdict came from, unless it was given in this run.
    source: str | None = None
    blocking: bool = False
    origin: bool = False
    #: Whether `--dog-changed` left out some of it.
    narrowed: bool = False
    reason: str = ""
    #: In seconds since the epoch.
    queued: float | None = None
    started: float | None = None
    ended: float | None = None


class RunSummary(Struct, frozen=True):
    """A run in a list."""

    id: str
    path: str
    digest: str
    #: The one of `NODE_STATES` whose colour and mark it gets.
    state: str
    answer: str
    started: str
    finished: str | None


class GoalChange(Struct, frozen=True):
    """A goal that differs from the run before. A side is None if the goal was not in that run."""

    id: str
    before: str | None
    after: str | None
    #: The parts of its anchor that differ.
    parts: tuple[str, ...] = ()


class GraphView(Struct, frozen=True, kw_only=True):
    """A run of a graph or, if `run` is None, a revision of it."""

    title: str
    path: str
    digest: str
    #: Children come before their parents.
    nodes: list[Node]
    run: RunSummary | None = None
    notes: list[str] = []
    spent: str = ""
    previous: RunSummary | None = None
    changes: list[GoalChange] = []


def summary_of(run: RunRecord) -> RunSummary:
    """A run at `needs_human` must come with its goals, which tell an error from a doubt."""
    if run.state in ("running", "cancelled"):
        state, answer = str(run.state), str(run.state)
    else:
        code = gate_answer([run])
        state = "failure" if code == ExitCode.FAILED else run.state
        answer = exit_words(code)
    return RunSummary(run.run_id, run.path, run.digest, state, answer, run.started, run.finished)


def run_view(
    run: RunRecord,
    outline: Sequence[GoalOutline],
    events: Iterable[Event],
    previous: RunRecord | None,
) -> GraphView:
    """`run` holds the goals that have settled, and `outline` all of them."""
    steps = by_goal(events)
    return GraphView(
        title=one_line(run.title or run.id),
        path=run.path,
        digest=run.digest,
        nodes=[_node(place, run, steps[place.id]) for place in outline],
        run=summary_of(run),
        notes=list(_notes(run)),
        spent=spending(sum((goal.usage for goal in run.goals.values()), Usage())),
        previous=summary_of(previous) if previous else None,
        changes=list(_changes(previous, run)) if previous else [],
    )


def revision_view(digest: str, graph: Graph) -> GraphView:
    outline = outline_of({goal.id: goal for goal in graph.bottom_up()}, graph)
    return GraphView(
        title=one_line(graph.title or graph.id),
        path=graph.path,
        digest=digest,
        nodes=[_placed(place, "written") for place in outline],
        notes=list(graph.warnings),
    )


def by_goal(events: Iterable[Event]) -> defaultdict[str, list[Event]]:
    steps = defaultdict(list)
    for event in events:
        steps[event.goal].append(event)
    return steps


def spending(usage: Usage) -> str:
    return usage_words(usage) if usage.requests else ""


def _notes(run: RunRecord) -> Iterator[str]:
    if run.error:
        yield first_line(run.error)
    if run.state != "running" and not run.complete:
        yield INCOMPLETE


def _placed(place: GoalOutline, state: str) -> Node:
    title, role = place.title and one_line(place.title), _ROLES.get(place.role or "")
    node = Node(place.id, state, title, place.rule, place.children, place.depends_on, role)
    name = written_id(place.id)
    return node if name == place.id else replace(node, name=name)


def _node(place: GoalOutline, run: RunRecord, events: list[Event]) -> Node:
    first = {event.kind: event.at for event in reversed(events)}
    latest = _AFTER_EVENT.get(events[-1].kind, events[-1].kind) if events else "waiting"
    node = replace(
        _placed(place, latest if run.state == "running" else "cancelled"),
        queued=first.get("queued"),
        started=first.get("running"),
        ended=next((event.at for event in reversed(events) if event.kind == "answered"), None),
    )
    if (goal := run.goals.get(place.id)) is None:
        return node
    return replace(
        node,
        state=state_word(goal),
        role=_role_word(goal),
        source=_SOURCES.get(goal.source or ""),
        blocking=goal.blocking,
        origin=goal.origin,
        narrowed=goal.narrowed,
        reason=one_line(reason_of(goal), _LONGEST_REASON),
    )


def _role_word(goal: GoalRecord) -> str | None:
    if goal.state not in ("failure", "needs_human") or goal.blocking:
        return _ROLES[goal.role] if goal.role in ("soft", "substitute") else None
    return "degraded" if goal.role == "degrade" and not goal.known else excuse(goal)


def _changes(before: RunRecord, after: RunRecord) -> Iterator[GoalChange]:
    for id, goal in after.goals.items():
        if (old := before.goals.get(id)) is None:
            if before.complete:
                yield GoalChange(id, None, state_word(goal))
            continue
        differs = old.anchor != goal.anchor
        parts = changed_parts(old.anchor, goal.anchor) if goal.anchor and differs else ()
        if parts or state_word(old) != state_word(goal):
            yield GoalChange(id, state_word(old), state_word(goal), parts)
    if after.complete:
        gone = (old for id, old in before.goals.items() if id not in after.goals)
        yield from (GoalChange(old.id, state_word(old), None) for old in gone)
