"""What every kind of judge is given, and what it must do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.config.judges import Judge
from pytest_dog.core.verdict import Verdict
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.registry import Judges


class Resources(Struct, frozen=True):
    """What the backends of one process share."""

    documents: DocumentCache
    #: With every judge's key. A child process gets `judges.without_keys(environ)`.
    environ: Mapping[str, str]
    judges: Judges
    #: Processes that give the same folder share their local servers.
    folder: Path


class Backend(Protocol):
    """Gives one judge's judgments, many at once, on one event loop."""

    def __init__(self, judge: Judge, resources: Resources) -> None: ...

    async def judge(self, judgment: Judgment) -> Verdict:
        """Raises DogError if there is no verdict."""

    async def close(self) -> None:
        """End its connections and processes."""
