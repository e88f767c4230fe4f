"""Findings as `path:line:column: severity: message`, for editors' problem matchers."""

from contextlib import suppress
from pathlib import Path

from pytest_dog.changes.fixes import TextFiles, Unfit
from pytest_dog.config.project import Project
from pytest_dog.core.text import one_line, printable
from pytest_dog.reports.findings import ReportedFinding, ranked_findings
from pytest_dog.reports.phrases import path_from, quoted
from pytest_dog.reports.session import PLACED_ERROR, SessionRecord

_SEVERITIES = {"blocking": "error", "advisory": "warning"}
_LONGEST_FIX = 200


def editor_report(session: SessionRecord, project: Project, cwd: Path) -> bytes:
    """One line for each finding that is neither known nor waived, in the order of the files."""
    files = TextFiles(project)
    placed, general = [], []
    for problem in session.errors():
        if found := PLACED_ERROR.match(problem):
            placed.append((found[1], int(found[2]), 1, f"error: {found[3]}"))
        else:
            general.append(f"error: {one_line(problem)}")
    for reported in ranked_findings(session.runs):
        if severity := _SEVERITIES.get(reported.weight):
            place = reported.file, reported.line or 1, _column(reported, files)
            placed.append((*place, f"{severity}: {_message(reported)}"))
    lines = []
    for file, line, column, message in sorted(placed):
        path = printable(path_from(cwd, project.path_of(file))).replace("\n", "\\n")
        lines.append(f"{path}:{line}:{column}: {one_line(message)}")
    general += (f"note: {count}" for count in session.gaps_counted())
    return "".join(f"{line}\n" for line in (*lines, *general)).encode()


def _column(reported: ReportedFinding, files: TextFiles) -> int:
    finding = reported.finding
    if finding.file and finding.line and finding.quote:
        with suppress(Unfit):
            file = files.get(finding.file)
            for start, _ in file.spans(finding.quote, finding.line):
                return file.place(start)[1]
    return 1


def _message(reported: ReportedFinding) -> str:
    fix = reported.finding.fix
    mend = f" Fix: {quoted(fix, _LONGEST_FIX)}" if fix else " Fix: delete it." * (fix == "")
    return f"{reported.goal.error or reported.note}{mend} [{reported.goal.id}]"
