"""How our functions become tools: records go out as JSON, and refusals as errors with the mend."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from pytest_dog import __version__
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.goal.errors import ChecksFailed, GateRefused, as_json
from pytest_dog.mcp.lean import lean
from pytest_dog.mcp.pages import shortened

Function = Callable[..., object]


class ToolServer(MCPServer[None]):
    """An MCP server whose tools refuse unknown arguments, and answer in JSON."""

    def __init__(self, instructions: str) -> None:
        super().__init__("dog", instructions=instructions, version=__version__, log_level="WARNING")
        self._parameters: dict[str, list[str]] = {}

    def offer(self, function: Function, *, read_only: bool = False) -> None:
        """Make a tool of a function that returns a record or a dict, or raises DogError."""

        @wraps(function)
        def tool(**arguments: Any) -> CallToolResult:
            try:
                return _result(function(**arguments))
            except DogError as error:
                return _result(_refusal(error), is_error=True)

        self._parameters[function.__name__] = list(inspect.signature(function).parameters)
        self.add_tool(
            tool,
            description=inspect.getdoc(function),
            annotations=ToolAnnotations(read_only_hint=read_only),
            structured_output=False,
        )

    async def call_tool(self, name: str, arguments: dict[str, Any], *rest: Any, **more: Any) -> Any:
        # The SDK drops an unknown argument, and the model would believe that it was recorded.
        if known := self._parameters.get(name):
            for key in arguments:
                if key not in known:
                    raise ToolError(f"{name} has no argument {key!r}.{did_you_mean(key, known)}")
        return await super().call_tool(name, arguments, *rest, **more)


def _refusal(error: DogError) -> object:
    """The evidence is in the message, so it is not given again as a record."""
    if isinstance(error, GateRefused):
        return {"error": str(error), "runId": error.result.run_id}
    return {"error": str(error)} if isinstance(error, ChecksFailed) else lean(as_json(error))


def _result(record: object, *, is_error: bool = False) -> CallToolResult:
    content = shortened(msgspec.to_builtins(record))
    return CallToolResult(
        content=[TextContent(type="text", text=msgspec.json.encode(content).decode())],
        structured_content=content,
        is_error=is_error,
    )
