"""Gathers the fixes that the findings of some graphs offer."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.snapshot import Blobs, Snapshot
from pytest_dog.changes.fixes import Fixer, Replacement, TextFile, TextFiles, Unfit, judged_text
from pytest_dog.cli.common import exiting_if_invalid
from pytest_dog.cli.run import documents_in, with_target
from pytest_dog.config.project import Project
from pytest_dog.engine.review import Case, ReviewQueue
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.reports.findings import ReportedFinding, ranked_findings
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger


class Offer(Struct, frozen=True):
    """A fix that fits its file as that is now."""

    reported: ReportedFinding
    file: TextFile
    replacement: Replacement


class Offers:
    """The fixes that fit, and an account of the rest. `within` limits them to a file or folder."""

    def __init__(self, project: Project, blobs: Blobs, within: Path | None, *, known: bool) -> None:
        self.project = project
        #: Each with the reason.
        self.skipped: list[tuple[ReportedFinding, str]] = []
        #: How many findings have no fix, how many known ones have one that was not asked for, and
        #: how many goals have never been judged.
        self.without_fix = self.known = self.unjudged = 0
        self._within = within and within.resolve()
        self._wants_known = known
        self._blobs = blobs
        self._fitting: list[Offer] = []
        self._files = TextFiles(project)

    def add(self, queue: ReviewQueue) -> None:
        cases = {id: queue.case(id) for id in queue.run.goals}
        self.unjudged += sum(cases[id].record.verdict is None for id in queue.run.plan.tasks)
        run = replace(queue.run.finish(None), goals={id: c.record for id, c in cases.items()})
        fixers: dict[tuple[str, str], tuple[TextFile, Fixer]] = {}
        for reported in self._with_fixes(ranked_findings([run])):
            id, case = reported.goal.id, cases[reported.goal.id]
            try:
                if (id, reported.file) not in fixers:
                    object = queue.judged_object(id)
                    fixers[id, reported.file] = self._fixer(case, object, reported.file)
                file, fixer = fixers[id, reported.file]
                self._fitting.append(Offer(reported, file, fixer.replacement(reported.finding)))
            except Unfit as why:
                self.skipped.append((reported, str(why)))

    def fitting(self) -> list[Offer]:
        """By file, with those that block first. Two goals may offer one fix: it is here once."""
        ordered = sorted(
            self._fitting,
            key=lambda o: (o.file.name, o.reported.weight != "blocking", o.replacement),
        )
        distinct: dict[tuple[str, Replacement], Offer] = {}
        for offer in ordered:
            distinct.setdefault((offer.file.name, offer.replacement), offer)
        return list(distinct.values())

    def _with_fixes(self, every: list[ReportedFinding]) -> Iterator[ReportedFinding]:
        for reported in every:
            finding = reported.finding
            is_wanted = self._wants_known or reported.weight != "accepted"
            # A composite's record repeats findings of its children.
            if reported.kind == "waived" or reported.goal.verdict is None:
                continue
            if finding.file and not self._is_within(reported.file):
                continue
            if finding.fix is None or not finding.quote or not finding.file:
                self.without_fix += is_wanted
            elif is_wanted:
                yield reported
            else:
                self.known += 1

    def _is_within(self, name: str) -> bool:
        return not self._within or self.project.path_of(name).resolve().is_relative_to(self._within)

    def _fixer(self, case: Case, object: Snapshot | None, name: str) -> tuple[TextFile, Fixer]:
        if "judgment" in case.outdated:
            raise Unfit("its goal has changed since it was judged")
        file = self._files.get(name)
        if not self.project.path_of(file.name).is_relative_to(self.project.root):
            raise Unfit("its file is outside the project")
        if object is None:
            raise Unfit("its file has changed, and the text that was judged is no longer stored")
        whole = object.kind != "section" and not any(each.origins for each in object.files)
        return file, Fixer(case.record, file, judged_text(object, self._blobs, name), whole=whole)


def offers_in(path: Path, options: list[str], *, known: bool) -> Offers:
    """`path` holds graphs, or documents as for `dog run`."""
    name = str(path.absolute())
    within = path if path != Path() and documents_in([name]) else None
    with exiting_if_invalid(as_json=False):
        if within:
            graphs = Graphs([], with_target([name, *options]), whole=True)
        else:
            graphs = Graphs([path], options, whole=True)
    setup = graphs.setup
    offers = Offers(setup.project, BlobFolder(setup.store), within, known=known)
    with Ledger(setup.store) as ledger:
        for run in graphs.planned(ledger):
            offers.add(ReviewQueue(run, setup, ledger))
    return offers
