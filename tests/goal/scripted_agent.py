"""An ACP agent that takes one scripted step a turn, and logs its prompts to agent.log."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

steps = iter(json.loads(sys.argv[1]))


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def log(**entry):
    with Path(os.environ.get("AGENT_LOG", "agent.log")).open("a") as file:
        print(json.dumps(entry), file=file)


def turn(step):
    if "say" in step:
        content = {"type": "text", "text": step["say"]}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        send(method="session/update", params={"sessionId": "s", "update": update})
    for kind in step.get("ask", []):
        options = [{"optionId": it, "name": it, "kind": it} for it in ("allow_once", "reject_once")]
        call = {"toolCallId": kind, "title": f"Do {kind}", "kind": kind, "rawInput": {"a": "b"}}
        call["locations"] = [{"path": path} for path in step.get("paths", [])]
        params = {"sessionId": "s", "toolCall": call, "options": options}
        send(id=kind, method="session/request_permission", params=params)
        log(permission=json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"])
    if "python" in step:
        log(printed=subprocess.check_output([sys.executable, "-c", step["python"]], text=True))
    if "goal" in step:
        command = [sys.executable, "-m", "pytest_dog", "goal", *step["goal"]]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    if "sleep" in step:
        log(pid=os.getpid())
        time.sleep(step["sleep"])
    if "exit" in step:
        print("Out of luck", file=sys.stderr)
        sys.exit(step["exit"])
    return {"stopReason": step.get("stop", "end_turn")}


while line := sys.stdin.readline():
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            sees = {"promptCapabilities": {"image": "AGENT_SEES" in os.environ}}
            result = {"protocolVersion": 1, "agentCapabilities": sees}
        case "session/new":
            log(servers=request["params"]["mcpServers"])
            result = {"sessionId": "s"}
        case _:
            log(prompt=request["params"]["prompt"][0]["text"])
            for block in request["params"]["prompt"][1:]:
                log(attached=block.get("mimeType") or block["text"])
            result = turn(next(steps, {}))
    send(id=request["id"], result=result)
