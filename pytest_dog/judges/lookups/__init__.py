"""What a judge looks up in a context that it is not shown, and whether that is still so."""

from pytest_dog.judges.lookups.checker import TraceChecker

__all__ = ["TraceChecker"]
