"""What is judged may be secret, so the store is its owner's alone."""

import os

import pytest

pytestmark = pytest.mark.xfail(os.name != "posix", reason="Windows has no modes.", run=False)


def test_nobody_else_can_read_it_even_if_it_is_older(project):
    project.write(".env", "KEY=secret").chmod(0o600)
    project.graph("{target: ., all: {a: {script: file-non-empty}, b: pass}}")
    project.run()
    store = project.path / ".dog"
    held = [store / name for name in ("objects", "cache", "live", "ledger.sqlite")]
    assert not any(path.stat().st_mode & 0o077 for path in (store, *held, *held[0].iterdir()))
    for path in held:
        path.chmod(0o755)
    project.run()
    assert not any(path.stat().st_mode & 0o077 for path in held)
