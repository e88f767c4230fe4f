"""Measures judges on cases whose answers are known."""
