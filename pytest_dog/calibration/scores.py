"""How well a judge did."""

from collections import Counter
from collections.abc import Sequence
from math import comb, sqrt
from statistics import fmean

from msgspec import Struct

from pytest_dog.calibration.cases import LabelledCase
from pytest_dog.core.record import GoalRecord
from pytest_dog.core.verdict import Usage

_Z_95 = 1.959964


class Rate(Struct, frozen=True):
    """`count` of `of` answers, with a 95% interval. With no answers there is no rate."""

    count: int
    of: int
    rate: float | None = None
    low: float = 0.0
    high: float = 1.0


class Miss(Struct, frozen=True):
    """A case on which some answer was not the known one."""

    source: str
    file: str
    expected: str
    verdicts: list[str]
    #: The judge's reason, the first time that it missed.
    summary: str


class Score(Struct, frozen=True, kw_only=True, rename="camel"):
    """One judge's results on all the cases."""

    judge: str
    model: str
    cases: int
    #: The verdicts given. Errors are not among them, nor in any rate.
    answers: int
    false_passes: Rate
    false_fails: Rate
    abstentions: Rate
    #: The share of pairs of answers to one case that are the same.
    self_agreement: float | None
    usage: Usage
    seconds_per_answer: float | None
    misses: list[Miss]
    #: How often each error came.
    errors: dict[str, int]


def score(
    judge: str, model: str, results: Sequence[tuple[LabelledCase, list[GoalRecord]]]
) -> Score:
    goals = [goal for _, goals in results for goal in goals]
    seconds = [goal.seconds for goal in goals if goal.verdict]
    rulings: dict[str, list[Counter[str]]] = {"pass": [], "fail": []}
    misses = []
    for case, records in results:
        known = case.known
        if verdicts := [str(goal.verdict) for goal in records if goal.verdict]:
            rulings[known.expected].append(Counter(verdicts))
        if wrong := [goal for goal in records if goal.verdict not in (None, known.expected)]:
            reason = wrong[0].evidence.summary
            misses.append(Miss(case.source, known.file, known.expected, verdicts, reason))
    tallies = [*rulings["pass"], *rulings["fail"]]
    pairs = sum(comb(tally.total(), 2) for tally in tallies)
    agreeing = sum(comb(count, 2) for tally in tallies for count in tally.values())
    return Score(
        judge=judge,
        model=model,
        cases=len(results),
        answers=len(seconds),
        false_passes=_rate(rulings["fail"], "pass"),
        false_fails=_rate(rulings["pass"], "fail"),
        abstentions=_rate(tallies, "inconclusive"),
        self_agreement=agreeing / pairs if pairs else None,
        usage=sum((goal.usage for goal in goals), Usage()),
        seconds_per_answer=round(fmean(seconds), 3) if seconds else None,
        misses=misses,
        errors=dict(Counter(goal.error for goal in goals if goal.error)),
    )


def _rate(tallies: Sequence[Counter[str]], ruling: str) -> Rate:
    """Wilson's interval, over the cases: asking one again is no new evidence about others."""
    if not tallies:
        return Rate(0, 0)
    count, of = sum(tally[ruling] for tally in tallies), sum(tally.total() for tally in tallies)
    rate, weight = count / of, _Z_95**2 / len(tallies)
    middle = (rate + weight / 2) / (1 + weight)
    reach = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Rate(count, of, rate, round(max(0.0, middle - reach), 4), round(middle + reach, 4))
