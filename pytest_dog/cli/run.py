"""`dog run`: a gate of files or of a revision, here or in the background."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from difflib import get_close_matches
from pathlib import Path

import click
from msgspec.structs import replace

from pytest_dog import ALL_SUFFIXES
from pytest_dog.cli.common import PASSING_THROUGH, echo_json, find_store, json_option, no_such_file
from pytest_dog.config.options import FLAGS
from pytest_dog.config.project import Project
from pytest_dog.config.pytest_config import configuration, named_paths, options_in, project_of
from pytest_dog.core.errors import no_such_goal
from pytest_dog.core.text import one_line, printable
from pytest_dog.engine.run import new_run_id
from pytest_dog.plugin.embedded import GraphSession, no_graph
from pytest_dog.plugin.graphs_only import holds_a_graph
from pytest_dog.reports.json import json_report
from pytest_dog.store.detached import Detached, Ending
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.prefixes import existing_ledger, find_revision

_REVISION = re.compile(r"(sha256:)?[0-9a-f]{4,64}")
_BAD_USAGE, _NO_TESTS = 4, 5
_POLL_SECONDS = 0.02
_FROZEN = ("-p", "pytest_dog.plugin.frozen")


class _WithPluginHelp(click.Command):
    """Its help also lists the plugin's options, which it hands on to pytest."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(f"{flag} {each.metavar or ''}", each.help or "") for flag, each in FLAGS.items()]
        with formatter.section("Options of the gate"):
            formatter.write_dl(rows)


@click.command(cls=_WithPluginHelp, context_settings=PASSING_THROUGH)
@click.argument(
    "arguments",
    metavar="[GRAPH | FILE | REVISION] [PYTEST OPTIONS]",
    nargs=-1,
    type=click.UNPROCESSED,
)
@click.option("--detach", is_flag=True, help="Run one graph in the background, and print its id.")
@click.option("--detached-as", hidden=True)
@json_option
def run(arguments: tuple[str, ...], detach: bool, detached_as: str | None, as_json: bool) -> None:
    """Run a gate through pytest, and exit as pytest does.

    GRAPH is a file, a folder or GRAPH::GOAL; the default is this folder. FILE is a document: only
    the goals that judge it are run. A folder counts as its documents if it holds no graph and
    none is named. REVISION is a digest from `dog create`, or its start.

    Other options go to pytest, such as -k, -v or -n 4. Of the project's addopts, only the
    --dog-* settings, -p, -o, -W and --max-warnings apply.

    With --json, the report alone is on standard output, and pytest's text on standard error.

    Exit codes: 0 passed, 1 did not pass, 2 invalid or interrupted, 4 an unknown option or goal, 5
    nothing to run, 10 needs a person.
    """
    if detached_as:
        sys.exit(_serve(detached_as, arguments))
    if detach:
        run_id = _detach(arguments)
        echo_json({"runId": run_id}) if as_json else click.echo(run_id)
    else:
        sys.exit(_gate(with_target(arguments), as_json=as_json))


def with_target(arguments: Sequence[str]) -> list[str]:
    """pytest's arguments for a command line with graphs, documents, a revision or nothing."""
    # pytest would take such a file's name for an option, or for a file of arguments.
    given = [f"./{a}" if a[:1] in "-@" and Path(a).is_file() else a for a in arguments]
    documents = documents_in(given)
    given = [f"--dog-file={documents[at]}" if at in documents else a for at, a in enumerate(given)]
    given += ["--dog-whole"] if documents else []
    for index, name in enumerate(given):
        is_target = name.startswith("sha256:") or (index == 0 and not name.startswith("-"))
        if is_target and not named_paths([name]):
            rest = given[:index] + given[index + 1 :]
            return [*_frozen(name, rest), *rest]
    if documents and not named_paths(given):
        given.append(os.path.relpath(_top_folder([*documents.values()], given)))
    # Where nothing is named, pytest then collects this folder.
    return ["-otestpaths=", *given]


def documents_in(arguments: Sequence[str]) -> dict[int, Path]:
    """By position, the files that are no graphs; also folders, if no graph is named or held."""
    named = {}
    for at, word in enumerate(arguments):
        before = arguments[at - 1] if at else ""
        # It may be the value of another plugin's option.
        is_value = re.fullmatch(r"--(?!dog-)[^=]+", before)
        if not is_value and Path(word).exists() and (paths := named_paths([before, word])):
            named[at] = paths[-1]
    files = {at: path for at, path in named.items() if not path.is_dir()}
    documents = {at: path for at, path in files.items() if not path.name.endswith(ALL_SUFFIXES)}
    folders = [path for path in named.values() if path.is_dir()]
    names_a_graph = len(documents) < len(files) or any(map(holds_a_graph, folders))
    return documents if names_a_graph else named


def _top_folder(documents: Sequence[Path], options: Sequence[str]) -> Path:
    """Where the graphs that judge these are sought: as far up as pytest's settings are the same."""
    found = configuration([*options, *map(str, documents)], os.environ)
    root, _ = project_of(found.rootdir, documents)
    return root if found.table is None or not found.rootdir.is_relative_to(root) else found.rootdir


def _gate(arguments: Sequence[str], *, as_json: bool = False) -> int:
    session = GraphSession()
    with _output_to_stderr() if as_json else nullcontext():
        code = session.run(arguments)
    if as_json:
        echo_json(_report(session, code))
    elif code == _NO_TESTS:
        click.echo(one_line(f"No goal was run. {_why_none_ran(arguments)}"), err=True)
    elif code == _BAD_USAGE:
        for slip in _slips(arguments, session):
            click.echo(one_line(slip), err=True)
    return code


def _why_none_ran(arguments: Sequence[str]) -> str:
    paths = [Path(os.path.relpath(path)) for path in named_paths(arguments)] or [Path()]
    if any(path.is_file() or holds_a_graph(path) for path in paths):
        return "None was selected. `dog run --collect-only -q` lists them."
    return no_graph(paths)


def _slips(arguments: Sequence[str], session: GraphSession) -> Iterator[str]:
    """What may have been meant by an option or a goal that pytest does not know."""
    flags = {option.name.replace("_", "-"): flag for flag, option in FLAGS.items()}
    for word in arguments:
        option, (file, _, id) = word.partition("=")[0], word.partition("::")
        if option.startswith("--") and option not in FLAGS and not session.graphs:
            for name in get_close_matches(option[2:].removeprefix("dog-"), flags, 1, 0.8):
                yield f"For {option}, did you mean {flags[name]}?"
        for graph in session.graphs if id else ():
            # To pytest, a goal's name stands for all of its copies.
            ids = {*graph.goals, *(each.partition("[")[0] for each in graph.goals)}
            if Path(graph.path).name == Path(file).name and id not in ids:
                yield str(no_such_goal(file, id, sorted(ids)))


def _detach(arguments: Sequence[str]) -> str:
    """Start a gate that outlives this process, and give its run's id."""
    given = with_target(arguments)
    files = {path for path in named_paths(given) if path.name.endswith(ALL_SUFFIXES)}
    if _FROZEN[1] not in given and (len(files) != 1 or named_paths(given)[0] not in files):
        raise click.UsageError("--detach runs one graph. Name its file, or a revision.")
    _, store = find_store(None, given)
    Ledger(store).close()
    run_id = new_run_id()
    detached = Detached(store, run_id)
    detached.log.parent.mkdir(exist_ok=True)
    command = [sys.executable, "-P", "-m", "pytest_dog", "run", f"--detached-as={run_id}", "--"]
    with detached.log.open("wb") as output:
        process = subprocess.Popen(
            [*command, *given],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            # On Windows, a console of its own that is not shown, and that its children share.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    # So that `dog wait` can come next. A pipe could not tell us this: on Windows a venv's launcher
    # holds it open until the gate ends.
    while process.poll() is None and not detached.is_alive:
        time.sleep(_POLL_SECONDS)
    return run_id


def _serve(run_id: str, arguments: Sequence[str]) -> int:
    """Be the process that `detach` started."""
    detached = Detached(find_store(None, arguments)[1], run_id)
    with detached.living():
        session = GraphSession()
        code = session.run([*arguments, f"--dog-run-id={run_id}"])
        sys.stdout.flush()
        detached.end(Ending(code, list(session.result.unchanged), session.problems))
    return code


def _report(session: GraphSession, code: int) -> object:
    problems = session.problems
    if not (problems or session.result.runs or code == 0):
        problems = [f"No graph was run: pytest exited with {code}. Run without --json to see why."]
    report = json_report(replace(session.result, exit_code=code))
    return report | ({"problems": problems} if problems else {})


def _frozen(name: str, rest: list[str]) -> list[str]:
    if not (_REVISION.fullmatch(name) or name.startswith("sha256:")):
        raise click.UsageError(printable(no_such_file(Path(name))))
    root, store = find_store(None, rest)
    if ledger := existing_ledger(store):
        with ledger:
            digest = find_revision(ledger, name)
            if digest and (graph := ledger.revision(digest)):
                if "--dog-changed" in dict(options_in(rest)):
                    raise click.UsageError(
                        "--dog-changed compares files with git, and a revision is no file. "
                        "Leave the option out, or name the graph's file."
                    )
                folder = next(p for p in Project(root).path_of(graph.path).parents if p.is_dir())
                return [str(folder), *_FROZEN, f"--dog-revision={digest}", f"--dog-store={store}"]
    raise click.UsageError(
        f"{name!r} is neither a file nor a revision in {store}. `dog history --revisions` lists "
        "the revisions."
    )


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Also what a plugin or a child process writes."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
