"""A run or a revision as the page first shows it: a little about every goal, and the findings."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.record import GoalOutline, GoalRecord, RunRecord
from pytest_dog.core.verdict import UNTOUCHED, Finding, Usage
from pytest_dog.engine.describing import outline_of
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.reports.findings import KINDS, Kind, ranked_findings
from pytest_dog.reports.next_steps import NextStep, next_steps
from pytest_dog.reports.phrases import (
    INCOMPLETE,
    NARROWED,
    REUSED,
    ROLE_WORDS,
    excuse,
    fails_without_blocking,
    usage_words,
)
from pytest_dog.reports.session import SessionRecord, gaps, waivers
from pytest_dog.store.ledger import Event
from pytest_dog.viewer.history import GoalChange, LastRecords
from pytest_dog.viewer.redaction import first_line, reason_of, redacted_finding, shortened
from pytest_dog.viewer.states import RunSummary, goal_state, summary_of

_LONGEST_REASON = 240
_ROLES = ROLE_WORDS | {"tolerable": "tolerable"}
_AFTER_EVENT = {"requeued": "queued", "throttled": "running"}


class Node(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    """One goal, with only what its box needs. The rest is fetched when it is selected."""

    id: str
    #: One of `PAGE_STATES`.
    state: str
    title: str | None = None
    rule: str | None = None
    children: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    #: How it counts in its parent, or why it is not held against the gate.
    role: str | None = None
    #: For a copy that `each` made, the id as written.
    name: str | None = None
    target: str | None = None
    #: Where its verdict came from, unless it was given in this run.
    source: str | None = None
    blocking: bool = False
    origin: bool = False
    #: Whether it did not pass, and yet does not block.
    excused: bool = False
    #: What to say of it if some of it was not run.
    narrowed: str | None = None
    reason: str = ""
    #: In seconds since the epoch.
    queued: float | None = None
    started: float | None = None
    #: How long its verifier took, as pytest reports it. None until it has settled.
    seconds: float | None = None


class ListedFinding(Struct, frozen=True, gc=False):
    """A row of the list of findings."""

    goal: str
    kind: Kind
    finding: Finding


class GraphView(Struct, frozen=True, kw_only=True):
    """A run of a graph or, if `run` is None, a revision of it."""

    title: str
    path: str
    digest: str
    #: Children come before their parents.
    nodes: list[Node]
    run: RunSummary | None = None
    notes: list[str] = []
    steps: list[NextStep] = []
    #: By file, with the files first that have something to mend.
    findings: list[ListedFinding] = []
    #: Sentences that count the findings and the gaps.
    counts: list[str] = []
    mended: list[Finding] = []
    waivers: list[str] = []
    gaps: list[str] = []
    spent: str = ""
    #: None if no goal has an earlier record.
    changes: list[GoalChange] | None = None
    #: Whether the graph was edited since one of those records.
    edited: bool = False


def run_view(
    run: RunRecord,
    outline: Collection[GoalOutline | GoalRecord],
    events: Iterable[Event],
    last: LastRecords | None,
    options: Sequence[str],
    path: Callable[[str], str] = str,
) -> GraphView:
    """`run` holds the goals that have settled, and `outline` all. The last two spell commands."""
    # The ledger gives them in the order that they settled in, which differs from run to run.
    run = replace(
        run, goals={each.id: run.goals[each.id] for each in outline if each.id in run.goals}
    )
    steps = by_goal(events)
    session = SessionRecord.of_run(run, options)
    goals = run.goals.values()
    return GraphView(
        title=run.title or run.id,
        path=run.path,
        digest=run.digest,
        nodes=[_node(place, run, steps[place.id]) for place in outline],
        run=summary_of(run),
        notes=session.errors() if run.invalid else [*_notes(run), *session.notices()],
        steps=[] if run.state == "running" else list(next_steps(session, path)),
        findings=_by_file(run),
        counts=[*session.findings_counted(), *session.gaps_counted()],
        mended=[redacted_finding(finding) for goal in goals for finding in goal.mended],
        waivers=list(waivers([run])),
        gaps=gaps([run]),
        spent=spending(sum((goal.usage for goal in goals), Usage())),
        changes=list(last.changes(run)) if last else None,
        edited=bool(last and last.were_of_another_revision(run)),
    )


def revision_view(digest: str, graph: Graph) -> GraphView:
    outline = outline_of({goal.id: goal for goal in graph.bottom_up()}, graph)
    return GraphView(
        title=graph.title or graph.id,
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


def _by_file(run: RunRecord) -> list[ListedFinding]:
    files: dict[str, list[ListedFinding]] = defaultdict(list)
    found = ranked_findings([run])
    named = {each.finding.file for each in found}
    for each in found:
        goal = each.goal
        # A goal without findings is listed by its reason, which may hold what a script printed.
        finding = each.finding if goal.evidence.findings else Finding(reason_of(goal))
        file = finding.file or _file_of(goal, named)
        label = finding.label if finding.label == UNTOUCHED else None
        finding = redacted_finding(replace(finding, file=file, label=label))
        files[file].append(ListedFinding(goal.id, each.kind, finding))
    for rows in files.values():
        rows.sort(key=lambda row: (KINDS.index(row.kind), row.finding.line or 0))
    ordered = sorted(files, key=lambda file: (KINDS.index(files[file][0].kind), file))
    return [row for file in ordered for row in files[file]]


def _file_of(goal: GoalRecord, named: Container[str | None]) -> str:
    """A target is written from its graph's folder. If findings name that file, it joins them."""
    target = (goal.target or "").partition("#")[0]
    path = posixpath.normpath(posixpath.join(posixpath.dirname(goal.file), target))
    return path if path in named else goal.target or goal.file


def _placed(place: GoalOutline | GoalRecord, state: str) -> Node:
    name = written_id(place.id)
    return Node(
        place.id,
        state,
        place.title,
        place.rule,
        place.children,
        place.depends_on,
        role=_ROLES.get(place.role or ""),
        name=None if name == place.id else name,
    )


def _node(place: GoalOutline | GoalRecord, run: RunRecord, events: list[Event]) -> Node:
    first = {event.kind: event.at for event in reversed(events)}
    latest = _AFTER_EVENT.get(events[-1].kind, events[-1].kind) if events else "waiting"
    node = _placed(place, latest if run.state == "running" else "cancelled")
    if (goal := run.goals.get(place.id)) is None:
        return replace(node, queued=first.get("queued"), started=first.get("running"))
    return replace(
        node,
        state=goal_state(goal),
        role=_role(goal),
        target=goal.target,
        source=REUSED.get(goal.source or ""),
        blocking=goal.blocking,
        origin=goal.origin,
        excused=fails_without_blocking(goal) and not goal.known,
        narrowed=NARROWED if goal.narrowed else None,
        reason=shortened(reason_of(goal), _LONGEST_REASON),
        queued=first.get("queued"),
        started=goal.started,
        seconds=goal.seconds if goal.started else None,
    )


def _role(goal: GoalRecord) -> str | None:
    if fails_without_blocking(goal):
        return None if goal.known else excuse(goal)  # Its state already says "known".
    return ROLE_WORDS[goal.role] if goal.role in ("soft", "substitute") else None
