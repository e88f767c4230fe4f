"""Test whether an article, manual or deck is good, as a graph of goals with evidence.

PYTEST_DONT_REWRITE: the `dog` command imports this package before it starts pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_dog.core.errors import DogError
    from pytest_dog.core.record import GoalRecord, RunRecord, Settlement
    from pytest_dog.core.verdict import Anchor, Evidence, Finding, Verdict
    from pytest_dog.judges.prompt import Brief
    from pytest_dog.plugin.fixtures import Dog
    from pytest_dog.verifiers.subject import Subject

__version__ = "0.3.0"

GRAPH_SUFFIXES = (".dog.yaml", ".dog.yml", ".dog.json")
#: A graph only where it is named on the command line.
NAMED_SUFFIX = ".graph.json"
ALL_SUFFIXES = (*GRAPH_SUFFIXES, NAMED_SUFFIX)

__all__ = [
    "Anchor",
    "Brief",
    "Dog",
    "DogError",
    "Evidence",
    "Finding",
    "GoalRecord",
    "RunRecord",
    "Settlement",
    "Subject",
    "Verdict",
]

# Every pytest run imports this module, so a name is loaded when it is first used.
_HOMES = {
    "core.errors": ("DogError",),
    "plugin.fixtures": ("Dog",),
    "core.record": ("GoalRecord", "RunRecord", "Settlement"),
    "core.verdict": ("Anchor", "Evidence", "Finding", "Verdict"),
    "judges.prompt": ("Brief",),
    "verifiers.subject": ("Subject",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
