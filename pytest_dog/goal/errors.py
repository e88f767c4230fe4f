"""The refusals that a caller may want to tell apart."""

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.goal.records import CheckCommand, GateResult, Report, Task


class Conflict(DogError):
    """A record is not at the version that the writer expected. Nothing was changed."""

    def __init__(self, message: str, current: Task | Report | None) -> None:
        super().__init__(message)
        self.current = current


class Damaged(DogError):
    """A record cannot be read. Its file is left as it is."""

    def __init__(self, path: object, cause: object, mend: str = "Mend or remove it") -> None:
        super().__init__(f"{path} is damaged and was left alone: {cause}. {mend}.")


class Leased(DogError):
    """Another live process already does this job for the owner."""


class Stalled(DogError):
    """The agent was reminded as often as allowed and reported no advance."""


class GateRefused(DogError):
    """The gate did not pass, so the goal is not complete."""

    def __init__(self, message: str, result: GateResult) -> None:
        super().__init__(message)
        self.result = result


class ChecksFailed(DogError):
    """One of the user's commands did not exit 0, so the goal is not complete."""

    def __init__(self, message: str, checks: list[CheckCommand]) -> None:
        super().__init__(message)
        self.checks = checks


class NeedsConsent(DogError):
    """The gate, or the way in which it passed, has changed, and the user has not agreed."""

    def __init__(self, message: str, changed: list[str], missing: list[str]) -> None:
        super().__init__(message)
        self.changed = changed
        self.missing = missing


def as_json(error: DogError) -> dict[str, object]:
    """The message under `error`, beside whatever else the error carries."""
    return {"error": str(error), **msgspec.to_builtins(vars(error))}
