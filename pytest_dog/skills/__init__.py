"""The packaged Agent Skills: a folder each, with a SKILL.md."""

from importlib.resources import files
from pathlib import Path

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_atomically
from pytest_dog.core.text import NotText, decode

NAMES = ("dog-graphs", "dog-goals")


def install(folder: Path, *, force: bool = False) -> dict[Path, bool]:
    """Copy each skill into `folder`, and say for each file whether it had to be written.

    Unless forced, write nothing if a copy there differs: it may hold the user's edits.
    """
    skills = {
        folder / name / "SKILL.md": decode((files(__name__) / name / "SKILL.md").read_bytes(), name)
        for name in NAMES
    }
    try:
        stale = [path for path, text in skills.items() if not _holds(path, text)]
        if not force and (edited := [str(path) for path in stale if path.exists()]):
            raise DogError(
                f"Not the packaged text, so nothing was installed: {', '.join(edited)}. "
                "Move your edits away, or replace them with --force."
            )
        for path in stale:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, skills[path].encode())
    except OSError as error:
        raise DogError(
            f"Cannot install into {folder}: {error.strerror}. Name a folder that you can write to."
        ) from None
    return {path: path in stale for path in skills}


def _holds(path: Path, text: str) -> bool:
    try:
        return decode(path.read_bytes(), str(path)) == text
    except (FileNotFoundError, NotText):
        return False
