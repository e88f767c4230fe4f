"""Judges pages/ with pydantic-evals, as job.json says. It has no cache, so one is added here."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import LLMJudge

job = json.loads(Path("job.json").read_text())
kept = Path("cache.json")
cached = "--cache" in sys.argv
verdicts = json.loads(kept.read_text()) if cached and kept.exists() else {}


@cache
def model():
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIChatModel(job["model"], provider=OpenAIProvider(job["url"], api_key="none"))


class CachedJudge(LLMJudge):
    async def evaluate(self, ctx):
        key = hashlib.sha256(f"{self.rubric}\n{ctx.output}".encode()).hexdigest()
        if key not in verdicts:
            (answer,) = (await LLMJudge(self.rubric, model()).evaluate(ctx)).values()
            verdicts[key] = answer.value
        return verdicts[key]


async def read(path):
    return path.read_text()


report = Dataset(
    name="pages",
    cases=[Case(name=path.name, inputs=path) for path in sorted(Path("pages").iterdir())],
    evaluators=[
        CachedJudge(rubric) if cached else LLMJudge(rubric, model())
        for rubric in job["rubrics"].values()
    ],
).evaluate_sync(read, max_concurrency=job["pages_at_once"], progress=False)
if cached:
    kept.write_text(json.dumps(verdicts))
print(f"\n{sum(each.value for case in report.cases for each in case.assertions.values())} passed")
