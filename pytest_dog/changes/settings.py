"""Whether the settings and options in a project's files differ from those at a git revision."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_dog.changes.code import CodeChanges
from pytest_dog.changes.revision import Revision
from pytest_dog.config.project import Project
from pytest_dog.config.pytest_config import (
    CONFIG_FILES,
    Configuration,
    GivenOption,
    bearing,
    configured_in,
    options_added_by,
    options_listed_in,
)
from pytest_dog.config.settings import load_settings


class SettingsChanges:
    """Compares what the files mean, so that an edit to another tool's table costs nothing."""

    def __init__(
        self, project: Project, revision: Revision, code: CodeChanges, configuration: Configuration
    ) -> None:
        self._project = project
        self._revision = revision
        self._code = code
        self._configuration = configuration
        self._differ_in = cache(self._folder_differs)

    def differ(self, graph: Path) -> bool:
        """Whether something that can change this graph's answer differs."""
        rootdir = self._configuration.rootdir
        folders = {*graph.parents, rootdir, *rootdir.parents}
        return self._named_files_differ or any(map(self._differ_in, folders))

    def _folder_differs(self, folder: Path) -> bool:
        files = [folder / name for name in ("dog.toml", *CONFIG_FILES)]
        return self._project.holds(folder) and self._differ(files, _decisive)

    @cached_property
    def _named_files_differ(self) -> bool:
        if (file := self._configuration.file) and self._file_differs(file, options_added_by):
            return True
        files = self._configuration.argument_files
        return any(self._file_differs(each, options_listed_in) for each in files)

    def _file_differs(self, file: Path, meaning: Callable[[Path], list[GivenOption]]) -> bool:
        def of_copy(folder: Path) -> object:
            copy = folder / file.name
            return bearing(meaning(copy)) if copy.exists() else []

        return self._differ([file], of_copy)

    def _differ(self, files: list[Path], meaning: Callable[[Path], object]) -> bool:
        """`meaning` is given a folder with these files as they were, then as they are."""
        revision = self._revision
        if all(revision.is_same(file) or not self._is_compared(file) for file in files):
            return False
        with TemporaryDirectory() as scratch:

            def meant_by(present: Iterable[Path], read: Callable[[Path], bytes]) -> object:
                for copy in Path(scratch).iterdir():
                    copy.unlink()
                for file in present:
                    Path(scratch, file.name).write_bytes(read(file))
                return meaning(Path(scratch))

            before = meant_by(filter(revision.had, files), revision.read)
            return before != meant_by(filter(Path.is_file, files), Path.read_bytes)

    def _is_compared(self, file: Path) -> bool:
        """One that git ignores, or that is outside the project, is like a variable or a flag."""
        return self._revision.had(file) or (file.exists() and file in self._code.paths)


def _decisive(folder: Path) -> list[object]:
    settings = load_settings({}, {}, folder, [folder])
    file, added = configured_in(folder) or (None, [])
    return [file, bearing(added), settings.bearing()]
