"""A Python function that a plugin registers as a judge, and the files that it reads."""

import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.scripts.reads import Reads, declared, digests_of, is_touched
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import FUNCTION_FORM, READS_UNKNOWN
from pytest_dog.verifiers.sources import imports_digest, is_self_contained


def is_function(registered: object) -> bool:
    return callable(registered) or (isinstance(registered, Mapping) and "function" in registered)


class RegisteredFunction:
    """Its files are known as a check's are, but before it runs, since a judgment costs money."""

    def __init__(self, name: str, registered: Any, root: Path) -> None:
        self._where = f"pytest_dog_judges, judge {name!r}"
        self._table = {"function": registered} if callable(registered) else registered
        self._root = root
        self._since = time.time()
        self.call: Callable[..., Any] = self._table["function"]
        if not callable(self.call) or self._table.keys() - {"function", "reads"}:
            raise DogError(f"{self._where}: write a function's table as {FUNCTION_FORM}.")

    @cached_property
    def reads(self) -> dict[str, str] | None:
        """As a script's verdict has them. None if it may read anything."""
        try:
            names = declared(self._table, self._root)
        except InvalidAnswer as problem:
            raise DogError(f"{self._where}: {problem} Write it as {FUNCTION_FORM}.") from None
        if names is None:
            return {} if is_self_contained(self.call, "pytest_dog_judges") else None
        return digests_of(self._root, names)

    @property
    def inputs(self) -> str:
        """The digest of the modules and files that it uses, or "" if there are none."""
        imports = imports_digest(self.call)
        if self.reads is None:
            return READS_UNKNOWN
        return digest_of(imports, self.reads) if self.reads else imports

    def check_unchanged(self) -> None:
        """A verdict must not be filed under the digest of other files than it was given with."""
        is_suspect = self.reads and is_touched(self._root, self.reads, self._since)
        if is_suspect and not Reads(self._root).unchanged(self.reads):
            raise DogError(f"{self._where}: a file in its 'reads' changed meanwhile. Run again.")
