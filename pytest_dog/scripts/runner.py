"""Runs scripts and Python checks on private copies."""

import asyncio
import errno
import json
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.view import ShownFile
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode, one_line
from pytest_dog.core.verdict import Evidence, Finding, Turn, Verdict, now
from pytest_dog.graph.model import Program, Programmatic
from pytest_dog.scripts.builtins import BUILT_INS
from pytest_dog.scripts.programs import folder_digest, folder_files, holds_a_secret
from pytest_dog.scripts.reads import declared, digests_of, is_touched, watched, watching
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object, scripts_answer
from pytest_dog.verifiers.processes import child
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.sources import is_self_contained
from pytest_dog.verifiers.subject import Check, Subject
from pytest_dog.verifiers.threads import in_thread

_SHAPE = '{"verdict": "pass" | "fail" | "inconclusive", "evidence": ...}'
_MAKE_IT_RUN = "Give it a #! line and make it executable, or end its name in .py or .js."
_STDERR_SHOWN = 4000
_READS_LOG = ".reads"


class Scripts:
    """Answers questions whose verifier is a program. Anything but a verdict raises DogError."""

    def __init__(
        self,
        project: Project,
        documents: DocumentCache,
        environ: Mapping[str, str],
        checks_at: Callable[[str], Mapping[str, Check]],
    ) -> None:
        self._project = project
        self._documents = documents
        self._environ = {key: value for key, value in environ.items() if key != "DOG_CONTEXT"}
        self._checks_at = checks_at
        self._folder_at = cache(_ScriptFolder)
        self._is_self_contained = cache(lambda at, name: is_self_contained(checks_at(at)[name]))
        self._created = time.time()

    async def verify(self, question: Question, verifier: Programmatic, meter: Meter) -> Verdict:
        name, program = verifier.script, verifier.program
        assert program is not None
        args = json.loads(json.dumps(verifier.args))
        with closing(Subject(question.object, question.context, args, self._documents)) as subject:
            # A check may have read its files when it was imported.
            printed, since = "", time.time() if program.kind == "file" else self._created
            try:
                answer: object
                if program.kind == "file":
                    output, printed = await self._run_file(name, program, subject, meter)
                    answer = parse_object(output)
                else:
                    answer = await in_thread(partial(self._check(name, program), subject))
                verdict, evidence = scripts_answer(answer, question.object.name or None)
                assert isinstance(answer, Mapping)
                names = declared(answer, self._project.root)
            except InvalidAnswer as problem:
                raise DogError(
                    f"The script {name} gave no verdict. {problem} It must give {_SHAPE}.{printed}"
                ) from None
            if verdict == "pass" and not question.object.files:
                raise DogError(
                    f"The target is missing or holds no file, so the pass that {name} gave it does "
                    "not count. Mend the path. To check that a file is absent, target its folder."
                )
            reads = self._reads(names, name, program, subject, since)
            if evidence.findings:
                evidence = await in_thread(lambda: self._placed(evidence, question, subject))
        return Verdict(verdict, evidence, name, now(), reads=reads)

    def _check(self, name: str, program: Program) -> Check:
        return (self._checks_at(program.location) if program.kind == "check" else BUILT_INS)[name]

    def _reads(
        self, listed: set[str] | None, name: str, program: Program, subject: Subject, since: float
    ) -> dict[str, str] | None:
        """For the verdict that a program has just given."""
        root, seen = self._project.root, self._seen_to_read(name, program, subject)
        names = seen if listed is None else listed | (seen or set())
        if names is None or (program.kind == "file" and self._folder(program).holds_a_secret):
            return None
        reads = digests_of(root, names)
        return None if is_touched(root, names, since) else reads

    def _seen_to_read(self, name: str, program: Program, subject: Subject) -> set[str] | None:
        """The other files that a program has just read, if all of them are known."""
        if program.kind == "file":
            covered = subject.scratch, self._project.path_of(program.location).parent
            return watched(subject.scratch / _READS_LOG, self._project.root, covered)
        if program.kind == "check":
            return set() if self._is_self_contained(program.location, name) else None
        return set()

    async def _run_file(
        self, name: str, program: Program, subject: Subject, meter: Meter
    ) -> tuple[str, str]:
        """The script's stdout, and a summary of all its output to append to an error."""
        script = self._project.path_of(program.location)
        self._check_unchanged(script, program)
        path, context = await in_thread(lambda: (subject.path, subject.context))
        environ = {"PYTHONUTF8": "1", **self._environ, "DOG_ARGS": json.dumps(subject.args)}
        if context:
            environ["DOG_CONTEXT"] = str(context)
        # Files, since a pipe stays open for as long as any grandchild lives.
        logs = subject.scratch / ".stdout", subject.scratch / ".stderr"
        try:
            with logs[0].open("wb") as stdout, logs[1].open("wb") as stderr:
                options: dict[str, Any] = {"stdout": stdout, "stderr": stderr, "env": environ}
                options |= {"stdin": subprocess.DEVNULL, "cwd": subject.scratch}
                command = self._command(script, subject.scratch)
                async with child(*command, str(path), **options) as process:
                    status = await _wait_within_limit(name, process, logs)
        except OSError as error:
            mend = _MAKE_IT_RUN if error.errno != errno.E2BIG else "Give it shorter args."
            raise DogError(f"Cannot run {program.location}: {error.strerror}. {mend}") from None
        self._check_unchanged(script, program)
        errors = logs[1].read_bytes().decode(errors="replace").strip()
        if len(errors) > _STDERR_SHOWN:
            errors = "…" + errors[-_STDERR_SHOWN:]
        if errors:
            meter.transcript.append(Turn("script", errors))
        printed = f"\nIts stderr:\n{errors}" if errors else ""
        if status != 0:
            raise DogError(
                f"The script {name} ended with status {status}. It must exit with 0, also to fail "
                f"a goal.{printed}"
            )
        try:
            output = decode(logs[0].read_bytes(), "What it printed")
        except NotText as error:
            raise InvalidAnswer(str(error)) from None
        return output, f"\nIt printed: {one_line(output, 300) or 'nothing'}{printed}"

    def _command(self, script: Path, scratch: Path) -> list[str]:
        if script.suffix == ".py":
            return [*watching(scratch / _READS_LOG), str(script)]
        if script.suffix in (".js", ".mjs", ".cjs"):
            node = shutil.which("node", path=self._environ.get("PATH"))
            if node is None:
                raise DogError(f"{script.name} needs node, which is not on PATH. Install Node.js.")
            return [node, str(script)]
        return [str(script)]

    def _folder(self, program: Program) -> "_ScriptFolder":
        return self._folder_at(self._project.path_of(program.location).parent)

    def _check_unchanged(self, script: Path, program: Program) -> None:
        """A verdict must not be filed under the digest of other code than gave it."""
        folder = self._folder(program)
        if digest_of(script.name, folder.digest) != program.digest or folder.is_touched():
            raise DogError(
                f"The files in {self._project.name_of(script.parent)} changed after the goals were "
                "collected. Run again, and have no script write there."
            )

    def _placed(self, evidence: Evidence, question: Question, subject: Subject) -> Evidence:
        """Name files as the object does, not by their copies' paths, and find quotes' lines."""
        files = {file.name: file for file in question.object.files}

        @cache
        def shown(name: str) -> ShownFile:
            return ShownFile(self._documents, name, files[name])

        def placed(finding: Finding) -> Finding:
            name = finding.file and subject.name_of(finding.file)
            finding = replace(finding, file=name)
            if finding.quote and not finding.line and name in files:
                with suppress(DogError, StopIteration):
                    place = next(shown(name).places_of(finding.quote))
                    return replace(finding, line=place.line, page=finding.page or place.page)
            return finding

        return replace(evidence, findings=tuple(map(placed, evidence.findings)))


class _ScriptFolder:
    """A folder of scripts as it was when the first of them was run."""

    def __init__(self, folder: Path) -> None:
        self._times = {path: _modified(path) for path in folder_files(folder)}
        self.digest = folder_digest(folder)
        self.holds_a_secret = holds_a_secret(folder)

    def is_touched(self) -> bool:
        return any(_modified(path) != time for path, time in self._times.items())


async def _wait_within_limit(
    name: str, process: asyncio.subprocess.Process, logs: tuple[Path, Path]
) -> int:
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(0.2):
                await process.wait()
        if any(log.stat().st_size > limits.SCRIPT_OUTPUT_BYTES for log in logs):
            most = limits.SCRIPT_OUTPUT_BYTES // limits.MIB
            raise DogError(f"The script {name} printed past the limit of {most} MiB. Print less.")
        if process.returncode is not None:
            return process.returncode


def _modified(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None
