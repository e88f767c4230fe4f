"""Runs scripts and Python checks on private copies."""

import asyncio
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache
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
from pytest_dog.scripts.programs import folder_digest, folder_files
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object, scripts_answer
from pytest_dog.verifiers.processes import child
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.subject import Check, Subject
from pytest_dog.verifiers.threads import in_thread

_SHAPE = '{"verdict": "pass" | "fail" | "inconclusive", "evidence": ...}'
_STDERR_SHOWN = 4000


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
        self._folders: dict[Path, tuple[str, dict[Path, int | None]]] = {}

    async def verify(self, question: Question, verifier: Programmatic, meter: Meter) -> Verdict:
        name, program = verifier.script, verifier.program
        assert program is not None
        args = json.loads(json.dumps(verifier.args))
        with closing(Subject(question.object, question.context, args, self._documents)) as subject:
            printed = ""
            try:
                answer: object
                if program.kind == "file":
                    output, printed = await self._run_file(name, program, subject, meter)
                    answer = parse_object(output)
                else:
                    known = (
                        self._checks_at(program.location) if program.kind == "check" else BUILT_INS
                    )
                    answer = await in_thread(lambda: known[name](subject))
                verdict, evidence = scripts_answer(answer, question.object.name or None)
            except InvalidAnswer as problem:
                raise DogError(
                    f"The script {name} gave no verdict. {problem} It must give {_SHAPE}.{printed}"
                ) from None
            if evidence.findings:
                evidence = await in_thread(lambda: self._placed(evidence, question, subject))
        return Verdict(verdict, evidence, name, now())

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
                async with child(*self._command(script), str(path), **options) as process:
                    status = await _wait_within_limit(name, process, logs)
        except OSError as error:
            raise DogError(
                f"Cannot run {program.location}: {error.strerror}. Give it a #! line and make it "
                "executable, or end its name in .py or .js."
            ) from None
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

    def _command(self, script: Path) -> list[str]:
        if script.suffix == ".py":
            return [sys.executable, str(script)]
        if script.suffix in (".js", ".mjs", ".cjs"):
            node = shutil.which("node", path=self._environ.get("PATH"))
            if node is None:
                raise DogError(f"{script.name} needs node, which is not on PATH. Install Node.js.")
            return [node, str(script)]
        return [str(script)]

    def _check_unchanged(self, script: Path, program: Program) -> None:
        """A verdict must not be filed under the digest of other code than gave it."""
        folder = script.parent
        if folder not in self._folders:
            times = {path: _modified(path) for path in folder_files(folder)}
            self._folders[folder] = folder_digest(folder), times
        digest, times = self._folders[folder]
        if digest_of(script.name, digest) != program.digest or any(
            _modified(path) != time for path, time in times.items()
        ):
            raise DogError(
                f"The files in {self._project.name_of(folder)} changed after the goals were "
                "collected. Run again, and have no script write there."
            )

    def _placed(self, evidence: Evidence, question: Question, subject: Subject) -> Evidence:
        """Name files as the object does, not by their copies' paths, and find quotes' lines."""
        files = {file.name: file for file in question.object.files}

        @cache
        def shown(name: str) -> ShownFile:
            return ShownFile(self._documents, name, files[name], images=False)

        def placed(finding: Finding) -> Finding:
            name = finding.file and subject.name_of(finding.file)
            finding = replace(finding, file=name)
            if finding.quote and not finding.line and name in files:
                with suppress(DogError, StopIteration):
                    place = next(shown(name).places_of(finding.quote))
                    return replace(finding, line=place.line, page=finding.page or place.page)
            return finding

        return replace(evidence, findings=tuple(map(placed, evidence.findings)))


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
