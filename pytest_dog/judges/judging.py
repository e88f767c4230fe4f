"""One judgment: the loop in which a judge uses its tools, answers and repairs its answer."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.core.verdict import Turn, Verdict, now
from pytest_dog.formats.document import Picture
from pytest_dog.judges.answers import answer_in, judges_answer
from pytest_dog.judges.conversation import Call, Conversation
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.judges.tools_schema import SUBMIT, TOOLS
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object
from pytest_dog.verifiers.threads import in_thread

REPAIRS = 2
_MOST_ROUNDS = 64
_USE_EACH = "Judge the object's files or parts with 'each', or choose a stronger judge."
_SHOW_IT = "Choose a stronger judge, or raise its inline_limit so that it is shown the context."


class Unread(InvalidAnswer):
    """A verdict by a judge that has not read enough for it. `mend` is advice for the user."""

    def __init__(self, message: str, mend: str) -> None:
        super().__init__(message)
        self.mend = mend


def accept(answer: Mapping[str, Any], tracker: ReadTracker, *, sample: bool, by: str) -> Verdict:
    """The verdict in a judge's answer. Every kind of model judge's answer comes through here."""
    ruling, evidence = judges_answer(answer, tracker)
    share = tracker.share
    if ruling == "pass" and (share == 0 or (share < 1 and not sample)):
        raise Unread("A pass needs the object to be read, with the tools.", _USE_EACH)
    if ruling == "pass" and tracker.owes_a_lookup:
        raise Unread("A pass needs the context to be searched or read, with the tools.", _SHOW_IT)
    gaps = tuple(dict.fromkeys(tracker.gaps))
    return Verdict(ruling, evidence, by, now(), gaps=gaps, read=share, trace=tracker.trace)


async def converse(
    conversation: Conversation,
    tracker: ReadTracker,
    transcript: list[Turn],
    *,
    sample: bool,
    by: str,
) -> Verdict:
    """Answer the judge's tool calls, and send back bad answers, until it gives a verdict."""
    invalid, has_looked = 0, False
    for _ in range(_MOST_ROUNDS):
        reply = await conversation.reply()
        if reply.text.strip():
            transcript.append(Turn("judge", reply.text))
        transcript += (Turn("judge", f"{call.tool}({call.arguments})") for call in reply.calls)
        if any(call.tool in TOOLS.keys() - {SUBMIT} for call in reply.calls):
            await _use_tools(reply.calls, conversation, tracker, transcript)
            has_looked = True
            continue
        try:
            verdict = accept(answer_in(reply), tracker, sample=sample, by=by)
            # Even a fail would be a guess, as when a server ignores the tools.
            if verdict.read == 0 and not has_looked:
                raise Unread(
                    "None of the object has been read. Use the tools to read it.", _USE_EACH
                )
            return verdict
        except InvalidAnswer as problem:
            invalid += 1
            if invalid > REPAIRS:
                raise _gave_up(problem, by, reply.text) from None
            repair = f"That answer was not accepted. {problem} Give your whole verdict again."
        transcript.append(Turn("dog", repair))
        for call in reply.calls:
            conversation.answer(call, repair)
        if not reply.calls:
            conversation.say(repair)
    raise DogError(
        f"The judge {by} gave no verdict in {_MOST_ROUNDS} rounds. Judge smaller parts with 'each'."
    )


async def _use_tools(
    calls: tuple[Call, ...],
    conversation: Conversation,
    tracker: ReadTracker,
    transcript: list[Turn],
) -> None:
    pictures: list[Picture] = []
    for call in calls:
        try:
            if call.tool == SUBMIT:
                raise InvalidAnswer("Read the other results first, then call this alone.")
            arguments = parse_object(call.arguments.strip() or "{}")
            result, shown = await in_thread(partial(tracker.use, call.tool, arguments))
            pictures += shown
            told = counted(len(shown), "picture") if shown else counted(len(result), "character")
            transcript.append(Turn("dog", f"{call.tool} gave {told}."))
        except InvalidAnswer as problem:
            result = str(problem)
            transcript.append(Turn("dog", result))
        conversation.answer(call, result)
    if pictures:
        conversation.say("The pictures that you asked for:", pictures)


def _gave_up(problem: InvalidAnswer, by: str, text: str) -> DogError:
    if isinstance(problem, Unread):
        return DogError(f"The judge {by} answered without reading enough. {problem} {problem.mend}")
    last = f' Its last reply began: "{one_line(text, 120)}".' if text.strip() else ""
    return DogError(
        f"The judge {by} gave no usable answer in {REPAIRS + 1} tries. {problem}{last} Run again, "
        "or choose a stronger judge."
    )
