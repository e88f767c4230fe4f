"""The page, as one file that holds its own code. `dog view` serves the same page without runs."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_dog.errors import DogError
from pytest_dog.record import GoalOutline, GoalRecord, RunRecord
from pytest_dog.reports.details import Details, settled_details
from pytest_dog.reports.scenes import Scene, run_scene
from pytest_dog.store.ledger import Event, Ledger
from pytest_dog.verdict import Turn

#: In the order that they load.
_SCRIPTS = (
    "vendor/dagre.min.js",
    *("dom.js", "source.js", "folding.js", "layout.js", "boxes.js", "canvas.js"),
    *("details.js", "tables.js", "agent.js", "frame.js", "app.js"),
)
_STYLES = ("base.css", "content.css", "graph.css", "page.css")
_EARLIER_RUNS = 10


class Saved(Struct, frozen=True):
    """A run with all that the page would ask a server about it."""

    scene: Scene
    details: list[tuple[str, Details]]


def html_report(runs: Sequence[RunRecord], store: Path, exit_code: int) -> bytes:
    """The runs that did not pass come first. A broken store costs only what it alone knows."""
    saved = [_saved(run, store) for run in sorted(runs, key=lambda run: run.passed)]
    if exit_code and all(run.passed for run in runs):
        for each in saved:
            each.scene.notes.append(
                f"pytest exited with {exit_code}, for another reason than this."
            )
    return page(saved)


def page(saved: list[Saved] | None = None) -> bytes:
    """Without `saved`, the page asks the server that it came from."""
    licence = _static("vendor/dagre.min.js.LEGAL.txt")
    scripts = [licence + _static(_SCRIPTS[0]), *map(_static, _SCRIPTS[1:])]
    style = "".join(map(_static, _STYLES))
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hashed, scripts))}; "
        f"style-src {_hashed(style)}; img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'" + ("; connect-src 'self'" if saved is None else "")
    )
    # In JSON, "<" occurs only within strings, where its escape means the same and ends no element.
    data = msgspec.json.encode(saved).decode().replace("<", "\\u003c")
    code = "\n".join(f"<script>{script}</script>" for script in scripts)
    return _static("page.html").format(policy=policy, style=style, data=data, code=code).encode()


def earlier_runs(ledger: Ledger, run: RunRecord, most: int) -> list[RunRecord]:
    """The graph's ended runs that began before `run`, newest first, with their goals."""
    ids = [
        other.run_id
        for other in ledger.runs(run.path)
        if other.state != "running" and other.started < run.started
    ]
    return [found for id in ids[:most] if (found := ledger.run(id))]


def _saved(run: RunRecord, store: Path) -> Saved:
    events: list[Event] = []
    earlier: list[RunRecord] = []
    transcripts = {}
    with suppress(DogError), Ledger(store, read_only=True) as ledger:
        events = ledger.events(run.run_id)
        earlier = earlier_runs(ledger, run, _EARLIER_RUNS)
        transcripts = {id: transcript_of(goal, run, ledger) for id, goal in run.goals.items()}
    steps = defaultdict(list)
    for event in events:
        steps[event.goal].append(event)

    def details(id: str, goal: GoalRecord) -> Details:
        history = ((each.run_id, each.goals[id]) for each in (run, *earlier) if id in each.goals)
        return settled_details(goal, steps[id], transcripts.get(id, ()), history)

    outline = [
        GoalOutline(id, goal.title, goal.rule, goal.role, goal.children, goal.depends_on)
        for id, goal in run.goals.items()
    ]
    scene = run_scene(run, outline, events, earlier[0] if earlier else None)
    return Saved(scene, [(id, details(id, goal)) for id, goal in run.goals.items()])


def transcript_of(goal: GoalRecord, run: RunRecord, ledger: Ledger) -> list[Turn]:
    """Only for a verdict that this store saw given: another's transcript would not explain it."""
    if goal.anchor is None or not (goal.source in ("judged", "store") or goal.started):
        return []
    return ledger.verdicts.transcript(goal.anchor, run.run_id)


def _static(name: str) -> str:
    return files(__package__).joinpath("static", *name.split("/")).read_text("utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
