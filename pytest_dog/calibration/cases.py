"""Cases with known answers: a graph's controls, or the lines of a labelled file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import snapshot_of, snapshot_of_text
from pytest_dog.capture.snapshot import BlobSink, Snapshot
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.graph.model import Agentic, Graph, Paths, written_id
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import KnownAnswer, plan
from pytest_dog.verifiers.question import pose


class LabelledCase(Struct, frozen=True):
    """A question whose answer is known."""

    #: The goal that it is a control of, or its place in the labelled file.
    source: str
    known: KnownAnswer


class _Label(Struct, frozen=True):
    """A line of a labelled file."""

    instruction: Annotated[str, Meta(pattern=r"\S")]
    expected: Literal["pass", "fail"]
    file: str | None = None
    text: str | None = None
    context: str | None = None


def controls_of(graph: Graph, setup: Setup, blobs: BlobSink) -> Iterator[LabelledCase]:
    """The copies that `each` made of a goal share their controls, which count once."""
    written = {
        written_id(goal.id): goal
        for goal in graph.goals.values()
        if isinstance(goal.verifier, Agentic) and goal.verifier.controls
    }
    tasks = plan(graph, written.values(), setup.capturer(blobs), setup.judges)
    for id, goal in written.items():
        if error := tasks[goal.id].error:
            raise DogError(f"{graph.path}::{id}: {error}")
        yield from (LabelledCase(f"{graph.path}::{id}", known) for known in tasks[goal.id].controls)


def labelled_in(path: Path, setup: Setup, blobs: BlobSink) -> Iterator[LabelledCase]:
    """Raises DogError at the end, with every line that is wrong."""
    setup = setup.reaching(path.parent)
    capturer, problems = setup.capturer(blobs), []

    def captured(name: str) -> Snapshot:
        return capturer.capture(
            Paths(setup.project.name_of(path.parent), (name,)), "model", frozenset()
        )

    for number, line in enumerate(decode(path.read_bytes(), path.name).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path.name}:{number}"
        try:
            label = msgspec.json.decode(line, type=_Label)
            if bool(label.file) == bool(label.text):
                raise DogError("Give either 'file' or 'text'.")
            shown = (
                _renamed(captured(label.file))
                if label.file
                else snapshot_of_text(str(label.text), blobs)
            )
            context = captured(label.context) if label.context else None
        except msgspec.DecodeError as error:
            shape = '{"instruction": "...", "file": "...", "expected": "pass" or "fail"}'
            problems.append(f"{place}: {str(error).replace('$.', '')}. Write it as {shape}.")
        except DogError as error:
            problems.append(f"{place}: {error}")
        else:
            verifier = Agentic(label.instruction.strip())
            question = pose(verifier, shown, context, setup.judges.get(None))
            yield LabelledCase(place, KnownAnswer(label.expected, label.file or "text", question))
    if problems:
        raise DogError("\n".join(problems))


def _renamed(snapshot: Snapshot) -> Snapshot:
    """A name such as `bad.md` would give the answer away."""
    if snapshot.kind != "file":
        return snapshot
    name = "text" + Path(snapshot.name).suffix
    return snapshot_of("file", [replace(snapshot.files[0], name=name)], "model")
