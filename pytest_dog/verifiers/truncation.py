"""Telling from a server's count of tokens that it dropped part of a prompt."""

import re
from functools import lru_cache

# Tokens end at white space, and none is as long as one of these pieces or spans four ideographs.
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,4}|[^\W_]\S{0,63}")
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


def is_short(counted: int, least: int) -> bool:
    return _SMALLEST_CONTEXT <= counted < least


def is_a_usual_limit(counted: int) -> bool:
    """Whether a prompt that was cut to fit a context would have this count."""
    return any(abs(counted - 2**power) <= _NEAR for power in range(10, 21))
