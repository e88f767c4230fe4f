"""Runs as text for a terminal."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from pytest_dog.core.answer import ExitCode
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.text import counted, one_line
from pytest_dog.core.verdict import Finding
from pytest_dog.reports.findings import is_excused, ranked_findings, unexcused_first
from pytest_dog.reports.next_steps import next_steps
from pytest_dog.reports.phrases import (
    INCOMPLETE,
    NARROWED,
    changed_words,
    excuse,
    fails_without_blocking,
    finding_lines,
    goal_facts,
    indented,
    lookup_words,
    path_from,
    provenance,
    same_error,
    state_word,
)
from pytest_dog.reports.session import SessionRecord, waivers

#: Gives text in one of these styles: red, green, yellow, purple, bold, light.
Paint = Callable[[str, str], str]
#: Where the evidence of blocking goals is: in pytest's sections above, in the tree, or below it.
Layout = Literal["above", "within", "below"]

_SMALL_GRAPH = 24
_MOST_ROWS = 100
_MOST_PLACES = 5
_WIDEST_LABEL = 80
# The facts that a writer does not need in order to mend a finding.
_FOR_EXPLAIN = ("context", "verdict", "looked up", "path")
_COLOURS = {"success": "green", "partial": "yellow", "needs_human": "purple", "cancelled": "yellow"}
_ANSWER_COLOURS = {ExitCode.PASSED: "green", ExitCode.NEEDS_PERSON: "purple"}


class Terminal:
    """Formats records as lines of text, and prints nothing.

    Paths are relative to `cwd`, which is where an editor or a click will look for them.
    """

    def __init__(
        self, root: Path, cwd: Path, paint: Paint = lambda text, _: text, columns: int = 200
    ) -> None:
        self._paint = paint
        self._columns = columns
        self._path: Callable[[str], str] = (
            str if root == cwd else cache(lambda name: path_from(cwd, root / name))
        )

    def summary(
        self, session: SessionRecord, layout: Layout, *, verbose: bool, most: int | None
    ) -> Iterator[str]:
        """The end of pytest's output: trees, errors, advice, and a last line with the answer."""
        for run in session.runs:
            yield from self.tree(run, layout, verbose=verbose)
            yield ""
        if layout == "below":
            yield from self.failures(session.runs, most)
        of_goals = {goal.error for run in session.runs for goal in run.origins()}
        for problem in session.errors() if layout == "within" else session.problems:
            if problem not in of_goals:
                yield self._paint(f"error: {indented(problem)}", "red")
        yield from (self._paint(one_line(line), "yellow") for line in session.nothing_changed())
        if layout != "below":
            yield from (self._paint(one_line(error), "red") for error in session.goal_errors())
        yield from self.advice(session)
        if session.runs or session.invalid:
            colour = _ANSWER_COLOURS.get(session.answer, "red")
            yield f"{self._paint(session.heading, colour)}: {session.account()}"
        elif session.problems or session.usage.requests:
            yield session.account()

    def advice(self, session: SessionRecord, *, committing: bool = False) -> Iterator[str]:
        """What goes before a last line: notices, findings counted, and the next commands."""
        yield from (self._paint(one_line(notice), "yellow") for notice in session.notices())
        yield from session.findings_counted()
        yield from waivers(session.runs)
        for step in next_steps(session, self._path, committing=committing):
            yield self._paint(str(step), "bold")

    def failures(self, runs: Sequence[RunRecord], most: int | None = None) -> Iterator[str]:
        """What a writer has to mend, goal by goal. Each error is given once, and last."""
        blocking = (each for each in ranked_findings(runs) if each.weight == "blocking")
        origins = list({(each.run.path, each.goal.id): each.goal for each in blocking}.items())
        errors = Counter(goal.error for run in runs for goal in run.origins() if goal.error)
        for (path, id), goal in sorted(origins[:most], key=lambda each: bool(each[1].error)):
            heading = one_line(f"{state_word(goal).upper()} {self._path(path)}::{id}")
            if goal.error and (others := errors[goal.error] - 1):
                heading += f" and {counted(others, 'more goal')}"
            is_placed = any(each.file for each in goal.evidence.findings)
            left_out = {*_FOR_EXPLAIN, *["target"] * is_placed}
            facts = [fact for fact in self._facts(goal, _MOST_PLACES) if fact[0] not in left_out]
            yield self._paint(heading, _COLOURS.get(state_word(goal), "red"))
            yield from (*self._reason(goal), *self._found(goal))
            yield from (self._paint(_fact_line(*fact), "light") for fact in facts)
            yield ""
        if most and len(origins) > most:
            more = len(origins) - most
            rest = f"{counted(more, 'more goal')} {'blocks' if more == 1 else 'block'}"
            yield f"{rest}. `dog status -v` lists them."

    def failure(self, goal: GoalRecord) -> str:
        """Why a goal blocks: in full where the reason starts, and in one line above that."""
        return self.evidence(goal, brief=True) if goal.origin else one_line(goal.reason)

    def evidence(self, goal: GoalRecord, *, brief: bool = False) -> str:
        """A goal's reason, findings and facts, whatever its state. `brief` cuts long lists."""
        facts = [_fact_line(*fact) for fact in self._facts(goal, _MOST_PLACES if brief else None)]
        parts = (self._reason(goal), self._found(goal), facts)
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def tree(self, run: RunRecord, layout: Layout, *, verbose: bool = False) -> Iterator[str]:
        """A run's goals, with the findings that are shown nowhere else."""
        title = f"  {one_line(run.title)}" if run.title else ""
        yield self._paint(one_line(self._path(run.path)), "bold") + title
        everything = verbose or len(run.goals) <= _SMALL_GRAPH
        rows = list(_rows(run, everything))
        shown = rows if verbose else rows[:_MOST_ROWS]
        is_cut = len(rows) > len(shown)
        # A few long ids must not push every row past the edge of the screen.
        widest = min(_WIDEST_LABEL, self._columns // 2)
        lengths = (len(branch + _label(goal)) for branch, _, goal in shown)
        width = max((length for length in lengths if length <= widest), default=0)
        first_with_error: dict[str, str] = {}
        for branch, stem, goal in shown:
            yield self._row(f"{branch}{_label(goal)}".ljust(width), goal, verbose)
            if layout == "below" and (goal.origin or (goal.known and not verbose)):
                details = []
            elif goal.origin and layout == "above":
                new = [each for each in goal.evidence.findings if not is_excused(each)]
                details = self._places(new, self._columns - len(stem) - 2)
            elif goal.origin and goal.error:
                first = first_with_error.setdefault(goal.error, goal.id)
                said = indented(goal.reason, "") if first == goal.id else same_error(first)
                details = said.split("\n")
            else:
                # In a tree that is cut short, only blocking goals get room for findings.
                details = self._notes(goal, verbose) if goal.origin or not is_cut else []
            if verbose:
                details += (one_line(f"not shown: {gap}") for gap in goal.gaps)
                details += self._findings([replace(each, label="mended") for each in goal.mended])
            yield from (f"{stem}  {line}" for line in details)
        if hidden := len(run.goals) - len(shown):
            cut = [goal for *_, goal in rows[len(shown) :]]
            yield self._paint(f"{hidden:,} more {_hidden_words(run, cut)} (-v shows all)", "light")
            yield from _credits(run)
        if not run.complete:
            yield self._paint(INCOMPLETE, "yellow")

    def _reason(self, goal: GoalRecord) -> list[str]:
        reason, summary = goal.reason or "The goals under it passed.", goal.evidence.summary
        return [indented(reason), *[one_line(summary)] * (summary not in goal.reason)]

    def _found(self, goal: GoalRecord) -> list[str]:
        evidence = goal.evidence
        if evidence.data is not None and not (evidence.summary or evidence.findings):
            return [one_line(msgspec.json.encode(evidence.data).decode(), 2000)]
        return self._findings(unexcused_first(evidence))

    def _facts(self, goal: GoalRecord, most: int | None) -> list[tuple[str, str]]:
        facts = [*goal_facts(goal, most), ("goal", f"{self._path(goal.file)}:{goal.line}")]
        return facts + [("path", " > ".join((*reversed(goal.trail), goal.id)))] * bool(goal.trail)

    def _row(self, label: str, goal: GoalRecord, verbose: bool) -> str:
        word = state_word(goal)
        colour = _COLOURS.get(word, "red") if goal.blocking or goal.passed else "yellow"
        tags = self._paint(", ".join(_tags(goal, verbose)), "light")
        return f"{label}  {self._paint(word.ljust(11), colour)}  {tags}".rstrip()

    def _places(self, findings: Sequence[Finding], room: int) -> list[str]:
        """The first few, in lines of at most `room`. None is broken, so each can be clicked."""
        places = list(dict.fromkeys(filter(None, map(self._place, findings))))
        lines: list[str] = []
        for place in map(one_line, places[:_MOST_PLACES]):
            if lines and len(f"{lines[-1]}, {place}") <= room:
                lines[-1] += f", {place}"
            else:
                lines.append(place)
        if len(places) > _MOST_PLACES:
            more = f"and {len(places) - _MOST_PLACES:,} more"
            lines[-1:] = [both] if len(both := f"{lines[-1]} {more}") <= room else [lines[-1], more]
        return lines

    def _notes(self, goal: GoalRecord, verbose: bool) -> list[str]:
        if not (goal.origin or goal.verdict in ("fail", "inconclusive")):
            return []
        findings = unexcused_first(goal.evidence)
        shown = findings if verbose or goal.origin else findings[:_MOST_PLACES]
        lines = self._findings(shown) or [one_line(goal.reason)]
        if more := len(findings) - len(shown):
            lines.append(f"and {counted(more, 'more finding')} (-v shows all)")
        return lines

    def _findings(self, findings: Sequence[Finding]) -> list[str]:
        return [line for each in findings for line in finding_lines(each, self._place(each))]

    def _place(self, finding: Finding) -> str:
        return replace(finding, file=finding.file and self._path(finding.file)).place


def _fact_line(name: str, value: str) -> str:
    return f"{name + ':':13}{one_line(value)}"


def _rows(run: RunRecord, everything: bool) -> Iterator[tuple[str, str, GoalRecord]]:
    """Each goal once, with the tree's prefix for its own line and for the lines under it."""
    wanted: set[str] = set()
    for goal in run.goals.values():
        if everything or _stands_out(goal) or not wanted.isdisjoint(goal.children):
            wanted.add(goal.id)
    seen: set[str] = set()

    def visit(id: str, branch: str, stem: str) -> Iterator[tuple[str, str, GoalRecord]]:
        goal = run.goals[id]
        children = [child for child in goal.children if child in wanted and child not in seen]
        seen.update(children)
        if not everything:
            children.sort(key=lambda child: not run.goals[child].blocking)
        yield branch, stem + ("│ " if children else "  "), goal
        for index, child in enumerate(children, 1):
            last = index == len(children)
            yield from visit(
                child, stem + ("└─ " if last else "├─ "), stem + ("   " if last else "│  ")
            )

    contained = {child for goal in run.goals.values() for child in goal.children}
    outermost = [id for id in run.goals if id not in contained]
    for id in [id for id in outermost if id in wanted] or outermost[:1]:
        yield from visit(id, "", "")


def _stands_out(goal: GoalRecord) -> bool:
    """Known failures are only counted, or hundreds of them would bury a new one."""
    if goal.blocking:
        return True
    return (
        not goal.known and goal.state != "success" and (goal.verdict == "fail" or not goal.passed)
    )


def _hidden_words(run: RunRecord, cut: Sequence[GoalRecord]) -> str:
    """`cut` holds the goals that stand out, and for which the tree had no room."""
    if blocking := sum(goal.blocking for goal in cut):
        return f"goals, {blocking:,} of them blocking"
    has_known = any(goal.known for goal in run.goals.values())
    return "goals" if cut else "goals that passed" + " or are known to fail" * has_known


def _label(goal: GoalRecord) -> str:
    return one_line(goal.id + (f" ({goal.rule})" if goal.rule not in (None, "all") else ""))


def _tags(goal: GoalRecord, verbose: bool) -> Iterator[str]:
    if fails_without_blocking(goal):
        yield excuse(goal)
    if goal.narrowed:
        yield NARROWED
    if goal.source:
        yield provenance(goal)
    if goal.votes:
        yield counted(len(goal.votes), "vote")
    if goal.read < 1:
        yield f"read {int(goal.read * 100)}%"
    if goal.gaps:
        yield "not all of it was shown" + ("" if verbose else " (see -v)")
    if verbose and (lookups := lookup_words(goal)):
        yield counted(len(lookups), "lookup")
    if verbose and (changed := changed_words(goal)):
        yield f"{changed} changed"


def _credits(run: RunRecord) -> Iterator[str]:
    """Who gave the verdicts that came from the lock file, even if their goals are not shown."""
    locked = (goal for goal in run.goals.values() if goal.source in ("lock", "review"))
    for credit, count in Counter(map(provenance, locked)).items():
        yield f"{counted(count, 'verdict')} {credit}"
