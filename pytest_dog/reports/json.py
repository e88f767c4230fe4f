"""A session as JSON, for other programs."""

import msgspec

from pytest_dog.reports.findings import finding_counts
from pytest_dog.reports.session import SessionRecord, gaps

VERSION = 1


def json_report(session: SessionRecord) -> dict[str, object]:
    """With no graph in it, as after an invalid one, a report has not passed."""
    runs, unchanged = session.runs, session.unchanged
    has_passed = session.exit_code == 0 and all(run.passed for run in runs)
    told = {run.error for run in runs}
    problems = [problem for problem in session.errors() if problem not in told]
    return {
        "version": VERSION,
        "passed": has_passed and bool(runs or unchanged),
        "exitCode": session.exit_code,
        "graphs": runs,
        "complete": session.is_complete,
        "unchanged": unchanged,
        **({"problems": problems} if problems else {}),
        "findings": finding_counts(runs),
        "gaps": len(gaps(runs)),
    }


def json_file(report: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"
