"""The `goal` tool as a worker with a scope sees it."""

from typing import Literal

from pytest_dog.goal import Scope
from pytest_dog.goal.records import TaskStatus
from pytest_dog.mcp.server import Function, Server, act


def add_worker_tool(server: Server, scope: Scope) -> None:
    actions: dict[str, Function] = {
        "task_list": scope.list,
        "task_get": scope.get,
        "task_update": scope.update,
    }

    @server.offer()
    def goal(
        action: Literal["task_list", "task_get", "task_update"],
        task_id: str | None = None,
        expected_version: int | None = None,
        status: TaskStatus | None = None,
        summary: str | None = None,
        evidence: list[str] | None = None,
    ) -> object:
        """Read and update the tasks that were given to you.

        - task_list: your tasks, each with its version.
        - task_get(task_id)
        - task_update(task_id, expected_version, status?, summary?, evidence?): say what you did
          and what shows it. A conflict changes nothing and returns the current task.
        """
        arguments = {
            "task_id": task_id,
            "expected_version": expected_version,
            "status": status,
            "summary": summary,
            "evidence": evidence,
        }
        return act(actions, action, arguments)
