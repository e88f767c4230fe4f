"""A graph as a Mermaid flowchart, for READMEs and pull requests."""

import re
from collections.abc import Iterator

from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Goal, Graph, Programmatic
from pytest_dog.viewer.graph_view import Node, revision_view

_LONGEST_LINE = 80
# ASCII punctuation can end a label, or start markup, an entity, an icon or a directive in one.
_MEANINGFUL = re.compile(r"[^A-Za-z0-9 ,./'?\-\x80-\U0010ffff]|(?<=direction) ")


def mermaid(graph: Graph, direction: str = "LR") -> str:
    """Arrows run in execution order: solid from a child to its parent, dotted for `dependsOn`."""
    nodes = revision_view("", graph).nodes
    # Ids may hold what Mermaid's cannot, or be its keywords.
    names = {node.id: f"g{number}" for number, node in enumerate(nodes)}
    roles = {node.id: node.role for node in nodes}
    lines = []
    for node in nodes:
        label = "<br>".join(map(_escaped, _label(node, graph.goals[node.id])))
        opening, closing = _shape(graph.goals[node.id])
        lines.append(f'{names[node.id]}{opening}"{label}"{closing}')
    for node in nodes:
        edges = graph.goals[node.id].edges
        substitutes = {edge.degrade_to for edge in edges}
        for edge in edges:
            special = edge.failure != "fatal" or edge.child in substitutes
            remark = f"|{roles[edge.child]}|" if special else ""
            lines.append(f"{names[edge.child]} -->{remark} {names[node.id]}")
        lines += (f"{names[other]} -.-> {names[node.id]}" for other in node.depends_on)
    return "\n    ".join((f"flowchart {direction}", *lines))


def _label(node: Node, goal: Goal) -> Iterator[str]:
    yield node.id
    if node.title:
        yield node.title
    if goal.each:
        yield f"each {goal.per} of {goal.each}" if goal.per else f"each {goal.each}"
    elif node.rule:
        yield node.rule


def _shape(goal: Goal) -> tuple[str, str]:
    if goal.edges:
        return "{{", "}}"
    return ("[", "]") if isinstance(goal.verifier, Programmatic) else ("(", ")")


def _escaped(text: str) -> str:
    return _MEANINGFUL.sub(lambda match: f"#{ord(match[0])};", one_line(text, _LONGEST_LINE))
