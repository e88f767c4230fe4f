"""`dog view`."""

import os
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from pytest_dog.cli.common import find_store, store_option
from pytest_dog.core.text import one_line
from pytest_dog.viewer.api import ViewerApi
from pytest_dog.viewer.server import ViewerServer, usual_ports


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port on 127.0.0.1. Default: the same at every start for this store. 0 takes any.",
)
@click.option(
    "--open/--no-open",
    "browse",
    default=None,
    help="Open the page in a browser. Default: only from a terminal on a desktop.",
)
@store_option
def view(port: int | None, browse: bool | None, store: str | None) -> None:
    """Show graphs, runs and evidence in a browser, and follow runs as they go.

    The page is served on this machine only, and changes nothing.
    """
    root, folder = find_store(store)
    api = ViewerApi(folder, root, Path.cwd(), [f"--dog-store={folder}"] if store else [])
    # A store that cannot be read is refused here, rather than in the browser.
    api.index(runs=0)
    ports = usual_ports(folder) if port is None else [port]
    with ViewerServer(api, ports) as server, suppress(KeyboardInterrupt):
        click.echo(f"Showing {one_line(str(folder))} at {server.url} (Ctrl+C stops it)")
        if _has_desktop() if browse is None else browse:
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser, which cannot run the page."""
    displays = os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    return sys.stdout.isatty() and (sys.platform in ("darwin", "win32") or bool(displays))
