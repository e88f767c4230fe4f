"""What `dog goal inspect` finds out about a gate. It judges nothing.

It is a process of its own, because loading a graph imports the project's `conftest.py` files.
"""

# ruff: noqa: RUF012 (msgspec copies an empty default)

from pathlib import Path

import msgspec

from pytest_dog.goal.commands import dog
from pytest_dog.goal.records import Record, SourceText
from pytest_dog.goal.storage import locate


class InspectionRequest(Record):
    """Which gate to inspect, and what is known of it already."""

    graph: str
    #: Runs that started earlier are left out. None asks for the last verdicts instead.
    since: str | None = None
    #: The ids of further runs to leave out.
    seen: list[str] = []
    #: Whether to give the text of each source and judged file.
    texts: bool = False
    #: The targets of goals that have failed. Only these are read to see if they are empty.
    watched: list[str] = []
    #: The files that its scripts are known to read.
    reads: list[str] = []


class SeenGoal(Record, omit_defaults=True):
    """One of a graph's goals, in a run or as the files are now."""

    id: str
    #: Its file, folder or glob, without the part.
    target: str
    #: The same for the copies of one goal for the parts of one file, and else its id.
    family: str
    #: A section's slug, or a page's number.
    part: str | int | None = None
    object: str = ""
    judgment: str = ""
    #: A model's or a script's. A person's review is left out, and so is a fail that is not final.
    verdict: str | None = None
    by: str = ""
    blocking: bool = False
    #: Why it did not pass. An error is no failure.
    failure: str = ""
    #: The file and the quote of each finding that nothing excused.
    quotes: list[tuple[str, str]] = []
    empty: bool = False
    #: The first of a section's words, by which it is known under another heading.
    words: list[str] = []
    #: For a slide that was read, whether it has more than a title.
    has_body: bool | None = None
    #: Differs between a script's verdicts if what else it read does.
    read: str = ""

    @property
    def place(self) -> str:
        return self.target if self.part is None else f"{self.target}#{self.part}"


class SeenRun(Record):
    """Verdicts that were given together."""

    #: None for a run that goes on, and for verdicts that came from no run.
    id: str | None
    #: Whether it has every goal of the graph.
    complete: bool
    goals: list[SeenGoal]
    tokens: int = 0
    #: The digest of each file that a script read beside its object, context and own folder.
    reads: dict[str, str] = {}


class Inspection(Record):
    """A gate as it is now, and its runs."""

    graph: str
    #: A digest for each part of what decides the gate.
    standard: dict[str, str]
    #: The `context` digest as format 1 took it, with the targets that a context names.
    earlier_context: str
    #: For each part, what it is made of, by name.
    sources: dict[str, dict[str, SourceText]]
    #: The bytes in each file that it judges, or 0 if it holds no more than headings.
    sizes: dict[str, int]
    goals: list[SeenGoal]
    #: Oldest first.
    runs: list[SeenRun]
    #: Whether it has instructions, and a judge for none of them.
    keyless: bool
    #: The project's own limit on one run.
    max_tokens: int | None
    #: The files in the request's and the runs' `reads` that are there now.
    reads: dict[str, SourceText] = {}
    #: The files that it judges, if their texts were asked for.
    texts: dict[str, SourceText] = {}
    #: The other files that the targets include, unless they are empty.
    includes: list[str] = []
    #: The linked git worktree that the files are in, if they are not the project's own.
    worktree: str | None = None


def inspect(project: Path, request: InspectionRequest) -> Inspection:
    output = dog(project, "goal inspect", stdin=msgspec.json.encode(request))
    found = msgspec.convert(output.json, Inspection)
    found.worktree = None if locate(project).home == project else str(project)
    return found
