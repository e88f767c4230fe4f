"""Graphs, judges and replies that these tests share."""

import json
import os

from judge_server import Response

PASS = '{"verdict": "pass", "summary": "Fine."}'
FAIL = '{"verdict": "fail", "summary": "Poor."}'


def goal(project, instruction="It is clear.", name="g.dog.yaml", **keys):
    """A graph of the one goal `root`."""
    project.write(name, json.dumps({"target": "a.md", "instruction": instruction, **keys}))


def goals(project, count, **keys):
    children = {f"g{number}": f"Rule {number} holds." for number in range(count)}
    project.write("g.dog.yaml", json.dumps({"target": "a.md", "all": children, **keys}))


def judges(project, **tables):
    lines = [f"{name} = {_toml(table)}" for name, table in tables.items()]
    project.write("dog.toml", "\n".join(["[judges]", *lines]))


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {_toml(each)}' for key, each in value.items()) + "}"
    return json.dumps(value)


def error_of(result, id="root"):
    """The goal's error, having checked that it is one and nothing else."""
    record = result.goals[id]
    assert (result.code, record["state"], record["verdict"]) == (1, "needs_human", None)
    assert "Traceback" not in record["error"]
    return record["error"]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def long_text(parts):
    """A text that the judge's tools give in this many parts."""
    return "".join(f"Line {number:05} is here.\n" for number in range(parts * 1200 - 100))


def picture(project, name="a.png", colour="red"):
    from PIL import Image

    Image.new("RGB", (32, 32), colour).save(project.path / name)


def tokens(sent, received=10, cached=0):
    details = {"cached_tokens": cached}
    return {"prompt_tokens": sent, "completion_tokens": received, "prompt_tokens_details": details}


def response(*output, status="completed", sent=100, **more):
    """A reply of the Responses API."""
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
        "output_tokens": 10,
        "output_tokens_details": {"reasoning_tokens": 4},
        "total_tokens": sent + 10,
    }
    fixed = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted"}
    echoed = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
    return Response(
        {**fixed, **echoed, "status": status, "output": list(output), "usage": usage, **more}
    )


def said(text=None, refusal=None, status="completed", **more):
    part = {"type": "output_text", "text": text, "annotations": []}
    content = [{"type": "refusal", "refusal": refusal} if refusal else part]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": status}
    return {**message, "content": content, **more}


def called(name, arguments, **more):
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": name}
    return {**call, "arguments": arguments, **more}
