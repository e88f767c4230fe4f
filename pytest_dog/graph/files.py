"""Reading graph files, and remembering what they compiled to."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pytest_dog import __version__
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.graph.model import Graph
from pytest_dog.graph.problems import Problems


def read_graph_file(name: str, project: Project) -> str:
    path = project.path_of(name)
    if "\0" in name or not project.holds(Path(os.path.realpath(path))):
        raise DogError(f"{name} leaves the project. Move the file into it.")
    try:
        with path.open("rb") as file:
            data = file.read(limits.GRAPH_FILE_BYTES + 1)
    except OSError as error:
        raise DogError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if len(data) > limits.GRAPH_FILE_BYTES:
        most = limits.GRAPH_FILE_BYTES // limits.MIB
        raise DogError(f"{name} passes the limit of {most} MiB for a graph file. Split it.")
    return decode(data, name)


def load_definition(name: str, project: Project, cache: Cache, problems: Problems) -> Graph:
    """Compile a graph, unless it is unchanged: that also spares importing the compiler."""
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
