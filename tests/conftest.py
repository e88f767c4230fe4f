import os
import socket
import subprocess
import sys
from importlib import import_module

import pytest
from gates import Project
from judge_server import JudgeServer

# pytester forgets the modules that a run in this process imported, and these are slow to import
# or cannot be imported twice.
for module in ("engine.executor", "graph.compiler", "plugin.wiring", "changes.comparison"):
    import_module(f"pytest_dog.{module}")
for module in ("docx", "notebook", "pptx"):
    import_module(f"pytest_dog.formats.{module}")
import_module("yaml")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    """No test reaches a judge, or a CI host, that the person who runs it has set up."""
    for name in list(os.environ):
        if name.startswith(("DOG_", "OPENAI_", "GITHUB_", "GIT_")) or name == "CI":
            monkeypatch.delenv(name)
    # Without cached bytecode, every child process would compile the package again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("COLUMNS", "200")


@pytest.fixture
def make_server():
    servers = []

    def make(tls=None):
        servers.append(JudgeServer(tls))
        return servers[-1]

    yield make
    for server in servers:
        server.close()


@pytest.fixture
def judge(make_server, monkeypatch):
    """A scripted server, as the default judge."""
    server = make_server()
    monkeypatch.setenv("DOG_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


@pytest.fixture
def socket_worker():
    processes = []

    def start(folder, environ):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
        processes.append(subprocess.Popen(command, cwd=folder, env=environ, stdout=subprocess.PIPE))
        while b"Entering Accept loop" not in (line := processes[-1].stdout.readline()):
            assert line, "the worker did not start"
        return f"--tx=socket={address}"

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def project(pytester, tmp_path, monkeypatch):
    # Only the plugins under test, so that the others that are installed cost no time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_dog.plugin,xdist.plugin")
    return Project(pytester, tmp_path / "report.json")


@pytest.fixture(params=[(), ("-n", "2")], ids=["plain", "xdist"])
def either(request, project):
    """The project, with and without xdist."""
    project.options = list(request.param)
    return project
