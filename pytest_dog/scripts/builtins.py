"""The built-in scripts. None passes a target that is not there, or text that it could not read."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from pytest_dog.config.settings import convert
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import INVISIBLE, counted
from pytest_dog.formats import is_converted, is_foreign, is_image, not_read
from pytest_dog.formats.document import Page
from pytest_dog.formats.markup import kind_of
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

#: What may replace a phrase, if this word follows it.
_FIXES = {
    **dict.fromkeys(("it is worth noting", "it's worth noting"), ("Note", "that")),
    **dict.fromkeys(("it is important to note", "it's important to note"), ("Note", "that")),
    "plays a crucial role": ("is crucial", "in"),
    "plays a pivotal role": ("is pivotal", "in"),
}
_VISIBLE = re.compile(rf"[^\s{INVISIBLE}\u200b]")
_MISSING = {"verdict": "fail", "evidence": {"summary": "The target is missing or holds no file."}}
_NO_WORDS = "It holds only pictures or other content that is not text."
_MEND = "Target a file that holds the text, or have a person review the goal."

_Place = dict[str, str]
_Answer = dict[str, Any]


class _NoArgs(Struct, forbid_unknown_fields=True):
    pass


class _Phrases(Struct, forbid_unknown_fields=True):
    #: To look for as well.
    phrases: list[str] = []
    allow: list[str] = []


class _Bounds(Struct, forbid_unknown_fields=True):
    min: int | None = None
    max: int | None = None


class _ProseReader:
    """Goes through a target's prose, and notes where there is text that could not be read."""

    def __init__(self, subject: Subject, *, code: bool, asides: bool) -> None:
        self._subject = subject
        self._kept = {"code": code, "asides": asides}
        #: Findings, complete once all pages have been read.
        self.unread: list[dict[str, str]] = []

    def pages(self) -> Iterator[tuple[_Place, str, str]]:
        """The place, text and prose of each page."""
        from pytest_dog.formats.prose import prose

        has_words, figures = False, []
        for place, page in _pages(self._subject):
            self.unread += ({**place, "note": gap} for gap in page.unread)
            has_words = has_words or _has_text(page)
            figures += [place] if _has_figure(place["file"], page) else []
            yield place, page.text, prose(place["file"], page, **self._kept)
        if figures and not has_words and not self.unread:
            self.unread.append({**figures[0], "note": _NO_WORDS})

    def undecided(self, found: str, **more: Any) -> _Answer:
        summary = f"{found}, but some of it could not be read. {_MEND}"
        return _answer("inconclusive", summary, findings=self.unread, **more)


def file_non_empty(subject: Subject) -> _Answer:
    convert(subject.args, _NoArgs, "The args of file-non-empty")
    if not subject.sizes:
        return _MISSING
    is_filled, unread = False, []
    for name in (name for name, size in subject.sizes.items() if size):
        try:
            pages = list(_pages(subject, name))
        except DogError:
            if is_converted(name) or is_foreign(name) or kind_of(name) or name.endswith(".txt"):
                raise
            is_filled, pages = True, []  # It is neither text nor a document, as an archive is.
        for place, page in pages:
            is_filled |= _has_text(page) or _has_figure(name, page)
            unread += [{**place, "note": gap} for gap in page.unread]
    if is_filled:
        return _answer("pass", f"It holds {counted(sum(subject.sizes.values()), 'byte')}.")
    if unread:
        return _answer("inconclusive", f"No text could be read. {_MEND}", findings=unread)
    return _answer("fail", "It holds no text.")


def slop_phrases(subject: Subject) -> _Answer:
    from pytest_dog.scripts.builtins_words import Phrases

    args = convert(subject.args, _Phrases, "The args of slop-phrases")
    if not subject.sizes:
        return _MISSING
    phrases = Phrases([*SLOP_PHRASES, *args.phrases], args.allow)
    reader = _ProseReader(subject, code=False, asides=True)
    findings: list[dict[str, Any]] = []
    for place, text, prose in reader.pages():
        line, position = 1, 0
        for start, end in phrases.find(prose):
            line, position = line + text.count("\n", position, start), start
            finding: dict[str, Any] = {**place, "quote": text[start:end], "note": "A stock phrase."}
            if "page" not in place:
                finding["line"] = line
            if not is_converted(place["file"]) and (fix := _fix(text, start, end)):
                finding["fix"] = fix
            findings.append(finding)
    found = counted(len(findings), "stock phrase")
    if reader.unread and not findings:
        return reader.undecided(found)
    # What was not read stays a finding, so that excusing the phrases does not pass it.
    return _answer("fail" if findings else "pass", f"{found}.", findings=findings + reader.unread)


def word_count(subject: Subject) -> _Answer:
    from pytest_dog.scripts.builtins_words import count_words

    bounds = convert(subject.args, _Bounds, "The args of word-count")
    least, most = bounds.min, bounds.max
    if (least is None and most is None) or (most is not None and (least or 0) > most):
        raise DogError("word-count needs a range. Give it args such as {min: 300, max: 900}.")
    if not subject.sizes:
        return _MISSING
    reader = _ProseReader(subject, code=True, asides=False)
    words = round(sum(count_words(prose) for _, _, prose in reader.pages()))
    if reader.unread and (most is None or words <= most):
        return reader.undecided(counted(words, "word"), words=words)
    excess = max((least or 0) - words, 0 if most is None else words - most, 0)
    limits = [f"at least {least:,}"] if least is not None else []
    limits += [f"at most {most:,}"] if most is not None else []
    summary = f"{counted(words, 'word')}; it should have {' and '.join(limits)}."
    return _answer("fail" if excess else "pass", summary, words=words, excess=excess)


def _pages(subject: Subject, name: str | None = None) -> Iterator[tuple[_Place, Page]]:
    """Rich text decodes, but its control words would count as prose."""
    for place, page in subject.pages(name):
        if is_foreign(place["file"]) and page.text.startswith("{\\rtf"):
            raise not_read(place["file"])
        yield place, page


def _has_text(page: Page) -> bool:
    """Whether the body has more than white space and our own markers."""
    ours = (span for span in page.spans if span.role not in ("code", "markdown"))
    edges = [0, *(edge for span in ours for edge in (span.start, span.end)), len(page.text)]
    stretches = (page.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return any(map(_VISIBLE.search, stretches))


def _has_figure(name: str, page: Page) -> bool:
    """Whether it has content that is not text. A picture of the page itself may be of nothing."""
    is_drawn = page.pictures and (is_image(name) or page.unread)
    return bool(is_drawn) or any(span.role == "figure" for span in page.spans)


def _fix(text: str, start: int, end: int) -> str | None:
    """A replacement that is sure to read well. The capital shows that a sentence starts here."""
    quote = text[start:end]
    fix, next_word = _FIXES.get(quote.lower().replace("’", "'"), ("", ""))
    is_sure = fix[:1].isupper() == quote[0].isupper() and quote[1:].islower()
    return fix if is_sure and text[end : end + 40].split()[:1] == [next_word] else None


def _answer(verdict: str, summary: str, **more: Any) -> _Answer:
    return {"verdict": verdict, "evidence": {"summary": summary, **more}}


BUILT_INS: dict[str, Check] = {
    "file-non-empty": file_non_empty,
    "slop-phrases": slop_phrases,
    "word-count": word_count,
}
