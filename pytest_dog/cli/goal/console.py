"""The user's side of `dog goal drive`: what the agent says, and what it may do."""

import asyncio
import json
import os
import threading
from collections.abc import Collection, Iterable
from concurrent.futures import Future

import click

from pytest_dog.core.acp import Listener, Permission, PermissionChoice
from pytest_dog.core.text import one_line, printable


class Console(Listener):
    """The agent's words are set off by a bar, so that they cannot pass for ours."""

    def __init__(self, allowed: Collection[str]) -> None:
        self._allowed = allowed
        self._mid_line = False
        self._asking = asyncio.Lock()
        self._line: Future[bytes] | None = None

    def note(self, lines: Iterable[str]) -> None:
        click.echo("\n" * self._mid_line + printable("\n".join(lines)))
        self._mid_line = False

    def said(self, text: str) -> None:
        for piece in printable(text).splitlines(keepends=True):
            click.echo(piece if self._mid_line else f"| {piece}", nl=False)
            self._mid_line = not piece.endswith("\n")

    def called(self, title: str) -> None:
        self.note([f"| [{one_line(title, 200)}]"])

    async def permit(self, request: Permission) -> PermissionChoice | None:
        once = request.option("allow_once")
        if once and (request.kind in self._allowed or "all" in self._allowed):
            return once
        options = {str(number): option for number, option in enumerate(request.options, 1)}
        async with self._asking:
            self.note(_question(request, options))
            while line := await self._read_line():
                if option := options.get(line.strip().decode(errors="replace")):
                    return option
                self.note([f"Type one of: {', '.join(options)}"])
            self.note([f"Refused: there is no input to read. `--allow {request.kind}` permits it."])
        return None

    async def _read_line(self) -> bytes:
        # A daemon thread, because one that waits for a key must not hold up Ctrl-C. It outlives a
        # withdrawn question, and then serves the next.
        if self._line is None or self._line.done():
            self._line = Future()
            threading.Thread(target=_read_line, args=[self._line], daemon=True).start()
        return await asyncio.shield(asyncio.wrap_future(self._line))


def _read_line(result: Future[bytes]) -> None:
    line = b""
    try:
        # Unbuffered: Python aborts at exit if a daemon thread holds the lock of sys.stdin.
        while not line.endswith(b"\n") and (byte := os.read(0, 1)):
            line += byte
    except OSError:
        line = b""
    result.set_result(line)


def _question(request: Permission, options: dict[str, PermissionChoice]) -> list[str]:
    lines = [f"The agent asks permission ({request.kind}): {one_line(request.title)}"]
    lines += [f"  path: {one_line(path)}" for path in request.paths]
    if request.arguments:
        lines.append(f"  input: {json.dumps(request.arguments, ensure_ascii=False)}")
    for number, option in options.items():
        lines.append(f"  {number}. {one_line(option.name)} ({option.kind.replace('_', ' ')})")
    return [*lines, "Type a number:"]
