"""The commands of viewer.md. Its flowchart is in test_manual.py."""

import http.client
import json
import re
import shlex
import subprocess
import sys
from contextlib import closing

from manual import blocks


def test_dog_view_lists_the_run_before_it(reader, shell):
    gate, view = blocks("sh", "viewer.md", "dog view")[0].commands
    shell(gate, code=1)
    command = [sys.executable, "-m", "pytest_dog", *shlex.split(view, comments=True)[1:]]
    with subprocess.Popen(command, cwd=reader.path, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            address = re.search(r"http://(127\.0\.0\.1:\d+)/", viewer.stdout.readline())[1]
            with closing(http.client.HTTPConnection(address, timeout=60)) as link:
                link.request("GET", "/api/index")
                (graph,) = json.load(link.getresponse())["graphs"]
        finally:
            viewer.terminate()
    assert graph["path"] == "examples/draft.dog.yaml"
    assert [run["answer"] for run in graph["runs"]] == ["did not pass"]


def test_the_saved_page_holds_the_findings(reader, shell):
    shell(*blocks("sh", "viewer.md", "--dog-html")[0].commands, code=1)
    assert "Builds become 10x faster" in (reader.path / "report.html").read_text("utf-8")
