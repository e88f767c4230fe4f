"""What to do about a result, as commands that can be run as they are printed."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, printable
from pytest_dog.core.verdict import Finding
from pytest_dog.formats import is_converted
from pytest_dog.reports.findings import ranked_findings
from pytest_dog.reports.session import SessionRecord

_RECORD = "run --dog-record"


class NextStep(Struct, frozen=True):
    """A command, after words that say what it is for."""

    why: str
    command: str

    def __str__(self) -> str:
        return printable(f"{self.why}: {self.command}")


def dog_command(command: str, files: Sequence[str], options: Sequence[str] = ()) -> str:
    """The command as this system's shell takes it."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    if len(files) == 1 and "[" in str((file := Path(files[0])).parent) and not options:
        # pytest refuses such a path, however it is quoted.
        return f"{join(['cd', _operand(str(file.parent))])} && {dog_command(command, [file.name])}"
    return join(["dog", *command.split(), *map(_operand, files), *options])


def _operand(file: str) -> str:
    return f"./{file}" if file.startswith(("-", "@")) else file


def next_steps(
    session: SessionRecord, path: Callable[[str], str] = str, *, committing: bool = False
) -> Iterator[NextStep]:
    """At least one step for every result that is not a pass, in the order to take them.

    `path` gives a graph's path as the reader would type it. `committing` is for the git hook, whose
    reader has to stage each change and commit again.
    """

    to_repeat = list(session.invalid)
    for run in session.runs:
        if run.state == "running":
            store = [option for option in session.options if option.startswith("--dog-store=")]
            yield NextStep("To wait for it", dog_command("wait", [run.run_id], store))
            continue
        aids = list(_aids(run, committing))
        if missing := session.unrecorded.get(run.path):
            verdicts = counted(missing, "verdict")
            aids.append((f"To record {verdicts} that a new clone would pay for again", _RECORD))
        for why, command in aids:
            if committing and command in ("review", "baseline", _RECORD):
                why += " (then stage the lock file)"
            yield NextStep(why, dog_command(command, [path(run.path)], session.options))
        if session.problems or gate_answer([run]) in (ExitCode.FAILED, ExitCode.STOPPED):
            to_repeat.append(run)
    if to_repeat or session.problems:
        faults = _faults(to_repeat, session.problems)
        if committing:
            why = f"Mend the {faults}, stage your changes and try again"
            yield NextStep(why if faults else "To try again", "git commit")
        else:
            why = f"Mend the {faults}, then run the gate again"
            # Without its documents, a run would pay for every other page too.
            named = session.documents or [path(run.path) for run in to_repeat]
            again = dog_command("run", named, [*session.options, *session.run_options])
            yield NextStep(why if faults else "To finish the run", again)


def _aids(run: RunRecord, committing: bool) -> Iterator[tuple[str, str]]:
    """The commands that help with a run that has ended, each after its purpose."""
    # The reason of a goal that no judge could be asked about offers this command.
    unasked = (goal for goal in run.origins() if goal.error or goal.provisional)
    if any("`dog brief" in (goal.error or goal.reason) for goal in unasked):
        yield "To put the open questions to a judge of your own", "brief"
    # Goals that share a finding, as pages that include one file do, share its fix.
    offered = [each for each in ranked_findings([run]) if _can_be_made(each.finding)]
    fixes = Counter(each.kind for each in {e.finding: e for e in reversed(offered)}.values())
    if new := fixes.total() - fixes["known"] - fixes["waived"]:
        yield f"To see and apply a fix for {counted(new, 'finding')}", "fix"
    elif fixes["known"] and not committing:
        known = counted(fixes["known"], "known finding")
        yield f"To see and apply a fix for {known}", "fix --known"
    # One that a failure beside it keeps from blocking will block once that is mended.
    asking = (g for g in run.goals.values() if g.state == "needs_human" and not g.error)
    if doubts := sum(g.origin or (g.verdict == "inconclusive" and not run.passed) for g in asking):
        yield f"To decide {counted(doubts, 'goal')} that no verifier could", "review"
    if mended := sum(len(goal.mended) for goal in run.goals.values()):
        yield f"To take {counted(mended, 'mended finding')} out of the baseline", "baseline"


def _can_be_made(finding: Finding) -> bool:
    """A fix for a deck or a PDF is only advice. Of the converted kinds, HTML alone has lines."""
    return finding.fix is not None and bool(finding.line or not is_converted(finding.file or ""))


def _faults(runs: Sequence[RunRecord], problems: Sequence[str]) -> str:
    origins = [goal for run in runs for goal in run.origins()]
    has_failures = any(goal.state != "needs_human" and not goal.provisional for goal in origins)
    has_errors = bool(problems) or any(goal.error for goal in origins)
    # The error of a run whose process died is nothing that its reader can mend.
    has_errors |= any(run.error and run.state != "cancelled" for run in runs)
    has_wants = any(goal.provisional for goal in origins)
    faults = {"errors": has_errors, "cause named above": has_wants, "failures": has_failures}
    return " and ".join(fault for fault, is_there in faults.items() if is_there)
