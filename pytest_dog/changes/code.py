"""Whether the scripts, checks and judges that goals name differ from those at a git revision."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pytest_dog.capture.listing import is_own_name
from pytest_dog.changes.revision import Revision
from pytest_dog.config.judges import Judge
from pytest_dog.graph.model import Program
from pytest_dog.judges.registry import DEFAULT
from pytest_dog.planning.setup import Setup
from pytest_dog.scripts.programs import SCRIPTS_FOLDER
from pytest_dog.scripts.reads import path_read
from pytest_dog.verifiers.sources import imported_files, is_installed, is_users, source_file
from pytest_dog.verifiers.subject import Check

_HOOK = b"pytest_dog_"


class CodeChanges:
    """Errs towards "differs": a name may have meant other code before."""

    def __init__(self, setup: Setup, revision: Revision) -> None:
        self._setup = setup
        self._revision = revision
        self._differs_at = cache(self._look_at)

    @cached_property
    def paths(self) -> set[Path]:
        """Where git knows that something differs."""
        untracked = () if self._setup.settings.tracked_only else self._revision.untracked
        return self._revision.edited.union(untracked)

    @cached_property
    def uncertain(self) -> set[Path]:
        """Where anything may differ, which includes all that git does not track."""
        others = self._revision.untracked | self._revision.ignored
        return self.paths.union(path for path in others if not is_own_name(path.name))

    def script_differs(self, name: str, program: Program, check: Check | None, graph: Path) -> bool:
        if program.kind == "file":
            differs = self._differs([self._setup.project.path_of(program.location).parent])
        else:
            differs = self._python_differs(check, graph)
        return differs or self._could_be_another(name, graph)

    def judge_differs(self, judge: Judge | None, graph: Path) -> bool:
        if judge is None:
            return False
        settings, function = self._setup.settings, self._setup.judges.functions.get(judge.name)
        in_settings = judge.name in settings.judges or (judge.name == DEFAULT and settings.model)
        call = function.call if function else None
        if (call or not in_settings) and self._python_differs(call, graph):
            return True
        if function and self._reads_differ(function.reads):
            return True
        return any(self.judge_differs(other, graph) for other in (*judge.panel, judge.escalate))

    @cached_property
    def _holders(self) -> set[Path]:
        return {each for path in self.uncertain for each in (path, *path.parents)}

    @cached_property
    def _relinked(self) -> bool:
        """Whether a link differs. Any code may have been reached through it."""
        return any(map(self._revision.is_link, self.paths))

    def _differs(self, places: Iterable[Path]) -> bool:
        """Whether something differs in these places, behind their links, or in their submodule."""
        return self._relinked or any(map(self._differs_at, places))

    def _reads_differ(self, reads: Iterable[str] | None) -> bool:
        root = self._setup.project.root
        return reads is None or self._differs(root / path_read(name) for name in reads)

    def _look_at(self, place: Path) -> bool:
        return any(
            real in self._holders or not self.uncertain.isdisjoint(real.parents)
            for real in self._revision.reach(place)
        )

    def _could_be_another(self, script: str, graph: Path) -> bool:
        """Whether the name may have meant another program, before a file came or went."""
        chosen = self._setup.settings.scripts
        folders = [Path(chosen)] if chosen else [each / SCRIPTS_FOLDER for each in graph.parents]
        homes = {folder.resolve() for folder in folders}
        return any(
            script in (path.name, path.stem)
            and (path.parent in homes or path.parent.name == SCRIPTS_FOLDER)
            for path in self.paths
        ) or any(not self.paths.isdisjoint((home, *home.parents)) for home in homes)

    def _python_differs(self, function: Callable[..., Any] | None, graph: Path) -> bool:
        """Whether its code differs, or code that may give its name a meaning."""
        conftests = [folder / "conftest.py" for folder in graph.parents]
        hooking = [path for path in conftests if path.is_file() and _HOOK in path.read_bytes()]
        sources = {*hooking, *_plugins_with_hooks(), *([source_file(function)] if function else ())}
        files = {*conftests, *sources, *(file for each in sources for file in imported_files(each))}
        holds = self._setup.project.holds
        return self._differs(file for file in files if holds(file) and not is_installed(file))


def _plugins_with_hooks() -> Iterator[Path]:
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if ("pytest_dog_checks" in names or "pytest_dog_judges" in names) and "__file__" in names:
            file = Path(names["__file__"]).resolve()
            if file.name != "conftest.py" and is_users(file):
                yield file
