"""`dog brief` and `dog settle`: verdicts from a judge of your own."""

import sys
from pathlib import Path
from typing import Any

import click

from pytest_dog.cli.common import GRAPH, echo_json, for_pytest, gate_options, json_option
from pytest_dog.core.text import counted, one_line, printable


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
    from pytest_dog.cli import outside

    found = outside.briefs(graph, goal, for_pytest(options), out)
    papers, problems = found or ([], [])
    if as_json:
        echo_json({"briefs": papers, "problems": problems})
    else:
        for paper in papers:
            if paper.file:
                click.echo(one_line(f"{paper.goal}: {paper.file}"))
            else:
                heading = f"######## {one_line(paper.goal)} ########\n\n" if len(papers) > 1 else ""
                # A pipe gets the very characters, which the judge must be able to quote.
                text = printable(paper.brief) if sys.stdout.isatty() else paper.brief
                click.echo(f"{heading}{text}\n".encode())
        if out and papers:
            click.echo(
                "Give each brief to a fresh judge, and save its answer beside it as NAME.json. "
                f"Then run: dog settle --from {one_line(str(out))} --by MODEL"
            )
        elif found is None:
            click.echo("--dog-changed finds that no goal has changed.", err=True)
        elif not papers and not problems:
            click.echo("No goal lacks a model's verdict.", err=True)
    _end_with(problems)


@click.command()
@click.argument("graph", type=GRAPH, required=False)
@click.argument("goal", required=False)
@click.option("--by", required=True, metavar="NAME", help="The model that gave the answer.")
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Take every NAME.json in a folder that `dog brief --out` wrote.",
)
@json_option
@gate_options
def settle(
    graph: Path | None,
    goal: str | None,
    by: str,
    folder: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Check a judge's answer to a brief, and write it to the graph's lock file.

    The answer is read from standard input. It is refused if its anchor is not the goal's now, or
    if it quotes what is not in the text.
    """
    from pytest_dog.cli import outside

    if not (by := one_line(by)):
        raise click.UsageError("--by needs the name of the model that gave the answer.")
    if folder is not None:
        graph, answers = graph or outside.graph_of(folder), outside.answers_in(folder)
    elif graph is not None and goal is not None:
        answers = {"standard input": sys.stdin.buffer.read()}
    else:
        raise click.UsageError("Give GRAPH and GOAL with an answer on standard input, or --from.")
    done = outside.settle(graph, goal, for_pytest(options), answers, by)
    entries, problems = done.entries, done.problems
    if as_json:
        settled = [{"goal": entry.goal, "verdict": entry.answer.verdict} for entry in entries]
        echo_json({"settled": settled, "lock": str(done.lock.path), "problems": problems})
    elif entries:
        for entry in entries:
            findings = counted(len(entry.answer.evidence.findings), "finding")
            click.echo(one_line(f"{entry.goal}: {entry.answer.verdict}, {findings}"))
        click.echo(one_line(f"Recorded in {done.lock.path.name}, by {by}."))
    for judge in sorted(done.doubters):
        note = f"this verdict counts only once {by!r} is in the 'accept' setting"
        click.echo(one_line(f"The judge here is {judge}, so {note}."), err=True)
    _end_with(problems)


def _end_with(problems: list[str]) -> None:
    for problem in problems:
        click.echo(f"Error: {one_line(problem)}", err=True)
    if problems:
        sys.exit(1)
