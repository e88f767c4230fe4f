"""Runs blocking work in threads that can be abandoned."""

import asyncio
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from pytest_dog.core.errors import DogError

T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but a cancelled call never keeps the process from ending."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except DogError as error:
                future.set_exception(error)
            except BaseException as error:  # such as pytest.skip() or sys.exit() in a check
                future.set_exception(crashed(error))

    threading.Thread(target=run, name="dog-work", daemon=True).start()
    return await asyncio.wrap_future(future)


def crashed(error: BaseException) -> DogError:
    trace = traceback.TracebackException.from_exception(error)
    # The user's line is the first that is not ours, however deep into a library it led.
    theirs = [each for each in trace.stack[:-3] if _PACKAGE not in Path(each.filename).parents]
    trace.stack[:] = theirs[:1] + trace.stack[-3:]
    return DogError(f"The verifier crashed. Mend this:\n{''.join(trace.format()).strip()}")
