"""Finds the answer in a model's reply, and each of its quotes in what the judge was shown."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import CONTEXT_PREFIX
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Evidence, Finding, Ruling
from pytest_dog.judges.conversation import Reply
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.judges.tools_schema import SUBMIT, TOOLS
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object, usable_fix

_FENCED = re.compile(r"```[a-zA-Z]*\s(.*)```", re.DOTALL)
_OPENING = re.compile(r"\s*<(think|thought|reasoning)>")
# When it streams, Bedrock puts tags around each piece.
_REASONING = re.compile(rf"(?:(?>{_OPENING.pattern}.*?</\1>))+", re.DOTALL)
_NO_PASS = re.compile(r"\bverdict(?: is)?[^\w.,;!?)]{1,8}(fail(ed|s)?|inconclusive)\b", re.I)
_QUOTED = re.compile(r"""`[^`]+`|(?<!\w)(?:"[^"]+"|'[^']+'|“[^“”]+”)""")


class _Claim(Struct):
    """A finding as a judge gives it, before its quote has been checked."""

    note: str
    quote: str | None = None
    file: str | None = None
    fix: str | None = None


class _Submission(Struct, forbid_unknown_fields=True):
    verdict: Ruling
    summary: str = ""
    findings: list[_Claim] | None = None


def answer_in(reply: Reply, tracker: ReadTracker) -> dict[str, Any]:
    """The one final answer in a reply that looks nothing up."""
    if not reply.calls:
        return parse_reply(reply.text)
    if any(call.tool != SUBMIT for call in reply.calls):
        raise InvalidAnswer(f"It calls an unknown tool. The tools are: {', '.join(TOOLS)}.")
    beside = _after_reasoning(reply.text).strip()
    answer, *others = (parse_object(call.arguments) for call in reply.calls)
    if any(other != answer for other in others):
        raise InvalidAnswer("It holds more than one verdict.")
    is_doubtful = beside and (reply.may_call_in_reasoning or _denies_a_pass(beside, tracker))
    if is_doubtful and answer.get("verdict") == "pass":
        raise InvalidAnswer("It may be a draft. End any reasoning, then call with no other text.")
    return answer


def _denies_a_pass(text: str, tracker: ReadTracker) -> bool:
    """Whether it gives another verdict, other than in a quote from what the judge was shown."""

    def own_words(quoted: re.Match[str]) -> str:
        quote = quoted[0][1:-1]
        return "." if _NO_PASS.search(quote) and tracker.locate(quote, None, 0) else quoted[0]

    return bool(_NO_PASS.search(_QUOTED.sub(own_words, text)))


def parse_reply(content: str) -> dict[str, Any]:
    """The JSON object that is all of a reply, apart from a code fence and reasoning before it."""
    with suppress(InvalidAnswer):  # A quote in it may hold a closing tag.
        return _unfenced(content)
    return _unfenced(_after_reasoning(content))


def _after_reasoning(text: str) -> str:
    """Some chat templates write the opening tag themselves, so a reply has only the closing one."""
    if not _OPENING.match(text):
        return text.split("</think>", 1)[-1]
    rest = text[closed.end() :] if (closed := _REASONING.match(text)) else text
    if opening := _OPENING.match(rest):
        raise InvalidAnswer(f"It ends inside <{opening[1]}>. End your reasoning first.")
    return rest


def _unfenced(text: str) -> dict[str, Any]:
    fenced = _FENCED.fullmatch(text.strip())
    return parse_object(fenced[1] if fenced else text)


def judges_answer(answer: Mapping[str, Any], tracker: ReadTracker) -> tuple[Ruling, Evidence]:
    """A judge's answer, with each quote found in what the judge was shown."""
    data = None
    if answer.keys() == {"verdict", "evidence"}:  # The form that scripts and dsh-dog use.
        evidence = answer["evidence"]
        if isinstance(evidence, dict) and evidence.keys() & {"summary", "findings"}:
            shown = {key: evidence[key] for key in ("summary", "findings") if key in evidence}
        elif isinstance(evidence, str) or not evidence or not isinstance(evidence, dict | list):
            shown = {"summary": evidence}
        else:
            shown, data = {"summary": json.dumps(evidence, ensure_ascii=False)}, evidence
        answer = {**shown, "verdict": answer["verdict"]}
    try:
        submission = msgspec.convert(answer, _Submission)
    except msgspec.ValidationError as error:
        raise InvalidAnswer(f"It is not a verdict: {error}.") from None
    if submission.verdict != "inconclusive" and not submission.summary.strip():
        raise InvalidAnswer("A pass or a fail needs a summary of the evidence.")
    findings = _located(submission.findings or [], tracker)
    return submission.verdict, Evidence(submission.summary.strip(), findings, data)


def _located(claims: list[_Claim], tracker: ReadTracker) -> tuple[Finding, ...]:
    view = tracker.view
    findings, invented = [], []
    repeats = Counter[tuple[str, str | None]]()
    for claim in claims:
        if not (claim.quote and squeeze(claim.quote)):
            file = view.named(claim.file)
            if claim.file and file is None and len(view.object) > 1:
                raise InvalidAnswer(f"There is no file {one_line(claim.file, 200)!r}.")
            file = file or view.named(None)
            findings.append(Finding(claim.note, file=file.name if file else None))
        elif place := tracker.locate(claim.quote, claim.file, repeats[claim.quote, claim.file]):
            repeats[claim.quote, claim.file] += 1
            finding = Finding(claim.note, claim.quote, place.name, place.line, place.page)
            if not (place.name.startswith(CONTEXT_PREFIX) or _is_placeholder(claim)):
                finding = replace(finding, fix=usable_fix(claim.quote, claim.fix))
            findings.append(finding)
        else:
            invented.append(f'"{one_line(claim.quote, 200)}"')
    if invented:
        raise InvalidAnswer(
            f"These quotes are not in the text: {', '.join(invented)}. A quote is one unbroken "
            "passage, copied exactly, with its markup and without '...'."
        )
    return tuple(findings)


def _is_placeholder(claim: _Claim) -> bool:
    """Small models copy the dots from the form of an answer. Dots may mend punctuation, though."""
    return squeeze(claim.fix or "") == "..." and any(map(str.isalnum, claim.quote or ""))
