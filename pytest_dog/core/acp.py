"""A client for agents that speak the Agent Client Protocol. Needs the `agents` extra.

It offers the agent no file system and no terminal: the agent works with its own tools.
"""

import asyncio
import os
import shutil
import tempfile
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from msgspec import Struct
from pydantic import ValidationError

from pytest_dog import __version__
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line

START_SECONDS = 120
_AUTH_REQUIRED = -32000
_LOG_TAIL_BYTES = 1500

T = TypeVar("T")


class McpServer(Struct, frozen=True):
    """A stdio server for the agent to start. The program's path must be absolute."""

    name: str
    command: Sequence[str]
    env: Mapping[str, str] = {}


class PermissionChoice(Struct, frozen=True):
    """One answer that a request for permission offers."""

    id: str
    name: str
    #: allow_once, allow_always, reject_once or reject_always.
    kind: str


class Permission(Struct, frozen=True):
    """The agent asks before a tool call. All of this is the agent's own account of the call."""

    title: str
    #: read, edit, delete, move, search, execute, think, fetch, switch_mode or other.
    kind: str
    paths: list[str]
    arguments: Any
    options: list[PermissionChoice]

    def option(self, kind: str) -> PermissionChoice | None:
        return next((option for option in self.options if option.kind == kind), None)


class TurnEnd(Struct, frozen=True):
    """How the agent ended its turn."""

    #: end_turn, max_tokens, max_turn_requests, refusal or cancelled.
    stop_reason: str
    #: What the agent said after its last tool call, without its thoughts.
    reply: str


class Listener:
    """Hears what the agent does. As it stands, it shows nothing and permits nothing."""

    def said(self, text: str) -> None:
        """A piece of a message."""

    def called(self, title: str) -> None:
        """A tool call began."""

    async def permit(self, request: Permission) -> PermissionChoice | None:
        """One of the request's options, or None to refuse."""
        return None


class _Client:
    """Takes the agent's notifications and requests, and passes them to a Listener."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._calls: dict[str, schema.ToolCallStart] = {}
        self.reply: list[str] = []

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.reply.append(text)
                self._listener.said(text)
            case schema.ToolCallStart():
                self._calls[update.tool_call_id] = update
                self.reply.clear()
                self._listener.called(update.title)
            case schema.ToolCallProgress(status="completed" | "failed"):
                self._calls.pop(update.tool_call_id, None)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        # A request may hold only what changed since the call was announced.
        start = self._calls.get(tool_call.tool_call_id, tool_call)
        request = Permission(
            title=tool_call.title or start.title or "a tool call",
            kind=tool_call.kind or start.kind or "other",
            paths=[location.path for location in tool_call.locations or start.locations or ()],
            arguments=tool_call.raw_input or start.raw_input,
            options=[
                PermissionChoice(option.option_id, option.name, option.kind) for option in options
            ],
        )
        chosen = await self._listener.permit(request) or request.option("reject_once")
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen.id)
            if chosen
            else schema.DeniedOutcome(outcome="cancelled")
        )


class AgentSession:
    """One conversation with a running agent. Every failure is a DogError."""

    def __init__(
        self,
        name: str,
        client: _Client,
        connection: ClientSideConnection,
        process: asyncio.subprocess.Process,
        log: IO[bytes],
    ) -> None:
        self._name = name
        self._client = client
        self._connection = connection
        self._process = process
        self._log = log
        self._id = ""
        self.takes_pictures = False

    async def prompt(self, text: str, pictures: Sequence[tuple[str, str, bytes]] = ()) -> TurnEnd:
        """Send a message, and wait until the agent ends its turn.

        A picture is a label, a media type and bytes.
        """
        self._client.reply.clear()
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=text)]
        for label, media_type, data in pictures:
            encoded = b64encode(data).decode()
            blocks.append(schema.TextContentBlock(type="text", text=label))
            blocks.append(
                schema.ImageContentBlock(type="image", data=encoded, mime_type=media_type)
            )
        response = await self._ask(self._connection.prompt(session_id=self._id, prompt=blocks))
        return TurnEnd(response.stop_reason, "".join(self._client.reply))

    def check_alive(self) -> None:
        if self._process.returncode is not None:
            raise self._gone()

    async def _open(self, cwd: Path, servers: Sequence[McpServer]) -> None:
        us = schema.Implementation(name="pytest-dog", version=__version__)
        hello = await self._ask(
            self._connection.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=us)
        )
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise DogError(
                f"{self._name} speaks ACP version {hello.protocol_version}, and pytest-dog speaks "
                f"{acp.PROTOCOL_VERSION}. Upgrade the older one."
            )
        prompts = hello.agent_capabilities and hello.agent_capabilities.prompt_capabilities
        self.takes_pictures = bool(prompts and prompts.image)
        opened = await self._ask(
            self._connection.new_session(
                cwd=str(cwd.resolve()), mcp_servers=[_stdio(server) for server in servers]
            )
        )
        self._id = opened.session_id

    async def _ask(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except ConnectionError:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 1)
            raise self._gone() from None
        except acp.RequestError as error:
            cause = one_line(f"{error} {error.data or ''}", 500)
            mend = "Sign in with" if error.code == _AUTH_REQUIRED else "Check that it works through"
            raise DogError(
                f"{self._name} answered with an error: {cause}\n{mend} its own command line."
            ) from None
        except ValidationError as error:
            raise DogError(
                f"{self._name} sent a reply that is not ACP: {one_line(str(error), 300)}"
            ) from None

    def _gone(self) -> DogError:
        code = self._process.returncode
        how = "closed its output" if code is None else f"exited with code {code}"
        return self._failure(how)

    def _failure(self, how: str) -> DogError:
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _LOG_TAIL_BYTES))
        said = self._log.read().decode(errors="replace").strip()
        return DogError(
            f"{self._name} {how}. Check that the command starts an agent in ACP mode."
            + (f" It last said:\n{said}" if said else "")
        )


@asynccontextmanager
async def open_session(
    command: Sequence[str],
    cwd: Path,
    listener: Listener,
    servers: Sequence[McpServer] = (),
    env: Mapping[str, str] | None = None,
    *,
    show_stderr: bool = False,
    grace: float = 2.0,
    wrapper: Sequence[str] = (),
) -> AsyncIterator[AgentSession]:
    """Start the agent in `cwd`, open a session, and end the agent on the way out.

    The agent gets `env` on top of a few basics such as HOME and PATH, and nothing else. Its
    standard error is kept back to explain a failure, unless `show_stderr` makes it ours. It has
    `grace` seconds to end by itself, and as long again once it is terminated. `wrapper` is a
    command that runs the agent's.
    """
    name = f"The agent {one_line(command[0])!r}"
    program = shutil.which(command[0], path=(env or {}).get("PATH"))
    if program is None:
        raise DogError(f"{name} is not a program on PATH. Install it, or give its path.")
    client = _Client(listener)
    async with AsyncExitStack() as stack:
        # Not a pipe, which a process that the agent left running would hold open.
        log = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        arguments = [*wrapper, str(Path(program).absolute()), *command[1:]]
        spawning = acp.spawn_agent_process(
            cast(acp.Client, client),
            *arguments,
            env=env,
            cwd=cwd,
            transport_kwargs={"stderr": None if show_stderr else log, "shutdown_timeout": grace},
        )
        try:
            session = AgentSession(name, client, *await stack.enter_async_context(spawning), log)
        except OSError as error:
            raise DogError(f"{name} could not be started: {error.strerror}.") from None
        try:
            await asyncio.wait_for(session._open(cwd, servers), START_SECONDS)
        except TimeoutError:
            raise session._failure(f"opened no session in {START_SECONDS} s") from None
        yield session


def _stdio(server: McpServer) -> schema.McpServerStdio:
    return schema.McpServerStdio(
        name=server.name,
        command=server.command[0],
        args=list(server.command[1:]),
        env=[schema.EnvVariable(name=name, value=value) for name, value in server.env.items()],
    )
