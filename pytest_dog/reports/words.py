"""Moved to `phrases`."""

from pytest_dog.reports.phrases import (
    asking_words,
    excuse,
    exit_words,
    indented,
    provenance,
    state_word,
    usage_words,
)

__all__ = [
    "asking_words",
    "excuse",
    "exit_words",
    "indented",
    "provenance",
    "state_word",
    "usage_words",
]
