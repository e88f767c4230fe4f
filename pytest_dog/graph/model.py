"""The one model that both file forms compile to.

A stored revision is known by a digest of its encoding, which holds these names and this order.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct


class Paths(Struct, frozen=True, omit_defaults=True):
    """Files, folders and globs, as written."""

    #: The folder they are relative to, as named in the project.
    base: str
    patterns: tuple[str, ...]
    #: The one pattern is a file's name, whatever characters it has.
    exact: bool = False
    #: One part of that file: a section's slug, or a page's number.
    part: str | int | None = None

    def __str__(self) -> str:
        return ", ".join(self.patterns) + ("" if self.part is None else f"#{self.part}")


class Control(Struct, frozen=True):
    """A file on which the judge must give a known answer."""

    expected: Literal["pass", "fail"]
    paths: Paths


class Agentic(Struct, frozen=True, omit_defaults=True, tag=True):
    """A verifier that asks a judge."""

    instruction: str
    judge: str | None = None
    votes: int = 1
    controls: tuple[Control, ...] = ()
    sample: bool = False


class Program(Struct, frozen=True, omit_defaults=True):
    """What a script's name was found to mean."""

    kind: Literal["file", "check", "built-in"]
    #: The file, or the place whose `conftest.py` files know the check, as named in the project.
    location: str
    digest: str
    #: The digest of code that a person's review does not depend on: a built-in's own, or the
    #: user's modules that a check imports.
    imports: str = ""


class Programmatic(Struct, frozen=True, omit_defaults=True, tag=True):
    """A verifier that runs a script. `program` is set once its name has been looked up."""

    script: str
    args: Any = None
    program: Program | None = None


class Ref(Struct, frozen=True, tag=True):
    """A child, in an expression."""

    id: str


class Not(Struct, frozen=True, tag=True):
    """Swaps passing and failing."""

    item: "Expression"


class Combination(Struct, frozen=True, omit_defaults=True, tag=True):
    """Passes if all, any or `count` of its items do."""

    op: Literal["all", "any", "atLeast"]
    items: tuple["Expression", ...]
    count: int = 1


Expression = Ref | Not | Combination


class Edge(Struct, frozen=True, omit_defaults=True):
    """How a child counts for its parent."""

    child: str
    required: bool = True
    failure: Literal["fatal", "tolerable", "degrade"] = "fatal"
    degrade_to: str | None = None


class Goal(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A leaf has a verifier. A composite has edges and a completion, and may have one too."""

    id: str
    title: str | None = None
    #: Where it is written.
    file: str
    line: int
    soft: bool = False
    #: None beneath an `each` that is still to be expanded, whose file will be the target.
    target: Paths | None = None
    context: Paths | None = None
    verifier: Agentic | Programmatic | None = None
    completion: Expression | None = None
    edges: tuple[Edge, ...] = ()
    depends_on: tuple[str, ...] = ()
    #: What its ancestors depend on, in the short form.
    inherited_dependencies: tuple[str, ...] = ()
    each: Paths | None = None
    per: Literal["section", "page"] | None = None
    #: For a copy that `each` made, the goal as written.
    copy_of: str | None = None
    #: Why `each` could make no copies.
    error: str | None = None
    #: What `--dog-changed` took away: children and, by its own id, its assertion.
    left_out: tuple[str, ...] = ()
    #: The lines of keys that a problem may be reported at.
    lines: dict[str, int] = {}

    @property
    def children(self) -> list[str]:
        return [edge.child for edge in self.edges]

    @property
    def is_copy_for_file(self) -> bool:
        """Whether its target is a whole file that `each` gave it, and so no part of its context."""
        target = self.target
        return bool(self.copy_of and target and target.exact and target.part is None)

    @property
    def prerequisites(self) -> list[str]:
        """The goals that settle before this one starts."""
        return [*self.children, *self.depends_on, *self.inherited_dependencies]


class Graph(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Goals by id. In a valid graph all are beneath the root, and none waits for itself."""

    id: str
    title: str | None = None
    #: Its file, as named in the project.
    path: str
    root: str
    goals: dict[str, Goal]
    #: The digest of the text of its file and of each file it uses.
    sources: dict[str, str] = {}
    warnings: tuple[str, ...] = ()

    def beneath(self, ids: Iterable[str]) -> set[str]:
        """These goals and all that they contain."""
        return self._closure(ids, "children")

    def negated(self) -> set[str]:
        """The goals beneath a `not`."""
        every = (each for goal in self.goals.values() for each in references(goal.completion))
        return self.beneath(id for id, is_negated in every if is_negated and id in self.goals)

    def needed_by(self, ids: Iterable[str]) -> set[str]:
        """These goals and all that must settle before them."""
        return self._closure(ids, "prerequisites")

    def _closure(self, ids: Iterable[str], relation: str) -> set[str]:
        found = set(ids)
        unvisited = list(found)
        while unvisited:
            for other in getattr(self.goals[unvisited.pop()], relation):
                if other not in found and other in self.goals:
                    found.add(other)
                    unvisited.append(other)
        return found

    def bottom_up(self) -> list[Goal]:
        """Every goal, in the order written but with children before their parents."""
        ordered: dict[str, Goal] = {}

        def visit(goal: Goal) -> None:
            for edge in goal.edges:
                if edge.child not in ordered:
                    visit(self.goals[edge.child])
            ordered[goal.id] = goal

        visit(self.goals[self.root])
        return list(ordered.values())


def copy_id(id: str, target: Paths) -> str:
    """The id of the copy that `each` makes of a goal for one target."""
    return f"{id}[{target}]"


def written_id(id: str) -> str:
    """The id of the goal as written: a copy's original, and for any other goal its own."""
    return id.partition("[")[0]


def references(expression: Expression | None, negated: bool = False) -> Iterator[tuple[str, bool]]:
    """Each id in an expression, and whether there is a `not` above it."""
    match expression:
        case Ref(id):
            yield id, negated
        case Not(item):
            yield from references(item, True)
        case Combination(_, items):
            for item in items:
                yield from references(item, negated)
