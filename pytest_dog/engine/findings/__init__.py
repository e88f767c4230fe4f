"""Decides which of a verdict's findings block: old faults stay, and baselines excuse old text."""
