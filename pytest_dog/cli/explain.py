"""`dog explain`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from pytest_dog.cli.common import GRAPH, echo_json, for_pytest, gate_options, json_option, paint
from pytest_dog.cli.review import as_record, opened
from pytest_dog.core.text import one_line
from pytest_dog.reports.phrases import indented, usage_words


@click.command()
@click.argument("graph", type=GRAPH)
@click.argument("goal")
@json_option
@gate_options
def explain(graph: Path, goal: str, as_json: bool, **options: Any) -> None:
    """Show a goal's verdict, with its evidence, its anchor and its judge's transcript.

    Nothing is judged. If the goal has changed and has no verdict as it is now, the last one is
    shown, and marked as out of date.
    """
    with opened(graph, for_pytest(options), as_json) as state:
        ((queue, case),) = state.cases(goal)
        record = case.record
        # What the store has for this anchor is not how a recorded or a person's verdict came.
        is_ours = record.source in ("judged", "store") or (record.error and case.run_id)
        verdicts = state.ledger.verdicts
        turns = verdicts.transcript(record.anchor, case.run_id) if record.anchor and is_ours else []
        if as_json:
            echo_json({**as_record(queue, case), "transcript": turns})
            return
        state.show(queue, case)
    facts = [
        *(msgspec.structs.asdict(record.anchor).items() if record.anchor else ()),
        ("children", ", ".join(record.children)),
        ("run", case.run_id),
        ("spent", record.usage.requests and usage_words(record.usage)),
    ]
    for name, value in facts:
        if value:
            click.echo(f"{name + ':':13}{one_line(str(value))}")
    if turns:
        click.echo(paint("\nTranscript", "bold"))
    for turn in turns:
        click.echo(f"{turn.role}: {indented(turn.text)}")
