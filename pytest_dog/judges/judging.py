"""One judgment: the loop in which a judge uses its tools, answers and repairs its answer."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pytest_dog.capture.view import View
from pytest_dog.config.judges import JudgeSettings
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.core.verdict import Turn, Verdict, now
from pytest_dog.formats.document import Picture
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.answers import answer_in, judges_answer
from pytest_dog.judges.conversation import Call, Conversation, Message
from pytest_dog.judges.prompt import Brief, Tools, write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.judges.tools_schema import SUBMIT, TOOLS
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.threads import in_thread

REPAIRS = 2
_MOST_ROUNDS = 64
_NONE_READ = "None of the object has been read. Use the tools to read it."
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


class Judgment:
    """One question, put once to one judge. It knows of no other judgment."""

    def __init__(self, by: str, question: Question, view: View, meter: Meter) -> None:
        assert isinstance(question.verifier, Agentic)
        self.question = question
        self.meter = meter
        self.tracker = ReadTracker(view)
        self._by = by
        self._verifier = question.verifier

    def begin(self, ending: str, settings: JudgeSettings | None, tools: Tools) -> Brief:
        """Its first request, for a judge that has seen nothing. Without settings all is shown."""
        self.tracker = ReadTracker(self.tracker.view)
        supplement = self.question.supplement
        return write_brief(self.tracker, self._verifier, supplement, ending, settings, tools)

    def accept(self, answer: Mapping[str, Any]) -> Verdict:
        return accept(answer, self.tracker, sample=self._verifier.sample, by=self._by)

    async def converse(self, conversation: Conversation) -> Verdict:
        """Answer the judge's tool calls, and send back bad answers, until it gives a verdict."""
        invalid, has_looked, transcript, message = 0, False, self.meter.transcript, Message()
        for _ in range(_MOST_ROUNDS):
            reply = await conversation(message)
            if reply.text.strip():
                transcript.append(Turn("judge", reply.text))
            transcript += (Turn("judge", f"{call.tool}({call.arguments})") for call in reply.calls)
            if any(call.tool in TOOLS.keys() - {SUBMIT} for call in reply.calls):
                message, has_looked = await self._use_tools(reply.calls), True
                continue
            try:
                verdict = self.accept(answer_in(reply, self.tracker))
                # Even a fail would be a guess, as when a server ignores the tools.
                if verdict.read == 0 and not has_looked:
                    raise Unread(_NONE_READ, _USE_EACH)
                return verdict
            except InvalidAnswer as problem:
                invalid += 1
                if invalid > REPAIRS:
                    raise _gave_up(problem, self._by, reply.text) from None
                message = self._repair(problem, reply.calls)
        raise DogError(
            f"The judge {self._by} gave no verdict in {_MOST_ROUNDS} rounds. Judge smaller parts "
            "with 'each'."
        )

    def _repair(self, why: InvalidAnswer, calls: Sequence[Call]) -> Message:
        repair = f"That answer was not accepted. {why} Give your whole verdict again."
        self.meter.transcript.append(Turn("dog", repair))
        return Message([(call, repair) for call in calls], "" if calls else repair)

    async def _use_tools(self, calls: Sequence[Call]) -> Message:
        results: list[tuple[Call, str]] = []
        pictures: list[Picture] = []
        for call in calls:
            try:
                if call.tool == SUBMIT:
                    raise InvalidAnswer("Read the other results first, then call this alone.")
                arguments = parse_object(call.arguments.strip() or "{}")
                result, shown = await in_thread(partial(self.tracker.use, call.tool, arguments))
                pictures += shown
                size = (len(shown), "picture") if shown else (len(result), "character")
                told = f"{call.tool} gave {counted(*size)}."
            except InvalidAnswer as problem:
                result = told = str(problem)
            self.meter.transcript.append(Turn("dog", told))
            results.append((call, result))
        return Message(results, "The pictures that you asked for:" if pictures else "", pictures)


def _gave_up(problem: InvalidAnswer, by: str, text: str) -> DogError:
    if isinstance(problem, Unread):
        return DogError(f"The judge {by} answered without reading enough. {problem} {problem.mend}")
    last = f' Its last reply began: "{one_line(text, 120)}".' if text.strip() else ""
    return DogError(
        f"The judge {by} gave no usable answer in {REPAIRS + 1} tries. {problem}{last} Run again, "
        "or choose a stronger judge."
    )
