"""`dog brief`."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

from pytest_dog.cli.common import (
    GRAPH,
    echo_json,
    exiting_if_invalid,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line, printable
from pytest_dog.engine.briefing import Briefing, OutsideQuestion
from pytest_dog.judges.prompt import Brief
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.reports.next_steps import dog_command
from pytest_dog.store.ledger import Ledger

#: In a folder of briefs, the file that holds the path of their graph.
POINTER = "GRAPH"


class BriefFile(Struct, frozen=True):
    """A brief, ready to hand over."""

    goal: str
    anchor: str
    brief: str
    pictures: list[str]
    file: str | None


@click.command()
@click.argument("graph", type=GRAPH)
@click.argument("goal", required=False)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each brief to a file here, with its pictures.",
)
@json_option
@gate_options
def brief(graph: Path, goal: str | None, out: Path | None, as_json: bool, **options: Any) -> None:
    """Print what an isolated judge is given for each goal that lacks a verdict.

    Give each brief to a fresh model or subagent that knows nothing else, and pass its answer to
    `dog settle`. Naming a goal prints its brief even if it has a verdict.
    """
    with exiting_if_invalid(as_json):
        graphs = Graphs([graph], for_pytest(options), whole=goal is not None)
    found = _briefs(graphs, graph, goal, out)
    files, problems = found or ([], [])
    if as_json:
        echo_json({"briefs": files, "problems": problems})
    else:
        for file in files:
            if file.file:
                click.echo(one_line(f"{file.goal}: {file.file}"))
            else:
                heading = f"######## {one_line(file.goal)} ########\n\n" if len(files) > 1 else ""
                # A pipe gets the very characters, which the judge must be able to quote.
                text = printable(file.brief) if sys.stdout.isatty() else file.brief
                click.echo(f"{heading}{text}\n".encode())
        if out and files:
            then = dog_command(
                "settle", [], ["--from", str(out), *for_pytest(options), "--by", "MODEL"]
            )
            click.echo(
                "Give each brief to a fresh judge, and save its answer beside it as NAME.json. "
                f"Then run: {one_line(then)}"
            )
        elif found is None:
            click.echo("--dog-changed finds that no goal has changed.", err=True)
        elif not files and not problems:
            click.echo("No goal lacks a model's verdict.", err=True)
    end_with(problems)


def _briefs(
    graphs: Graphs, graph: Path, goal: str | None, out: Path | None
) -> tuple[list[BriefFile], list[str]] | None:
    """One brief for each open question, and why any goal that lacks a verdict has none.

    None if a `--dog-changed` in `addopts` leaves nothing to brief.
    """
    folder = (out or graphs.setup.cache.folder / "briefs").resolve()
    files: dict[str, BriefFile] = {}
    problems = []
    with Ledger(graphs.setup.store) as ledger:
        if not (runs := graphs.planned(ledger, goal)):
            return None
        briefing = Briefing(runs[0], graphs.setup)
        for id in [goal] if goal and runs[0].graph.goals[goal].verifier else briefing.lacking():
            try:
                asked = briefing.question(id)
                if asked.anchor not in files:
                    files[asked.anchor] = _file(asked, briefing.brief(asked), folder, out)
            except DogError as error:
                problems.append(str(error))
    if out and files:
        _write(out / POINTER, os.path.relpath(graph.resolve(), out.resolve()).encode())
    return list(files.values()), problems


def _file(asked: OutsideQuestion, brief: Brief, folder: Path, out: Path | None) -> BriefFile:
    name = f"{re.sub(r'[^A-Za-z0-9]+', '-', asked.goal).strip('-')[:80]}-{asked.anchor[:8]}"
    pictures, lines = [], []
    for number, picture in enumerate(brief.pictures, 1):
        # The goal's name could sway the judge, so a picture is named by the anchor alone.
        path = folder / f"{asked.anchor[:8]}-{number}.{picture.media_type.partition('/')[2]}"
        _write(path, picture.data)
        pictures.append(str(path))
        lines.append(f"{picture.label}: {path}")
    attached = ["Open these pictures, and look at each:\n" + "\n".join(lines)] if lines else []
    text = "\n\n".join((brief.rules, brief.material, *attached, brief.task))
    if out:
        _write(out / f"{name}.txt", text.encode() + b"\n")
    return BriefFile(
        asked.goal, asked.anchor, text, pictures, str(out / f"{name}.txt") if out else None
    )


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise DogError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from None


def end_with(problems: list[str]) -> None:
    for problem in problems:
        click.echo(f"Error: {one_line(problem)}", err=True)
    if problems:
        sys.exit(1)
