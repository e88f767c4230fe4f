"""Loads a graph from the cache, or compiles it if its files have changed."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pytest_dog import __version__
from pytest_dog.config.project import Project
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.graph.model import Graph
from pytest_dog.graph.problems import Problems
from pytest_dog.graph.source import read_graph_file


def load_definition(name: str, project: Project, cache: Cache, problems: Problems) -> Graph:
    """Compile a graph, unless it is unchanged: that also spares importing pydantic and PyYAML."""
    workspace = project.workspace and project.name_of(project.workspace)
    key = ("graph", name, workspace, _compiler_version())
    graph = cache.get(key, Graph)
    with suppress(DogError):
        if graph and all(
            hex_digest(read_graph_file(source, project).encode()) == digest
            for source, digest in graph.sources.items()
        ):
            return graph

    from pytest_dog.graph.compiler import compile_graph

    graph = compile_graph(name, project, problems)
    if not problems.found:
        cache.put(key, graph)
    return graph


@lru_cache
def _compiler_version() -> tuple[str, int]:
    # The version alone does not change between the commits of an install from git.
    with os.scandir(Path(__file__).parent) as entries:
        return __version__, max(entry.stat().st_mtime_ns for entry in entries if entry.is_file())
