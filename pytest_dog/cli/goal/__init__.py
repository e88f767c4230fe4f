import click

from pytest_dog.cli.goal import delivery, lifecycle, work
from pytest_dog.cli.goal.base import owner_options


@click.group(
    commands={**lifecycle.group.commands, **work.group.commands, **delivery.group.commands}
)
@owner_options
def goal() -> None:
    """Keep an agent's plan, tasks and reports, and remind it until the gate passes.

    Exits 1 on a refusal, and 3 when a record is not at the expected version.
    """
