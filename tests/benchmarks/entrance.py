"""Puts a real small model through the local judge, and prints Markdown.

It needs llama.cpp on PATH. The first run downloads SmolLM3-3B (6 GB) and converts it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from environments import ROOT
from measuring import machine, markdown, progress

from pytest_dog.judges.local.entrance import cases


def gate(folder, *arguments):
    report = folder / "report.json"
    command = [sys.executable, "-m", "pytest", "-q", "--dog-judge=local", f"--dog-json={report}"]
    subprocess.run([*command, *arguments], cwd=folder, stdout=sys.stderr)
    (graph,) = json.loads(report.read_bytes())["graphs"]
    return {id: goal for id, goal in graph["goals"].items() if goal["kind"] == "leaf"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gguf", help="another model's file")
    parser.add_argument("server_args", nargs="*", help="for llama-server, after --")
    options, hardware = parser.parse_args(), machine()
    writer = [sys.executable, ROOT / "tests/judges/tiny_model.py", "SmolLM3-3B"]
    model = Path(options.gguf or subprocess.check_output(writer, text=True).strip()).absolute()
    table = (
        f"[judges.local]\ngguf = {json.dumps(str(model))}\nbody = {{temperature = 0}}\n"
        f"server_args = {json.dumps(options.server_args)}\n"
    )
    texts = {f"text-{number}": case for number, case in enumerate(cases())}
    goals = {id: {"target": f"{id}/page.md", "instruction": texts[id].instruction} for id in texts}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for id, case in texts.items():
            (folder / id).mkdir()
            (folder / id / "page.md").write_text(case.text)
        (folder / "texts.dog.json").write_text(json.dumps({"all": goals}))

        progress("As a user would run it")
        (folder / "dog.toml").write_text(table)
        started = time.monotonic()
        error = gate(folder, "-k", "text-0")["text-0"]["error"]
        seconds = time.monotonic() - started

        progress("Every text of the test, as a goal")
        (folder / "dog.toml").write_text(f"{table}entrance_test = false\n")
        judged = gate(folder)
    rows = [
        [
            f"{'with' if case.expected == 'fail' else 'without'} {case.fault}",
            case.expected,
            judged[id]["verdict"] or "error",
            judged[id]["usage"]["requests"],
        ]
        for id, case in texts.items()
    ]
    print(markdown(["text", "right", model.stem, "requests"], rows))
    print(f"After {seconds:.0f} s: {error or 'It passed its entrance test.'}\n\n{hardware}.")


if __name__ == "__main__":
    main()
