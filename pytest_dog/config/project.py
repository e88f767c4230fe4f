"""Where a project's files are, and how they are named in records."""

import os
from pathlib import Path

from msgspec import Struct


class Project(Struct, frozen=True):
    """Records name files by POSIX paths relative to `root`."""

    root: Path
    #: The folder that a graph's paths are relative to, if that is not the graph's own.
    workspace: Path | None = None
    #: Another checkout, outside this one, whose files are judged in place of their namesakes.
    checkout: Path | None = None

    def name_of(self, path: Path | str) -> str:
        name, inside = os.path.normpath(path), f"{self.root}{os.sep}"
        # `relpath` takes ten times as long, and every file is named several times.
        if name.startswith(inside):
            return name.removeprefix(inside).replace(os.sep, "/")
        return os.path.relpath(name, self.root).replace(os.sep, "/")

    def path_of(self, *names: str) -> Path:
        return Path(os.path.normpath(os.path.join(self.root, *names)))  # noqa: PTH118 (it is quicker)

    def holds(self, path: Path) -> bool:
        """Whether `path`, as spelled, is in the project or in the workspace that was chosen."""
        return path.is_relative_to(self.root) or (
            self.workspace is not None and path.is_relative_to(self.workspace)
        )

    def may_lead(self, path: Path, real: Path) -> bool:
        """Whether links may take `path` to `real`. None may lead into or out of the checkout."""
        if self.checkout is not None and path.is_relative_to(self.checkout):
            return real.is_relative_to(self.checkout)
        return self.holds(real)

    def judged(self, path: Path) -> Path:
        """What is judged where a graph names `path`."""
        if self.checkout is None or not path.is_relative_to(self.root):
            return path
        return self.checkout / path.relative_to(self.root)

    def own_name(self, name: str, graph: str) -> str:
        """What a lock file calls a file, which may be in a checkout or a workspace today."""
        if self.checkout is None and self.workspace is None:
            return name
        path = self.path_of(self.namesake_of(name))
        if self.workspace and path.is_relative_to(self.workspace):
            path = self.path_of(graph).parent / path.relative_to(self.workspace)
        return self.name_of(path)

    def present_paths(self, name: str, graph: str) -> list[Path]:
        """Where the file that a lock file calls `name` may be today."""
        paths, folder = [self.path_of(name)], self.path_of(graph).parent
        if self.workspace and paths[0].is_relative_to(folder):
            paths.append(self.workspace / paths[0].relative_to(folder))
        return list(map(self.judged, paths))

    def namesake_of(self, name: str) -> str:
        """The project's own file, if `name` is that of one in the checkout."""
        path = self.path_of(name)
        if self.checkout is None or not path.is_relative_to(self.checkout):
            return name
        return path.relative_to(self.checkout).as_posix()
