from importlib.resources import files
from pathlib import Path

import click

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_atomically
from pytest_dog.core.text import NotText, decode, printable

NAMES = ("dog-graphs", "dog-goals")


@click.group()
def skills() -> None:
    """The Agent Skills that teach an agent to write graphs and work to a goal."""


@skills.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace skills that differ from the packaged ones.")
def install(folder: Path, force: bool) -> None:
    """Copy the skills into DIR, where your agent looks for them, such as .agents/skills."""
    packaged = files("pytest_dog") / "skills"
    texts = {
        folder / name / "SKILL.md": decode((packaged / name / "SKILL.md").read_bytes(), name)
        for name in NAMES
    }
    try:
        stale = [path for path, text in texts.items() if not _holds(path, text)]
        if not force and (edited := [str(path) for path in stale if path.exists()]):
            raise DogError(
                f"Not the packaged text, so nothing was installed: {', '.join(edited)}. "
                "Move your edits away, or replace them with --force."
            )
        for path in stale:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, texts[path].encode())
    except OSError as error:
        raise DogError(
            f"Cannot install into {folder}: {error.strerror}. Name a folder that you can write to."
        ) from None
    for path in texts:
        click.echo(printable(f"{'Installed' if path in stale else 'Up to date:'} {path}"))


def _holds(path: Path, text: str) -> bool:
    try:
        return decode(path.read_bytes(), str(path)) == text
    except (FileNotFoundError, NotText):
        return False
