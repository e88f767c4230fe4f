"""The servers behind `dog mcp`. No tool speaks for a person: none reviews, answers or resumes."""

from pytest_dog.goal import Goals, Scope
from pytest_dog.mcp.goal_tool import owner_tool, worker_tool
from pytest_dog.mcp.graph_tools import GraphTools
from pytest_dog.mcp.server import ToolServer

_READ_ONLY = ("dog_validate", "dog_wait", "dog_status")


def full_server(goals: Goals) -> ToolServer:
    server = ToolServer(
        "The dog_* tools check and run graphs of goals, which judge whether a document is good. "
        "Paths start from the project. The goal tool keeps your plan, tasks and progress reports "
        "for a long piece of work."
    )
    tools = GraphTools(goals)
    for name in filter(lambda name: name.startswith("dog_"), vars(GraphTools)):
        server.offer(getattr(tools, name), read_only=name in _READ_ONLY)
    server.offer(owner_tool(goals))
    return server


def worker_server(scope: Scope) -> ToolServer:
    server = ToolServer(
        "The goal tool shows the tasks that were given to you, and takes your results."
    )
    server.offer(worker_tool(scope))
    return server
