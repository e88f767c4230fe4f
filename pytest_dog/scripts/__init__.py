"""Verifiers that are programs: scripts, Python checks and the built-ins."""
