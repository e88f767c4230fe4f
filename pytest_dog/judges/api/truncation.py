"""Telling from a server's count of tokens that it dropped part of a prompt."""

import re
from functools import lru_cache

# Tokens end at white space, and none is as long as one of these pieces or spans four ideographs.
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_AT_LEAST_A_TOKEN = re.compile(rf"{_IDEOGRAPH.pattern}{{1,4}}|[^\W_]\S{{0,63}}")
# Room for the few tokenizers that have tokens of several words.
_TOKENS_A_PIECE = 0.8
# No context is this small. Such a count is a placeholder, or leaves out what was cached.
_SMALLEST_CONTEXT = 256
_NEAR = 4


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


def is_a_usual_limit(counted: int) -> bool:
    """Whether a prompt that was cut to fit a context would have this count."""
    return any(abs(counted - 2**power) <= _NEAR for power in range(10, 21))
