"""Which context files another checkout has changed. Its pages are held to those, so say so."""

import filecmp
from collections.abc import Iterable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from pytest_dog.core.errors import DogError
from pytest_dog.graph.model import Graph
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import VerifierTask


def context_notices(
    graph: Graph, tasks: Mapping[str, VerifierTask], setup: Setup
) -> tuple[str, ...]:
    """A notice that lists every such file, if `--dog-checkout` is given and there are any."""
    project = setup.project
    if project.checkout is None:
        return ()
    changes = []
    for name in sorted(_context_names(graph, tasks.values(), setup)):
        ours = project.path_of(name)
        theirs = project.judged(ours)
        if not ours.is_file():
            changes.append(f"{name} (added)")
        elif not theirs.is_file():
            changes.append(f"{name} (deleted)")
        elif not filecmp.cmp(ours, theirs, shallow=False):
            changes.append(name)
    notice = "The checkout was judged against context that it changed, so read these yourself: "
    return (notice + ", ".join(changes),) if changes else ()


def _context_names(graph: Graph, tasks: Iterable[VerifierTask], setup: Setup) -> set[str]:
    """The project's names for the files of every context, on either side."""
    project, lister = setup.project, setup.lister()
    asked = (task.question.context for task in tasks if task.question)
    shown = {id(context): context for context in asked if context}
    names = {name for context in shown.values() for name in context.paths()}
    for paths in {goal.context for goal in graph.goals.values() if goal.context}:
        with suppress(DogError):
            ours = lister.find(replace(paths, base=project.namesake_of(paths.base)))
            names.update(map(project.name_of, ours.files))
    return set(map(project.namesake_of, names))
