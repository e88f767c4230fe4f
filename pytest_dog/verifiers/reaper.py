"""Runs a command, and ends all that it started: `python reaper.py PARENT COMMAND...`. POSIX only.

That happens when the command exits, when this process is terminated, and when the process PARENT
is gone. Killing a process group would not do, since an agent gives each tool a session of its own.
On Linux, what is orphaned under this process becomes its child, wherever it has moved to.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.02
# For a command such as `docker run` to pass SIGTERM on.
_GRACE_SECONDS = 0.2
_PR_SET_CHILD_SUBREAPER = 36


def run(parent: int, command: list[str]) -> int:
    signals = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    os.setsid()  # To outlive a parent whose whole group is killed.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    try:
        process = subprocess.Popen(command, process_group=0)
    except OSError as error:
        sys.exit(f"It could not be started: {error.strerror}.")
    os.closerange(0, 2)  # So that the parent notices when the command closes them.
    while process.returncode is None and not signals and os.getppid() == parent:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == process.pid:
            process.returncode = os.waitstatus_to_exitcode(status)
        elif pid == 0:
            time.sleep(_POLL_SECONDS)
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    code = process.wait()
    while sys.platform == "linux" and (killed := [pid for pid in _children() if _kill(pid)]):
        for pid in killed:
            os.waitpid(pid, 0)
    return code if code >= 0 else 128 - code


def _children() -> list[int]:
    children = []
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (these are no files)
        with suppress(OSError, IndexError):
            after_name = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2]
            if int(after_name.split()[1]) == os.getpid():
                children.append(int(pid))
    return children


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(run(int(sys.argv[1]), sys.argv[2:]))
