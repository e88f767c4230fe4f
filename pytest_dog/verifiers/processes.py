"""Child processes that end together with all that they started."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pytest_dog.core.processes import kill_with_children


@asynccontextmanager
async def child(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(*command, start_new_session=True, **options)
    try:
        yield process
    finally:
        kill_with_children(process.pid)
        await process.wait()


def reaper() -> list[str]:
    """What to put before a command whose processes may leave its group. Windows has none."""
    script = Path(__file__).with_name("reaper.py")
    return [sys.executable, "-I", "-S", str(script), str(os.getpid())] if os.name == "posix" else []
