"""Runs for GitHub Actions: annotations, and a step summary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import counted, one_line
from pytest_dog.reports.findings import ReportedFinding, ranked_findings
from pytest_dog.reports.next_steps import next_steps
from pytest_dog.reports.phrases import (
    excuse,
    fix_words,
    goal_facts,
    state_word,
)
from pytest_dog.reports.session import PLACED_ERROR, SessionRecord, gaps, waivers
from pytest_dog.reports.terminal import Terminal

SUMMARY_BYTES = 1024 * 1024

# GitHub shows ten annotations of a level for a step. The others are still lines in the log.
_MOST = {"blocking": 50, "advisory": 10}
_COMMANDS = {"blocking": "error", "advisory": "warning"}
_HEADINGS = {"blocking": "What blocks", "advisory": "Advice", "accepted": "Known or waived"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_MARKUP = re.compile(r"[&<>\"'`*_~\[\]\\$@]")
_OF_THE_RUNNER = ("--dog-store=", "--dog-checkout=", "--dog-changed=")
_LONGEST_TEXT = 1000
_MOST_FINDINGS = 50
_MOST_FACTS = 10
_CUT = "\n<p>The rest does not fit in a step summary. The log and the reports have it.</p>\n"


def workflow_commands(session: SessionRecord) -> Iterator[str]:
    """Annotations, each one line. A problem that starts with `path:line: ` is put there.

    Known and waived findings get none, so that a pull request shows only what it has to mend.
    """
    for problem in session.errors()[: _MOST["blocking"]]:
        placed = PLACED_ERROR.fullmatch(problem)
        file, line, message = placed.groups() if placed else (None, None, problem)
        yield _command("error", [message], title="pytest-dog", file=file, line=line)
    yield from (_command("notice", [notice], title="pytest-dog") for notice in session.notices())
    for weight, group in groupby(ranked_findings(session.runs), lambda each: each.weight):
        if weight in _COMMANDS:
            alike = list(group)
            yield from map(_annotation, alike[: _MOST[weight]])
            if len(alike) > 10:
                count = counted(len(alike), f"{weight} finding")
                yield _command("notice", [f"There are {count}. The step summary lists more."])


def _annotation(each: ReportedFinding) -> str:
    goal, passage, fix = each.goal, each.finding.quote, fix_words(each.finding, _LONGEST_TEXT // 2)
    inside = _is_in_repository(each.file)
    lines = [
        "" if inside else each.finding.place,
        each.note,
        f'"{passage}"' if passage else "",
        f"Fix: {fix}" if fix else "",
        "" if goal.reason in each.note else goal.reason,
        f"Instruction: {goal.instruction}" if goal.instruction else "",
    ]
    return _command(
        _COMMANDS[each.weight],
        lines,
        title=f"{goal.id}: {state_word(goal)}",
        file=each.file if inside else None,
        line=each.line if inside else None,
    )


def _command(name: str, lines: Iterable[str], **properties: object) -> str:
    given = ",".join(
        f"{key}={one_line(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
        if value
    )
    message = "\n".join(one_line(line, _LONGEST_TEXT) for line in lines if line)
    return f"::{name}{given and ' '}{given}::{message.translate(_IN_MESSAGE)}"


class StepSummary:
    """Writes the step summary, as HTML blocks, in which GitHub reads no Markdown.

    Text from files and judges goes in `<code>`, where GitHub adds no mentions, links or emoji.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        parts = [environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "SHA")]
        self._blobs = "{}/{}/blob/{}".format(*parts) if all(parts) else None

    def render(self, session: SessionRecord, room: int) -> bytes:
        """At most `room` bytes. Blocks are cut from the middle: the end says what to do next."""
        # Its reader is on another machine, which has neither the runner's folders nor its commits.
        options = [each for each in session.options if not each.startswith(_OF_THE_RUNNER)]
        strict = [each for each in session.run_options if not each.startswith(_OF_THE_RUNNER)]
        local = replace(session, options=options, run_options=strict)
        steps = (f"<p>{_escaped(s.why)}: {_code(s.command)}</p>" for s in next_steps(local))
        last = f"<p><b>{session.heading}</b>: {_code(session.account())}</p>"
        end = "".join(f"\n{block}\n" for block in (*steps, last)).encode()
        page, room = bytearray(), room - len(_CUT) - len(end)
        for block in self._blocks(session):
            data = f"\n{block}\n".encode()
            if len(page) + len(data) > room:
                return bytes(page) + _CUT.encode() + end if room >= 0 else b""
            page += data
        return bytes(page) + end

    def _blocks(self, session: SessionRecord) -> Iterator[str]:
        runs = session.runs
        yield f"<h2>{session.heading}</h2>"
        yield from (f"<p>{counts}</p>" for counts in session.findings_counted())
        notes = (*session.errors(), *session.notices(), *session.nothing_changed(), *waivers(runs))
        yield from (f"<p>{_code(note)}</p>" for note in notes)
        by_goal: dict[tuple[str, str, str], list[ReportedFinding]] = defaultdict(list)
        for each in ranked_findings(runs):
            by_goal[each.weight, each.run.path, each.goal.id].append(each)
        for run in runs:
            tree = "\n".join(map(_escaped, Terminal(Path(), Path()).tree(run, "above")))
            yield f"<pre>{tree}</pre>"
        for weight, goals in groupby(by_goal.values(), lambda found: found[0].weight):
            yield f"<h3>{_HEADINGS[weight]}</h3>"
            yield from map(self._goal, goals)
        if found := gaps(runs):
            yield "<h3>Not shown to a verifier</h3>"
            yield from (f"<p>{_code(gap)}</p>" for gap in found)

    def _goal(self, found: list[ReportedFinding]) -> str:
        goal, blocks = found[0].goal, found[0].weight == "blocking"
        state = state_word(goal) + ("" if goal.blocking or goal.passed else f", {excuse(goal)}")
        items = [self._finding(each) for each in found[:_MOST_FINDINGS]]
        if len(found) > _MOST_FINDINGS:
            items.append(f"and {counted(len(found) - _MOST_FINDINGS, 'more finding')}")
        return (
            f"<details{' open' * blocks}><summary>{_code(goal.id)} {state}</summary>"
            f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"
            f"<p>{'<br>'.join(self._facts(goal))}</p></details>"
        )

    def _finding(self, each: ReportedFinding) -> str:
        finding = each.finding
        place = f"{self._link(finding.file, finding.line)} " if finding.file else ""
        if not finding.quote:
            return place + _code(each.note)
        fix = _code(finding.fix) if finding.fix else "delete it"
        quoted = _code(finding.quote) + f"<br>Fix: {fix}" * (finding.fix is not None)
        return f"{place}{_code(each.note)}<blockquote>{quoted}</blockquote>"

    def _facts(self, goal: GoalRecord) -> Iterator[str]:
        if goal.evidence.findings and goal.reason:
            yield f"Reason: {_code(goal.reason)}"
        yield from (f"{name.capitalize()}: {_code(v)}" for name, v in goal_facts(goal, _MOST_FACTS))
        yield f"Goal: {self._link(goal.file, goal.line)}"

    def _link(self, file: str, line: int | None) -> str:
        text = _code(f"{file}:{line}" if line else file)
        if not (self._blobs and _is_in_repository(file)):
            return text
        # Markdown is shown rendered, without lines, unless it is asked for plain.
        address = f"{self._blobs}/{quote(file)}" + (f"?plain=1#L{line}" if line else "")
        return f'<a href="{address}">{text}</a>'


def _is_in_repository(file: str) -> bool:
    return not {"", ".."} & set(file.split("/"))


def _code(text: str) -> str:
    # Within the element, a leading `::` starts no line, so it need not be spelled as an escape.
    return f"<code>{_escaped(one_line(f'>{text.strip()}', _LONGEST_TEXT)[1:])}</code>"


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)
