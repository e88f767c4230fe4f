"""`progress.md`: reports as Markdown that reads back exactly.

Every line of a report's text is quoted or indented, so none can pass for a heading.
"""

import re

from pytest_dog.core.text import one_line
from pytest_dog.goal.records import Report

_TITLE = "# Progress"
_HEADING = re.compile(r"## Report (\d{1,9}): (baseline|advanced|unchanged|regressed) \((\S+)\)")
_HEADING_LINE = re.compile(f"^{_HEADING.pattern}", re.MULTILINE)
_LISTS = {
    "### Completed": "completed",
    "### Evidence": "evidence",
    "### Blockers": "blockers",
    "### Next steps": "next_steps",
}


def append(text: str, report: Report) -> str:
    """The file's `text` with one more report at its end."""
    blocks = [
        text.removesuffix("\n") or _TITLE,
        f"## Report {report.version}: {report.progress} ({report.at})",
        "> " + report.summary.replace("\n", "\n> "),
    ]
    for heading, name in _LISTS.items():
        if items := getattr(report, name):
            blocks += [heading, "\n".join("- " + item.replace("\n", "\n  ") for item in items)]
    return "\n\n".join(blocks) + "\n"


def parse(text: str) -> list[Report]:
    """The reports, oldest first. Raises ValueError, naming the line, on anything else."""
    drafts: list[_Draft] = []
    for number, line in enumerate(text.split("\n"), 1):
        if heading := _HEADING.fullmatch(line.rstrip()):
            if int(heading[1]) != len(drafts) + 1:
                raise ValueError(f"line {number} should start report {len(drafts) + 1}")
            drafts.append(_Draft(heading))
        elif not (drafts[-1].take(line) if drafts else line.strip() in ("", _TITLE)):
            raise ValueError(f"line {number} is no part of a report ({one_line(line, 40)!r})")
    return [draft.report() for draft in drafts]


def is_cut(text: str, written: str) -> bool:
    """Whether `text` has lost a report of those `written`, or its end. An edit is no cut."""
    text, written = text.rstrip(), written.rstrip()
    fewer = len(_HEADING_LINE.findall(text)) < len(_HEADING_LINE.findall(written))
    return fewer or (text != written and written.startswith(text))


class _Draft:
    """A report whose lines are still being read."""

    def __init__(self, heading: re.Match[str]) -> None:
        self._heading = heading
        self._summary: list[str] = []
        self._lists: dict[str, list[list[str]]] = {}
        self._items: list[list[str]] | None = None

    def take(self, line: str) -> bool:
        """Add the line, if it can stand here."""
        if name := _LISTS.get(line.rstrip()):
            self._items = self._lists.setdefault(name, [])
        elif self._items is None and line.startswith(">"):
            self._summary.append(line[1:].removeprefix(" "))
        elif self._items is not None and line.startswith("- "):
            self._items.append([line[2:]])
        elif self._items and (line.startswith("  ") or not line):
            self._items[-1].append(line[2:])
        else:
            return not line.strip()
        return True

    def report(self) -> Report:
        version, progress, at = self._heading.groups()
        lists = {name: list(map(_joined, items)) for name, items in self._lists.items()}
        return Report(int(version), progress, at, _joined(self._summary), **lists)  # type: ignore[arg-type]


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).strip()
