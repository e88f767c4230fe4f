"""Shows that a long run is alive: one changing line on a terminal, plain lines elsewhere."""

import threading
import time
from collections import Counter
from typing import Any

import pytest

from pytest_dog.core.text import printable
from pytest_dog.engine.engine import Engine
from pytest_dog.reports.phrases import asking_words

_TICK_SECONDS = 0.2
_LIVE_AFTER_SECONDS = 1.0
_PLAIN_EVERY_SECONDS = 10.0
# Save the cursor, write without wrapping, clear the rest of the line and go back.
_IN_PLACE = "\x1b7\x1b[?7l{}\x1b[K\x1b[?7h\x1b8"


class ProgressLine:
    """It writes only inside `with`, or after `start`: when no test's output could mix with it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._reporter: Any = config.pluginmanager.get_plugin("terminalreporter")
        self._writing = threading.RLock()
        self._allowed = False
        self._drawn = False
        self._announcement = ""
        self._stopped = threading.Event()

    def start(self) -> None:
        with self._writing:
            self._allowed = True
            self._write_announcement()

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        with self._writing:
            self._allowed = False
            self._erase()

    def follow(self, engine: Engine) -> None:
        if self._reporter:
            threading.Thread(
                target=self._tick, args=[engine], name="dog-progress", daemon=True
            ).start()

    def announce(self, judgments: Counter[str]) -> None:
        if judgments and self._reporter and self._config.get_verbosity() >= -1:
            with self._writing:
                self._announcement = asking_words(judgments)
                self._write_announcement()

    def stop(self) -> None:
        self._stopped.set()
        self.__exit__()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        if self._drawn:
            with self._writing:
                self._erase()

    pytest_runtest_logreport = pytest_runtest_logstart

    def _write_announcement(self) -> None:
        if self._allowed and self._announcement:
            self._erase()
            self._write_line(self._announcement)
            self._announcement = ""

    def _tick(self, engine: Engine) -> None:
        live = bool(self._reporter.isatty()) and self._reporter.hasmarkup
        due = time.monotonic() + (_LIVE_AFTER_SECONDS if live else _PLAIN_EVERY_SECONDS)
        while not self._stopped.wait(_TICK_SECONDS):
            now = engine.progress
            with self._writing:
                if not self._allowed or time.monotonic() < due or now.settled == now.goals:
                    continue
                waiting = max(0, now.goals - now.settled - now.running)
                text = (
                    f"{now.settled:,} of {now.goals:,} settled, {now.running:,} running, "
                    f"{waiting:,} waiting, {now.tokens:,} tokens"
                )
                if now.trouble:
                    text += f"; {printable(now.trouble)}"
                if live:
                    self._write_raw(_IN_PLACE.format(f" [{text}]"))
                    self._drawn = True
                else:
                    self._write_line(f"dog: {text}")
                    due = time.monotonic() + _PLAIN_EVERY_SECONDS

    def _write_line(self, text: str) -> None:
        self._reporter.ensure_newline()
        if self._config.get_terminal_writer().width_of_current_line:  # xdist's row of dots
            self._reporter.line("")
        self._reporter.line(text)
        self._reporter.flush()

    def _erase(self) -> None:
        if self._drawn:
            self._write_raw("\x1b[K")
            self._drawn = False

    def _write_raw(self, text: str) -> None:
        # Not counted towards the width of pytest's current line.
        self._config.get_terminal_writer().write_raw(text, flush=True)
