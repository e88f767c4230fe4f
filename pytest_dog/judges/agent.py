"""A coding agent as a judge: a fresh session for each judgment, in a private copy of the object."""

import os
from contextlib import AsyncExitStack, closing
from pathlib import Path

from pytest_dog.config.judges import Judge
from pytest_dog.core import acp
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Turn, Usage, Verdict
from pytest_dog.judges.api.keys import read_key, redacted
from pytest_dog.judges.backend import Resources
from pytest_dog.judges.conversation import Message, Reply, cut_off
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.prompt import REPLY_IN_JSON, Brief
from pytest_dog.verifiers.processes import reaper
from pytest_dog.verifiers.subject import Subject
from pytest_dog.verifiers.threads import in_thread

# These would lead the agent's git, or its `dog`, back to the real project.
_OF_THE_PROJECT = ("GIT_", "DOG_")
# Short enough that a run which is stopped can end its agents before it exits.
_GRACE_SECONDS = 0.4


class AgentJudge:
    """A Backend that starts an agent for each judgment, with no judge's key but its own."""

    def __init__(self, judge: Judge, resources: Resources) -> None:
        self._judge = judge
        self._documents = resources.documents
        keyless = resources.judges.without_keys(resources.environ)
        self._environ = {k: v for k, v in keyless.items() if not k.startswith(_OF_THE_PROJECT)}
        self._key = read_key(judge.settings.api_key_env, resources.environ)
        if variable := judge.settings.api_key_env:
            if not self._key:
                raise DogError(f"The judge {judge.label} needs a key. Set {variable}.")
            self._environ[variable] = self._key
        #: Why it is not started again.
        self._stopped: str | None = None

    async def judge(self, judgment: Judgment) -> Verdict:
        if self._stopped:
            raise DogError(self._stopped)
        question = judgment.question
        try:
            with closing(Subject(question.object, question.context, None, self._documents)) as copy:
                return await self._judge_copy(copy, judgment)
        except DogError as error:
            raise DogError(redacted(str(error), [self._key])) from None

    async def close(self) -> None:
        pass

    async def _judge_copy(self, subject: Subject, judgment: Judgment) -> Verdict:
        settings, folder = self._judge.settings, subject.scratch
        places = await in_thread(lambda: _places(subject))
        brief = judgment.begin(f"{places}\n\n{REPLY_IN_JSON}", settings, "own")
        agent = _Agent(self._judge, judgment, brief, folder, self._key)
        # It starts above the copy, so that it takes no judged file for settings of its own.
        environ = {**self._environ, "PWD": str(folder)}
        opening = acp.open_session(
            settings.command, folder, agent, env=environ, grace=_GRACE_SECONDS, wrapper=reaper()
        )
        async with AsyncExitStack() as stack:
            try:
                agent.session = await stack.enter_async_context(opening)
            except DogError as error:
                self._stopped = self._stopped or redacted(str(error), [self._key])
                raise DogError(self._stopped) from None
            return await judgment.converse(agent.reply)


def _places(subject: Subject) -> str:
    context = ", and of the context in context/" if subject.context else ""
    return (
        f"Your working folder has a private copy of the object at "
        f"{subject.path.relative_to(subject.scratch).as_posix()}{context}. You may read, build, "
        "run or render it there with your own tools; look nowhere else. If you are refused a tool "
        "that the instruction needs, say inconclusive. Quote only the object as it was given, "
        "never a command's output, and name its files as they are named below."
    )


class _Agent(acp.Listener):
    """The agent uses its own tools within a turn, so no call ever comes out."""

    session: acp.AgentSession

    def __init__(
        self, judge: Judge, judgment: Judgment, brief: Brief, folder: Path, key: str
    ) -> None:
        self._opening = Message((), str(brief), brief.pictures)
        self._who = f"The judge {judge.label}"
        self._allow = judge.settings.allow
        self._tracker, self._meter = judgment.tracker, judgment.meter
        self._folder = folder
        self._key = key

    async def reply(self, message: Message) -> Reply:
        message = message if message.text else self._opening
        pictures = [(each.label, each.media_type, each.data) for each in message.pictures]
        if pictures and not self.session.takes_pictures:
            raise DogError(f"{self._who} takes no pictures. Set its images = false.")
        await self._meter.permit()
        self._meter.usage += Usage(requests=1)
        turn = await self.session.prompt(message.text, pictures)
        if turn.stop_reason != "end_turn":
            raise cut_off(self._who, turn.stop_reason)
        return Reply(redacted(turn.reply, [self._key]), ())

    def called(self, title: str) -> None:
        # What its tools read cannot be seen from here, so any call counts as a look at the context.
        self._tracker.owes_a_lookup = False
        self._meter.transcript.append(Turn("judge", self._shown(title)))

    async def permit(self, request: acp.Permission) -> acp.PermissionChoice | None:
        """Permits a call of an allowed kind, once, unless it names a path outside the copy."""
        paths = (Path(os.path.realpath(self._folder / path)) for path in request.paths)
        inside = all(path.is_relative_to(self._folder) for path in paths)
        option = request.option("allow_once") if inside and request.kind in self._allow else None
        said = f"{'Allowed' if option else 'Refused'} ({request.kind}): {request.title}"
        self._meter.transcript.append(Turn("dog", self._shown(said)))
        return option

    def _shown(self, text: str) -> str:
        return one_line(redacted(text, [self._key]), 300)
