"""Combining independent judgments."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from pytest_dog.core.verdict import Evidence, Verdict, now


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
    """`lead`, with the findings of all that agree with it."""
    findings = list(lead.evidence.findings)
    for vote in agreeing:
        known = {(found.file, found.quote or found.note) for found in findings}
        findings += [f for f in vote.evidence.findings if (f.file, f.quote or f.note) not in known]
    evidence = replace(lead.evidence, findings=tuple(findings))
    return replace(lead, evidence=evidence, by=by, at=now(), votes=tuple(votes))


def undecided(why: str, sides: Sequence[Verdict], by: str) -> Verdict:
    """An inconclusive verdict that keeps every side."""
    tally = ", ".join(f"{side.verdict} ({side.by})" for side in sides)
    lead = Verdict("inconclusive", Evidence(f"{why}: {tally}."), by, now(), gaps=sides[0].gaps)
    return combined(lead, sides, by=by, votes=sides)
