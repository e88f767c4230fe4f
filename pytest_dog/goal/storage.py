"""The files under `.xdog/`. Reading makes nothing and takes no lock: every file is always whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree, write_atomically
from pytest_dog.core.text import NotText, decode, one_line
from pytest_dog.goal import progress
from pytest_dog.goal.errors import Damaged, Leased
from pytest_dog.goal.records import AgentGoal, Record, Registry, Report, Task, TaskList
from pytest_dog.goal.validation import checked_id

FORMAT = "2"
#: Its records read as they are. The first write upgrades the folder.
_EARLIER_FORMAT = "1"
_FILES = {
    "Targets": "targets.json",
    "ProjectFiles": "files.json",
    "FirstTexts": "texts.json",
    "SourceTexts": "standard.json",
    "RunLog": "runs.json",
}
LOCK_SECONDS = 60

R = TypeVar("R", bound=Record)


class Location(NamedTuple):
    """Where a goal's work is, and where its records are. They differ in a linked git worktree."""

    project: Path
    home: Path


def locate(start: Path) -> Location:
    """The nearest folder with goals in it, else the git work tree, else `start`.

    A linked worktree with no goals of its own has those of the main one.
    """
    start = start.resolve()
    if not start.is_dir():
        raise DogError(f"The project {start} is not a folder. Name one that exists.")
    tree = work_tree(start)
    main = _main_work_tree(tree) if tree else None
    for folder in (start, *start.parents):
        twin = main / folder.relative_to(tree) if tree and main else folder
        for home in (folder, twin):
            if (home / ".xdog").is_dir():
                return Location(folder, home)
        if folder == tree:
            return Location(folder, twin)
    return Location(start, start)


def other_work_trees(project: Path) -> list[Path]:
    """The project's folder in each other git work tree that shares its goals."""
    if (tree := work_tree(project)) is None:
        return []
    trees = [main := _main_work_tree(tree) or tree]
    for link in sorted(main.glob(".git/worktrees/*/gitdir")):
        trees.append((link.parent / os.fsdecode(_bytes(link) or b"").strip()).resolve().parent)
    twins = (other / project.relative_to(tree) for other in trees if other != tree)
    home = locate(project).home
    return [it for it in twins if it.is_dir() and locate(it) == (it, home)]


def _main_work_tree(tree: Path) -> Path | None:
    """It follows the files of gitrepository-layout(5), since the hook has no time to start git."""
    with suppress(OSError):
        own = tree / os.fsdecode((tree / ".git").read_bytes()).strip().removeprefix("gitdir: ")
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
        return common.parent if common.name == ".git" else None
    return None


def _read_text(path: Path) -> str | None:
    try:
        return decode(path.read_bytes(), path.name)
    except FileNotFoundError:
        return None
    except NotText:
        raise Damaged(path, "it is not UTF-8 or UTF-16 text") from None
    except OSError as error:
        raise Damaged(path, error.strerror) from None


def _read(path: Path, kind: type[R]) -> R | None:
    text = _read_text(path)
    try:
        return None if text is None else msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise Damaged(path, error) from None


def _encode(record: Record) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise DogError(
            f"Cannot write {path}: {error.strerror}. Check the folder's permissions and free space."
        ) from None


def _write(path: Path, data: bytes, *, durable: bool = True) -> None:
    with _writing(path):
        write_atomically(path, data, durable=durable)


class GoalFolder:
    """One goal's files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tasks = path / "tasks"
        # A copy of each task file as it was when last signalled. It tells the watcher which
        # changes are news, also those made while it was not running.
        self._signalled = path / ".signalled"
        # A copy of progress.md as it was last written, which shows if that has lost its end.
        self._reported = path / ".progress.md"

    def read_goal(self) -> AgentGoal | None:
        return _read(self.path / "goal.json", AgentGoal)

    def write_goal(self, goal: AgentGoal) -> None:
        _write(self.path / "goal.json", _encode(goal))

    def has(self, kind: type[Record]) -> bool:
        return (self.path / _FILES[kind.__name__]).exists()

    def read(self, kind: type[R]) -> R | None:
        """One of the larger records. A goal of an earlier release may not have it."""
        return _read(self.path / _FILES[kind.__name__], kind)

    def write(self, record: Record) -> None:
        _write(self.path / _FILES[type(record).__name__], _encode(record))

    def read_plan(self) -> str:
        return _read_text(self.path / "plan.md") or ""

    def write_plan(self, text: str) -> None:
        _write(self.path / "plan.md", text.encode())

    def read_reports(self) -> list[Report]:
        path = self.path / "progress.md"
        # In this order, since the copy is written second.
        written, text = _read_text(self._reported), _read_text(path)
        if written is not None and progress.is_cut(text or "", written):
            mend = f"Copy {self._reported.name} over it, or remove that copy to go on with less"
            raise Damaged(path, "it has lost some of what was reported", mend)
        try:
            reports = progress.parse(text or "")
        except ValueError as error:
            raise Damaged(path, error) from None
        if text is not None and not reports:
            raise Damaged(path, "it holds no report")
        return reports

    def append_report(self, report: Report) -> None:
        path = self.path / "progress.md"
        _write(path, progress.append(_read_text(path) or "", report).encode())
        self.copy_reports()

    def copy_reports(self) -> None:
        if data := _bytes(self.path / "progress.md"):
            _write(self._reported, data)

    def task_ids(self) -> list[str]:
        return sorted(_stems(self.tasks))

    def read_task(self, task_id: str) -> Task | None:
        path = self.tasks / f"{checked_id(task_id, 'a task id')}.json"
        task = _read(path, Task)
        if task is not None and task.id != task_id:
            raise Damaged(path, f"its id is {one_line(task.id, 60)!r}, not {task_id!r}")
        return task

    def read_tasks(self, task_ids: list[str] | None = None) -> TaskList:
        damaged: list[str] = []
        tasks = self.each_task(self.task_ids() if task_ids is None else task_ids, damaged)
        return TaskList([*tasks], damaged)

    def each_task(self, task_ids: Iterable[str], damaged: list[str]) -> Iterator[Task]:
        """Those that exist. What is wrong with one that cannot be read is added to `damaged`."""
        for task_id in task_ids:
            try:
                if task := self.read_task(task_id):
                    yield task
            except DogError as error:
                damaged.append(str(error))

    def write_task(self, task: Task) -> None:
        name, data = f"{checked_id(task.id, 'a task id')}.json", _encode(task)
        _write(self.tasks / name, data)
        _write(self._signalled / name, data, durable=False)

    def unsignalled(self, task_ids: set[str] | None = None) -> dict[str, bytes | None]:
        """The task files, among these or all, that others changed: their bytes, or None if gone."""
        names = _stems(self.tasks) | _stems(self._signalled)
        if task_ids is not None:
            names &= task_ids
        files = {name: _bytes(self.tasks / f"{name}.json") for name in sorted(names)}
        return {
            name: data
            for name, data in files.items()
            if data != _bytes(self._signalled / f"{name}.json")
        }

    def mark_signalled(self, files: dict[str, bytes | None]) -> None:
        for name, data in files.items():
            path = self._signalled / f"{name}.json"
            if data is None:
                path.unlink(missing_ok=True)
            else:
                _write(path, data, durable=False)


def task_id_of(file_name: str) -> str | None:
    """The id that a file in `tasks/` stands for. Drafts and editors' leavings stand for none."""
    is_task = file_name.endswith(".json") and not file_name.startswith(".")
    return file_name.removesuffix(".json") if is_task else None


def _stems(folder: Path) -> set[str]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a Path each is slow)
    return {task_id for name in names if (task_id := task_id_of(name))}


def _bytes(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


class Storage:
    """A project's `.xdog/`."""

    def __init__(self, project: Path) -> None:
        self.path = project / ".xdog"
        self._format = found = (_read_text(self.path / "format") or FORMAT).strip()
        if found not in (FORMAT, _EARLIER_FORMAT):
            raise DogError(
                f"{self.path} has format {one_line(found, 20)}, and this pytest-dog reads format "
                f"{FORMAT}. Upgrade pytest-dog, or move the folder away."
            )

    def folder(self, goal_id: str) -> GoalFolder:
        return GoalFolder(self.path / "goals" / checked_id(goal_id, "a goal id"))

    def owners(self) -> list[str]:
        return sorted(_stems(self.path / "owners"))

    def read_registry(self, owner: str) -> Registry:
        return _read(self._owned("owners", owner, "json"), Registry) or Registry()

    def write_registry(self, owner: str, registry: Registry) -> None:
        _write(self._owned("owners", owner, "json"), _encode(registry))

    def prepare(self) -> None:
        if not (self.path / "format").exists():
            _write(self.path / ".gitignore", b"*\n")
            _write(self.path / "format", f"{FORMAT}\n".encode())

    @contextmanager
    def lock(self, owner: str) -> Iterator[None]:
        """Keep every other writer out of this owner's records."""
        busy = DogError(
            f"Another process has held the records of {owner!r} for {LOCK_SECONDS} s. "
            "End it if it is stuck, and try again."
        )
        with _held(self._owned("locks", owner, "write"), LOCK_SECONDS, busy):
            if self._format != FORMAT:
                self._upgrade()
            yield

    def _upgrade(self) -> None:
        """An older release then asks to be upgraded, and does not call new fields damage."""
        for path in self.path.glob("goals/*"):
            GoalFolder(path).copy_reports()
        _write(self.path / "format", f"{FORMAT}\n".encode())
        self._format = FORMAT

    @contextmanager
    def lease(self, owner: str, job: Literal["drive", "watch"], seconds: float) -> Iterator[None]:
        """Be the only process with this job. The system frees the lease when its holder dies."""
        busy = Leased(
            f"Another `dog goal {job}` is running for {owner!r}. Stop it, or use another --owner."
        )
        with _held(self._owned("locks", owner, job), seconds, busy):
            yield

    def _owned(self, folder: str, owner: str, suffix: str) -> Path:
        return self.path / folder / f"{checked_id(owner, 'an owner')}.{suffix}"


@contextmanager
def _held(path: Path, seconds: float, busy: DogError) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and readers need no lock.

    lock = FileLock(path, timeout=seconds)
    with _writing(path):
        try:
            lock.acquire()
        except Timeout:
            raise busy from None
    try:
        yield
    finally:
        lock.release()
