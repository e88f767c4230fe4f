"""Read a graph's targets from another checkout; its context and scripts stay local."""

from functools import cache

from msgspec.structs import replace

from pytest_dog.config.project import Project
from pytest_dog.graph.model import Graph, Paths


def aimed_at_checkout(graph: Graph, project: Project) -> Graph:
    """`graph` with its targets in the project's other checkout, if one was chosen.

    Context and controls stay, or whoever wrote the targets could also write what they are held to.
    """
    if project.checkout is None:
        return graph

    @cache
    def moved(paths: Paths | None) -> Paths | None:
        if paths is None:
            return None
        return replace(paths, base=project.name_of(project.judged(project.path_of(paths.base))))

    goals = {
        id: replace(goal, target=moved(goal.target), each=moved(goal.each))
        for id, goal in graph.goals.items()
    }
    return replace(graph, goals=goals)
