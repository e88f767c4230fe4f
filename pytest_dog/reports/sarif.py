"""Runs as SARIF 2.1.0, for code scanning and editors."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import msgspec

from pytest_dog import __version__
from pytest_dog.capture.quotes import squeeze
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
_LEVELS = {"blocking": "error", "advisory": "warning", "accepted": "note"}
# GitHub's limit for a rule's descriptions.
_LONGEST_TEXT = 1024


def sarif_report(
    runs: Sequence[RunRecord], exit_code: int, problems: Sequence[str], unchanged: Sequence[str]
) -> bytes:
    """An error is no result: it is a notification, and the execution was not successful."""
    rules: dict[str, dict[str, Any]] = {}
    results = []
    notifications: list[dict[str, Any]] = [
        {"level": "error", "message": _text(problem)} for problem in problems
    ]
    repeats: Counter[str] = Counter()
    for remark in ranked_findings(runs):
        if error := remark.goal.error:
            notifications.append(
                {"level": "error", "message": _text(error), "locations": [_location(remark)]}
            )
            continue
        # The copies that `each` made share the rule of the goal as it is written.
        rule = f"{remark.run.path}/{written_id(remark.goal.id)}"
        if rule not in rules:
            rules[rule] = _rule(rule, remark)
        identity = digest_of(rule, remark.file, squeeze(remark.finding.quote or remark.goal.id))
        repeats[identity] += 1
        results.append(_result(remark, rule, f"{identity[-32:]}:{repeats[identity]}"))
    invocation = {
        "executionSuccessful": exit_code in (0, 1, 10) and not notifications,
        "exitCode": exit_code,
        "toolExecutionNotifications": notifications,
    }
    driver = {"name": "pytest-dog", "version": __version__, "rules": list(rules.values())}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": results,
        "properties": {"complete": is_complete(runs, unchanged)},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(msgspec.json.encode(log), indent=1) + b"\n"


def _rule(id: str, remark: ReportedFinding) -> dict[str, Any]:
    goal = remark.goal
    name = written_id(goal.id)
    standard = goal.instruction or (f"The script {goal.script} passes." if goal.script else name)
    return {
        "id": id,
        "shortDescription": _text(goal.title or name),
        "fullDescription": _text(standard),
        "help": _text(f"{standard} (The goal is written at {goal.file}:{goal.line}.)"),
    }


def _result(remark: ReportedFinding, rule: str, fingerprint: str) -> dict[str, Any]:
    goal, quoted = remark.goal, remark.finding.quote
    result = {
        "ruleId": rule,
        "level": _LEVELS[remark.weight],
        "message": _text(remark.note + (f' "{quoted}"' if quoted else "")),
        "locations": [_location(remark)],
        "partialFingerprints": {"dogFinding/v1": fingerprint},
        "properties": {"goal": goal.id, "state": goal.state, "verdict": provenance(goal)},
    }
    if remark.weight == "accepted":
        why = "The failure is in the baseline." if goal.known else "The finding is waived."
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": why}]
    return result


def _location(remark: ReportedFinding) -> dict[str, Any]:
    artifact = {"uri": quote(remark.file.lstrip("/")), "uriBaseId": "%SRCROOT%"}
    # Code scanning needs a line, also in a file that has none.
    region = {"startLine": max(remark.line or 1, 1)}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _text(text: str) -> dict[str, str]:
    """Even plain text has links, as `[text](target)`, and placeholders in braces."""
    line = one_line(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")
    if len(line) > _LONGEST_TEXT:
        line = line[: _LONGEST_TEXT - 1].rstrip("{}") + "…"
    return {"text": line or "No reason was given."}
