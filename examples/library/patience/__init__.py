"""Call a function again until it works."""

from patience.errors import GaveUp, Permanent
from patience.retrying import retry
from patience.waiting import Backoff

__all__ = ["Backoff", "GaveUp", "Permanent", "retry"]
