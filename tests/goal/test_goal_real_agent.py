import json
import shutil

import pytest
from opencode_setup import opencode_environment
from streaming_model import streaming_model


@pytest.mark.skipif(not shutil.which("opencode"), reason="needs opencode (npm: opencode-ai)")
def test_a_real_agent_is_reminded_mends_the_file_and_completes(cli, gate, repo, spawn):
    goal = cli("create", "Finish the notes", "--gate", gate, "--json")["id"]
    notes = str(repo / "notes.md")
    baseline = {"action": "report", "expected_version": 0, "progress": "baseline", "summary": "Go"}
    steps = [
        ("dog_goal", baseline),
        ("dog_goal", {"action": "complete", "summary": "Looks fine to me"}),
        "All done.",
        ("read", {"filePath": notes}),
        ("write", {"filePath": notes, "content": "# Notes\n\nThey are written.\n"}),
        ("dog_goal", {"action": "complete", "summary": "Wrote the notes"}),
        "Now it is done.",
    ]
    with streaming_model(steps) as model:
        environment = opencode_environment(repo.parent / "home", model.url)
        command = ["-m", "pytest_dog", "goal", "drive", "--", "opencode", "acp"]
        driver = spawn(*command, env=environment)
        output, errors = driver.communicate("1\n", timeout=180)

    assert driver.returncode == 0, output + errors
    assert "The agent asks permission (edit)" in output
    said = {
        role: [json.dumps(it["content"]) for it in model.conversation if it["role"] == role]
        for role in ("user", "tool")
    }
    assert "did not pass" in said["tool"][1]
    first, second = said["user"]
    assert f"Goal reminder {goal}/1" in first
    assert f"Goal reminder {goal}/2" in second
    assert "A TODO is left." in second
    status = cli("status", "--json")
    assert (status["state"], status["summary"]) == ("completed", "Wrote the notes")
    assert status["gate"]["last"]["passed"]
    assert model.strays == []
