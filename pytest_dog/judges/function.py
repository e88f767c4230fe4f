"""A plugin's Python function as a judge."""

import inspect
from collections.abc import Mapping
from functools import partial

from pytest_dog.config.judges import Judge
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Usage, Verdict
from pytest_dog.judges.backend import Resources
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.prompt import REPLY_IN_JSON
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.threads import in_thread


class FunctionJudge:
    """A Backend that calls the function once, with all of the object, and repairs no answer."""

    def __init__(self, judge: Judge, resources: Resources) -> None:
        self._label = judge.label
        self._function = resources.judges.functions[judge.name]

    async def judge(self, judgment: Judgment) -> Verdict:
        brief = judgment.begin(REPLY_IN_JSON, None, "none")
        await judgment.meter.permit()
        judgment.meter.usage += Usage(requests=1)
        answer = await in_thread(partial(self._function.call, brief))
        if inspect.isawaitable(answer):
            answer = await answer
        self._function.check_unchanged()
        try:
            if not isinstance(answer, Mapping):
                raise InvalidAnswer("It is not a mapping.")
            return judgment.accept(answer)
        except InvalidAnswer as problem:
            raise DogError(f"The judge {self._label} gave no usable answer. {problem}") from None

    async def close(self) -> None:
        pass
