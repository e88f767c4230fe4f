"""Where a project's files are, and how they are named in records."""

import os
from pathlib import Path

from msgspec import Struct


class Project(Struct, frozen=True):
    """Records name files by POSIX paths relative to `root`."""

    root: Path
    #: The folder that a graph's paths are relative to, if that is not the graph's own.
    workspace: Path | None = None

    def name_of(self, path: Path | str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    def path_of(self, *names: str) -> Path:
        return Path(os.path.normpath(self.root.joinpath(*names)))

    def holds(self, path: Path) -> bool:
        """Whether `path`, as spelled, is in the project or in the workspace that was chosen."""
        return path.is_relative_to(self.root) or (
            self.workspace is not None and path.is_relative_to(self.workspace)
        )
