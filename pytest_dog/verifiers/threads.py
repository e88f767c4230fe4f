"""Runs blocking work in threads that can be abandoned."""

import asyncio
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from pytest_dog.core.errors import DogError

T = TypeVar("T")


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
    trace = "".join(traceback.format_exception(error, limit=-3)).strip()
    return DogError(f"The verifier crashed. Mend this:\n{trace}")
