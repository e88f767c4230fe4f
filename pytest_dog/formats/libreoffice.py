"""Finding LibreOffice, and having it print a file to PDF."""

import atexit
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_dog.core.errors import DogError
from pytest_dog.core.processes import kill_with_children

TIME_LIMIT = 180
# Each one takes a core and some 200 MB.
_SLOTS = threading.Semaphore(min(4, os.cpu_count() or 1))
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "DisableActiveContent": "true",
        "BlockUntrustedRefererLinks": "true",
    },
    "Common/Filter/PDF/Export": {
        "ExportBookmarksToPDFDestination": "true",
        "ExportHiddenSlides": "true",
        "ExportFormFields": "false",
        "MaxImageResolution": "150",
    },
    "Writer/Content/Update": {"Link": "2", "Field": "false", "Chart": "false"},
}


def find() -> Path | None:
    """The program on PATH, or else where the installers for macOS and Windows put it."""
    places = ["soffice", "libreoffice"]
    if sys.platform == "darwin":
        places.append("/Applications/LibreOffice.app/Contents/MacOS/soffice")
    elif sys.platform == "win32":
        places.append(os.path.expandvars(r"%ProgramFiles%\LibreOffice\program\soffice.exe"))
    return next((Path(found) for found in map(shutil.which, places) if found), None)


def identity() -> str:
    """Which LibreOffice `find` gives, read from its files: starting it would take a second."""
    if not (program := find()):
        return "no LibreOffice"
    program = program.resolve()
    facts = []
    for folder in (program.parent, program.parent.parent / "Resources"):
        for name in ("bootstraprc", "versionrc", "bootstrap.ini", "version.ini"):
            with suppress(OSError):
                text = (folder / name).read_text("utf-8", "replace")
                facts += re.findall(r"^(?:ProductKey|buildid)=(.+)", text, re.MULTILINE)
    # A launcher script, as a snap has, tells no version.
    return " ".join(facts) or f"LibreOffice of {int(program.stat().st_mtime)}"


def to_pdf(program: Path, name: str, suffix: str, data: bytes) -> bytes:
    """Print `data` in a profile of its own. A failure raises, so that it is not cached."""
    with _SLOTS, TemporaryDirectory(prefix="dog-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (source := folder / f"document{suffix}").write_bytes(data)
        (user := folder / "profile" / "user").mkdir(parents=True)
        (user / "registrymodifications.xcu").write_text(_profile(), "utf-8")
        profile = f"-env:UserInstallation={user.parent.as_uri()}"
        options = ["--headless", "--norestore", "--convert-to", "pdf", "--outdir", scratch]
        try:
            _run([str(program), profile, *options, str(source)], folder)
        except subprocess.TimeoutExpired:
            cause = f"it took over {TIME_LIMIT} seconds"
        except OSError as error:
            cause = str(error)
        else:
            with suppress(FileNotFoundError):
                return source.with_suffix(".pdf").read_bytes()
            said = (folder / "log").read_text("utf-8", "replace").strip().rpartition("\n")[2]
            cause = said[:200] or "it wrote no file"
    raise DogError(
        f"LibreOffice could not render {name} ({cause}). Check that it opens there, with "
        "Writer and Impress installed, or export it as PDF and judge that."
    )


def _profile() -> str:
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}">'
        f'<prop oor:name="{key}" oor:op="fuse"><value>{value}</value></prop></item>'
        for path, settings in _SETTINGS.items()
        for key, value in settings.items()
    )
    return f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'


def _run(command: list[str], folder: Path) -> None:
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env={**os.environ, "TMPDIR": str(folder)},
            start_new_session=True,
        )
    # In a session of its own it gets no Ctrl-C, and this thread may be one that exit abandons.
    stop = atexit.register(partial(_stop, process))
    try:
        process.wait(TIME_LIMIT)
    finally:
        stop()
        atexit.unregister(stop)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End `soffice` with its children: it is only a launcher."""
    if process.poll() is not None:
        return
    kill_with_children(process.pid)
    process.wait()
