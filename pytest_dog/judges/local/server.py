"""This process's share in a llama-server. The first that needs one starts it for all."""

import asyncio
import http.client
import json
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from msgspec import Struct

from pytest_dog.config.judges import Judge
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.judges.local import keeper
from pytest_dog.judges.local.keeper import POLL_SECONDS, ServerDir
from pytest_dog.judges.local.weights import model_file
from pytest_dog.verifiers.threads import in_thread

_HOST = "127.0.0.1"
KEY = "LLAMA_API_KEY"
# A small model can repeat itself until its context is full.
_REPLY_TOKENS = 4096
_LOADING_SECONDS = 600
_ENDING_SECONDS = 1.2
_LOG_TAIL_LINES = 8
# Ctrl-C must not reach the keeper: another run may be using its server.
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class Address(Struct, frozen=True):
    """A server that is ready."""

    url: str
    key: str
    #: The tokens that each slot holds, if it says. The model's own limit may have cut them.
    context: int | None


class LocalServer:
    """This process's lease on a llama-server. Processes that give one `folder` share a server."""

    def __init__(self, judge: Judge, environ: Mapping[str, str], folder: Path) -> None:
        self._judge = judge
        self._environ = environ
        name = digest_of(socket.gethostname(), judge.settings.gguf, self._options())[-16:]
        self.folder = folder / f"llama-{name}"
        self._shared = ServerDir(self.folder)
        lease = self.folder / f"{secrets.token_hex(8)}.lease"
        self._lease = FileLock(lease, thread_local=False)
        self._closed = threading.Event()

    async def start(self) -> Address:
        program = shutil.which("llama-server", path=self._environ.get("PATH"))
        if program is None:
            raise DogError(
                f"The judge {self._judge.name!r} needs llama-server on PATH. Install llama.cpp, "
                "for example with Homebrew, winget or conda."
            )
        model = await model_file(str(self._judge.settings.gguf), self._environ)
        command = [program, "--model", str(model), *self._options()]
        try:
            return await in_thread(lambda: self._join(command))
        except DogError:
            self._lease.release()
            raise

    def check_alive(self) -> None:
        with self._shared.lock():
            if self._shared.is_kept():
                return
        lines = self._shared.log.read_bytes().decode(errors="replace").strip().splitlines()
        raise DogError(
            f"llama-server ended. Check the gguf and server_args of the judge "
            f"{self._judge.name!r}, and that there is memory enough. Its log, {self._shared.log}, "
            "ends:\n" + "\n".join(lines[-_LOG_TAIL_LINES:])
        )

    async def close(self) -> None:
        """Give up the lease. If it was the last, the server has ended when this returns."""
        self._closed.set()
        if not self._lease.is_locked:
            return
        self._lease.release()
        deadline = time.monotonic() + _ENDING_SECONDS
        while time.monotonic() < deadline:
            with self._shared.lock():
                if self._shared.is_leased() or not self._shared.is_kept():
                    return
            await asyncio.sleep(POLL_SECONDS)

    def _options(self) -> list[str]:
        settings = self._judge.settings
        slots = settings.concurrency or 1
        size = ["--parallel", str(slots), "--ctx-size", str(slots * settings.context_window)]
        return [*size, "--jinja", "--n-predict", str(_REPLY_TOKENS), *settings.server_args]

    def _join(self, command: list[str]) -> Address:
        shared = self._shared
        try:
            shared.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with shared.lock():
                self._lease.acquire()
                if self._closed.is_set():
                    self._lease.release()
                    raise DogError("The run has ended.")
                if not shared.is_kept():
                    self._launch(command)
                address = shared.address.read_text() if shared.address.exists() else ""
        except OSError as error:
            raise DogError(f"Cannot start llama-server: {error}. Mend that.") from None
        port, _, key = address.partition(" ")
        deadline = time.monotonic() + _LOADING_SECONDS
        while not self._closed.wait(POLL_SECONDS) and time.monotonic() < deadline:
            self.check_alive()
            if port and (ready := _ready(int(port), key)):
                return ready
        raise DogError(f"llama-server was not ready in {_LOADING_SECONDS} s. See {shared.log}.")

    def _launch(self, command: list[str]) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            port = probe.getsockname()[1]
        # Without a key, any program or web page on this machine could use the server.
        key = secrets.token_hex(16)
        self._shared.address.write_text(f"{port} {key}")
        # The user's own LLAMA_* variables could change verdicts without changing their anchors.
        environ = {k: v for k, v in self._environ.items() if not k.startswith("LLAMA_")}
        with self._shared.log.open("wb") as log:
            process = subprocess.Popen(
                [
                    *(sys.executable, "-P", "-m", keeper.__name__, self.folder),
                    *(*command, "--host", _HOST, "--port", str(port)),
                ],
                env={**environ, KEY: key, "LLAMA_ARG_CACHE_RAM": "1024"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
                creationflags=_OWN_GROUP,
            )
        assert process.stdout is not None
        with process.stdout:
            process.stdout.readline()
        threading.Thread(target=process.wait, name="dog-keeper", daemon=True).start()


def _ready(port: int, key: str) -> Address | None:
    """Until the model is loaded, the server answers 503."""
    try:
        with closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection:
            connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
            if (response := connection.getresponse()).status != http.client.OK:
                return None
            settings = json.load(response).get("default_generation_settings", {})
    except (OSError, ValueError, http.client.HTTPException):
        return None
    return Address(f"http://{_HOST}:{port}/v1", key, settings.get("n_ctx"))
