"""Read a graph's targets and context from another checkout; its controls and scripts stay local."""

from functools import cache

from msgspec.structs import replace

from pytest_dog.config.project import Project
from pytest_dog.graph.model import Graph, Paths


def aimed_at_checkout(graph: Graph, project: Project) -> Graph:
    """`graph` with its targets and context in the project's other checkout, if one was chosen.

    Context moves so that a fork can change code and the page about it together.
    """
    if project.checkout is None:
        return graph

    @cache
    def moved(paths: Paths | None) -> Paths | None:
        if paths is None:
            return None
        return replace(paths, base=project.name_of(project.judged(project.path_of(paths.base))))

    goals = {
        id: replace(
            goal, target=moved(goal.target), each=moved(goal.each), context=moved(goal.context)
        )
        for id, goal in graph.goals.items()
    }
    return replace(graph, goals=goals)
