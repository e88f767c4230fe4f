"""Compiles the long form."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from pytest_dog.core import limits
from pytest_dog.graph.forms import LongDependency, LongEdge, LongExpression, LongNode, LongVerifier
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
from pytest_dog.graph.reader import FormReader, lines_of
from pytest_dog.graph.source import Table

_Entry = TypeVar("_Entry", LongEdge, LongDependency)

_OPERANDS = {
    "ref": {"id"},
    "not": {"item"},
    "all": {"items"},
    "any": {"items"},
    "atLeast": {"count", "items"},
}


class LongCompiler:
    """Fills `goals` and `warnings` from a table whose top level fits `LongGraph`."""

    def __init__(self, reader: FormReader, table: Table) -> None:
        self.goals: dict[str, Goal] = {}
        self.warnings: list[str] = []
        self._reader = reader
        self._problems = reader.problems
        self._nodes: Table = table["nodes"]
        self._table = table
        self._edges: dict[str, dict[str, Edge]] = defaultdict(dict)
        self._dependencies: dict[str, list[str]] = defaultdict(list)
        self._lines: dict[str, dict[str, int]] = defaultdict(dict)

    def compile(self) -> None:
        nodes, top = self._nodes, str(self._table["root"])
        if len(nodes) > limits.GOALS:
            raise self._problems.fatal(self._reader.file, nodes.line, TOO_MANY)
        self._are_known(self._table, "root")
        for edge, table in self._entries("contains", LongEdge):
            self._contain(edge, table)
        for dependency, table in self._entries("dependsOn", LongDependency):
            if self._are_known(table, "source", "target"):
                self._dependencies[dependency.source].append(dependency.target)
                self._lines[dependency.source]["dependsOn"] = table.line
        for id, table in nodes.items():
            self.goals[id] = self._goal(id, table, nodes.lines[id])
        if (root := self.goals.get(top)) and root.soft:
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

    def _entries(self, key: str, form: type[_Entry]) -> Iterator[tuple[_Entry, Table]]:
        row = self._table.get(key)
        for index, table in enumerate(row if isinstance(row, list) else ()):
            entry, _ = self._reader.check(form, table, self._table[key].lines[index])
            if entry is not None:
                yield entry, table
            elif isinstance(table, Table):
                self._problems.unreadable |= {str(table.get("parent")), str(table.get("child"))}

    def _are_known(self, table: Table, *keys: str) -> bool:
        """Whether each of these keys names a goal."""
        unknown = [key for key in keys if table[key] not in self._nodes]
        for key in unknown:
            hint = self._problems.hint(table[key], self._nodes, "Add it to 'nodes'.")
            self._reader.problem(table.lines[key], f"Unknown goal {table[key]!r}.{hint}")
        return not unknown

    def _contain(self, edge: LongEdge, table: Table) -> None:
        parent, child, substitute = edge.parent, edge.child, edge.degrade_to
        if not self._are_known(table, "parent", "child"):
            self._problems.unreadable |= {parent, child}
        elif child in self._edges[parent]:
            message = f"{parent!r} contains {child!r} twice. Remove one edge."
            self._reader.problem(table.line, message)
        else:
            self._edges[parent][child] = Edge(child, edge.required, edge.failure, substitute)
            if edge.failure == "degrade" or substitute:
                self._lines[child]["degradeTo"] = table.lines.get("degradeTo", table.line)

    def _goal(self, id: str, table: Table, line: int) -> Goal:
        reader = self._reader
        reader.check_id(id, line)
        node, whole = reader.check(LongNode, table, line)
        edges = tuple(self._edges.pop(id, {}).values())
        if not whole:
            self._problems.unreadable.add(id)
        if node is None:
            return Goal(id=id, file=reader.file, line=line, edges=edges)
        if whole:
            self._check_kind(id, node, bool(edges), line)
        lines = self._lines.pop(id, {}) | lines_of(table, "completion")
        verifier, context, completion = None, None, None
        if node.verifier:
            verifier, context = self._verifier(node.verifier, table["verifier"])
            lines |= lines_of(table["verifier"], "script", "judge")
        if node.completion:
            completion = self._expression(node.completion, table["completion"])
        return Goal(
            id=id,
            title=node.title,
            file=reader.file,
            line=line,
            soft=node.constraint == "soft",
            target=reader.paths(node.target, table.lines.get("target", line)),
            context=context,
            verifier=verifier,
            completion=completion,
            edges=edges,
            depends_on=tuple(self._dependencies.get(id, ())),
            lines=lines,
        )

    def _check_kind(self, id: str, node: LongNode, has_children: bool, line: int) -> None:
        leaf, verifier, completion = node.kind == "leaf", node.verifier, node.completion
        for wrong, message in (
            (leaf and not verifier, "is a leaf with no verifier. Add one."),
            (leaf and (completion or has_children), "has children. Make it a composite."),
            (not leaf and not completion, "is a composite with no completion. Add one."),
            (verifier and node.target is None, "has a verifier but no target. Add one."),
        ):
            if wrong:
                self._reader.problem(line, f"{id!r} {message}")

    def _verifier(
        self, form: LongVerifier, table: Table
    ) -> tuple[Agentic | Programmatic | None, Paths | None]:
        needed = "instruction" if form.mode == "agentic" else "script"
        if getattr(form, needed) is None:
            self._reader.problem(table.line, f"A verifier of mode {form.mode} needs {needed!r}.")
        if form.instruction:
            self._reader.check_instruction(table["instruction"], table.lines["instruction"])
        return (
            self._reader.verifier(form, table.lines, form.judge, form.votes),
            self._reader.paths(form.context, table.lines.get("context", table.line), context=True),
        )

    def _expression(self, form: LongExpression, table: Table, depth: int = 1) -> Expression:
        if depth > limits.NESTING:
            raise self._problems.fatal(self._reader.file, table.line, TOO_DEEP)
        op = form.op
        if {key for key, value in form if value is not None} != {"op", *_OPERANDS[op]}:
            listed = " and ".join(map(repr, sorted(_OPERANDS[op])))
            self._reader.problem(table.line, f"The op {op!r} takes {listed}, and no more.")
        if op == "ref" and form.id is not None:
            return Ref(form.id)
        if op == "not" and form.item:
            return Not(self._expression(form.item, table["item"], depth + 1))
        items = tuple(
            self._expression(item, table["items"][index], depth + 1)
            for index, item in enumerate(form.items or ())
        )
        if op == "atLeast":
            return Combination("atLeast", items, 1 if form.count is None else form.count)
        return Combination("any" if op == "any" else "all", items)
