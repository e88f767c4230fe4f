"""What one pytest session came to. Every report for people is made from this."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from msgspec import Struct

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, listed, one_line
from pytest_dog.core.verdict import Usage
from pytest_dog.reports.findings import finding_counts
from pytest_dog.reports.phrases import REUSED, exit_words, quoted, source_word, usage_words

#: An error that has a place, as an invalid graph's do: `path:line: message`.
PLACED_ERROR = re.compile(r"(.+?):(\d+): (.*)")

_MOST_REASONS = 3


class SessionRecord(Struct, frozen=True, kw_only=True):
    """A session's runs, with what happened outside them."""

    runs: Sequence[RunRecord] = ()
    #: A record for each graph that could not be read.
    invalid: Sequence[RunRecord] = ()
    #: What went wrong with the session as a whole. Any of these fails it.
    problems: Sequence[str] = ()
    #: The graphs of which `--dog-changed` ran nothing, and the revision that it compared with.
    unchanged: Sequence[str] = ()
    since: str | None = None
    #: By graph, how many of its judges' verdicts are missing from a lock file that holds others.
    unrecorded: Mapping[str, int] = {}
    usage: Usage = Usage()
    #: pytest's own, which ordinary tests also decide.
    exit_code: int = 0
    #: The options that a later command needs to find the same verdicts, such as `--dog-store=DIR`.
    options: Sequence[str] = ()
    #: Those that another run needs besides, to give the same answer for the same cost.
    run_options: Sequence[str] = ()
    #: The files and folders that `dog run` was narrowed to, as its reader would type them.
    documents: Sequence[str] = ()

    @classmethod
    def of_run(cls, run: RunRecord, options: Sequence[str] = ()) -> Self:
        """One run from the ledger, as if it had been all of its session."""
        if run.invalid:
            return cls(invalid=[run], options=options)
        return cls(runs=[run], usage=run.usage, options=options)

    @property
    def answer(self) -> ExitCode:
        return gate_answer([*self.invalid, *self.runs], *[ExitCode.FAILED] * bool(self.problems))

    @property
    def is_complete(self) -> bool:
        """Whether every goal of every graph was run."""
        is_whole = all(run.complete for run in self.runs)
        return bool(self.runs) and is_whole and not (self.unchanged or self.invalid)

    @property
    def heading(self) -> str:
        return f"The gate {exit_words(self.answer)}"

    def errors(self) -> list[str]:
        """What is wrong outside the goals. A line each, for an invalid graph."""
        lines = (line for run in self.invalid for line in (run.error or "").splitlines() if line)
        return [*dict.fromkeys(lines), *self.problems]

    def goal_errors(self) -> Iterator[str]:
        """The first line of the most common errors, which may be far up in a long output."""
        errors = (goal.error for run in self.runs for goal in run.origins() if goal.error)
        causes = Counter(error.strip().partition("\n")[0] for error in errors)
        for cause, count in causes.most_common(_MOST_REASONS):
            yield f"Error in {counted(count, 'goal')}: {cause}"

    def notices(self) -> list[str]:
        """What the runs' reader should know, besides their findings and errors."""
        notices = dict.fromkeys(notice for run in self.runs for notice in run.notices)
        return [*notices, *_hindrances(self.runs)]

    def nothing_changed(self) -> list[str]:
        """A sentence on the graphs that `--dog-changed` left out, if there are any."""
        if not self.unchanged:
            return []
        return [
            f"Nothing to judge in {', '.join(self.unchanged)}: no goal has changed since "
            f"{self.since}. This run is not complete."
        ]

    def account(self) -> str:
        """The goals, what was spent and the gaps. Every report's last line has it."""
        parts = [totals(self.runs)] if self.runs else []
        if self.invalid:
            parts.append(f"{counted(len(self.invalid), 'graph')} could not be loaded")
        return "; ".join([*parts, usage_words(self.usage), *self.gaps_counted()])

    def findings_counted(self) -> list[str]:
        """Such as "Findings: 2 new, 120 known, 3 mended", if there are any."""
        counts = [f"{n:,} {kind}" for kind, n in finding_counts(self.runs).items() if n]
        return [f"Findings: {', '.join(counts)}"] if counts else []

    def gaps_counted(self) -> list[str]:
        """Such as "2 gaps in what was shown", if there are any."""
        found = gaps(self.runs)
        return [f"{counted(len(found), 'gap')} in what was shown"] if found else []


def totals(runs: Sequence[RunRecord]) -> str:
    """How many goals there were, and where their verdicts came from."""
    goals = [goal for run in runs for goal in run.goals.values()]
    sources = Counter(map(source_word, goals))
    counts = {
        **{word: sources[word] for word in ("judged", "checked", *REUSED.values())},
        "known to fail": sum(goal.known for goal in goals),
        "without a verdict": sum(goal.error is not None for goal in goals),
        "cancelled": sum(goal.state == "cancelled" for goal in goals),
    }
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return counted(len(goals), "goal") + (f" ({parts})" if parts else "")


def _hindrances(runs: Sequence[RunRecord]) -> Iterator[str]:
    """Why some goals' findings block though they may be old, with the mend for that."""
    goals = (goal for run in runs for goal in run.origins() if goal.provisional)
    causes = Counter(goal.reason.removeprefix(goal.evidence.summary).strip() for goal in goals)
    for cause, count in causes.most_common(_MOST_REASONS):
        yield f"The findings of {counted(count, 'goal')} may not be new. {cause}"


def gaps(runs: Sequence[RunRecord]) -> list[str]:
    """What verifiers could not be shown: once for each target, however many goals judge it."""
    goals = (goal for run in runs for goal in run.goals.values())
    found = dict.fromkeys((goal.target or "", gap) for goal in goals for gap in goal.gaps)
    return [_placed(gap, target) for target, gap in found]


def _placed(gap: str, target: str) -> str:
    """A gap starts with its file's name as the verifier knew it, which may lack the folders."""
    name, _, rest = gap.partition(": ")
    if target.endswith(f"/{name}"):
        return f"{target}: {rest}"
    return gap if target in gap else f"{gap} (in {target})"


def waivers(runs: Sequence[RunRecord]) -> Iterator[str]:
    """A line for each person who waived findings, with the first few reasons."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for waiver in (each for run in runs for goal in run.goals.values() for each in goal.waivers):
        reasons[waiver.by].append(quoted(waiver.evidence.summary, 120))
    for by, given in reasons.items():
        why = listed(list(dict.fromkeys(given)), _MOST_REASONS)
        yield one_line(f"{counted(len(given), 'finding')} waived by {by}: {why}")
