"""What baselines and waivers are filed under. It outlasts edits to a file or to a script's code."""

from functools import lru_cache

from pytest_dog.core.digests import digest_of
from pytest_dog.graph.model import Agentic, Goal, Programmatic


@lru_cache(maxsize=1024)
def standard_of(instruction: str | None, script: str | None) -> str:
    return digest_of(instruction, script)


def standard_of_goal(goal: Goal) -> str:
    verifier = goal.verifier
    return standard_of(
        verifier.instruction if isinstance(verifier, Agentic) else None,
        verifier.script if isinstance(verifier, Programmatic) else None,
    )


def short(digest: str) -> str:
    """As much of a digest as a baseline keeps."""
    return digest[-16:]
