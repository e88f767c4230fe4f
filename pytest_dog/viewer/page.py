"""The page, as one file that holds its own code."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import msgspec

from pytest_dog.viewer.states import PAGE_STATES

#: In the order that they load.
_SCRIPTS = (
    "vendor/dagre.min.js",
    *("dom.js", "source.js", "address.js", "folding.js", "layout.js", "boxes.js", "canvas.js"),
    *("findings.js", "details.js", "tables.js", "agent.js", "frame.js", "search.js", "app.js"),
)
_STYLES = ("base.css", "content.css", "graph.css", "page.css")


def page(saved: object = None) -> bytes:
    """Without `saved` runs, the page asks the server that it came from."""
    licence = _static("vendor/dagre.min.js.LEGAL.txt")
    scripts = [licence + _static(_SCRIPTS[0]), *map(_static, _SCRIPTS[1:])]
    style = "".join(map(_static, _STYLES))
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hashed, scripts))}; "
        f"style-src {_hashed(style)}; img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'" + ("; connect-src 'self'" if saved is None else "")
    )
    code = "\n".join(f"<script>{script}</script>" for script in scripts)
    before, after = (
        part.format(policy=policy, style=style, code=code).encode()
        for part in _static("page.html").split("{data}")
    )
    data = {"states": PAGE_STATES, "saved": saved}
    # In JSON, "<" occurs only within strings, where its escape means the same and ends no element.
    return b"".join((before, msgspec.json.encode(data).replace(b"<", b"\\u003c"), after))


def _static(name: str) -> str:
    return files(__package__).joinpath("static", *name.split("/")).read_text("utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
