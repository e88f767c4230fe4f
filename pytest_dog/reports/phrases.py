"""The phrases that every report uses, so that they all say the same. All are plain text."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.text import counted, one_line, printable
from pytest_dog.core.verdict import Finding, Usage, Verdict

INCOMPLETE = "This run is not complete: goals were left out or stopped."
#: Of a goal that `--dog-changed` or `dog run FILE` ran only a part of.
NARROWED = "some of it left out"

_ANSWERS: dict[int, str] = {ExitCode.PASSED: "passed", ExitCode.NEEDS_PERSON: "needs a person"}
_LONGEST_LOOKUP = 200
_CREDITS = {
    "judged": "by {by}",
    "store": "from {by}",
    "plugin": "from {by} through a plugin",
    **dict.fromkeys(("lock", "review"), "by {by} on {day}"),
}
#: By its source, the word for a verdict that was not given in this run.
REUSED = {"store": "inherited", "plugin": "inherited", "lock": "recorded", "review": "reviewed"}
ROLE_WORDS = {
    "soft": "advisory",
    "tolerable": "tolerated",
    "degrade": "has a stand-in",
    "substitute": "a stand-in",
}


def state_word(goal: GoalRecord) -> str:
    return "error" if goal.error else goal.state


def fails_without_blocking(goal: GoalRecord) -> bool:
    return goal.state in ("failure", "needs_human") and not goal.blocking


def excuse(goal: GoalRecord) -> str:
    """Why a goal that did not pass is not held against the gate."""
    return "known" if goal.known else ROLE_WORDS.get(goal.role or "", "not blocking")


def headline(path: str, goal: GoalRecord) -> str:
    """A goal's full name and its state, with whether it blocks."""
    effect = "" if goal.passed else ", blocking" if goal.blocking else f", {excuse(goal)}"
    title = f" ({goal.title})" if goal.title else ""
    return one_line(f"{path}::{goal.id}{title}: {state_word(goal)}{effect}")


def path_from(cwd: Path, path: Path) -> str:
    # On Windows no path leads from one drive to another.
    return os.path.relpath(path, cwd) if path.drive == cwd.drive else str(path)


def same_error(first: str) -> str:
    return one_line(f"The same error as {first}.")


def source_word(goal: GoalRecord) -> str:
    """How it came by its verdict, if it has one."""
    if goal.source == "judged":
        return "judged" if goal.instruction else "checked"
    return REUSED.get(goal.source or "", "")


def provenance(goal: GoalRecord) -> str:
    """Where its verdict came from, and from whom."""
    form = _CREDITS.get(goal.source or "", "")
    by, day = one_line(goal.by or ""), one_line(goal.at or "")[:10]
    return form and f"{source_word(goal)} {form.format(by=by, day=day)}"


def goal_facts(goal: GoalRecord, most: int | None = None) -> list[tuple[str, str]]:
    """What it asks, and how it was answered. Of its lookups and gaps, `most` are given."""

    def each(name: str, items: Sequence[str]) -> list[tuple[str, str]]:
        more = [f"and {len(items) - most:,} more"] if most and len(items) > most else []
        return [(name, item) for item in (*items[:most], *more)]

    facts = [
        ("instruction", goal.instruction),
        ("script", goal.script),
        ("args", args_words(goal.args)),
        ("target", goal.target),
        ("context", goal.context),
        ("verdict", goal.verdict and f"{goal.verdict}, {provenance(goal)}"),
        *(("vote", f"{v.verdict} ({v.by}): {v.evidence.summary}") for v in goal.votes),
        *(("waived", waiver_words(waiver)) for waiver in goal.waivers),
        *each("looked up", lookup_words(goal)),
        *each("not shown", goal.gaps),
    ]
    return [(name, value) for name, value in facts if value]


def finding_lines(finding: Finding, place: str) -> Iterator[str]:
    label = f"[{finding.label}] " if finding.label else ""
    yield one_line(f"{place}: {label}{finding.note}" if place else label + finding.note)
    if finding.quote:
        yield f"    {quoted(finding.quote, 300)}"
    if fix := fix_words(finding, 300):
        yield f"    fix: {fix}"


def quoted(text: str, limit: int) -> str:
    """The marks go on first: after one, a leading `::` is no command and needs no escape."""
    return one_line(f'"{text.strip()}', limit + 1) + '"'


def fix_words(finding: Finding, limit: int) -> str:
    if finding.fix is None or not finding.quote:
        return ""
    return quoted(finding.fix, limit) if finding.fix else "delete it"


def waiver_words(waiver: Verdict) -> str:
    return f"by {waiver.by} on {waiver.at[:10]}: {waiver.evidence.summary}"


def lookup_words(goal: GoalRecord) -> list[str]:
    """The calls that its judge made."""
    made = (lookup for lookup in goal.lookups if lookup.is_a_call)
    return [one_line(str(lookup), _LONGEST_LOOKUP) for lookup in made]


def changed_words(goal: GoalRecord) -> str:
    """What made it be judged again, if anything is known to have changed."""
    if lookup := goal.changed_lookup:
        return one_line(lookup.subject, _LONGEST_LOOKUP)
    return " and ".join(goal.changed)


def args_words(args: object) -> str | None:
    if args in (None, {}):
        return None
    return msgspec.json.format(msgspec.json.encode(args), indent=0).decode()


def asking_words(judgments: Mapping[str, int]) -> str:
    asked = (f"{judge} for up to {counted(n, 'judgment')}" for judge, n in judgments.items())
    return one_line(f"dog: asking {', '.join(asked)}")


def usage_words(usage: Usage) -> str:
    words = counted(usage.requests, "request")
    if not usage.tokens:
        return f"{words}, 0 tokens"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    words += f", {usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    if not usage.cost:
        return words
    cost = f"{usage.cost:,.{2 if usage.cost >= 1 else 4}f}"
    cost = one_line(f"{cost} {usage.currency}") if usage.currency else f"cost {cost}"
    return f"{words}, {cost}"


def indented(text: str, by: str = "  ") -> str:
    """Start each later line with `|`, so that a CI host cannot read it as a command."""
    return f"\n{by}| ".join(printable(text.strip()).split("\n"))


def was_cancelled(run: RunRecord) -> bool:
    """Whether it has no answer of its own. A graph whose failure stopped `-x` has one."""
    has_failed = gate_answer([run]) == ExitCode.FAILED and any(run.origins())
    return run.state == "cancelled" and not has_failed


def run_words(run: RunRecord) -> str:
    """A run's answer in a list. One that has ended and not passed must come with its goals."""
    if run.invalid:
        return "invalid"
    if run.state == "running" or was_cancelled(run):
        return run.state
    return exit_words(gate_answer([run])) + ", incomplete" * (run.passed and not run.complete)


def exit_words(code: int) -> str:
    return _ANSWERS.get(code, "did not pass")
