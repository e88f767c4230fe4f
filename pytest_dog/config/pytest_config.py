"""Finds the project and its pytest configuration as pytest would, without importing pytest."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from pytest_dog.config.options import FLAGS
from pytest_dog.core.errors import DogError, syntax_mend
from pytest_dog.core.files import located, work_tree
from pytest_dog.core.text import decode

# In pytest's order. The first four count even when they are empty.
CONFIG_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)
_SHORT_OPTIONS = {"c": "--config-file", "p": "-p", "o": "--override-ini", "W": "--pythonwarnings"}
# A short option may follow switches, as in -qWerror.
_SHORT = re.compile(rf"-[lqsvx]*([{''.join(_SHORT_OPTIONS)}])=?(.*)", re.DOTALL)
_LONG_OPTIONS = (*_SHORT_OPTIONS.values(), "--rootdir", "--max-warnings")
# Those of pytest's options whose value may well be a file's name.
_WITH_VALUE = (
    *("-c", "-k", "-m", "-n", "-o", "-p", "--config-file", "--rootdir", "--confcutdir"),
    *("--ignore", "--ignore-glob", "--deselect", "--basetemp", "--log-file"),
    *("--junitxml", "--junit-xml", "-W", "--pythonwarnings", "--max-warnings", "--override-ini"),
)

#: An option's name, and its value unless it is a switch.
GivenOption = tuple[str, str | None]


class Configuration(Struct, frozen=True):
    """What pytest would find out about a command line before it loads any plugin."""

    rootdir: Path
    #: Those of `options_in` that `addopts` and PYTEST_ADDOPTS give.
    options: list[GivenOption]
    #: The file that `-c` names.
    file: Path | None
    #: The files that `@` names, there or in the arguments.
    argument_files: list[Path]
    #: pytest's settings in the file that configures it, if there is one.
    table: dict[str, Any] | None

    def listed(self, key: str, separator: str | None = None) -> list[str]:
        """A setting that is a list in TOML, and one text in the other formats."""
        value = (self.table or {}).get(key, [])
        items = value if isinstance(value, list) else str(value).split(separator)
        return [str(item).strip() for item in items if str(item).strip()]


def project_of(rootdir: Path, named: Sequence[Path]) -> tuple[Path, list[Path]]:
    """The project of the paths that were named, and the folders that may hold its settings."""
    named = [path for path in named if path.exists() and path.anchor == rootdir.anchor]
    root = work_tree(Path(os.path.commonpath(named or [rootdir]))) or rootdir
    folders = [path for path in (rootdir, *rootdir.parents) if path.is_relative_to(root)]
    return root, folders or [root]


def named_paths(arguments: Sequence[str]) -> list[Path]:
    """The arguments that name a file or a folder, or a goal in a file, and are no option's."""
    pairs = zip(["", *arguments], arguments, strict=False)
    operands = (each for before, each in pairs if each and not _takes_value(before))
    names = (each.partition("::")[0] for each in operands if not each.startswith("-"))
    return [Path(os.path.normpath(Path.cwd() / name)) for name in names if os.path.lexists(name)]


def joined(arguments: Sequence[str]) -> list[str]:
    """With `--option VALUE` as one word. pytest looks for its rootdir around a value left apart."""
    words: list[str] = []
    for word in arguments:
        if words and words[-1][:2] == "--" and _takes_value(words[-1]) and word[:1] != "-":
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def configuration(arguments: Sequence[str], environ: Mapping[str, str]) -> Configuration:
    """What pytest would find, if it were started here with these arguments."""
    read: list[Path] = []
    added = list(options_in(_words(environ.get("PYTEST_ADDOPTS", ""), "PYTEST_ADDOPTS", read)))
    arguments = _words(list(arguments), "the arguments", read)
    given = dict([*added, *options_in(arguments)])
    cwd = Path.cwd()
    folders = [path if path.is_dir() else path.parent for path in named_paths(arguments)]
    start = Path(os.path.commonpath(folders or [cwd]))
    file = located(Path(chosen)) if (chosen := given.get("--config-file")) else None
    if file:
        rootdir, table = (file.parent, _table(file)) if file.is_file() else (start, None)
    else:
        rootdir, table = _search(start, cwd)
    if chosen := given.get("--rootdir"):
        rootdir = cwd / os.path.expandvars(chosen)
    options = [*_added_by(table or {}, read), *added]
    return Configuration(rootdir.resolve(), options, file, read, table)


def options_added_by(config_file: Path) -> list[GivenOption]:
    return _added_by(_table(config_file) or {}, [])


def options_listed_in(argument_file: Path) -> list[GivenOption]:
    return list(options_in(_words([f"@{argument_file}"], argument_file.name, [])))


def configured_in(folder: Path) -> tuple[Path, list[GivenOption]] | None:
    """The file that configures pytest in this very folder, and the options that it adds."""
    found = _first_table([folder])
    return (found[0], _added_by(found[1], [])) if found else None


def options_in(words: Sequence[str]) -> Iterator[GivenOption]:
    """Those that bear on a gate: pytest-dog's, plugins, warnings, and what configures pytest."""
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        name, equals, value = word.partition("=")
        if short := _SHORT.fullmatch(word):
            yield _SHORT_OPTIONS[short[1]], short[2].strip() or following
        elif name.startswith("--dog-") or name in _LONG_OPTIONS:
            is_switch = not _takes_value(name) or following.startswith("-")
            yield name, value if equals else None if is_switch else following


def bearing(options: Iterable[GivenOption]) -> list[GivenOption]:
    """Those that can change a verdict."""
    return [each for each in options if each[0] not in FLAGS or FLAGS[each[0]].bears_on_verdicts]


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text := decode(file.read_bytes(), file.name))
    except OSError as error:
        raise DogError(f"Cannot read {file}: {error.strerror}. Check the file.") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        mend = syntax_mend(text, int(line[1]) if line else 0, "Mend the file.")
        raise DogError(f"Cannot read {file}: {error}. {mend}") from None


def _takes_value(word: str) -> bool:
    return FLAGS[word].metavar is not None if word in FLAGS else word in _WITH_VALUE


def _added_by(table: Mapping[str, Any], read: list[Path]) -> list[GivenOption]:
    options = options_in(_words(table.get("addopts", ""), "addopts", read))
    return [each for each in options if each[0] not in ("--config-file", "--rootdir")]


def _first_table(folders: Sequence[Path]) -> tuple[Path, dict[str, Any]] | None:
    for file in (folder / name for folder in folders for name in CONFIG_FILES):
        if file.is_file() and (table := _table(file)) is not None:
            return file, table
    return None


def _search(start: Path, cwd: Path) -> tuple[Path, dict[str, Any] | None]:
    folders = (start, *start.parents)
    if found := _first_table(folders):
        return found[0].parent, found[1]
    for name in ("pyproject.toml", "setup.py"):
        if folder := next((each for each in folders if (each / name).is_file()), None):
            return folder, None
    shared = Path(os.path.commonpath([cwd, start])) if cwd.anchor == start.anchor else cwd
    return start if shared == shared.parent else shared, None


def _table(file: Path) -> dict[str, Any] | None:
    """The file's settings for pytest, or None if it is not pytest's."""
    from iniconfig import IniConfig, ParseError

    table: Mapping[str, Any] | None
    try:
        if file.suffix == ".toml":
            document = read_toml(file)
            table = _within(_within(document, "tool"), "pytest")
            table = _within(table, "ini_options") if "ini_options" in table else table or None
            if file.name != "pyproject.toml" and "pytest" in document:
                table = _within(document, "pytest")
        else:
            section = "tool:pytest" if file.suffix == ".cfg" else "pytest"
            table = IniConfig(str(file), decode(file.read_bytes(), file.name)).sections.get(section)
        if table and not isinstance(table.get("addopts", ""), str | list):
            raise ValueError("'addopts' must be a string or a list")
    except (OSError, ValueError, ParseError) as error:
        raise DogError(f"Cannot read {file}: {error}. Mend the file.") from None
    return None if table is None and file.name not in CONFIG_FILES[:4] else dict(table or {})


def _within(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(inner := table.get(key, {}), dict):
        raise ValueError(f"{key!r} must be a table")
    return inner


def _words(value: str | list[str], where: str, read: list[Path]) -> list[str]:
    """A list of arguments, with each `@FILE` replaced by its lines and added to `read`."""

    def expanded(words: Iterable[str]) -> Iterator[str]:
        for word in words:
            if word.startswith("@"):
                read.append(file := located(Path(word[1:])))
                yield from expanded(decode(file.read_bytes(), word).splitlines())
            else:
                yield word

    try:
        return list(expanded(shlex.split(value) if isinstance(value, str) else map(str, value)))
    except (OSError, ValueError, RecursionError) as error:
        raise DogError(f"Cannot read {where}: {error}. Mend it.") from None
