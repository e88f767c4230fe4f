"""The servers behind `dog mcp`. No tool speaks for a person: none reviews, answers or resumes."""

from pytest_dog.goal import Goals, Scope
from pytest_dog.mcp.goal_tool import add_goal_tool, add_worker_tool
from pytest_dog.mcp.graph_tools import add_graph_tools
from pytest_dog.mcp.server import ToolServer


def full_server(goals: Goals) -> ToolServer:
    server = ToolServer(
        "The dog_* tools check and run graphs of goals, which judge whether a document is good. "
        "Paths start from the project. The goal tool keeps your plan, tasks and progress reports "
        "for a long piece of work."
    )
    add_graph_tools(server, goals)
    add_goal_tool(server, goals)
    return server


def worker_server(scope: Scope) -> ToolServer:
    server = ToolServer(
        "The goal tool shows the tasks that were given to you, and takes your results."
    )
    add_worker_tool(server, scope)
    return server
