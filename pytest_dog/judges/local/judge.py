"""A model on this machine as a judge."""

import asyncio
from contextlib import suppress

from filelock import AsyncFileLock
from msgspec.structs import replace

from pytest_dog.config.judges import Judge
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Verdict
from pytest_dog.judges.api.judge import ApiJudge
from pytest_dog.judges.backend import Resources
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.local import entrance
from pytest_dog.judges.local.held import HeldJudge
from pytest_dog.judges.local.server import KEY, LocalServer
from pytest_dog.judges.prompt import REPLY_IN_JSON, RULES
from pytest_dog.verifiers.question import Meter

_REPORT_SECONDS = 0.5


class LocalJudge:
    """A Backend that starts or joins a llama-server, tests its model, and then asks it."""

    def __init__(self, judge: Judge, resources: Resources) -> None:
        self._judge = judge
        self._resources = resources
        keyless = resources.judges.without_keys(resources.environ)
        self._server = LocalServer(judge, keyless, resources.folder)
        self._doing = f"loading {judge.label}"
        self._starting = asyncio.create_task(self._start())

    async def judge(self, judgment: Judgment) -> Verdict:
        if not self._starting.done():
            await self._wait_for_start(judgment.meter)
        api = self._starting.result()
        try:
            return await api.judge(judgment)
        except DogError:
            self._server.check_alive()
            raise

    async def close(self) -> None:
        self._starting.cancel()
        with suppress(asyncio.CancelledError, Exception):  # Its goals have reported any error.
            await (await self._starting).close()
        await self._server.close()

    async def _wait_for_start(self, meter: Meter) -> None:
        with meter.idle():
            while not self._starting.done():
                meter.report(self._doing)
                await asyncio.wait([self._starting], timeout=_REPORT_SECONDS)
        meter.report(None)

    async def _start(self) -> ApiJudge:
        address = await self._server.start()
        settings = replace(
            self._judge.settings,
            base_url=address.url,
            api_key_env=KEY,
            context_window=address.context or self._judge.settings.context_window,
        )
        judge = replace(self._judge, settings=settings)
        resources = replace(self._resources, environ={KEY: address.key})
        if settings.entrance_test and (mistake := await self._entrance_mistake(judge, resources)):
            raise DogError(
                f"The judge {judge.label} failed its entrance test, so its verdicts are not "
                f"believed: {mistake}. Choose a stronger model."
            )
        return HeldJudge(judge, resources)

    async def _entrance_mistake(self, judge: Judge, resources: Resources) -> str:
        """Its first mistake, or "". One process asks, and the result is kept."""
        cache = Cache(resources.folder.parent)
        key = digest_of(
            "entrance", judge.identity, judge.setup, RULES, REPLY_IN_JSON, entrance.TWINS
        )
        self._doing = f"testing {judge.label}"
        async with AsyncFileLock(self._server.folder / "entrance.lock", run_in_executor=False):
            if (mistake := cache.get(key, str)) is None:
                cache.put(key, mistake := await self._sit_test(judge, resources, cache))
        return mistake

    async def _sit_test(self, judge: Judge, resources: Resources, cache: Cache) -> str:
        # Its likeliest answers, so that the result does not depend on luck.
        settings = replace(judge.settings, body=judge.settings.body | {"temperature": 0})
        api, cases = HeldJudge(replace(judge, settings=settings), resources), [*entrance.cases()]
        try:
            for number, case in enumerate(cases, 1):
                self._doing = f"testing {judge.label}, text {number} of {len(cases)}"
                given = (await api.judge(case.judgment(judge.label, cache))).verdict
                if given != case.expected:
                    return case.mistake(given)
        except DogError as error:  # It is not kept, since it may not be the model's fault.
            self._server.check_alive()
            raise DogError(
                f"The judge {judge.label} could not finish its entrance test. Choose a stronger "
                f"model, unless the cause is another:\n{error}"
            ) from None
        finally:
            await api.close()
        return ""
