"""The options and settings, and where a project's files are."""
