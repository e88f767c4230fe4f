"""Test whether an article, manual or deck is good, as a graph of goals with evidence.

PYTEST_DONT_REWRITE: the `dog` command imports this package before it starts pytest.
"""

__version__ = "0.1.0"
