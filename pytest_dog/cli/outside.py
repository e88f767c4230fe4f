"""The files and folders through which briefs go out and answers come back."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec import Struct

from pytest_dog.errors import DogError, no_such_goal
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile
from pytest_dog.text import decode, one_line
from pytest_dog.upkeep.briefing import Briefing, Matter
from pytest_dog.verifiers.answers import InvalidAnswer, parse_reply

#: In a folder of briefs, the file that holds the path of their graph.
_POINTER = "GRAPH"


class Paper(Struct, frozen=True):
    """A brief, ready to hand over."""

    goal: str
    anchor: str
    brief: str
    pictures: list[str]
    file: str | None


class Desk:
    """One graph, or one goal of it, as it is now."""

    def __init__(self, graph: Path, goal: str | None, options: list[str]) -> None:
        graphs = Graphs([graph], options, whole=goal is not None)
        self.lock = LockFile(graph)
        self._graph = graph
        self._goal = goal
        self._setup = graphs.setup
        self._ledger = Ledger(graphs.setup.store)
        runs = graphs.prepared(self._ledger)
        #: Whether a `--dog-changed` in `addopts` leaves nothing to brief.
        self.unchanged = not runs
        (self._run,) = runs or Graphs([graph], options, whole=True).prepared(self._ledger)
        goals = self._run.graph.goals
        if goal is not None and goal not in goals:
            self._ledger.close()
            raise no_such_goal(self._run.graph.path, goal, goals)
        self._briefing = Briefing(self._run, graphs.setup)
        self._settled: list[Matter] = []

    @property
    def _is_whole(self) -> bool:
        return len(self._run.coordinator.goals) == len(self._run.graph.goals)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ledger.close()

    def papers(self, out: Path | None) -> tuple[list[Paper], list[str]]:
        """One brief for each open question, and why any goal that lacks a verdict has none."""
        ids = [] if self.unchanged else list(self._briefing.lacking())
        if self._goal and self._run.graph.goals[self._goal].verifier:
            ids = [self._goal]
        elif self._goal:
            ids = list(filter(self._run.graph.needed_by([self._goal]).__contains__, ids))
        papers: dict[str, Paper] = {}
        problems = []
        for id in ids:
            try:
                matter = self._briefing.matter(id)
                if matter.anchor not in papers:
                    papers[matter.anchor] = self._paper(matter, out)
            except DogError as error:
                problems.append(str(error))
        if out and papers:
            _write(out / _POINTER, os.path.relpath(self._graph.resolve(), out.resolve()).encode())
        return list(papers.values()), problems

    def settle(self, answers: dict[str, bytes], by: str) -> tuple[list[Entry], list[str]]:
        """Record the answers that hold, and say what is wrong with the others."""
        matters: dict[str, list[Matter]] = {}
        for id in self._run.tasks:
            with suppress(DogError):
                matter = self._briefing.matter(id)
                matters.setdefault(matter.anchor, []).append(matter)
        entries, problems = [], []
        for source, data in answers.items():
            try:
                answer = parse_reply(decode(data, source))
                meant = [self._briefing.matter(self._goal)] if self._goal else None
                meant = meant or matters.get(str(answer.get("anchor")))
                if meant is None:
                    raise DogError(
                        f"{source} has the anchor of no goal as it is now. If its target or "
                        "instruction has changed, run `dog brief` again."
                    )
                entries += [self._briefing.entry(matter, answer, by) for matter in meant]
                self._settled += meant
            except InvalidAnswer as problem:
                problems.append(f"The answer in {source} was not accepted. {problem}")
            except DogError as error:
                problems.append(str(error))
        if entries:
            questions = filter(None, (task.question for task in self._run.tasks.values()))
            in_use = {(each.anchor.object, each.anchor.judgment) for each in questions}
            self.lock.add(self._ledger.database, entries, in_use if self._is_whole else None)
        return entries, problems

    def unaccepted(self, by: str) -> str | None:
        """A warning, if the gate is not going to count what was just recorded."""
        for judge in filter(None, (matter.question.judge for matter in self._settled)):
            if by not in judge.models and by not in self._setup.settings.accept:
                return one_line(
                    f"The judge here is {judge.label}, so this verdict counts only once {by!r} is "
                    "in the 'accept' setting."
                )
        return None

    def _paper(self, matter: Matter, out: Path | None) -> Paper:
        brief = self._briefing.brief(matter)
        name = f"{re.sub(r'[^A-Za-z0-9]+', '-', matter.goal).strip('-')[:80]}-{matter.anchor[:8]}"
        folder = (out or self._setup.cache.folder / "briefs").resolve()
        pictures, lines = [], []
        for number, picture in enumerate(brief.pictures, 1):
            # The goal's name could sway the judge, so a picture is named by the anchor alone.
            path = folder / f"{matter.anchor[:8]}-{number}.{picture.media_type.partition('/')[2]}"
            _write(path, picture.data)
            pictures.append(str(path))
            lines.append(f"{picture.label}: {path}")
        attached = ["Open these pictures, and look at each:\n" + "\n".join(lines)] if lines else []
        text = "\n\n".join((brief.rules, brief.material, *attached, brief.task))
        if out:
            _write(out / f"{name}.txt", text.encode() + b"\n")
        return Paper(
            matter.goal, matter.anchor, text, pictures, str(out / f"{name}.txt") if out else None
        )


def graph_of(folder: Path) -> Path:
    try:
        return (folder / decode((folder / _POINTER).read_bytes(), _POINTER).strip()).resolve(True)
    except OSError:
        raise DogError(
            f"Cannot tell which graph {folder} is for. Name it: dog settle GRAPH ..."
        ) from None


def answers_in(folder: Path) -> dict[str, bytes]:
    answers = {
        str(path): path.read_bytes() for path in sorted(folder.glob("*.json")) if path.is_file()
    }
    if not answers:
        raise DogError(f"There is no answer in {folder}. Save each beside its brief, as NAME.json.")
    return answers


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise DogError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from None
