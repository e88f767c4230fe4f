"""Judges that are reached over HTTP."""
