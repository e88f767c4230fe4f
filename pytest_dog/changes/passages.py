"""Follows passages from one version of a text to the next."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.quotes import splits_a_word
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.alignment import TokenList, align
from pytest_dog.changes.lines import Lines, Span
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding

_WORDS = re.compile(r"\S(?:.*\S)?")
_BETWEEN_PIECES = "\n\n"


def overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one[0] < other[1] and other[0] < one[1])


class _Piece:
    """The text of a file or a section, or of one page of a document. It is at `start` in all."""

    def __init__(self, part: int, page: str | None, has_lines: bool, text: str, start: int) -> None:
        self.part = part
        self.page = page
        self.has_lines = has_lines
        self.text = text
        self.start = start
        self.lines = Lines(text)
        self.occurrences = cache(self._occurrences)

    def _occurrences(self, quote: str | None, line: int | None = None) -> list[Span]:
        """Where it is, or starts on `line`. Without a quote, that line itself."""
        if quote:
            spans = self.lines.spans(quote, line)
        else:
            bounds = (self.lines.start(line), self.lines.start(line + 1)) if line else (0, 0)
            spans = [words.span()] if (words := _WORDS.search(self.text, *bounds)) else []
        return [(self.start + start, self.start + end) for start, end in spans]


class Text:
    """Some parts of a file, one after another. They are read when they are first needed.

    A part that cannot be read has no text.
    """

    def __init__(self, parts: Sequence[File], documents: DocumentCache) -> None:
        self.parts = tuple(parts)
        self._documents = documents
        self._occurrences: dict[tuple[str, int | None], list[Span]] = {}

    @cached_property
    def text(self) -> str:
        return _BETWEEN_PIECES.join(piece.text for piece in self._pieces)

    @cached_property
    def tokens(self) -> TokenList:
        return TokenList(self.text)

    def locate(self, part: int, findings: Iterable[Finding]) -> list[Span | None]:
        """Each finding's quote, or else its line. A repeated quote means its next occurrence."""
        found: list[Span | None] = []
        repeats = Counter[Span]()
        for finding in findings:
            if spans := self._candidates(part, finding):
                found.append(spans[min(repeats[spans[0]], len(spans) - 1)])
                repeats[spans[0]] += 1
            else:
                found.append(None)
        return found

    def occurrences(self, quote: str, part: int | None = None) -> list[Span]:
        if (key := (quote, part)) not in self._occurrences:
            pieces = self._pieces if part is None else self._of_part[part]
            found = [span for each in pieces for span in each.occurrences(quote)]
            whole = [span for span in found if not splits_a_word(self.text, span)]
            self._occurrences[key] = whole or found
        return self._occurrences[key]

    def part_at(self, offset: int) -> int:
        return self._piece_at(offset).part

    def placed(self, finding: Finding, span: Span) -> Finding:
        """`finding` at the line or page of `span`, as a verifier of its part would give it."""
        piece = self._piece_at(span[0])
        line = piece.lines.place(span[0] - piece.start)[0] if piece.has_lines else None
        return replace(finding, line=line, page=piece.page)

    def lines_of(self, part: int) -> list[str]:
        pieces = self._of_part[part]
        texts = (f"[{each.page}]\n{each.text}" if each.page else each.text for each in pieces)
        return "\n".join(texts).removesuffix("\n").split("\n")

    def _candidates(self, part: int, finding: Finding) -> list[Span]:
        quote = finding.quote
        pieces = self._of_part[part]
        piece = next((each for each in pieces if each.page == finding.page), None)
        first = piece or next(iter(pieces), None)
        line = finding.line if first and first.has_lines else None
        if first and line and (on_line := first.occurrences(quote, line)):
            return on_line
        return piece.occurrences(quote) if piece else self.occurrences(quote or "", part)

    def _piece_at(self, offset: int) -> _Piece:
        return self._pieces[bisect_right(self._pieces, offset, key=lambda each: each.start) - 1]

    @cached_property
    def _pieces(self) -> list[_Piece]:
        pieces, start = [], 0
        for part, file in enumerate(self.parts):
            for label, has_lines, text in _pages(file, self._documents):
                pieces.append(_Piece(part, label, has_lines, text, start))
                start += len(text) + len(_BETWEEN_PIECES)
        return pieces

    @cached_property
    def _of_part(self) -> dict[int, list[_Piece]]:
        found = defaultdict(list)
        for piece in self._pieces:
            found[piece.part].append(piece)
        return found


def _pages(file: File, documents: DocumentCache) -> Iterator[tuple[str | None, bool, str]]:
    with suppress(DogError):
        document = documents.document(file)
        for number, page in enumerate(document.pages, 1):
            label = None if document.unit in ("line", None) else f"{document.unit} {number}"
            yield label, document.unit == "line", page.text


class Ancestor(Struct, frozen=True):
    """The old part that a new one comes from."""

    part: int
    #: Whether no other new part has more of it.
    is_heir: bool = True


class Edit:
    """Which passages of `old` are still in `new`: the same words, with the same words around.

    White space does not count, and text may move. A passage that was copied is old only once.
    """

    def __init__(self, old: Text, new: Text) -> None:
        self.old, self.new = old, new

    def back(self, span: Span | None) -> Span | None:
        """Where a passage of the new text was, if no word of it has been touched."""
        return span and _moved(self.new.tokens.within(*span), self._back, self.old.tokens)

    def forward(self, span: Span | None) -> Span | None:
        return span and _moved(self.old.tokens.within(*span), self._forward, self.new.tokens)

    def has_old_words(self, span: Span) -> bool:
        """Whether a passage of the new text is old, but for its markup and punctuation."""
        old, new = self.old.tokens, self.new.tokens
        was = [self._back.get(token) for token in new.within(*span) if new.is_word(token)]
        if not was or was[0] is None:
            return self.back(span) is not None
        return was == list(islice(filter(old.is_word, range(was[0], len(old))), len(was)))

    def ancestor(self, part: int) -> Ancestor | None:
        if len(self.old.parts) == len(self.new.parts) == 1:
            return Ancestor(0)
        return self._ancestors.get(part) if self.old.parts else None

    @property
    def likeness(self) -> float:
        """The share of the longer text that both have."""
        return self._share(len(self._forward))

    @property
    def most_likeness(self) -> float:
        """A bound on `likeness` that is quick to find, since it ignores the order of words."""
        return self._share((self.old.tokens.counts & self.new.tokens.counts).total())

    def _share(self, tokens: int) -> float:
        return tokens / max(len(self.old.tokens), len(self.new.tokens), 1)

    @cached_property
    def _forward(self) -> dict[int, int]:
        return align(self.old.tokens, self.new.tokens)

    @cached_property
    def _back(self) -> dict[int, int]:
        return {now: before for before, now in self._forward.items()}

    @cached_property
    def _ancestors(self) -> dict[int, Ancestor]:
        found = self._ancestors_by_text()
        # If as many are left on both sides, they were rewritten in place, or have only pictures.
        old = sorted(set(range(len(self.old.parts))) - {each.part for each in found.values()})
        new = sorted(set(range(len(self.new.parts))) - found.keys())
        if len(old) == len(new):
            found.update(zip(new, map(Ancestor, old), strict=True))
        return found

    def _ancestors_by_text(self) -> dict[int, Ancestor]:
        """Each old part has one heir. Any other that is mostly made of it descends from it too."""
        old, new = _parts_of_tokens(self.old), _parts_of_tokens(self.new)
        shared = Counter((old[before], new[now]) for before, now in self._forward.items())
        sizes, inherited = Counter(new), set[int]()
        found: dict[int, Ancestor] = {}
        for (before, now), count in shared.most_common():
            if now not in found and (before not in inherited or 2 * count >= sizes[now]):
                found[now] = Ancestor(before, is_heir=before not in inherited)
                inherited.add(before)
        return found


def _parts_of_tokens(text: Text) -> list[int]:
    return list(map(text.part_at, text.tokens.starts))


def _moved(tokens: range, mapping: dict[int, int], other: TokenList) -> Span | None:
    if not tokens or (first := mapping.get(tokens[0])) is None:
        return None
    if any(mapping.get(token) != first + step for step, token in enumerate(tokens)):
        return None
    return other.starts[first], other.ends[first + len(tokens) - 1]
