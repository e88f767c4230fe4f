"""How long to wait between attempts."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Backoff:
    """Waits that grow from `first` seconds to `longest`."""

    first: float = 0.5
    factor: float = 2.0
    longest: float = 30.0
    jitter: bool = True

    def __post_init__(self):
        if self.factor < 1:
            raise ValueError("factor must be at least 1")

    def waits(self):
        wait = self.first
        while True:
            wait = min(wait, self.longest)
            yield random.uniform(wait / 2, wait) if self.jitter else wait
            wait *= self.factor
