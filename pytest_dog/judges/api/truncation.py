"""Telling from a server's count of tokens that it dropped part of a prompt."""

import re
from functools import lru_cache
from typing import Literal

# Tokens end at white space, and none is as long as one of these pieces or spans four ideographs.
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_AT_LEAST_A_TOKEN = re.compile(rf"{_IDEOGRAPH.pattern}{{1,4}}|[^\W_]\S{{0,63}}")
# Room for the few tokenizers that have tokens of several words.
_TOKENS_A_PIECE = 0.8
# No context is this small. Such a count is a placeholder, or leaves out what was cached.
_SMALLEST_CONTEXT = 256
_NEAR = 4
# Generous, for an estimate from above.
_BYTES_A_TOKEN = 2
_TOKENS_A_PICTURE = 1500
_PADDING_WORDS = 32

Doubt = Literal["certain", "likely", "possible"] | None

#: What a probe adds to a message. Each word of it is one token, also for a gateway that only
#: estimates its count, at four bytes a token.
PADDING = " yes" * _PADDING_WORDS


class TruncationCheck:
    """Follows the server's counts through one conversation.

    Some servers cut a prompt to their context. Others drop whole messages: Ollama the earliest,
    which holds the instruction, and LM Studio those in the middle, or with MLX any tokens there.
    """

    def __init__(self, rules: str, opening: list[str]) -> None:
        self._opening = opening
        self._texts = [rules, *opening]
        self._first_count = self._last_count = 0
        #: The bounds on the tokens that were added since the last count.
        self._least_added = self._most_added = 0
        self._could_hide_a_drop = False

    def add(self, text: str, pictures: int = 0) -> None:
        self._texts.append(text)
        self._least_added += least_tokens(text)
        self._most_added += len(text.encode()) // _BYTES_A_TOKEN + pictures * _TOKENS_A_PICTURE

    def doubt(self, counted: int, cached: int, received: int, *, is_ollama: bool) -> Doubt:
        """How strongly the next count says that the prompt was truncated. A probe can tell."""
        before, least, most = self._last_count, self._least_added, self._most_added
        self._first_count, self._last_count = self._first_count or counted, counted
        self._least_added, self._most_added = 0, received
        if not counted or max(counted, before) < _SMALLEST_CONTEXT:
            return None
        if is_short(counted, self._texts):
            return "certain"
        # A count may be round by chance, and may fall because the server strips old reasoning.
        if _is_a_limit(counted, is_ollama) or counted - before < max(least, 1):
            return "likely"
        if before and counted - before + sum(map(least_tokens, self._opening)) <= most:
            self._could_hide_a_drop = True
        starts_as_before = cached >= self._first_count - _NEAR
        return "possible" if self._could_hide_a_drop and not starts_as_before else None


def grew_by_padding(growth: int, paddings: int) -> bool:
    return growth > (paddings - 0.5) * _PADDING_WORDS


# The goals on one object share most of their prompt, and counting costs a quarter of a request.
@lru_cache(maxsize=64)
def least_tokens(text: str) -> int:
    """A lower bound on the tokens in `text`."""
    return int(_AT_LEAST_A_TOKEN.subn("", text)[1] * _TOKENS_A_PIECE)


def is_short(counted: int, texts: list[str]) -> bool:
    """Whether a prompt with these texts must have more tokens than were counted."""
    if counted < _SMALLEST_CONTEXT or counted >= sum(map(_most_pieces, texts)) * _TOKENS_A_PIECE:
        return False
    return counted < sum(map(least_tokens, texts))


@lru_cache(maxsize=64)
def _most_pieces(text: str) -> int:
    """Much quicker than counting them, and enough for most replies."""
    return len(text) if _IDEOGRAPH.search(text) else len(text.split()) + len(text) // 64


def _is_a_limit(counted: int, is_ollama: bool) -> bool:
    """Whether a prompt that was cut to fit a context would have this count."""
    if is_ollama:  # Its users choose the size, and it may keep half.
        return any((counted + _NEAR) % step <= 2 * _NEAR for step in (250, 256))
    return any(abs(counted - 2**power) <= _NEAR for power in range(10, 21))
