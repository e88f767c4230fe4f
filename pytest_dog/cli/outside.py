"""The files and folders through which briefs go out and answers come back."""

import os
import re
from pathlib import Path

from msgspec import Struct

from pytest_dog.core.errors import DogError, no_such_goal
from pytest_dog.core.text import decode
from pytest_dog.engine.briefing import Briefing, Matter
from pytest_dog.engine.reuse import is_accepted
from pytest_dog.judges.prompt import Brief
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile, verdict_scope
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


class Settled(Struct):
    lock: LockFile
    entries: list[Entry] = []
    problems: list[str] = []
    #: The judges in whose place the gate is not going to count these entries.
    doubters: set[str] = set()


def briefs(
    graph: Path, goal: str | None, options: list[str], out: Path | None
) -> tuple[list[Paper], list[str]] | None:
    """One brief for each open question, and why any goal that lacks a verdict has none.

    None if a `--dog-changed` in `addopts` leaves nothing to brief.
    """
    graphs = Graphs([graph], options, whole=goal is not None)
    folder = (out or graphs.setup.cache.folder / "briefs").resolve()
    papers: dict[str, Paper] = {}
    problems = []
    with Ledger(graphs.setup.store) as ledger:
        if not (runs := graphs.prepared(ledger, goal)):
            return None
        briefing = Briefing(runs[0], graphs.setup)
        for id in [goal] if goal and runs[0].graph.goals[goal].verifier else briefing.lacking():
            try:
                matter = briefing.matter(id)
                if matter.anchor not in papers:
                    papers[matter.anchor] = _paper(matter, briefing.brief(matter), folder, out)
            except DogError as error:
                problems.append(str(error))
    if out and papers:
        _write(out / _POINTER, os.path.relpath(graph.resolve(), out.resolve()).encode())
    return list(papers.values()), problems


def _paper(matter: Matter, brief: Brief, folder: Path, out: Path | None) -> Paper:
    name = f"{re.sub(r'[^A-Za-z0-9]+', '-', matter.goal).strip('-')[:80]}-{matter.anchor[:8]}"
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


def settle(
    graph: Path, goal: str | None, options: list[str], answers: dict[str, bytes], by: str
) -> Settled:
    """Record the answers that hold, and say what is wrong with the others."""
    graphs = Graphs([graph], options, whole=True)
    goals = graphs.loaded[0].graph.goals
    if goal is not None and goal not in goals:
        raise no_such_goal(graphs.loaded[0].graph.path, goal, goals)
    settled = Settled(LockFile(graph))
    with Ledger(graphs.setup.store) as ledger:
        (run,) = graphs.prepared(ledger)
        briefing = Briefing(run, graphs.setup)
        for source, data in answers.items():
            try:
                answer = parse_reply(decode(data, source))
                meant = [briefing.matter(goal)] if goal else briefing.at(str(answer.get("anchor")))
                if not meant:
                    raise DogError(
                        f"{source} has the anchor of no goal as it is now. If its target or "
                        "instruction has changed, run `dog brief` again."
                    )
                settled.entries += [briefing.entry(matter, answer, by) for matter in meant]
                judges = filter(None, (matter.question.judge for matter in meant))
                settled.doubters.update(
                    judge.label
                    for judge in judges
                    if not is_accepted(by, judge, graphs.setup.settings)
                )
            except InvalidAnswer as problem:
                settled.problems.append(f"The answer in {source} was not accepted. {problem}")
            except DogError as error:
                settled.problems.append(str(error))
        if settled.entries:
            questions = filter(None, (task.question for task in run.tasks.values()))
            in_use = {verdict_scope(each.anchor) for each in questions}
            settled.lock.add(ledger.database, settled.entries, in_use)
    return settled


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
