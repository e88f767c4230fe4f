"""Runs as SARIF 2.1.0, for code scanning and editors."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename
from typing import Any
from urllib.parse import quote

from pytest_dog import __version__
from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.secrets import is_secret_name
from pytest_dog.changes.fixes import Fixer, Replacement, TextFile, TextFiles, Unfit
from pytest_dog.config.project import Project
from pytest_dog.core.answer import ExitCode
from pytest_dog.core.digests import digest_of
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import written_id
from pytest_dog.reports.findings import ReportedFinding, finding_counts, ranked_findings
from pytest_dog.reports.phrases import provenance
from pytest_dog.reports.session import SessionRecord, gaps

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"blocking": "error", "advisory": "warning"}
_ANSWERS = (ExitCode.PASSED, ExitCode.FAILED, ExitCode.NEEDS_PERSON)
# GitHub's limit for a rule's descriptions.
_LONGEST_TEXT = 1024


def sarif_report(session: SessionRecord, project: Project) -> dict[str, Any]:
    """Known and waived findings are only counted.

    Code scanning ignores SARIF's suppressions, and would open an alert for each.
    """
    found = ranked_findings(session.runs)
    shown = [each for each in found if each.weight in _LEVELS and not each.goal.error]
    rules = {_rule_id(each): each for each in reversed(shown)}
    driver = {
        "name": "pytest-dog",
        "version": __version__,
        "rules": [_rule(id, each) for id, each in sorted(rules.items())],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [_invocation(session, found)],
        "columnKind": "utf16CodeUnits",
        "results": list(_results(shown, project)),
        "properties": {
            "complete": session.is_complete,
            "findings": finding_counts(session.runs),
            "gaps": len(gaps(session.runs)),
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(session: SessionRecord, found: list[ReportedFinding]) -> dict[str, Any]:
    """An error is no result: it is a notification, and the execution was not successful."""
    errors: list[dict[str, Any]] = [{"message": _text(error)} for error in session.errors()]
    errors += (
        {"message": _text(each.goal.error), "locations": [_location(each)]}
        for each in found
        if each.goal.error
    )
    return {
        "executionSuccessful": session.exit_code in _ANSWERS and not errors,
        "exitCode": session.exit_code,
        "toolExecutionNotifications": [{"level": "error", **error} for error in errors],
    }


def _results(found: list[ReportedFinding], project: Project) -> Iterator[dict[str, Any]]:
    repeats: Counter[str] = Counter()
    sources = _Sources(project)
    for each in found:
        passage = squeeze(each.finding.quote or each.goal.id)
        repeats[identity := digest_of(_rule_id(each), each.file, passage)] += 1
        yield _result(each, f"{identity[-32:]}:{repeats[identity]}") | sources.details(each)


def _rule_id(reported: ReportedFinding) -> str:
    """The copies that `each` made share the rule of the goal as it is written."""
    return f"{reported.run.path}/{written_id(reported.goal.id)}"


def _rule(id: str, reported: ReportedFinding) -> dict[str, Any]:
    goal = reported.goal
    name = written_id(goal.id)
    standard = goal.instruction or (f"The script {goal.script} passes." if goal.script else name)
    return {
        "id": id,
        "shortDescription": _text(goal.title or name),
        "fullDescription": _text(standard),
        "help": _text(f"{standard} (The goal is written at {goal.file}:{goal.line}.)"),
    }


def _result(reported: ReportedFinding, fingerprint: str) -> dict[str, Any]:
    goal, quoted = reported.goal, reported.finding.quote
    return {
        "ruleId": _rule_id(reported),
        "level": _LEVELS[reported.weight],
        "message": _message(reported.note + (f' "{quoted}"' if quoted else "")),
        "locations": [_location(reported)],
        "partialFingerprints": {"dogFinding/v1": fingerprint},
        "properties": {"goal": goal.id, "state": goal.state, "verdict": provenance(goal)},
    }


class _Sources:
    """Finds the passages of findings in their files."""

    def __init__(self, project: Project) -> None:
        self._files = TextFiles(project)
        self._fixers: dict[tuple[str, str, str], Fixer] = {}

    def details(self, reported: ReportedFinding) -> dict[str, Any]:
        """A result's exact location and its fix, as far as they can be had."""
        finding, details = reported.finding, dict[str, Any]()
        if not (finding.file and finding.quote) or is_secret_name(basename(finding.file)):
            return details
        with suppress(Unfit):
            file = self._files.get(finding.file)
            if finding.line and len(spans := file.spans(finding.quote, finding.line)) == 1:
                details["locations"] = [_location(reported, _region(file, *spans[0]))]
            if finding.fix is not None:
                key = reported.run.path, reported.goal.id, finding.file
                if key not in self._fixers:
                    self._fixers[key] = Fixer(reported.goal, file, file, whole=True)
                details["fixes"] = [_fix(reported, file, self._fixers[key].replacement(finding))]
        return details


def _fix(reported: ReportedFinding, file: TextFile, new: Replacement) -> dict[str, Any]:
    start, end, text = new.start, new.end, new.text
    if end == len(file.text) and not text:
        # No diff shows a line after the last, so the line ends before the passage go instead.
        start, end = (len(file.text[:at].rstrip("\r\n")) for at in (start, end))
    region = _region(file, start, end)
    before, after = file.beside(start, end)
    follows_a_mark = region["startLine"] == 1 and file.data.startswith(BOM_UTF8)
    if follows_a_mark or not (before + file.text[start:end]).isascii():
        # reviewdog takes columns for bytes. Whole lines mean the same to every reader.
        del region["endColumn"]
        region["startColumn"], text = 1, before + text + after
    replacement = {"deletedRegion": region, "insertedContent": {"text": text}}
    change = {"artifactLocation": _artifact(reported), "replacements": [replacement]}
    return {"description": _text(reported.note), "artifactChanges": [change]}


def _region(file: TextFile, start: int, end: int) -> dict[str, int]:
    region = {}
    for side, offset in (("start", start), ("end", end)):
        line = region[f"{side}Line"] = file.place(offset)[0]
        before = file.text[file.start(line) : offset]
        region[f"{side}Column"] = 1 + len(before.encode("utf-16-le")) // 2
    return region


def _location(reported: ReportedFinding, region: dict[str, int] | None = None) -> dict[str, Any]:
    # Code scanning needs a line, also in a file that has none.
    region = region or {"startLine": max(reported.line or 1, 1)}
    return {"physicalLocation": {"artifactLocation": _artifact(reported), "region": region}}


def _artifact(reported: ReportedFinding) -> dict[str, str]:
    return {"uri": quote(reported.file.lstrip("/")), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """reviewdog posts plain text as Markdown, where only a code span has no markup or mentions."""
    plain = _text(text)["text"]
    fence = "`" + max(re.findall("`+", plain), key=len, default="")
    return {"text": plain, "markdown": f"{fence} {plain} {fence}"}


def _text(text: str) -> dict[str, str]:
    """Even plain text has links, as `[text](target)`, and placeholders in braces."""
    line = one_line(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")
    if len(line) > _LONGEST_TEXT:
        line = line[: _LONGEST_TEXT - 1].rstrip("{}") + "…"
    return {"text": line or "No reason was given."}
