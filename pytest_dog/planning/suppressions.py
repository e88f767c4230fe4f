"""What a team has chosen to let stand: the failures in a baseline, and waived findings."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.config.project import Project
from pytest_dog.core.digests import digest_of
from pytest_dog.core.verdict import Evidence, Finding, Verdict, now
from pytest_dog.graph.model import Agentic, Goal, Programmatic
from pytest_dog.store.lock import FORMAT_VERSION, Entry, Scope, baseline_scope, waiver_scope

WAIVED = "waived"


class Suppressions:
    """They outlast edits to the object, but not to the goal's `standard`."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._known: set[Scope] = set()
        self._waivers: dict[tuple[Scope, str], Verdict] = {}
        for entry in entries:
            if entry.kind == "baseline":
                self._known.add(entry.scope)
            elif entry.kind == "waiver":
                for finding in entry.answer.evidence.findings:
                    self._waivers[entry.scope, squeeze(finding.quote or "")] = entry.answer

    def __bool__(self) -> bool:
        return bool(self._known or self._waivers)

    def is_known(self, goal: str, standard: str) -> bool:
        return baseline_scope(goal, standard) in self._known

    def waiver(self, finding: Finding, standard: str) -> Verdict | None:
        if finding.file and (quote := squeeze(finding.quote or "")):
            return self._waivers.get((waiver_scope(finding.file, standard), quote))
        return None

    def labelled(self, evidence: Evidence, standard: str) -> Evidence:
        findings = (
            replace(finding, label=WAIVED) if self.waiver(finding, standard) else finding
            for finding in evidence.findings
        )
        return replace(evidence, findings=tuple(findings))


def waiving_in_workspace(entries: list[Entry], graph: str, project: Project) -> list[Entry]:
    """A waiver also holds for the file that stands in for its own, in a workspace or a checkout."""
    if project.workspace is None and project.checkout is None:
        return entries
    folder = project.path_of(graph).parent
    copies = []
    for entry in (each for each in entries if each.kind == "waiver"):
        files = [file := project.path_of(entry.object)]
        if project.workspace and file.is_relative_to(folder):
            files.append(project.workspace / file.relative_to(folder))
        copies += [replace(entry, object=project.name_of(project.judged(each))) for each in files]
    return entries + copies


@lru_cache(maxsize=1024)
def standard_of(instruction: str | None, script: str | None) -> str:
    return digest_of(instruction, script)


def standard_of_goal(goal: Goal) -> str:
    verifier = goal.verifier
    return standard_of(
        verifier.instruction if isinstance(verifier, Agentic) else None,
        verifier.script if isinstance(verifier, Programmatic) else None,
    )


def baseline_entry(goal: str, standard: str, by: str, summary: str) -> Entry:
    answer = Verdict("fail", Evidence(summary), by, now())
    return Entry(
        goal=goal,
        kind="baseline",
        object="",
        judgment=standard,
        answer=answer,
        format=FORMAT_VERSION,
    )


def waiver_entry(goal: str, standard: str, finding: Finding, by: str, reason: str) -> Entry:
    answer = Verdict("pass", Evidence(reason, (Finding(finding.note, finding.quote),)), by, now())
    file = finding.file or ""
    return Entry(
        goal=goal,
        kind="waiver",
        object=file,
        judgment=standard,
        answer=answer,
        format=FORMAT_VERSION,
    )
