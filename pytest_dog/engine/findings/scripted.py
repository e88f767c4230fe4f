"""A script needs no judge: its finding is known if it makes the same one on the accepted text."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.quotes import squeeze
from pytest_dog.changes.lines import Span
from pytest_dog.core.digests import digest_of
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.coverage import Coverage
from pytest_dog.engine.findings.lineage import Descent, Lineage, Trail
from pytest_dog.engine.findings.texts import Numbered, by_file, findings_of, is_judged, take
from pytest_dog.graph.model import Program, Programmatic
from pytest_dog.planning.lock_keys import short
from pytest_dog.verifiers.question import Question

#: What a script's finding is known by, besides its place.
_Gist = tuple[str | None, str, str]


def script_digest(question: Question) -> str:
    """Of its code and arguments. Empty for a judge."""
    anchor = question.anchor
    return "" if is_judged(question) else short(digest_of(anchor.judgment, anchor.judge))


def has_changed_script(coverage: Coverage) -> bool:
    digest = script_digest(coverage.question)
    return any(each.accepted.script != digest for each in coverage.files)


def excess_of(question: Question, verdict: Verdict) -> int | None:
    """How far `word-count` found the text past its limit. It is negative for too few words."""
    match question.verifier, verdict.evidence.data:
        case (
            Programmatic("word-count", args, Program("built-in")),
            {"words": int(words), "excess": int(excess)},
        ) if excess:
            return -excess if words < (args.get("min") or 0) else excess
    return None


def question_as_accepted(coverage: Coverage) -> Question | None:
    """None if the accepted object or context cannot be given to the script."""
    question, object = coverage.question, coverage.question.object
    if coverage.old_contexts or object.kind == "missing":
        return None
    old = [replace(part, name=f.name) for f in object.files if (part := coverage.before(f))]
    return (
        question.about(snapshot_of(object.kind, old, "script"), question.context) if old else None
    )


def only_recorded(again: Verdict, coverage: Coverage) -> Verdict:
    """With those findings that the baseline has too, though their notes may be reworded."""

    def passage(finding: Finding) -> tuple[str, int | str]:
        return squeeze(finding.quote or ""), finding.line or ("" if finding.quote else finding.note)

    findings = findings_of(again)
    recorded = Counter(map(passage, coverage.recorded()))
    same = take(recorded, dict(enumerate(map(passage, findings))))
    evidence = replace(again.evidence, findings=tuple(findings[n] for n in sorted(same)))
    return replace(again, verdict="fail" if same else "pass", evidence=evidence)


def made_before(verdict: Verdict, coverage: Coverage, again: Verdict | None) -> set[int]:
    """The known findings. `again` is a changed script's verdict on the accepted text."""
    findings = findings_of(verdict)
    if excess := excess_of(coverage.question, verdict):
        return set(range(len(findings))) if _is_no_further(excess, coverage, again) else set()
    files = coverage.question.object.files
    now, then = by_file(findings), by_file(findings_of(again) if again else ())
    known: set[int] = set()
    for file in files:
        own, made_again = now.pop(file.name, None), then.pop(file.name, {})
        if own and coverage.covers(file):
            descent = coverage.descent(file)
            known |= _repeats(own, _with_findings(descent, made_again) if again else descent)
    if elsewhere := {number: each for some in now.values() for number, each in some.items()}:
        earlier = [each for some in then.values() for each in some.values()]
        known |= _same_gists(elsewhere, earlier if again else coverage.recorded())
    return known


def _is_no_further(excess: int, coverage: Coverage, again: Verdict | None) -> bool:
    if again:
        accepted = [excess_of(coverage.question, again)]
    else:
        accepted = [record.excess for record in coverage.records]
    return any(each and 0 < excess / each <= 1 for each in accepted)


def _with_findings(descent: Descent, findings: Numbered) -> Descent:
    """With these in place of all that were recorded, as those of the part's ancestor."""
    edit, ancestor = descent.lineage.edit, descent.ancestor
    own = [replace(finding, file=None) for finding in findings.values()]
    return Descent(Lineage(edit, {ancestor.part: own} if ancestor else {}), descent.index)


def _repeats(findings: Numbered, descent: Descent) -> set[int]:
    own = {number: replace(finding, file=None) for number, finding in findings.items()}
    spans = descent.part.spans(own)
    placeless = {number: finding for number, finding in own.items() if number not in spans}
    return _same_passages(own, spans, descent.kept) | _same_gists(placeless, descent.placeless)


def _same_passages(findings: Numbered, spans: dict[int, Span], kept: list[Trail]) -> set[int]:
    """A script finds each occurrence for itself, so each earlier finding excuses one."""
    left = Counter((_gist(trail.finding), trail.span) for trail in kept)
    return take(left, {n: (_gist(findings[n]), span) for n, span in spans.items()})


def _same_gists(findings: Numbered, earlier: Iterable[Finding]) -> set[int]:
    return take(Counter(map(_gist, earlier)), {n: _gist(each) for n, each in findings.items()})


def _gist(finding: Finding) -> _Gist:
    return finding.file, finding.note, squeeze(finding.quote or "")
