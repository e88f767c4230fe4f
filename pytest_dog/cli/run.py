"""`dog run`."""

import sys

import click

from pytest_dog.cli.common import PASSING_THROUGH, echo_json, json_option


@click.command(context_settings=PASSING_THROUGH)
@click.argument(
    "arguments", metavar="[GRAPH | REVISION] [PYTEST OPTIONS]", nargs=-1, type=click.UNPROCESSED
)
@click.option("--detach", is_flag=True, help="Run one graph in the background, and print its id.")
@click.option("--detached-as", hidden=True)
@json_option
def run(arguments: tuple[str, ...], detach: bool, detached_as: str | None, as_json: bool) -> None:
    """Run a gate through pytest, and exit as pytest does.

    GRAPH is a file, a folder or FILE::GOAL; the default is this folder. REVISION is a digest from
    `dog create`, or its start. Other options go to pytest, such as -k, -n 4 or --dog-record. Of
    the project's addopts, only the --dog-* settings, -p, -o, -W and --max-warnings apply.

    With --json, the report alone is on standard output, and pytest's text on standard error.

    \b
    Exit codes: 0 passed, 1 did not pass, 2 invalid or interrupted, 10 needs a person.
    """
    from pytest_dog.cli import launching

    if detached_as:
        sys.exit(launching.serve(detached_as, arguments))
    if detach:
        run_id = launching.detach(arguments)
        echo_json({"runId": run_id}) if as_json else click.echo(run_id)
    else:
        sys.exit(launching.gate(launching.with_target(arguments), as_json=as_json))
