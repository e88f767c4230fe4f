import json
import os
import shutil

import pytest
from streaming_model import streaming_model

SWITCHED_OFF = [
    "AUTOUPDATE",
    "CLAUDE_CODE",
    "DEFAULT_PLUGINS",
    "EXTERNAL_SKILLS",
    "LSP_DOWNLOAD",
    "MODELS_FETCH",
    "PROJECT_CONFIG",
]


def opencode_environment(home, url):
    """A scratch home, one model at `url`, and every download switched off."""
    # With these in place, it installs no plugin library and fetches no ripgrep.
    config = home / ".config/opencode"
    (config / "node_modules").mkdir(parents=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (config / "package-lock.json").write_text(json.dumps(lock))
    ripgrep = home / ".cache/opencode/bin/rg"
    ripgrep.parent.mkdir(parents=True)
    ripgrep.write_text("#!/bin/sh\nexit 1\n")
    ripgrep.chmod(0o755)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"scripted": {}},
    }
    settings = {
        "provider": {"loopback": provider},
        "enabled_providers": ["loopback"],
        "model": "loopback/scripted",
        "small_model": "loopback/scripted",
        "permission": {"edit": "ask"},
        "share": "disabled",
        **dict.fromkeys(["autoupdate", "snapshot", "formatter", "lsp"], False),
    }
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        **{name: os.environ[name] for name in ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTEST_PLUGINS")},
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "OPENCODE_PURE": "1",
        **{f"OPENCODE_DISABLE_{name}": "1" for name in SWITCHED_OFF},
        # Whatever else it tries to reach ends at our server, which refuses and notes it.
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1,localhost",
    }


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
