"""Verdicts, records, errors and the small helpers that every package uses."""
