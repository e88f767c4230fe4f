# This folder must get no __init__.py: it would then hide the `mcp` package.
from goal.conftest import cli, gate, goals, repo  # noqa: F401
