"""The built-in scripts. None passes a target that is not there."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from pytest_dog.config.settings import convert
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted
from pytest_dog.formats import is_converted
from pytest_dog.verifiers.subject import Check, Subject

SLOP_PHRASES = (
    "a testament to",
    "at the end of the day",
    "best-in-class",
    "cutting-edge",
    "deep dive",
    "delve",
    "delves",
    "delving",
    "ever-changing landscape",
    "ever-evolving",
    "fast-paced world",
    "game changer",
    "game-changing",
    "harness the power",
    "in conclusion",
    "in the realm of",
    "in today's digital",
    "in today's fast-paced",
    "in today's world",
    "it goes without saying",
    "it is important to note",
    "it is worth noting",
    "it's important to note",
    "it's worth noting",
    "let's dive in",
    "look no further",
    "navigate the complexities",
    "needless to say",
    "paradigm shift",
    "plays a crucial role",
    "plays a pivotal role",
    "rich tapestry",
    "seamlessly",
    "to the next level",
    "unleash the power",
    "unlock the full potential",
    "unlock the power",
)

# These scripts put no spaces between words, so each character counts, as in word processors.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_MISSING = {"verdict": "fail", "evidence": {"summary": "The target is missing or holds no file."}}


class _NoArgs(Struct, forbid_unknown_fields=True):
    pass


class _Phrases(Struct, forbid_unknown_fields=True):
    #: To look for as well.
    phrases: list[str] = []
    allow: list[str] = []


class _Bounds(Struct, forbid_unknown_fields=True):
    min: int | None = None
    max: int | None = None


def file_non_empty(subject: Subject) -> dict[str, Any]:
    convert(subject.args, _NoArgs, "The args of file-non-empty")
    if not subject.sizes:
        return _MISSING
    try:
        whole = {} if subject.kind == "page" else subject.sizes
        documents = any(is_converted(name) and size for name, size in whole.items())
        filled = documents or any(text.strip() for _, text in subject.texts())
    except DogError:  # it is not text
        filled = any(subject.sizes.values())
    size = counted(sum(subject.sizes.values()), "byte")
    return _answer(filled, f"It holds {size}." if filled else "It holds no text.")


def slop_phrases(subject: Subject) -> dict[str, Any]:
    args = convert(subject.args, _Phrases, "The args of slop-phrases")
    if not subject.sizes:
        return _MISSING
    phrases = _patterns([*SLOP_PHRASES, *args.phrases]) - _patterns(args.allow)
    choices = "|".join(sorted(phrases, key=lambda phrase: (-len(phrase), phrase))) or "(?!)"
    letter = rf"[^\W_{_UNSPACED}]"
    outside_a_word = rf"(?!(?<={letter}){letter})"
    pattern = re.compile(f"{outside_a_word}(?:{choices}){outside_a_word}", re.IGNORECASE)
    findings = []
    for place, text in subject.texts():
        line, position = 1, 0
        for match in pattern.finditer(text):
            line, position = line + text.count("\n", position, match.start()), match.start()
            where = place if "page" in place else {**place, "line": line}
            findings.append({**where, "quote": match[0], "note": "A stock phrase."})
    return _answer(not findings, f"{counted(len(findings), 'stock phrase')}.", findings=findings)


def word_count(subject: Subject) -> dict[str, Any]:
    bounds = convert(subject.args, _Bounds, "The args of word-count")
    least, most = bounds.min, bounds.max
    if (least is None and most is None) or (most is not None and (least or 0) > most):
        raise DogError("word-count needs a range. Give it args such as {min: 300, max: 900}.")
    if not subject.sizes:
        return _MISSING
    token = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
    words = sum(
        any(map(str.isalnum, match[0]))
        for _, text in subject.texts()
        for match in token.finditer(text)
    )
    limits = [f"at least {least:,}"] if least is not None else []
    limits += [f"at most {most:,}"] if most is not None else []
    within = (least or 0) <= words <= (words if most is None else most)
    summary = f"{counted(words, 'word')}; it should have {' and '.join(limits)}."
    return _answer(within, summary, words=words)


def _patterns(phrases: Iterable[str]) -> set[str]:
    return {
        r"[\s-]+".join(map(re.escape, words)).replace("'", "['’]")
        for phrase in phrases
        if (words := phrase.lower().replace("’", "'").replace("-", " ").split() or phrase.split())
    }


def _answer(passed: bool, summary: str, **more: Any) -> dict[str, Any]:
    return {"verdict": "pass" if passed else "fail", "evidence": {"summary": summary, **more}}


BUILT_INS: dict[str, Check] = {
    "file-non-empty": file_non_empty,
    "slop-phrases": slop_phrases,
    "word-count": word_count,
}
