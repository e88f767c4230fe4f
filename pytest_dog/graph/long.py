"""Compiles the long form."""

from collections import defaultdict
from collections.abc import Iterator

from pytest_dog.core import limits
from pytest_dog.graph.forms import LONG_DEPENDENCY, LONG_EDGE, LONG_NODE, Checked, Form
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
from pytest_dog.graph.reading import Reader, lines_of
from pytest_dog.graph.source import Table

_OPERANDS = {
    "ref": {"id"},
    "not": {"item"},
    "all": {"items"},
    "any": {"items"},
    "atLeast": {"count", "items"},
}


class LongCompiler:
    def __init__(self, reader: Reader, table: Table) -> None:
        """`table` fits the long form, but its nodes and edges are still to be checked."""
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
        for edge, table in self._entries("contains", LONG_EDGE):
            self._contain(edge, table)
        for dependency, table in self._entries("dependsOn", LONG_DEPENDENCY):
            if self._are_known(table, "source", "target"):
                self._dependencies[dependency["source"]].append(dependency["target"])
                self._lines[dependency["source"]]["dependsOn"] = table.line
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

    def _entries(self, key: str, form: Form) -> Iterator[tuple[Checked, Table]]:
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

    def _contain(self, edge: Checked, table: Table) -> None:
        parent, child, substitute = edge["parent"], edge["child"], edge.get("degradeTo")
        if not self._are_known(table, "parent", "child"):
            self._problems.unreadable |= {parent, child}
        elif child in self._edges[parent]:
            message = f"{parent!r} contains {child!r} twice. Remove one edge."
            self._reader.problem(table.line, message)
        else:
            self._edges[parent][child] = Edge(child, edge["required"], edge["failure"], substitute)
            if edge["failure"] == "degrade" or substitute:
                self._lines[child]["degradeTo"] = table.lines.get("degradeTo", table.line)

    def _goal(self, id: str, table: Table, line: int) -> Goal:
        reader = self._reader
        reader.check_id(id, line)
        node, whole = reader.check(LONG_NODE, table, line)
        edges = tuple(self._edges.pop(id, {}).values())
        if not whole:
            self._problems.unreadable.add(id)
        if node is None:
            return Goal(id=id, file=reader.file, line=line, edges=edges)
        node = _filled(node)
        if whole:
            self._check_kind(id, node, bool(edges), line)
        lines = self._lines.pop(id, {}) | lines_of(table, "completion")
        verifier, context, completion = None, None, None
        if "verifier" in node:
            verifier, context = self._verifier(_filled(node["verifier"]), table["verifier"])
            lines |= lines_of(table["verifier"], "script", "judge")
        if "completion" in node:
            completion = self._expression(node["completion"], table["completion"])
        return Goal(
            id=id,
            title=node.get("title"),
            file=reader.file,
            line=line,
            soft=node["constraint"] == "soft",
            target=reader.paths(node.get("target"), table.lines.get("target", line)),
            context=context,
            verifier=verifier,
            completion=completion,
            edges=edges,
            depends_on=tuple(self._dependencies.get(id, ())),
            lines=lines,
        )

    def _check_kind(self, id: str, node: Checked, has_children: bool, line: int) -> None:
        leaf, verifier, completion = (
            node["kind"] == "leaf",
            "verifier" in node,
            "completion" in node,
        )
        for wrong, message in (
            (leaf and not verifier, "is a leaf with no verifier. Add one."),
            (leaf and (completion or has_children), "has children. Make it a composite."),
            (not leaf and not completion, "is a composite with no completion. Add one."),
            (verifier and "target" not in node, "has a verifier but no target. Add one."),
        ):
            if wrong:
                self._reader.problem(line, f"{id!r} {message}")

    def _verifier(
        self, keys: Checked, table: Table
    ) -> tuple[Agentic | Programmatic | None, Paths | None]:
        needed = "instruction" if keys["mode"] == "agentic" else "script"
        if needed not in keys:
            self._reader.problem(table.line, f"A verifier of mode {keys['mode']} needs {needed!r}.")
        return (
            self._reader.verifier(keys, table.lines, keys.get("judge"), keys.get("votes")),
            self._reader.paths(keys.get("context"), table.lines.get("context", table.line)),
        )

    def _expression(self, checked: Checked, table: Table, depth: int = 1) -> Expression:
        if depth > limits.NESTING:
            raise self._problems.fatal(self._reader.file, table.line, TOO_DEEP)
        keys = _filled(checked)
        op = keys.pop("op")
        if keys.keys() != _OPERANDS[op]:
            listed = " and ".join(map(repr, sorted(_OPERANDS[op])))
            self._reader.problem(table.line, f"The op {op!r} takes {listed}, and no more.")
        if op == "ref" and "id" in keys:
            return Ref(keys["id"])
        if op == "not" and "item" in keys:
            return Not(self._expression(keys["item"], table["item"], depth + 1))
        items = tuple(
            self._expression(item, table["items"][index], depth + 1)
            for index, item in enumerate(keys.get("items", ()))
        )
        if op == "atLeast":
            return Combination("atLeast", items, keys.get("count", 1))
        return Combination("any" if op == "any" else "all", items)


def _filled(keys: Checked) -> Checked:
    """In this form, a key that is null is one that is not there."""
    return {key: value for key, value in keys.items() if value is not None}
