"""A lock file's entries as sentences, so that a person can read a diff of them."""

from collections.abc import Iterable, Iterator

from pytest_dog.core.digests import hex_digest
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Finding, base_judgment
from pytest_dog.goal.inspection import SeenGoal
from pytest_dog.store.lock import Entry, line_of

_VERDICTS = {"person": "a review", "model": "a recorded verdict", "script": "a recorded verdict"}


def lock_text(entries: Iterable[Entry], goals: list[SeenGoal]) -> str:
    """Each line starts with its page, and stands alone."""
    by_id = {goal.id: goal for goal in goals}
    # The goals come bottom up, and a group has its first child's anchor.
    by_anchor = {(goal.object, goal.judgment): goal for goal in reversed(goals)}
    lines: list[str] = []
    for entry in entries:
        # A verdict holds for its anchor, whichever goal its line names.
        anchor, goal = (entry.object, base_judgment(entry.judgment)), by_id.get(entry.goal)
        if goal is None or (goal.object, goal.judgment) != anchor:
            goal = by_anchor.get(anchor, goal)
        lines += map(one_line, _lines(entry, goal))
    return "\n".join(sorted(lines))


def _lines(entry: Entry, goal: SeenGoal | None) -> Iterator[str]:
    answer, accepted = entry.answer, entry.accepted
    # With the digest, a change shows even if it is to nothing that is put into words.
    credit = f"(by {answer.by} at {answer.at[:19]}Z, entry {hex_digest(line_of(entry))[:8]})"
    if entry.kind in _VERDICTS:
        page, id = (goal.place, goal.id) if goal else ("No page now", entry.goal)
        what = f"{page}: {_VERDICTS[entry.kind]} of {id}"
        yield f"{what} says {answer.verdict}: {answer.evidence.summary} {credit}"
        yield from (f"{what} finds {_words(it)}" for it in answer.evidence.findings)
    elif entry.kind == "waiver":
        found = " ".join(map(_words, answer.evidence.findings))
        why = answer.evidence.summary
        yield f"{entry.object}: waived for {entry.goal}: {found} Reason: {why} {credit}"
    elif accepted is None:
        yield f"A baseline entry that excuses nothing: {entry.goal} {credit}"
    elif accepted.kind == "context":
        yield f"{entry.object}: the baseline of {entry.goal} has its context {credit}"
    else:
        yield f"{entry.object}: the baseline of {entry.goal} accepts its text as it stood {credit}"
        for part in accepted.parts:
            yield from (f"{entry.object}: known to {part.goal}: {_words(f)}" for f in part.findings)


def _words(finding: Finding) -> str:
    return " ".join(filter(None, [finding.quote and f'"{finding.quote}"', finding.note]))
