"""Judges' scores as text for a terminal."""

from collections.abc import Iterator, Sequence

from pytest_dog.calibration.scores import Rate, Score
from pytest_dog.core.text import counted, one_line
from pytest_dog.reports.phrases import indented, usage_words

_MOST_MISSES = 10
_MOST_ERRORS = 3


def calibration_lines(scores: Sequence[Score], currency: str) -> Iterator[str]:
    columns = [_column(score, currency) for score in scores]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    rows = [row for row in rows if any(row[1:])]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        yield "   ".join(map(str.ljust, row, widths)).rstrip()
    yield ""
    yield "In brackets: 95% intervals. More cases narrow them; more repeats do not."
    for score in scores:
        yield ""
        yield one_line(f"{score.judge}: {usage_words(score.usage)}")
        for miss in score.misses[:_MOST_MISSES]:
            said = ", ".join(miss.verdicts)
            yield "  " + one_line(f"{miss.source}, {miss.file}: must {miss.expected}; said {said}")
            yield f'    "{one_line(miss.summary, 200)}"'
        if more := score.misses[_MOST_MISSES:]:
            yield f"  and {counted(len(more), 'more case')} (--json has all)"
        for error, count in list(score.errors.items())[:_MOST_ERRORS]:
            yield f"  {counted(count, 'error')}: {indented(error, '    ')}"
        if len(score.errors) > _MOST_ERRORS:
            yield "  and other errors (--json has all)"


def _column(score: Score, currency: str) -> dict[str, str]:
    """One judge's cell in each row. A row that is empty for every judge is not shown."""
    answers, usage, agreement = score.answers, score.usage, score.self_agreement
    errors = sum(score.errors.values())
    return {
        "": one_line(score.judge),
        "cases": f"{score.cases:,}",
        "false passes": _rate(score.false_passes),
        "false fails": _rate(score.false_fails),
        "abstentions": _rate(score.abstentions),
        "errors": f"{errors:,} of {errors + answers:,}",
        "self-agreement": "" if agreement is None else f"{agreement:.0%}",
        "tokens an answer": f"{usage.tokens / answers:,.0f}" if answers and usage.tokens else "",
        "seconds an answer": f"{score.seconds_per_answer:.2f}" if answers else "",
        one_line(f"{currency} for 1,000"): (
            f"{usage.cost / answers * 1000:,.2f}" if answers and usage.cost else ""
        ),
    }


def _rate(rate: Rate) -> str:
    if rate.rate is None:
        return "not measured"
    return f"{rate.count:,} of {rate.of:,}: {rate.rate:.0%} ({rate.low:.0%} to {rate.high:.0%})"
