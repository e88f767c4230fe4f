"""Compiles the long form."""

from collections import defaultdict
from collections.abc import Iterator

from pytest_dog import limits
from pytest_dog.graph.forms import (
    LongDependency,
    LongEdge,
    LongExpression,
    LongGraph,
    LongNode,
)
from pytest_dog.graph.model import (
    Agentic,
    Combination,
    Edge,
    Expression,
    Goal,
    Not,
    Paths,
    Programmatic,
    Ref,
)
from pytest_dog.graph.problems import TOO_DEEP, TOO_MANY, Problem
from pytest_dog.graph.reading import F, Reader, lines_of
from pytest_dog.graph.source import Table

_OPERANDS = {
    "ref": {"id"},
    "not": {"item"},
    "all": {"items"},
    "any": {"items"},
    "atLeast": {"count", "items"},
}


class LongCompiler:
    def __init__(self, reader: Reader, form: LongGraph, table: Table) -> None:
        self.goals: dict[str, Goal] = {}
        self.warnings: list[str] = []
        self._reader = reader
        self._problems = reader.problems
        self._form = form
        self._table = table
        self._edges: dict[str, dict[str, Edge]] = defaultdict(dict)
        self._dependencies: dict[str, list[str]] = defaultdict(list)
        self._lines: dict[str, dict[str, int]] = defaultdict(dict)

    def compile(self) -> None:
        nodes = self._table["nodes"]
        if len(nodes) > limits.GOALS:
            raise self._problems.fatal(self._reader.file, nodes.line, TOO_MANY)
        self._is_known(self._form.root, self._table.lines["root"])
        for edge, table in self._entries("contains", LongEdge):
            self._contain(edge, table)
        for dependency, table in self._entries("dependsOn", LongDependency):
            ends = {"source": dependency.source, "target": dependency.target}
            if all([self._is_known(id, table.lines[key]) for key, id in ends.items()]):  # noqa: C419
                self._dependencies[dependency.source].append(dependency.target)
                self._lines[dependency.source]["dependsOn"] = table.line
        for id, table in nodes.items():
            self.goals[id] = self._goal(id, table, nodes.lines[id])
        if (root := self.goals.get(self._form.root)) and root.soft:
            self._problems.about(
                root, "The root cannot be soft: it would gate nothing. Make it hard."
            )
        self._warn_of_fatal_soft_goals()

    def _warn_of_fatal_soft_goals(self) -> None:
        for goal in self.goals.values():
            for edge in goal.edges:
                if (child := self.goals[edge.child]).soft and edge == Edge(child.id):
                    message = (
                        f"{child.id!r} is soft, but its edge is required and fatal, so it can fail "
                        f"{goal.id!r}. Make the edge tolerable, or the goal hard."
                    )
                    self.warnings.append(str(Problem(child.file, child.line, message)))

    def _entries(self, key: str, form: type[F]) -> Iterator[tuple[F, Table]]:
        row = self._table.get(key)
        for index, table in enumerate(row if isinstance(row, list) else ()):
            entry, _ = self._reader.check(form, table, self._table[key].lines[index])
            if entry is not None:
                yield entry, table
            elif isinstance(table, Table):
                self._problems.unreadable |= {str(table.get("parent")), str(table.get("child"))}

    def _is_known(self, id: str, line: int) -> bool:
        if id not in self._form.nodes:
            hint = self._problems.hint(id, self._form.nodes, "Add it to 'nodes'.")
            self._reader.problem(line, f"Unknown goal {id!r}.{hint}")
        return id in self._form.nodes

    def _contain(self, edge: LongEdge, table: Table) -> None:
        parent_is_known = self._is_known(edge.parent, table.lines["parent"])
        if not (self._is_known(edge.child, table.lines["child"]) and parent_is_known):
            self._problems.unreadable |= {edge.parent, edge.child}
        elif edge.child in self._edges[edge.parent]:
            message = f"{edge.parent!r} contains {edge.child!r} twice. Remove one edge."
            self._reader.problem(table.line, message)
        else:
            self._edges[edge.parent][edge.child] = Edge(
                edge.child, edge.required, edge.failure, edge.degrade_to
            )
            if edge.failure == "degrade" or edge.degrade_to:
                self._lines[edge.child]["degradeTo"] = table.lines.get("degradeTo", table.line)

    def _goal(self, id: str, table: Table, line: int) -> Goal:
        reader = self._reader
        reader.check_id(id, line)
        node, whole = reader.check(LongNode, table, line)
        edges = tuple(self._edges[id].values())
        if not whole:
            self._problems.unreadable.add(id)
        if node is None:
            return Goal(id=id, file=reader.file, line=line, edges=edges)
        if whole:
            self._check_kind(id, node, bool(edges), line)
        lines = self._lines[id] | lines_of(table, "completion")
        verifier, context = None, None
        if node.verifier is not None:
            verifier, context = self._verifier(node, table["verifier"])
            lines |= lines_of(table["verifier"], "script", "judge")
        return Goal(
            id=id,
            title=node.title,
            file=reader.file,
            line=line,
            soft=node.constraint == "soft",
            target=reader.paths(node.target, table.lines.get("target", line)),
            context=context,
            verifier=verifier,
            completion=self._expression(node.completion, table["completion"])
            if node.completion
            else None,
            edges=edges,
            depends_on=tuple(self._dependencies[id]),
            lines=lines,
        )

    def _check_kind(self, id: str, node: LongNode, has_children: bool, line: int) -> None:
        leaf = node.kind == "leaf"
        for wrong, message in (
            (leaf and not node.verifier, "is a leaf with no verifier. Add one."),
            (leaf and (node.completion or has_children), "has children. Make it a composite."),
            (not leaf and not node.completion, "is a composite with no completion. Add one."),
            (node.verifier and node.target is None, "has a verifier but no target. Add one."),
        ):
            if wrong:
                self._reader.problem(line, f"{id!r} {message}")

    def _verifier(
        self, node: LongNode, table: Table
    ) -> tuple[Agentic | Programmatic | None, Paths | None]:
        form = node.verifier
        assert form is not None
        keys = {key: value for key in table if (value := getattr(form, key)) is not None}
        needed = "instruction" if form.mode == "agentic" else "script"
        if needed not in keys:
            self._reader.problem(table.line, f"A verifier of mode {form.mode} needs {needed!r}.")
        return (
            self._reader.verifier(keys, table.lines, form.judge, form.votes),
            self._reader.paths(form.context, table.lines.get("context", table.line)),
        )

    def _expression(self, form: LongExpression, table: Table, depth: int = 1) -> Expression:
        if depth > limits.NESTING:
            raise self._problems.fatal(self._reader.file, table.line, TOO_DEEP)
        operands = _OPERANDS[form.op]
        if {key for key in table if table[key] is not None} != {"op", *operands}:
            listed = " and ".join(map(repr, sorted(operands)))
            self._reader.problem(table.line, f"The op {form.op!r} takes {listed}, and no more.")
        if form.op == "ref" and form.id is not None:
            return Ref(form.id)
        if form.op == "not" and form.item is not None:
            return Not(self._expression(form.item, table["item"], depth + 1))
        items = tuple(
            self._expression(item, table["items"][index], depth + 1)
            for index, item in enumerate(form.items or ())
        )
        if form.op == "atLeast":
            return Combination("atLeast", items, 1 if form.count is None else form.count)
        return Combination("any" if form.op == "any" else "all", items)
