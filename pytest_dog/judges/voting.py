"""Combining independent judgments."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from pytest_dog.core.digests import digest_of
from pytest_dog.core.verdict import Evidence, Finding, Trace, Verdict, now


async def majority(voters: Sequence[Callable[[], Awaitable[Verdict]]], by: str) -> Verdict:
    """Ask in turn, until more than half of all the voters agree or no longer can."""
    if len(voters) == 1:
        return await voters[0]()
    needed = len(voters) // 2 + 1
    votes: list[Verdict] = []
    for voter in voters:
        votes.append(await voter())
        ruling, count = Counter(vote.verdict for vote in votes).most_common(1)[0]
        if count >= needed:
            agreeing = [vote for vote in votes if vote.verdict == ruling]
            return combined(agreeing[0], agreeing, by=by, votes=votes)
        if count + len(voters) - len(votes) < needed:
            break
    return undecided(f"No {needed} of {len(voters)} votes agree", votes, by)


def combined(
    lead: Verdict, agreeing: Sequence[Verdict], *, by: str, votes: Sequence[Verdict]
) -> Verdict:
    """`lead`, with the findings and gaps of all that agree with it.

    Any of the votes could have changed the outcome, so it depends on what each of them read.
    """
    findings = list(lead.evidence.findings)
    for vote in agreeing:
        places = {_passage(finding): place for place, finding in enumerate(findings)}
        for finding in vote.evidence.findings:
            if (place := places.get(_passage(finding))) is None:
                findings.append(finding)
            elif findings[place].fix is None:
                findings[place] = replace(findings[place], fix=finding.fix)
    return replace(
        lead,
        evidence=replace(lead.evidence, findings=tuple(findings)),
        by=by,
        at=now(),
        votes=tuple(replace(vote, trace=None) for vote in votes),
        gaps=tuple(dict.fromkeys(gap for vote in (lead, *agreeing) for gap in vote.gaps)),
        read=min(vote.read for vote in votes),
        trace=_joined([vote.trace for vote in votes]),
    )


def undecided(why: str, sides: Sequence[Verdict], by: str) -> Verdict:
    """An inconclusive verdict that keeps every side."""
    tally = ", ".join(f"{side.verdict} ({side.by})" for side in sides)
    lead = Verdict("inconclusive", Evidence(f"{why}: {tally}."), by, now())
    return combined(lead, sides, by=by, votes=sides)


def _passage(finding: Finding) -> object:
    return finding.file, finding.line, finding.page, finding.quote or finding.note


def _joined(given: Sequence[Trace | None]) -> Trace | None:
    traces = [trace for trace in given if trace is not None]
    if len(traces) < len(given) or len({trace.object for trace in traces}) > 1:
        return None
    lookups = {digest_of(lookup): lookup for trace in traces for lookup in trace.lookups}
    files = sorted({file for trace in traces for file in trace.files})
    return replace(traces[0], lookups=tuple(lookups.values()), files=tuple(files))
