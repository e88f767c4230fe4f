"""`dog pre-commit`."""

import os
import sys
from collections.abc import Sequence
from contextlib import chdir, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pytest_dog.cli.common import (
    PASSING_THROUGH,
    find_settings,
    find_store,
    for_pytest,
    gate_options,
)
from pytest_dog.core.errors import DogError

if TYPE_CHECKING:
    from pytest_dog.changes.staged import Strays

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
@gate_options
def pre_commit(arguments: tuple[str, ...], patterns: tuple[str, ...], **options: Any) -> None:
    """Judge what is staged, as a git hook: only the goals that differ from HEAD.

    Unstaged edits and untracked files are left out, and no tracked file is written. Of the
    project's addopts and conftest.py files, only pytest-dog's settings and hooks apply.

    The names of files, which pre-commit adds, only tell a commit from `pre-commit run --all-files`.
    That runs every goal.
    """
    from pytest_dog import ALL_SUFFIXES, GRAPH_SUFFIXES
    from pytest_dog.capture.git import git_fields
    from pytest_dog.changes.staged import checked_out, strays_in
    from pytest_dog.config.pytest_config import joined
    from pytest_dog.core.files import work_tree
    from pytest_dog.plugin.commit import CommitGate

    if (root := work_tree(Path.cwd())) is None:
        raise DogError("dog pre-commit judges a commit, and this is no git work tree. Use dog run.")
    words = joined(arguments)
    files = [each for each in words if os.path.lexists(each)]
    given = [*for_pytest(options), *(each for each in words if each not in files)]
    with chdir(root):
        wanted = patterns or [f"*{suffix}" for suffix in GRAPH_SUFFIXES]
        listed = git_fields(root, "ls-files", "-z", "--", *wanted)
        graphs = [name for name in listed if name.endswith(ALL_SUFFIXES)]
        if patterns and not graphs:
            raise DogError(
                f"--graph {', '.join(patterns)} names no graph that git tracks. Mend it."
            )
        if not graphs:
            click.echo("dog: git tracks no graph")
            return
        since = _revision(root, files)
        strays = strays_in(root)
        apart = since and (strays.edited or _would_decide(root, strays, graphs, given))
        given += [f"--dog-changed={since}"] if since else []
        if apart:
            _, store = find_store(None, [*given, *(f"./{name}" for name in graphs)])
            given.append(f"--dog-store={store}")
        with checked_out(root) if apart else nullcontext(root) as tree:
            graphs = [name for name in graphs if (tree / name).exists()]
            gate = CommitGate(tree, graphs, [*strays.untracked, *strays.ignored])
            code = gate.judge(given) if graphs else 0
            click.echo("\n".join(gate.lines(code)))
    sys.exit(code)


def _revision(root: Path, files: Sequence[str]) -> str | None:
    """What to compare with, or None if files that are not staged were asked for."""
    from pytest_dog.capture.git import git, git_fields

    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    if all(ends):
        return git(root, "merge-base", "--end-of-options", *ends).decode().strip()
    # Git sets this for the hooks of a commit.
    if files and "GIT_INDEX_FILE" not in os.environ:
        staged = git_fields(root, "diff", "-z", "--name-only", "--cached")
        return "HEAD" if set(staged).issuperset(files) else None
    return "HEAD"


def _would_decide(
    root: Path, strays: "Strays", graphs: Sequence[str], arguments: Sequence[str]
) -> bool:
    """Whether a run in place could take scripts, settings or verdicts from an untracked file."""
    from pytest_dog.capture.listing import is_own_name
    from pytest_dog.config.pytest_config import CONFIG_FILES, configuration
    from pytest_dog.scripts.programs import SCRIPTS_FOLDER

    loose = strays.untracked + strays.ignored
    if any(name.endswith((*_DECIDING, *CONFIG_FILES)) for name in loose):
        return True
    named = [*arguments, *(f"./{name}" for name in graphs)]
    found = configuration(named, os.environ)
    for file in filter(None, (found.file, *found.argument_files)):
        if any(file.is_relative_to(root / name) for name in loose):
            return True
    ignored = [name for name in strays.ignored if not any(map(is_own_name, name.split("/")))]
    if not (strays.untracked or ignored):
        return False
    scripts = find_settings(named)[1].scripts
    # An ignored folder among the scripts holds what is installed for them, such as node_modules.
    folders = {(root / name.rpartition("/")[0]) for name in ignored}
    return any(
        folder.name == SCRIPTS_FOLDER or str(folder) == scripts for folder in folders
    ) or any(
        SCRIPTS_FOLDER in name.split("/") or (scripts and (root / name).is_relative_to(scripts))
        for name in strays.untracked
    )
