"""`dog skills`."""

from pathlib import Path

import click

from pytest_dog.core.text import printable


@click.group()
def skills() -> None:
    """The Agent Skills that teach an agent to write graphs and work to a goal."""


@skills.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace skills that differ from the packaged ones.")
def install(folder: Path, force: bool) -> None:
    """Copy the skills into DIR, where your agent looks for them, such as .agents/skills."""
    from pytest_dog.skills import install

    for path, written in install(folder, force=force).items():
        click.echo(printable(f"{'Installed' if written else 'Up to date:'} {path}"))
