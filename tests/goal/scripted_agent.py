"""An ACP agent that takes one scripted step a turn, and logs its prompts to agent.log."""

import json
import subprocess
import sys

steps = iter(json.loads(sys.argv[1]))


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def log(**entry):
    with open("agent.log", "a") as file:  # noqa: PTH123
        print(json.dumps(entry), file=file)


def turn(step):
    if "say" in step:
        content = {"type": "text", "text": step["say"]}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        send(method="session/update", params={"sessionId": "s", "update": update})
    for kind in step.get("ask", []):
        options = [{"optionId": it, "name": it, "kind": it} for it in ("allow_once", "reject_once")]
        call = {"toolCallId": kind, "title": f"Do {kind}", "kind": kind, "rawInput": {"a": "b"}}
        params = {"sessionId": "s", "toolCall": call, "options": options}
        send(id=kind, method="session/request_permission", params=params)
        log(permission=json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"])
    if "goal" in step:
        command = [sys.executable, "-m", "pytest_dog", "goal", *step["goal"]]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    if "exit" in step:
        print("Out of luck", file=sys.stderr)
        sys.exit(step["exit"])
    return {"stopReason": step.get("stop", "end_turn")}


while line := sys.stdin.readline():
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            result = {"protocolVersion": 1}
        case "session/new":
            log(servers=request["params"]["mcpServers"])
            result = {"sessionId": "s"}
        case _:
            log(prompt=request["params"]["prompt"][0]["text"])
            result = turn(next(steps, {}))
    send(id=request["id"], result=result)
