"""The tools as a model is told of them. Every word is paid for in every request.

The schemas keep to what all vendors take: plain types, and no defaults or unions.
"""

from typing import Any

Tool = dict[str, Any]

SUBMIT = "submit_verdict"
_TEXT = {"type": "string"}
_NUMBER = {"type": "integer"}
_FILES = {"type": "string", "description": "Only these: names, folders or globs, with commas."}


def _tool(name: str, description: str, required: list[str], **properties: Any) -> Tool:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


_ALL = [
    _tool(
        "search",
        "Find the lines that hold a text, in any case. Each comes with its number, the lines that "
        "it is indented under, and those nearby.",
        ["text"],
        text=_TEXT,
        regex={"type": "boolean"},
        files=_FILES,
        nearby={"type": "integer", "description": "Lines on each side: 0 to 20, or else 2."},
        page=_NUMBER,
    ),
    _tool(
        "read_file",
        "Read a file from line `start` to line `end`.",
        ["file"],
        file=_TEXT,
        start=_NUMBER,
        end=_NUMBER,
    ),
    _tool("list_files", "List the files.", [], files=_FILES, page=_NUMBER),
    _tool(
        "view_picture",
        "Look at a picture, by its number from 1.",
        ["file"],
        file=_TEXT,
        number=_NUMBER,
    ),
    _tool(
        SUBMIT,
        "Give your verdict.",
        ["summary", "findings", "verdict"],
        summary=_TEXT,
        findings={
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"note": _TEXT, "quote": _TEXT, "file": _TEXT, "fix": _TEXT},
                "required": ["note"],
            },
        },
        verdict={"type": "string", "enum": ["pass", "fail", "inconclusive"]},
    ),
]
TOOLS = {tool["name"]: tool for tool in _ALL}
