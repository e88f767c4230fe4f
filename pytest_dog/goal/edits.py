"""What the judged files lost and gained while a goal was worked on. No I/O.

Sentences are compared as a set, so text that was only moved or wrapped again is no edit.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import inf

from pytest_dog.core.text import INVISIBLE, one_line
from pytest_dog.goal.records import FileEdit, Rewrite, SourceText

_BREAK = re.compile(r"\n(?=[ \t]*(?:\n|[-*+#|>]|\d+[.)] ))|(?<=[.!?])\s|(?<=[。！？])")
# Scripts that are written without spaces are counted by the character.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\w")
_UNSEEN = re.compile(f"[\u200b{INVISIBLE}]")
_MOST_PASSAGES = 20
_MOST_QUOTES = 200
_MOST_CHARACTERS = 1_000

Texts = Mapping[str, SourceText]
#: Sentences that the other version lacks, by the last one before them that it has.
_Runs = dict[tuple[str, int], list[str]]


def edits(before: Texts, after: Texts, quotes: Iterable[tuple[str, str]]) -> list[FileEdit]:
    """Each file that lost or gained something, or was quoted as at fault, the quoted ones first."""
    quoted: dict[str, dict[str, None]] = defaultdict(dict)
    for name, quote in quotes:
        quoted[name][quote] = None
    changed = [name for name in sorted({*before, *after}) if not _is_same(name, before, after)]
    unknown = {name for name in changed if None in (_text(before, name), _text(after, name))}
    old, new = (
        {name: _sentences(_text(texts, name) or "") for name in changed if name not in unknown}
        for texts in (before, after)
    )
    lost, gained = _unmatched(old, new), _unmatched(new, old)
    found = [FileEdit(name, compared=False) for name in sorted(unknown & before.keys())]
    for name in sorted({*old, *quoted} & {*before, *after} - unknown):
        if (text := _text(after, name)) is not None and (
            lost.get(name) or gained.get(name) or name in quoted
        ):
            faults = [*quoted.get(name, ())][:_MOST_QUOTES]
            found.append(_edit(name, lost.get(name, {}), gained.get(name, {}), text, faults))
    return sorted(found, key=lambda edit: (edit.file not in quoted, -edit.words_lost))


def _edit(name: str, lost: _Runs, gained: _Runs, text: str, quotes: list[str]) -> FileEdit:
    pieces = {quote: [*map(_words, _sentences(quote))] for quote in quotes}
    rewrites, explained = [], set[str]()
    for before, after in _paired(lost, gained):
        words = _words(before)
        faults = {quote for quote in quotes if any(piece in words for piece in pieces[quote])}
        explained |= faults
        rewrites.append(Rewrite(before, after, bool(faults)))
    rewrites.sort(key=lambda it: -inf if it.at_fault else _count([it.after]) - _count([it.before]))
    now = _words(text)
    kept = {quote for quote in quotes if pieces[quote] and _words(quote) in now}
    return FileEdit(
        name,
        sum(map(_count, lost.values())),
        sum(map(_count, gained.values())),
        [Rewrite(_cut(it.before), _cut(it.after), it.at_fault) for it in rewrites[:_MOST_PASSAGES]],
        faults_kept=[quote for quote in quotes if quote in kept],
        faults_gone=[quote for quote in quotes if pieces[quote] and quote not in kept | explained],
    )


def _paired(lost: _Runs, gained: _Runs) -> Iterator[tuple[str, str]]:
    """What each place had and has: sentence by sentence, if it has as many as it had."""
    for place in lost | gained:
        before, after = lost.get(place, []), gained.get(place, [])
        is_even = len(before) == len(after)
        yield from (
            zip(before, after, strict=True) if is_even else [(" ".join(before), " ".join(after))]
        )


def _unmatched(these: Mapping[str, list[str]], those: Mapping[str, list[str]]) -> dict[str, _Runs]:
    """For each of these files, what its own other version lacks, and no other file has gained."""
    spare = Counter[str]()
    for name, sentences in those.items():
        spare.update(Counter(sentences) - Counter(these[name]))
    return {name: _runs(these[name], Counter(those[name]), spare) for name in these}


def _runs(sentences: list[str], own: Counter[str], spare: Counter[str]) -> _Runs:
    """A match with another file is taken out of `spare`."""
    runs: _Runs = defaultdict(list)
    place, times = ("", 0), Counter[str]()
    for sentence in sentences:
        times[sentence] += 1
        if times[sentence] <= own[sentence]:
            place = sentence, times[sentence]
        elif spare[sentence]:
            spare[sentence] -= 1
        else:
            runs[place].append(sentence)
    return runs


def _is_same(name: str, before: Texts, after: Texts) -> bool:
    return name in before and name in after and before[name].digest == after[name].digest


def _text(texts: Texts, name: str) -> str | None:
    return texts[name].text if name in texts else ""


def _sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _BREAK.split(text) if _WORD.search(part)]


def _words(text: str) -> str:
    """A form in which a quote is found, whatever became of its punctuation or unseen characters."""
    return f" {' '.join(_WORD.findall(_UNSEEN.sub('', text).casefold()))} "


def _count(sentences: Iterable[str]) -> int:
    return sum(len(_WORD.findall(sentence)) for sentence in sentences)


def _cut(text: str) -> str:
    return one_line(text, _MOST_CHARACTERS)
