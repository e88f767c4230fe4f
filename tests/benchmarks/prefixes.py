"""How much of its prompts a real llama-server says that it had cached."""

import json
import os
import shutil
import subprocess
import sys

from environments import ROOT
from workloads import RUBRICS, write_pages

#: Short, since a model on a processor reads slowly. Still more than half of each prompt.
PAGE_BYTES = 3072
PAGES, SLOTS = 6, 2
# The model is too small to judge, so it is held to one answer.
ANSWER = json.dumps({"summary": "Yes.", "findings": [], "verdict": "pass"}, separators=(",", ":"))
GRAMMAR = f"root ::= {json.dumps(ANSWER)}"


def prefixes(stage):
    what = "llama-server: cached prompt tokens"
    if not shutil.which("llama-server"):
        stage.targets.note(what, "needs llama-server (llama.cpp) on PATH", result="skipped")
        return
    writer = [sys.executable, ROOT / "tests/judges/tiny_model.py"]
    environ = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"}
    written = subprocess.run(writer, capture_output=True, text=True, env=environ)
    if written.returncode:
        why = written.stderr.strip().rpartition("\n")[2]
        stage.targets.note(what, f"needs SmolLM2-135M-Instruct: {why}", result="skipped")
        return
    project, pages = stage.folder / "project", 2 if stage.small else PAGES
    write_pages(project, pages, PAGE_BYTES)
    (project / "pages.dog.json").write_text(json.dumps({"each": "pages/*.md", "all": RUBRICS}))
    (project / "dog.toml").write_text(
        f"[judges.tiny]\ngguf = {json.dumps(written.stdout.strip())}\nentrance_test = false\n"
        f"concurrency = {SLOTS}\nbody = {{grammar = {json.dumps(GRAMMAR)}}}\n"
        f'server_args = ["--ctx-size", "{SLOTS * 2048}", "--threads", "1"]\n'
    )
    goals = stage.goals(project, "--dog-judge=tiny", "pages.dog.json")
    used = [goal["usage"] for goal in goals.values() if goal["kind"] == "leaf"]
    assert [usage["requests"] for usage in used] == [1] * pages * len(RUBRICS), used
    sent, cached = (sum(usage[kind] for usage in used) for kind in ("inputTokens", "cachedTokens"))
    stage.targets.add(
        f"{what}, {len(used)} goals on {PAGE_BYTES // 1024} KB pages, {SLOTS} slots",
        f"{cached:,} of {sent:,}",
        f"{cached / sent:.0%}",
        "at least 80%",
        cached >= 0.8 * sent,
    )
