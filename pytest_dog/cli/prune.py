"""`dog prune`."""

from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from pytest_dog.cli.common import (
    Amount,
    echo_json,
    exiting_if_invalid,
    find_store,
    for_pytest,
    gate_options,
    json_option,
)
from pytest_dog.core.limits import MIB
from pytest_dog.core.text import counted, one_line
from pytest_dog.core.verdict import is_dispute
from pytest_dog.engine.relevance import Relevance
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.pruning import Pruner


@click.command()
@click.argument("paths", metavar="[GRAPH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--older-than",
    "days",
    type=Amount(0, 36500),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="The age at which runs and unused verdicts go.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@json_option
@gate_options
def prune(
    paths: tuple[Path, ...], days: float, dry_run: bool, as_json: bool, **options: Any
) -> None:
    """Drop lock entries that no longer apply, and clear out the store.

    From the store go old runs, old verdicts that no goal and no kept run uses, copies of what is
    no longer a target, and the cache. Each graph's latest run, revisions and open disputes stay.
    GRAPH, a file or a folder, limits which lock files are pruned. A gate may run meanwhile.
    """
    with exiting_if_invalid(as_json):
        root, store = find_store(options["dog_store"], [str(path.absolute()) for path in paths])
        # From the root, pytest may find other settings than it does from here.
        chosen = for_pytest(options | {"dog_store": store})
        # The store serves every graph, whichever are named.
        found = [Graphs([root], chosen, whole=True, required=False)]
        found += [Graphs(paths, chosen, whole=True)] if paths else []
        uses = [Relevance((each.graph for each in it.loaded), it.setup) for it in found]
        project, locks = found[-1].setup.project, uses[-1].locks
        outdated = {use: use.outdated() for use in locks}
    with Ledger(store) as ledger:
        for use, dropped in () if dry_run else outdated.items():
            use.drop(dropped, ledger.database)
        pruner = Pruner(ledger, days, dry_run=dry_run)
        pruner.runs(lambda graph: project.path_of(graph).exists())
        pruner.verdicts(
            lambda anchor, verdict: (
                is_dispute(verdict) or any(each.wants(anchor, verdict) for each in uses)
            )
        )
        pruner.files({blob for each in uses for blob in each.blobs})
    entries = [
        {
            "lock": project.name_of(use.lock.path),
            "goal": each.goal,
            "kind": each.kind,
            "by": each.answer.by,
        }
        for use, dropped in outdated.items()
        for each in dropped
    ]
    pruned = pruner.pruned
    if as_json:
        echo_json({"dryRun": dry_run, "lockEntries": entries, **to_builtins(pruned)})
        return
    for entry in entries:
        click.echo(one_line("{lock}: {goal} ({kind}, by {by}) no longer applies.".format(**entry)))
    files = pruned.objects + pruned.cache_files + pruned.live_files
    click.echo(
        f"{'Would remove' if dry_run else 'Removed'} {counted(len(entries), 'lock line')}, "
        f"{counted(pruned.runs, 'run')}, {counted(pruned.verdicts, 'verdict')} and "
        f"{counted(files, 'file')} ({pruned.bytes / MIB:,.1f} MiB)."
    )
    if project.checkout:
        click.echo("The targets are another checkout's, so the lock files were left alone.")
    if pruned.busy:
        click.echo("A gate is running, so the captured copies and the cache were left alone.")
