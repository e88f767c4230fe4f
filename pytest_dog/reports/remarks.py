"""Moved to `findings`."""

from pytest_dog.reports.findings import ReportedFinding, ranked_findings

Remark = ReportedFinding
remarks = ranked_findings
