"""Judgments through a real llama-server.

Its model is too small to judge, so a grammar holds it to an answer's form. These tests show that
requests, replies and errors are understood, and nothing about verdicts being right.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from staging import error_of, goal, judges

GRAMMAR = r"""
root ::= "{\"summary\": \"" [A-Za-z] [a-z]{3,8} "\", \"findings\": [{\"note\": \"See.\", " rest
rest ::= "\"quote\": \"longer claim that wraps\"}], \"verdict\": \"" ("pass" | "fail") "\"}"
"""


@pytest.fixture(scope="module")
def model():
    if not shutil.which("llama-server"):
        pytest.skip("needs llama-server (llama.cpp)")
    if not all(map(find_spec, ["gguf", "huggingface_hub", "safetensors"])):
        pytest.skip("needs gguf, huggingface-hub and safetensors, to write a model")
    writing = subprocess.run(
        [sys.executable, Path(__file__).with_name("tiny_model.py")],
        env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
        capture_output=True,
        text=True,
    )
    last = writing.stderr.strip().rpartition("\n")[2]
    if writing.returncode and "huggingface_hub" in writing.stderr:
        pytest.skip(f"needs SmolLM2-135M-Instruct from the Hugging Face hub: {last}")
    assert writing.returncode == 0, writing.stderr
    return writing.stdout.strip()


def local(model, **more):
    # One thread, since llama.cpp's threads spin while they wait for each other on a busy machine.
    arguments = ["--ctx-size", "1024", "--threads", "1"]
    return {"gguf": model, "server_args": arguments, "entrance_test": False, **more}


def test_a_real_server_judges_and_its_errors_are_no_verdicts(project, model):
    # It refuses tools beside a grammar, so "chat" has to find out that it must do without.
    held = {"grammar": GRAMMAR.strip()}
    judges(
        project,
        chat=local(model, body=held),
        responses=local(model, tools=False, body=held, api="responses"),
        hasty=local(model, body={"max_tokens": 2}),
    )
    project.write("long.md", "word " * 3000)
    project.write("dense.md", "1 2 3 " * 300)
    children = {
        name: {"instruction": "It is clear.", "judge": name}
        for name in ("chat", "responses", "hasty")
    }
    children["long"] = {"instruction": "It is short.", "judge": "chat", "target": "long.md"}
    children["dense"] = children["long"] | {"target": "dense.md"}
    goal(project, all=children, judge="chat")
    result = project.run("-k", "not root", "--dog-concurrency=1")

    for api in ("chat", "responses"):
        record = result.goals[api]
        assert record["verdict"] in ("pass", "fail"), record["reason"]
        assert record["by"] == "SmolLM2-135M-Instruct-Q8_0"
        assert record["evidence"]["findings"][0]["line"] == 4
        assert record["usage"]["inputTokens"] > 300
    assert result.graph["usage"]["requests"] >= 5
    assert "cut off (length)" in error_of(result, "hasty")
    assert "context_window is 1,024" in error_of(result, "long")
    assert "exceeds the available context size" in error_of(result, "dense")


def test_a_real_server_holds_a_model_to_the_answers_form(project, model):
    """Left to itself, this model answers in prose. Its quotes may still be refused."""
    judges(project, local=local(model, body={"temperature": 0}))
    goal(project, judge="local")
    project.run("--dog-max-requests=1")
    transcript = project.dog("explain", "g.dog.yaml", "root").stdout
    assert re.search(r'judge: {[\s|]*"summary".*"findings".*"verdict"', transcript, re.DOTALL)
