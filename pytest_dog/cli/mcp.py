import click

from pytest_dog.cli.goal.base import agents_extra, owner_options, project_folder, service
from pytest_dog.goal import Scope


@click.command()
@click.option("--scope", metavar="TOKEN", help="Offer only the tasks of this `dog goal grant`.")
@owner_options
def mcp(scope: str | None) -> None:
    """Serve graphs and goals to an agent, over MCP on standard input and output."""
    with agents_extra():
        from pytest_dog.mcp import full_server, worker_server

    if scope is None:
        full_server(service(actor="mcp")).run()
    else:
        worker_server(Scope(scope, project_folder())).run()
