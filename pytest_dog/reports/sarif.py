"""Runs as SARIF 2.1.0, for code scanning and editors."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename
from typing import Any
from urllib.parse import quote

import msgspec

from pytest_dog import __version__
from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.secrets import is_secret_name
from pytest_dog.changes.fixes import Fixer, Replacement, TextFile, TextFiles, Unfit
from pytest_dog.config.project import Project
from pytest_dog.core.digests import digest_of
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import written_id
from pytest_dog.reports.findings import ReportedFinding, ranked_findings
from pytest_dog.reports.json import is_complete
from pytest_dog.reports.phrases import provenance

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"blocking": "error", "advisory": "warning"}
# GitHub's limit for a rule's descriptions.
_LONGEST_TEXT = 1024


def sarif_report(
    runs: Sequence[RunRecord],
    exit_code: int,
    problems: Sequence[str],
    unchanged: Sequence[str],
    project: Project,
) -> bytes:
    """An error is no result: it is a notification, and the execution was not successful."""
    rules: dict[str, dict[str, Any]] = {}
    results = []
    notifications: list[dict[str, Any]] = [
        {"level": "error", "message": _text(problem)} for problem in problems
    ]
    repeats: Counter[str] = Counter()
    sources = _Sources(project)
    accepted = 0
    for reported in ranked_findings(runs):
        if error := reported.goal.error:
            notifications.append(
                {"level": "error", "message": _text(error), "locations": [_location(reported)]}
            )
            continue
        if reported.weight == "accepted":
            # Code scanning ignores SARIF's suppressions, and would open an alert for each.
            accepted += 1
            continue
        # The copies that `each` made share the rule of the goal as it is written.
        rule = f"{reported.run.path}/{written_id(reported.goal.id)}"
        if rule not in rules:
            rules[rule] = _rule(rule, reported)
        identity = digest_of(
            rule, reported.file, squeeze(reported.finding.quote or reported.goal.id)
        )
        repeats[identity] += 1
        result = _result(reported, rule, f"{identity[-32:]}:{repeats[identity]}")
        results.append(result | sources.details(reported))
    invocation = {
        "executionSuccessful": exit_code in (0, 1, 10) and not notifications,
        "exitCode": exit_code,
        "toolExecutionNotifications": notifications,
    }
    driver = {"name": "pytest-dog", "version": __version__, "rules": list(rules.values())}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "utf16CodeUnits",
        "results": results,
        "properties": {"complete": is_complete(runs, unchanged), "knownOrWaived": accepted},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log), indent=1) + b"\n"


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


def _result(reported: ReportedFinding, rule: str, fingerprint: str) -> dict[str, Any]:
    goal, quoted = reported.goal, reported.finding.quote
    return {
        "ruleId": rule,
        "level": _LEVELS[reported.weight],
        "message": _text(reported.note + (f' "{quoted}"' if quoted else "")),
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
    region, text = _region(file, new.start, new.end), new.text
    before, after = file.beside(new.start, new.end)
    if not (before + file.text[new.start : new.end]).isascii():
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


def _text(text: str) -> dict[str, str]:
    """Even plain text has links, as `[text](target)`, and placeholders in braces."""
    line = one_line(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")
    if len(line) > _LONGEST_TEXT:
        line = line[: _LONGEST_TEXT - 1].rstrip("{}") + "…"
    return {"text": line or "No reason was given."}
