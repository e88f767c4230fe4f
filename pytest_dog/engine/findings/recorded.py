"""A goal's last verdict in the lock file, also from when the goal had another id."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.quotes import possible_holders
from pytest_dog.changes.passages import Text
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.comparing import count_quoted
from pytest_dog.engine.findings.history import captured_parts
from pytest_dog.engine.findings.renames import Names, counterpart
from pytest_dog.engine.findings.texts import Texts, findings_of, is_in_context, kind_of
from pytest_dog.graph.model import Graph, Paths
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.question import Question

#: A copy's id: that of the goal that `each` copied, the file, and any section or page.
_COPY = re.compile(r"(.*\]|[^\[]*)\[(.*?)(?:#([^#./]*))?\]", re.DOTALL)


class Moved(Struct, frozen=True):
    """An entry of another copy, with those of its findings that seem to have come to this one."""

    entry: Entry
    #: The file that it was about.
    path: str


class RecordedVerdicts:
    """A lock file's verdicts on text that no goal has any more. That text is not known."""

    def __init__(
        self, entries: Iterable[Entry], graph: Graph, capturer: Capturer, texts: Texts
    ) -> None:
        self._graph = graph
        self._capturer = capturer
        self._texts = texts
        self._entries = defaultdict(list)
        #: By the goal that `each` copied and its judgment, then by file, each part's entries.
        self._copies: dict[tuple[str, str], dict[str, list[tuple[str, Entry]]]] = defaultdict(dict)
        self._judged: set[tuple[str, str]] = set()
        self._gone: dict[tuple[str, str], Names] = {}
        self._moved: dict[tuple[str, str, str], dict[str, list[Moved]]] = {}
        for entry in entries:
            if entry.kind == "model":
                self._entries[entry.goal, entry.judgment].append(entry)
                self._judged.update((each, entry.judgment) for each in _digests(entry))
                if copy := _COPY.fullmatch(entry.goal):
                    files = self._copies[copy[1], entry.judgment]
                    files.setdefault(copy[2], []).append((copy[3] or "", entry))

    def last(self, id: str, question: Question) -> Verdict | None:
        entries = self._entries.get((id, question.anchor.judgment), ())
        # A goal's id may have been another slide's, whose verdict has moved with it.
        others = (entry.answer for entry in entries if entry.object not in self._texts.objects)
        return max(others, key=lambda verdict: verdict.at, default=None)

    def moved(self, id: str, question: Question) -> list[Moved]:
        """The fails from when its file had another name, or its part another heading or number."""
        target, copy = self._graph.goals[id].target, _COPY.fullmatch(id)
        if not (copy and target and target.exact and id.endswith(f"[{target}]")):
            return []
        group = copy[1], question.anchor.judgment
        if group not in self._copies:
            return []
        if (key := (*group, copy[2])) not in self._moved:
            self._moved[key] = defaultdict(list)
            with suppress(DogError):
                for part, moved in self._follow(group, copy[2], target, question):
                    self._moved[key][part].append(moved)
        return [each for each in self._moved[key][copy[3] or ""] if each.entry.goal != id]

    def _follow(
        self, group: tuple[str, str], name: str, target: Paths, question: Question
    ) -> Iterator[tuple[str, Moved]]:
        """The fails on earlier text of a file, each with a part that has some of its findings."""
        files, kind = self._copies[group], kind_of(question)
        text = self._texts.part(question, question.object.files[0]).text
        source = name if name in files else self._former_name(group, name, target.base, text)
        if not (source and (fails := self._stale_fails(files[source]))):
            return
        objects = captured_parts(self._capturer, target, kind, self._texts)
        texts = {part: self._texts.of_file(each.files[0]) for part, each in objects.items()}
        digests = {
            digest: part
            for part, each in objects.items()
            for digest in (each.digest, question.about(each, question.context).anchor.object)
        }
        # Nothing has come to a part whose very text has a verdict.
        judged = {part for digest, part in digests.items() if (digest, group[1]) in self._judged}
        edited = {part: text for part, text in texts.items() if part not in judged}
        taken = {part for part, entry in files[source] if not digests.keys() & _digests(entry)}
        new = {part: text for part, text in edited.items() if part not in taken}
        quotes = (each.quote or "" for _, entry in fails for each in findings_of(entry.answer))
        possible = possible_holders(quotes, {part: text.text for part, text in edited.items()})
        for part, entry in fails:
            findings = findings_of(entry.answer)
            if same := digests.keys() & _digests(entry):
                shares = {digests[min(same)]: list(findings)}
            else:
                home = {part: edited[part]} if part in edited else {}
                # A section is known by its heading while it has that. A number says less.
                is_loose = kind == "page" or part not in texts
                shares = _shared_out(findings, [home, new, edited if is_loose else {}], possible)
                if not shares and (placeless := list(filter(_is_placeless, findings))):
                    heirs = home | (new if is_loose and len(new) == 1 else {})
                    shares = dict.fromkeys(heirs, placeless)
            for heir, share in shares.items():
                evidence = replace(entry.answer.evidence, findings=tuple(share))
                answer = replace(entry.answer, evidence=evidence)
                yield heir, Moved(replace(entry, answer=answer), _path(target.base, source))

    def _former_name(self, group: tuple[str, str], name: str, base: str, text: Text) -> str | None:
        files, texts = self._copies[group], self._texts
        if group not in self._gone:
            failed = (each for each, entries in files.items() if self._stale_fails(entries))
            gone = [each for each in failed if texts.is_gone(texts.own_name(_path(base, each)))]
            self._gone[group] = Names(gone)

        def shared(old: str) -> int:
            fails = self._stale_fails(files[old])
            return sum(count_quoted(findings_of(entry.answer), text) for _, entry in fails)

        return counterpart(name, self._gone[group].near(name), shared)

    def _stale_fails(self, entries: Iterable[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
        """Each part's last verdict on text that is gone, if that is a fail."""
        stale = (each for each in entries if each[1].object not in self._texts.objects)
        last = dict(sorted(stale, key=lambda each: each[1].answer.at))
        return [(part, entry) for part, entry in last.items() if entry.answer.verdict == "fail"]


def _digests(entry: Entry) -> set[str]:
    """Of its object with the context, and alone if that is known."""
    return {entry.object, entry.answer.trace.object if entry.answer.trace else entry.object}


def _path(base: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(base, name))


def _is_placeless(finding: Finding) -> bool:
    return not finding.quote or is_in_context(finding)


def _shared_out(
    findings: Sequence[Finding],
    choices: Sequence[Mapping[str, Text]],
    possible: Mapping[str, Sequence[str]],
) -> dict[str, list[Finding]]:
    """Each finding goes to the parts that have its quote, of the first choice in which any does.

    Those that quote nothing of the object go with the most of the others.
    """
    shares: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        tried = possible[finding.quote] if finding.quote else ()
        holders = (_holders(finding, choice, tried) for choice in choices)
        for part in next(filter(None, holders), []):
            shares[part].append(finding)
    if shares:
        max(shares.values(), key=len).extend(filter(_is_placeless, findings))
    return shares


def _holders(finding: Finding, parts: Mapping[str, Text], possible: Sequence[str]) -> list[str]:
    fewer = parts if len(parts) < len(possible) else possible
    return [name for name in fewer if name in parts and count_quoted([finding], parts[name])]
