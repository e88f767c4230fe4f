"""Test whether an article, manual or deck is good, as a graph of goals with evidence."""

__version__ = "0.1.0"
