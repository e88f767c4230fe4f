"""Judges pages/ with DeepEval, as job.json says."""

import json
import sys
from functools import cache
from pathlib import Path

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase, SingleTurnParams

job = json.loads(Path("job.json").read_text())
cached = "--cache" in sys.argv
model = OpenAIModel(model=job["model"], base_url=job["url"], api_key="none")
# Left alone, it makes a new client, and so a new TLS context, for every request.
model.load_model = cache(model.load_model)
shown = [SingleTurnParams.ACTUAL_OUTPUT]
results = evaluate(
    [
        LLMTestCase(input=path.name, actual_output=path.read_text())
        for path in sorted(Path("pages").iterdir())
    ],
    [
        GEval(name, shown, evaluation_steps=[rubric], model=model)
        for name, rubric in job["rubrics"].items()
    ],
    async_config=AsyncConfig(max_concurrent=job["pages_at_once"]),
    cache_config=CacheConfig(write_cache=cached, use_cache=cached),
    display_config=DisplayConfig(
        show_indicator=False, print_results=False, inspect_after_run=False
    ),
).test_results
print(f"\n{sum(metric.success for result in results for metric in result.metrics_data)} passed")
