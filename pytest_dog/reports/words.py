"""How goals are described, in every report. All of it is plain text."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import counted, one_line, printable
from pytest_dog.core.verdict import Finding, Usage

if TYPE_CHECKING:
    from pytest_dog.viewer.history import Past

INCOMPLETE = "This run is not complete: goals were left out or stopped."

_EXCUSES = {
    "soft": "advisory",
    "tolerable": "tolerated",
    "degrade": "has a stand-in",
    "substitute": "a stand-in",
}


def state_word(goal: "GoalRecord | Past") -> str:
    return "error" if goal.error else goal.state


def excuse(goal: GoalRecord) -> str:
    """Why a goal that did not pass is not held against the gate."""
    return "known" if goal.known else _EXCUSES.get(goal.role or "", "not blocking")


def provenance(goal: GoalRecord) -> str:
    """Where its verdict came from, and from whom."""
    by, day = one_line(goal.by or ""), one_line(goal.at or "")[:10]
    match goal.source:
        case "judged":
            return f"{'judged' if goal.instruction else 'checked'} by {by}"
        case "store":
            return f"inherited from {by}"
        case "lock":
            return f"recorded by {by} on {day}"
        case "review":
            return f"reviewed by {by} on {day}"
        case "plugin":
            return f"inherited from {by} through a plugin"
    return ""


def finding_lines(finding: Finding, place: str) -> Iterator[str]:
    label = f"[{finding.label}] " if finding.label else ""
    yield one_line(f"{place}: {label}{finding.note}" if place else label + finding.note)
    if finding.quote:
        yield f'    "{one_line(finding.quote, 300)}"'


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
    """Every line starts with a mark, so that none can pass for a command to a CI host."""
    return f"\n{by}| ".join(printable(text.strip()).split("\n"))


def exit_words(code: int) -> str:
    return {0: "passed", 10: "needs a person"}.get(code, "did not pass")
