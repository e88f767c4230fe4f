"""From a graph's file to its model."""

import posixpath
from collections.abc import Callable
from typing import Any

from pytest_dog.config.project import Project
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.graph.checks import check_structure
from pytest_dog.graph.forms import LongGraph
from pytest_dog.graph.long import LongCompiler
from pytest_dog.graph.model import Graph
from pytest_dog.graph.problems import InvalidGraph, Problems
from pytest_dog.graph.reader import FormReader
from pytest_dog.graph.short import ROOT, ShortCompiler
from pytest_dog.graph.source import Table, parse, read_graph_file


def compile_graph(
    file: str,
    project: Project,
    problems: Problems,
    read: Callable[[str, Project], str] = read_graph_file,
) -> Graph:
    """The graph in `file` as it is written: with `use` followed, and `each` still to expand.

    It is valid only if nothing was added to `problems`.
    """
    sources: dict[str, str] = {}
    opened: dict[str, tuple[FormReader, Any]] = {}

    def open_file(name: str) -> tuple[FormReader, Any]:
        if name not in opened:
            text = read(name, project)
            sources[name] = hex_digest(text.encode())
            base = posixpath.dirname(name) or "."
            if name == file and project.workspace is not None:
                base = project.name_of(project.workspace)
            opened[name] = FormReader(name, base, project, problems), parse(text, name, problems)
        return opened[name]

    try:
        reader, table = open_file(file)
    except InvalidGraph:
        raise
    except DogError as error:
        raise problems.fatal(file, 1, str(error)) from None
    if not isinstance(table, Table):
        raise problems.fatal(file, 1, "A graph is a mapping. Start with 'target' and 'all'.")

    if "schemaVersion" in table or "nodes" in table:
        form, _ = reader.check(LongGraph, table, table.line)
        if form is None:
            raise InvalidGraph(problems.found)
        long = LongCompiler(reader, table)
        long.compile()
        graph = Graph(
            id=form.id,
            title=form.title,
            path=file,
            root=form.root,
            goals=long.goals,
            sources=sources,
            warnings=tuple(long.warnings),
        )
    else:
        short = ShortCompiler(reader, open_file)
        short.compile(table)
        _refuse_targets_left_behind(short.used_for_targets, project, problems)
        graph = Graph(
            id=str(table.get("id") or posixpath.basename(file).lstrip(".").partition(".")[0]),
            title=short.goals[ROOT].title,
            path=file,
            root=ROOT,
            goals=short.goals,
            sources=sources,
        )
    check_structure(graph, problems)
    return graph


def _refuse_targets_left_behind(used: dict[str, int], project: Project, problems: Problems) -> None:
    """A used file's targets stay in the project, so an outside workspace's would go unjudged."""
    if project.workspace and not project.workspace.is_relative_to(project.root):
        for file, line in used.items():
            problems.add(
                file,
                line,
                "This target stays in the project, while --dog-workspace is outside it. To judge "
                "another checkout's files, use --dog-checkout. Else name the target beside 'use'.",
            )
