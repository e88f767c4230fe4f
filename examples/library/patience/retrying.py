"""The decorator."""

import functools
import logging
import time

from patience.errors import GaveUp, Permanent
from patience.waiting import Backoff

DEFAULT_ATTEMPTS = 5

log = logging.getLogger("patience")


def retry(attempts=DEFAULT_ATTEMPTS, on=OSError, backoff=None):
    """Call the decorated function again whenever it raises `on`."""
    if attempts < 1:
        raise ValueError("attempts must be at least 1")

    def decorate(function):
        @functools.wraps(function)
        def call(*args, **kwargs):
            failures = []
            waits = (backoff or Backoff()).waits()
            while True:
                try:
                    return function(*args, **kwargs)
                except Permanent:
                    raise
                except on as failure:
                    failures.append(failure)
                if len(failures) == attempts:
                    raise GaveUp(failures) from failures[-1]
                wait = next(waits)
                log.warning("%s failed; waiting %.1f s", function.__name__, wait)
                time.sleep(wait)

        return call

    return decorate
