"""What the judged files lost and gained while a goal was worked on. No I/O.

Sentences are compared as a set, so text that was only moved or wrapped again is no edit.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap

from pytest_dog.core.text import INVISIBLE, counted, one_line
from pytest_dog.goal.records import SourceText
from pytest_dog.goal.wording import list_lines

_BREAK = re.compile(r"\n(?=[ \t]*(?:\n|[-*+#|>]|\d+[.)] ))|(?<=[.!?])\s|(?<=[。！？])")
# Scripts that are written without spaces are counted by the character.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\w")
#: Characters that cannot be seen. After others than these they are usual, as in emoji or Persian.
_HIDDEN = re.compile(f"(?<=[ -~])[\u200b{INVISIBLE}]+")
_MOST_FILES = 20
_MOST_PASSAGES = 20
_MOST_QUOTES = 200
_MOST_CHARACTERS = 300

Texts = Mapping[str, SourceText]
#: Sentences that the other version lacks, by the last one before them that it has.
_Runs = dict[tuple[str, int], list[str]]


def edit_lines(before: Texts, after: Texts, quotes: Iterable[tuple[str, str]]) -> list[str]:
    """For each file that lost or gained something, or was quoted as at fault. Those come first."""
    quoted: dict[str, dict[str, None]] = defaultdict(dict)
    for name, quote in quotes:
        quoted[name][quote] = None
    changed = [name for name in sorted({*before, *after}) if not _is_same(name, before, after)]
    unknown = [name for name in changed if None in (_text(before, name), _text(after, name))]
    old, new = (
        {name: _sentences(_text(texts, name) or "") for name in sorted({*changed} - {*unknown})}
        for texts in (before, after)
    )
    lost, gained = (defaultdict(dict, _unmatched(*pair)) for pair in ((old, new), (new, old)))
    at_fault = {name for name in quoted if name in old or (name in after and after[name].text)}
    files = sorted(
        at_fault.difference(unknown).union(name for name in old if lost[name] or gained[name]),
        key=lambda name: (name not in quoted, -_total(lost[name]), name),
    )
    lines = []
    for name in files[:_MOST_FILES]:
        totals = f"{counted(_total(lost[name]), 'word')} out, {_total(gained[name]):,} in"
        pairs = _paired(lost[name], gained[name])
        found = _passages(pairs, _text(after, name) or "", [*quoted[name]][:_MOST_QUOTES])
        if more := found[_MOST_PASSAGES:]:
            found[_MOST_PASSAGES:] = [f"and {len(more):,} more"]
        lines += [f"In {one_line(name)}, {totals}:", *(f"  {line}" for line in found)]
    lists = {"Also edited": files[_MOST_FILES:], "Changed, with no text to compare": unknown}
    return lines + list_lines(lists)


def _passages(pairs: Iterable[tuple[str, str]], text: str, quotes: list[str]) -> list[str]:
    """What became of each quote, and then the other changes, those that lost most first."""
    pieces = {quote: [*map(_words, _sentences(quote))] for quote in quotes}
    at_fault, shown, others, explained = [], [], [], set[str]()
    for before, after in pairs:
        words = _words(before)
        if faults := {quote for quote in quotes if any(it in words for it in pieces[quote])}:
            explained |= faults
            shown.append(after)
            at_fault.append(f"At fault, and {_change(before, after)}")
        else:
            others.append((before, after))
    others.sort(key=lambda pair: _count(pair[1]) - _count(pair[0]))
    now, quotes = _words(text), [quote for quote in quotes if pieces[quote]]
    seen = _words(" ".join(shown))
    kept = [it for it in quotes if now.count(_words(it)) > seen.count(_words(it))]
    return [
        *(f"At fault, and still there: {_quoted(quote)}" for quote in kept),
        *at_fault,
        *(f"At fault, and gone: {_quoted(it)}" for it in quotes if it not in {*kept, *explained}),
        *(line[0].upper() + line[1:] for line in starmap(_change, others)),
    ]


def _change(before: str, after: str) -> str:
    if before and after:
        return f"changed: {_quoted(before)} to {_quoted(after)}"
    return f"cut: {_quoted(before)}" if before else f"added: {_quoted(after)}"


def _quoted(text: str) -> str:
    return f'"{_HIDDEN.sub(lambda it: ascii(it[0])[1:-1], one_line(text, _MOST_CHARACTERS))}"'


def _paired(lost: _Runs, gained: _Runs) -> Iterator[tuple[str, str]]:
    """What each place had and has: sentence by sentence, if it has as many as it had."""
    for place in lost | gained:
        before, after = lost.get(place, []), gained.get(place, [])
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
        else:
            yield " ".join(before), " ".join(after)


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
    """A form in which a quote is found, whatever a judge did to its punctuation."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _count(text: str) -> int:
    return len(_WORD.findall(text))


def _total(runs: _Runs) -> int:
    return sum(_count(sentence) for run in runs.values() for sentence in run)
