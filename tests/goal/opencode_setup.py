"""Runs the real agent `opencode` against a model on loopback, and nothing else."""

import json
import os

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
