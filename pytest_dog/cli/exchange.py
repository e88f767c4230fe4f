"""`dog export` and `dog import`."""

from pathlib import Path

import click

from pytest_dog.cli.common import echo_json, find_store, json_option, store_option
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_output
from pytest_dog.core.text import counted, one_line
from pytest_dog.store.exchange import exportable, merge, pack, unpack
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.prefixes import existing_ledger

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@json_option
@store_option
def export(file: Path, as_json: bool, store: str | None) -> None:
    """Write the store's verdicts to a file, for `dog import`.

    It holds each judge's verdict with its evidence, which may quote what was judged, but no
    script's verdict, captured object, transcript or run.
    """
    verdicts = []
    if ledger := existing_ledger(find_store(store)[1]):
        with ledger:
            verdicts = exportable(ledger.verdicts)
    try:
        write_output(file, pack(verdicts))
    except OSError as error:
        raise DogError(f"Cannot write {file}: {error.strerror}. Choose another path.") from None
    if as_json:
        echo_json({"file": str(file), "exported": len(verdicts)})
    else:
        click.echo(one_line(f"Wrote {counted(len(verdicts), 'verdict')} to {file}."))


@click.command("import")
@click.argument("file", type=_FILE)
@click.option("--missing-ok", is_flag=True, help="Do nothing if there is no such file.")
@json_option
@store_option
def import_(file: Path, missing_ok: bool, as_json: bool, store: str | None) -> None:
    """Add the verdicts in a file from `dog export` to the store.

    Of two for the same anchor the newer stays, but an audit's dispute outranks both. A damaged
    file imports nothing. Its verdicts can pass your gate, so import only what you trust.
    """
    missing = missing_ok and not file.exists()
    try:
        verdicts = [] if missing else unpack(file.read_bytes(), str(file))
    except OSError as error:
        raise DogError(
            f"Cannot read {file}: {error.strerror}. Check the path. --missing-ok allows a file "
            "that does not exist."
        ) from None
    taken = 0
    if verdicts:
        with Ledger(find_store(store)[1]) as ledger:
            taken = merge(ledger, verdicts)
    if as_json:
        echo_json({"file": str(file), "imported": taken, "skipped": len(verdicts) - taken})
    elif missing:
        click.echo(one_line(f"There is no {file}, so nothing was imported."))
    else:
        rest = " The store had the rest, or newer ones." if taken < len(verdicts) else ""
        click.echo(f"Imported {taken:,} of {counted(len(verdicts), 'verdict')}.{rest}")
