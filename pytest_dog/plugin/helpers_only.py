"""Tells from its source whether a `conftest.py` only defines what a test must ask for by name.

Whatever is not known to be harmless counts as active.
"""

import ast
from pathlib import Path

_FIXTURE = ("pytest.fixture", "fixture", "pytest_asyncio.fixture")
#: The names that pytest reads from a `conftest.py` of its own accord.
_READ_BY_PYTEST = ("pytest_", "collect_ignore")
_PLAIN_FIXTURE_OPTIONS = ("scope", "params", "ids", "name")


def first_active_line(conftest: Path) -> int | None:
    """The first line that could act on a session: a hook, an autouse fixture, a call or such."""
    try:
        module = ast.parse(conftest.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return 1
    nodes = list(ast.walk(module))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    # An import that a parameter is named after is a fixture, which may be an autouse one.
    used -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return next((each.lineno for each in module.body if not _is_passive(each, used)), None)


def _is_passive(statement: ast.stmt, used: set[str]) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.ImportFrom("__future__"):
            return True
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING"), _, []):
            return True
        case ast.Import(names) | ast.ImportFrom(_, names):
            # What the file imports and never uses is there for pytest, or for what importing does.
            bound = [(each.asname or each.name).partition(".")[0] for each in names]
            return all(name in used and _is_ordinary(name) for name in bound if name != "pytest")
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            return _is_ordinary(name) and _calls_nothing(value)
        case ast.FunctionDef(name, args, _, marks) | ast.AsyncFunctionDef(name, args, _, marks):
            return _is_ordinary(name) and _calls_nothing(args) and all(map(_is_fixture, marks))
        case ast.ClassDef(name, [], [], body, []):
            return _is_ordinary(name) and all(_is_passive(each, used) for each in body)
    return False


def _is_ordinary(name: str) -> bool:
    return not name.startswith(_READ_BY_PYTEST) or name == "pytest_asyncio"


def _is_fixture(decorator: ast.expr) -> bool:
    """One that is set up only for a test that names it."""
    if not isinstance(decorator, ast.Call):
        return ast.unparse(decorator) in _FIXTURE
    return ast.unparse(decorator.func) in _FIXTURE and all(
        each.arg in _PLAIN_FIXTURE_OPTIONS and _calls_nothing(each) for each in decorator.keywords
    )


def _calls_nothing(node: ast.AST | None) -> bool:
    parts = ast.walk(node) if node else ()
    return not any(isinstance(each, ast.Call | ast.NamedExpr) for each in parts)
