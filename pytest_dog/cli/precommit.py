"""`dog pre-commit`."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click

from pytest_dog import ALL_SUFFIXES, GRAPH_SUFFIXES
from pytest_dog.capture.git import Omissions, git, git_fields
from pytest_dog.capture.listing import is_own_name
from pytest_dog.changes.built import BuiltFiles
from pytest_dog.changes.staged import Strays, checked_out, strays_in
from pytest_dog.cli.common import (
    PASSING_THROUGH,
    find_settings,
    find_store,
    for_pytest,
    gate_options,
)
from pytest_dog.config.project import Project
from pytest_dog.config.pytest_config import CONFIG_FILES, configuration, joined
from pytest_dog.config.settings import Settings
from pytest_dog.core.cache import Cache
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.plugin.commit import CommitGate
from pytest_dog.scripts.programs import SCRIPTS_FOLDER

#: Like pytest's own, files with these names have a say in a gate, whatever its targets are.
_DECIDING = ("conftest.py", "dog.toml", ".dog.lock")


@click.command("pre-commit", context_settings=PASSING_THROUGH)
@click.argument("arguments", metavar="[--dog-OPTION[=VALUE]]...", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--graph",
    "patterns",
    metavar="PATTERN",
    multiple=True,
    help="Only these graphs, as git matches paths from the top folder. Default: all it tracks.",
)
@click.option("--apart", is_flag=True, hidden=True, help="Work in a temporary checkout.")
@gate_options
def pre_commit(
    arguments: tuple[str, ...], patterns: tuple[str, ...], apart: bool, **options: Any
) -> None:
    """Judge what is staged, as a git hook: only the goals that differ from HEAD.

    Unstaged edits and untracked files are left out, and no tracked file is written. Of the
    project's addopts and conftest.py files, only pytest-dog's settings and hooks apply.

    The names of files, which pre-commit adds, only tell a commit from `pre-commit run --all-files`.
    That runs every goal.
    """
    if (root := work_tree(Path.cwd())) is None:
        raise DogError("dog pre-commit judges a commit, and this is no git work tree. Use dog run.")
    words = joined(arguments)
    files = [each for each in words if os.path.lexists(each)]
    given = [*for_pytest(options), *(each for each in words if each not in files)]
    with chdir(root):
        if not (graphs := _tracked_graphs(root, patterns)):
            click.echo("dog: git tracks no graph")
            return
        since = _revision(root, files)
        strays = strays_in(root)
        named = [*given, *(f"./{name}" for name in graphs)]
        added = [f"--dog-changed={since}"] if since else []
        place: AbstractContextManager[Path] = nullcontext(root)
        if since and (apart or strays.edited or _would_decide(root, strays, named)):
            _, store = find_store(None, named)
            added.append(f"--dog-store={store}")
            place = _temporary_checkout(root, strays, graphs, named, store)
        with place as tree:
            graphs = [name for name in graphs if (tree / name).exists()]
            gate = CommitGate(tree, graphs, [*strays.untracked, *strays.ignored])
            code = gate.judge([*given, *added]) if graphs else 0
            lines = list(gate.lines(code, given))
        if since and tree == root and gate.scripts_may_have_read(strays.untracked):
            # In a new process, since this one has imported the project's modules from here.
            again = ["pre-commit", "--apart", *(f"--graph={each}" for each in patterns), *given]
            sys.exit(subprocess.call([sys.executable, "-P", "-m", "pytest_dog", *again]))
    click.echo("\n".join(lines))
    sys.exit(code)


def _tracked_graphs(root: Path, patterns: Sequence[str]) -> list[str]:
    wanted = patterns or [f"*{suffix}" for suffix in GRAPH_SUFFIXES]
    listed = git_fields(root, "ls-files", "-z", "--", *wanted)
    graphs = [name for name in listed if name.endswith(ALL_SUFFIXES)]
    if patterns and not graphs:
        raise DogError(f"--graph {', '.join(patterns)} names no graph that git tracks. Mend it.")
    for name in graphs:
        if not (root / name).exists() and Omissions(root).lacks_file(root / name):
            raise DogError(
                f"{name} is outside this sparse checkout. Get it with `git sparse-checkout add`, "
                "or choose the other graphs with --graph."
            )
    return graphs


def _revision(root: Path, files: Sequence[str]) -> str | None:
    """What to compare with, or None if files that are not staged were asked for."""
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    if all(ends):
        return git(root, "merge-base", "--end-of-options", *ends).decode().strip()
    # Git sets this for the hooks of a commit.
    if files and "GIT_INDEX_FILE" not in os.environ:
        staged = git_fields(root, "diff", "-z", "--name-only", "--cached")
        return "HEAD" if set(staged).issuperset(files) else None
    return "HEAD"


def _would_decide(root: Path, strays: Strays, arguments: Sequence[str]) -> bool:
    """Whether a run in place could take scripts, settings or verdicts from an untracked file."""
    loose = strays.untracked + strays.ignored
    if any(name.endswith((*_DECIDING, *CONFIG_FILES)) for name in loose):
        return True
    found = configuration(arguments, os.environ)
    for file in filter(None, (found.file, *found.argument_files)):
        if any(file.is_relative_to(root / name) for name in loose):
            return True
    ignored = [name for name in strays.ignored if not any(map(is_own_name, name.split("/")))]
    if not (strays.untracked or ignored):
        return False
    scripts = find_settings(arguments)[1].scripts
    # An ignored folder among the scripts holds what is installed for them, such as node_modules.
    folders = {(root / name.rpartition("/")[0]) for name in ignored}
    return any(
        folder.name == SCRIPTS_FOLDER or str(folder) == scripts for folder in folders
    ) or any(
        SCRIPTS_FOLDER in name.split("/") or (scripts and (root / name).is_relative_to(scripts))
        for name in strays.untracked
    )


@contextmanager
def _temporary_checkout(
    root: Path, strays: Strays, graphs: Sequence[str], arguments: Sequence[str], store: Path
) -> Iterator[Path]:
    """What is staged, with what git ignores but scripts need, or a graph names or pulls in."""

    def is_installed(folder: Path) -> bool:
        if folder.name == "node_modules" or (root / folder / "pyvenv.cfg").exists():
            return True
        chosen = settings.scripts and Path(settings.scripts) in (root / folder).parents
        return bool(chosen or SCRIPTS_FOLDER in folder.parent.parts)

    def project(top: Path, settings: Settings) -> Project:
        return Project(top, Path(settings.workspace) if settings.workspace else None)

    settings = find_settings(arguments)[1]
    files = BuiltFiles(project(root, settings), graphs, Cache(store))
    ignored = [name for name in strays.ignored if not is_own_name(Path(name).name)]
    folders = [name for name in ignored if name.endswith("/")]
    installed = [name for name in folders if is_installed(Path(name))]
    with checked_out(root, installed, named := files.named_among(folders)) as copy:
        if others := set(ignored).difference(named, installed, strays.removed):
            files.copy_to(project(copy, find_settings(arguments)[1]), others)
        yield copy
