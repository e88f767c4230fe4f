"""Finds what a finding's fix replaces in its file as that is now, and makes the replacement."""

import codecs
import json
import os
import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from pytest_dog import formats
from pytest_dog.capture.includes.expansion import TITLE_LABEL
from pytest_dog.capture.quotes import Searchable, squeeze
from pytest_dog.capture.snapshot import Blobs, Snapshot
from pytest_dog.changes.diffs import hunks, same_start
from pytest_dog.changes.lines import LINE_END, SIGHT, Lines, Span
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import NotText, decode
from pytest_dog.core.verdict import Finding

_Trait = tuple[bool, str | None, str | None]

_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_HTML = (".html", ".htm", ".xhtml")
_MARKUP = re.compile(r"[<>&*`|#\[\]\\]")
_VALUE = re.compile(r"""'[^']*'|"[^"]*"|[^\s"'<>]+""")
_ATTRIBUTE = re.compile(rf"=\s*({_VALUE.pattern})")
_TAG = re.compile(rf"<[a-zA-Z][\w.:-]*\s(?:{_ATTRIBUTE.pattern}|[^<>])*+>")
# A line's indentation, or its marks in a block quote.
_MARGIN = re.compile(r"^[ \t>]*+(?!\n)", re.MULTILINE)
# YAML takes these as they are, whether or not it has them in quotes.
_PLAIN_WORDS = re.compile(r"\w[\w ./()-]*")
_YAML_MARKS = ":#'\"[]{}*&`@|>\n"
_FRONT_MATTER = re.compile(r"---\r?\n.*?^---", re.DOTALL | re.MULTILINE)
# The longest first, since UTF-32's starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# How much of its line, on either side, tells a passage from others with the same words.
_SURROUNDINGS = 40
# So many characters are hardly ever written twice by chance.
_DISTINCTIVE = 20
_CHANGED = "its passage has changed since it was judged"
_INDENTED = "the page may indent its passage, so its own indentation is unclear"
_MADE = "it has been made already"


class Unfit(DogError):
    """A fix cannot be made. The message is a clause that says why."""


class Replacement(Struct, frozen=True, order=True):
    """`text` takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class TextFile(Lines):
    """A file as it was read, and the replacements that have been chosen for it."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self.chosen: list[Replacement] = []
        self._mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
        self._encoding = _BYTE_ORDER_MARKS.get(self._mark) or json.detect_encoding(data)
        super().__init__(data.removeprefix(self._mark).decode(self._encoding))

    def overlaps(self, new: Replacement) -> bool:
        """Whether it has more than white space in common with one that has been chosen."""
        at = bisect_left(self.chosen, new)
        return any(
            self.text[max(new.start, old.start) : min(new.end, old.end)].strip()
            for old in self.chosen[max(at - 1, 0) : at + 1]
        )

    def breaks_an_attribute(self, new: Replacement) -> bool:
        """Markdown and templates hold HTML tags too, so the file's name does not matter."""
        at = bisect_left(self._attribute_values, (new.start + 1, 0))
        return any(
            not _VALUE.fullmatch(self.text[start : new.start] + new.text + self.text[new.end : end])
            for start, end in self._attribute_values[max(at - 1, 0) : at]
            if new.end <= end
        )

    def may_break_front_matter(self, new: Replacement) -> bool:
        added = set(new.text).difference(self.text[new.start : new.end])
        found = None if added.isdisjoint(_YAML_MARKS) else _FRONT_MATTER.match(self.text)
        return found is not None and new.start < found.end()

    def choose(self, new: Replacement) -> None:
        insort(self.chosen, new)

    def fixed(self) -> bytes:
        """The file with the chosen replacements, and otherwise byte for byte as it was."""
        pieces: list[str] = []
        at = 0
        for each in _with_deletions_joined(self, self.chosen):
            pieces += self.text[at : each.start], each.text
            at = each.end
        text = "".join([*pieces, self.text[at:]])
        if at == len(self.text) and (end := LINE_END.match(text, len(text.rstrip("\r\n")))):
            text = text[: end.end()]  # The last paragraph went, and so does the gap before it.
        return self._mark + text.encode(self._encoding)

    def patch(self) -> bytes:
        """The chosen replacements, for `git apply`."""
        old, new = (_git_name(f"{side}/{self.name}") for side in "ab")
        # Latin-1 gives every byte back as it was.
        texts = (data.decode("latin-1") for data in (self.data, self.fixed()))
        before, after = (re.findall("[^\n]*\n|[^\n]+", text) for text in texts)
        body = "".join(
            line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
            for hunk in hunks(before, after, 3)
            for line in (hunk.lines[0] + "\n", *hunk.lines[1:])
        )
        names = b"diff --git %b %b\n--- %b\n+++ %b\n" % (old, new, old, new)
        return names + body.encode("latin-1")

    @cached_property
    def _attribute_values(self) -> list[Span]:
        tags = (tag.span() for tag in _TAG.finditer(self.text))
        return [each.span(1) for tag in tags for each in _ATTRIBUTE.finditer(self.text, *tag)]


class TextFiles:
    """Reads each file once. A link is the file that it leads to."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[str, TextFile] = {}

    def get(self, name: str) -> TextFile:
        """Raises Unfit unless the file is text, and in the project or its other checkout."""
        if formats.is_converted(name) and not name.lower().endswith(_HTML):
            raise Unfit("its file is not plain text")
        project, path = self._project, self._project.path_of(name)
        if "\0" in name or not project.may_lead(path, real := Path(os.path.realpath(path))):
            raise Unfit("its file is outside the project")
        if (name := project.name_of(real)) not in self._files:
            try:
                if not real.is_file() or real.stat().st_size > limits.OBJECT_BYTES:
                    raise Unfit(_CHANGED)
                decode(data := real.read_bytes(), name)
            except OSError as error:
                raise Unfit(f"its file cannot be read ({error.strerror})") from None
            except NotText:
                raise Unfit("its file is not UTF-8 or UTF-16 text") from None
            self._files[name] = TextFile(name, data)
        return self._files[name]


def judged_text(object: Snapshot, blobs: Blobs, name: str) -> Lines:
    """The lines of one file that `object` holds, each at its number there. The rest are blank."""
    lines: dict[int, str] = {}
    for file in object.files:
        if name == file.path or name in file.sources:
            for number, line in enumerate(decode(blobs.read(file.blob), name).split("\n"), 1):
                path, at = file.origin(number)
                lines |= {at: line} if path == name and not lines.get(at) else {}
    if not lines:
        raise Unfit("its file is not one that the goal judges")
    return Lines("\n".join(lines.get(number, "") for number in range(1, max(lines) + 1)))


class Fixer:
    """Turns one goal's findings in one file into replacements.

    `judged` is the file's text as the goal's verifier was given it, and `whole` says that this was
    all of it. Where the file has changed since, a passage is known by the rest of its line.
    If that text is not at hand, `judged` is `file` itself.
    """

    def __init__(self, goal: GoalRecord, file: TextFile, judged: Lines, *, whole: bool) -> None:
        self._titles = {} if judged is file else _titles(judged, file)
        if self._titles:
            lines = (self._titles.get(at, judged.line(at)) for at in range(1, len(judged) + 1))
            judged = Lines("\n".join(lines))
        self._file, self._judged, self._whole = file, judged, whole
        self._indexes: dict[tuple[Lines, str, int | None], dict[_Trait, list[Span]]] = {}
        target = os.path.normpath(Path(goal.file).parent / (goal.target or ""))
        self._may_be_indented = judged is file and Path(target) != Path(file.name)
        self._by_script = goal.script is not None
        self._quoted = Counter((f.file, squeeze(f.quote or "")) for f in goal.evidence.findings)
        self._is_unchanged = judged is file or all(
            judged.line(number).strip() in ("", file.line(number).strip())
            for number in range(1, len(judged) + 1)
        )

    def replacement(self, finding: Finding) -> Replacement:
        """Raises Unfit rather than guess."""
        file, quote, fix = self._file, finding.quote, finding.fix
        assert quote and fix is not None
        if set(_CONTROL.findall(fix)) - set(quote):
            raise Unfit("it would write a control character")
        if file.name.lower().endswith(_HTML) and _MARKUP.search(fix) and "<" not in quote:
            raise Unfit("it has markup, and was written for the page's text, not for its HTML")
        if finding.line in self._titles and not _PLAIN_WORDS.fullmatch(fix):
            raise Unfit("it is for a title in YAML, and is not plain words")
        then = self._judged_span(finding, quote)
        start, end = self._span_now(quote, then)
        if self._has_been_added(fix, then, (start, end)):
            raise Unfit(_MADE)
        if file.breaks_an_attribute(Replacement(start, end, fix)):
            raise Unfit("it would break the HTML attribute that it is in")
        if file.may_break_front_matter(Replacement(start, end, fix)):
            raise Unfit("it has a mark that could break the YAML of the front matter")
        if not fix.strip() and (not fix or quote != quote.strip()):
            return Replacement(*_with_its_space(file, start, end), "")
        # A span has no white space at its ends, so the fix must not repeat what the quote has.
        fix = fix.lstrip() if quote[0].isspace() else fix
        fix = fix.rstrip() if quote[-1].isspace() else fix
        shown, own = (
            self._judged.line(self._judged.place(then[1])[0]),
            file.line(file.place(end)[0]),
        )
        if self._may_be_indented or _margins(shown) != _margins(own):
            fix = _reindented(fix, quote, file, (start, end))
        line_end = LINE_END.search(file.text, start) or LINE_END.search(file.text)
        fix = LINE_END.sub(line_end[0] if line_end else "\n", fix)
        if file.text[start:end] == fix:
            raise Unfit(_MADE)
        return Replacement(start, end, fix)

    def _judged_span(self, finding: Finding, quote: str) -> Span:
        """A script gives a line. A judge gives none, so its finding is at the first match."""
        spans = self._judged.spans(quote, finding.line if self._by_script else None)
        if not self._by_script and 1 < len(spans) <= self._quoted[finding.file, squeeze(quote)]:
            spans = [
                span for span in spans if self._judged.place(span[0])[0] == finding.line
            ] or spans
        if len(spans) > 1:
            raise Unfit(f"its quote matches {len(spans)} passages")
        if not spans:
            raise Unfit("its quote is not in the file's source")
        return spans[0]

    def _span_now(self, quote: str, then: Span) -> Span:
        line = self._judged.place(then[0])[0] if self._is_unchanged else None
        before, after = (self._index(text, quote, line) for text in (self._judged, self._file))
        words_alone, *with_surroundings = _traits(self._judged, then)
        # The same words may be elsewhere in the file than in the part that was judged.
        for trait in [words_alone] * (self._whole or self._is_unchanged) + with_surroundings:
            is_alone = len(before[trait]) == len(after[trait]) == 1
            if is_alone and self._is_the_same(quote, then, after[trait][0]):
                return after[trait][0]
        raise Unfit(_CHANGED)

    def _is_the_same(self, quote: str, then: Span, now: Span) -> bool:
        """A short passage may have been mended, and written anew elsewhere. More must match."""
        was, is_now = _surroundings(self._judged, then), _surroundings(self._file, now)
        if was == is_now or len(squeeze(quote)) >= _DISTINCTIVE:
            return True
        kept = same_start(was[0][::-1], is_now[0][::-1]) + same_start(was[1], is_now[1])
        return 2 * kept > min(len("".join(was)), _DISTINCTIVE)

    def _index(self, text: Lines, quote: str, line: int | None) -> dict[_Trait, list[Span]]:
        if (text, quote, line) not in self._indexes:
            index = self._indexes[text, quote, line] = defaultdict(list)
            for span in text.spans(quote, line):
                for trait in _traits(text, span):
                    index[trait].append(span)
        return self._indexes[text, quote, line]

    def _has_been_added(self, fix: str, then: Span, now: Span) -> bool:
        """A fix that only adds words leaves its passage there to be found again."""
        file, judged = self._file, self._judged
        return _is_within(file, fix, now) and not (
            _is_within(judged, fix, then) and file.beside(*now) == judged.beside(*then)
        )


def _titles(judged: Lines, file: Lines) -> dict[int, str]:
    """A judge is shown a title without the YAML around it. These lines still hold one."""
    lines = ((at, judged.line(at)) for at in range(1, len(judged) + 1))
    return {
        at: file.line(at)
        for at, line in lines
        if line.startswith(TITLE_LABEL) and line.removeprefix(TITLE_LABEL) in file.line(at)
    }


def _surroundings(text: Lines, span: Span) -> tuple[str, str]:
    before, after = text.beside(*span)
    return squeeze(before)[-_SURROUNDINGS:], squeeze(after)[:_SURROUNDINGS]


def _traits(text: Lines, span: Span) -> list[_Trait]:
    """What a passage may be known by: its words alone, then with both sides, then with either."""
    before, after = _surroundings(text, span)
    sides = [(None, None), (before, after), (before or None, None), (None, after or None)]
    return [(text.splits_a_word(span), *each) for each in dict.fromkeys(sides)]


def _is_within(text: Lines, fix: str, span: Span) -> bool:
    start = max(span[0] - 2 * len(fix), 0)
    near = Searchable(text.text[start : span[1] + 2 * len(fix)]).spans_of(fix)
    return any(start + a <= span[0] and span[1] <= start + b for a, b in near)


def _margins(text: str) -> list[str]:
    return _MARGIN.findall(LINE_END.sub("\n", text))


def _reindented(fix: str, quote: str, file: Lines, span: Span) -> str:
    """A page indents what it includes, and a verifier may or may not copy that. Its quote tells."""
    first, *rest = LINE_END.split(fix)
    before = file.beside(*span)[0]
    if first[:1].isspace() and not before.strip():
        raise Unfit(_INDENTED)
    if not rest:
        return fix
    quoted, written = (_margins(each)[1:] for each in (quote.strip(), file.text[slice(*span)]))
    if not quoted or len(quoted) != len(written):
        if any([*_margins(before), *written, *_margins(fix)[1:]]):
            raise Unfit(_INDENTED)
        return fix
    old, new = quoted[0], written[0]
    shared = same_start(old[::-1], new[::-1])
    old, new = old[: len(old) - shared], new[: len(new) - shared]

    def moved(line: str) -> str:
        if not line.startswith(old):
            raise Unfit(_INDENTED)
        return new + line.removeprefix(old)

    if list(map(moved, quoted)) != written:
        raise Unfit(_INDENTED)
    return "\n".join([first, *(moved(line) if line.strip() else "" for line in rest)])


def _with_its_space(text: Lines, start: int, end: int) -> Span:
    """A deleted passage leaves no double space, and no blank line that would split a paragraph."""
    before, after = text.beside(start, end)
    if before.strip():
        ends_a_word = not after or after[0] in " \t.,;:!?)"
        return start - (len(before) - len(before.rstrip(" \t"))) * ends_a_word, end
    if after.strip():
        return start, end + len(after) - len(after.lstrip(" \t"))
    if SIGHT in (len(before), len(after)):
        return start, end
    first, last = text.place(start)[0], text.place(end)[0]
    is_paragraph = first == 1 or not text.line(first - 1).strip()
    has_gap = is_paragraph and not text.line(last + 1).strip()
    return text.start(first), text.start(last + 1 + has_gap)


def _with_deletions_joined(text: Lines, chosen: list[Replacement]) -> list[Replacement]:
    """Deletions that touch may empty a line or a paragraph that none of them empties alone."""
    joined: list[Replacement] = []
    for new in chosen:
        while joined and joined[-1].end >= new.start and not (joined[-1].text or new.text):
            old = joined.pop()
            start, end = min(old.start, new.start), new.end
            both = text.text[start:end]
            wider = _with_its_space(text, end - len(both.lstrip()), start + len(both.rstrip()))
            new = Replacement(min(start, wider[0]), max(end, wider[1]), "")
        joined.append(new)
    return joined


def _git_name(name: str) -> bytes:
    if not re.search(r'[ "\\\x00-\x1f]', name):
        return os.fsencode(name)
    return b'"%b"' % re.sub(rb'["\\\x00-\x1f]', lambda c: b"\\%03o" % c[0][0], os.fsencode(name))
