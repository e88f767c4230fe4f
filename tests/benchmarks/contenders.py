"""How each tool is installed, given a workload, and run. Every run is checked."""

import json
import shutil

import environments
from environments import clean_environ, programs
from measuring import Invalid, measure
from workloads import AT_ONCE, RUBRICS, write_pages

MODEL = "scripted"
#: The libraries limit the pages in flight, and judge all of a page's rubrics together.
PAGES_AT_ONCE = AT_ONCE // len(RUBRICS)


class Contender:
    """One tool with one workload, in a folder of its own."""

    name: str
    #: What was done in its favour, for the report.
    tuning = ""
    has_cache = True
    variables = {}  # noqa: RUF012

    def __init__(self, folder, workload, judge):
        self.folder = folder / f"{self.name}-{workload.goals}"
        self.workload = workload
        self.judge = judge
        self.environ = clean_environ(
            folder / f"home-{self.name}-{workload.goals}", **self.variables
        )
        write_pages(self.folder, workload.pages)
        (self.folder / "pytest.ini").touch()
        self.write()

    @classmethod
    def version(cls):
        return environments.version(cls.name, cls.name)

    def cold(self, *, prefixes=False):
        """Its cost, and what the judge saw. A peer is spared the writing of its cache."""
        return self.checked(self.workload.goals, self.workload.delay, False, prefixes)

    def fill_cache(self):
        self.checked(self.workload.goals, 0, True)

    def unchanged(self):
        return self.checked(0, 0, True)[0]

    def checked(self, requests, delay, cached, prefixes=False):
        self.judge.reset(delay, prefixes=prefixes)
        cost = measure(self.command(cached), self.folder, self.environ, prints=self.success())
        traffic = self.judge.traffic()
        if traffic.requests != requests or traffic.most_at_once > AT_ONCE:
            raise Invalid(
                f"{self.name} was to make {requests} requests, {AT_ONCE} at once: {traffic}"
            )
        if requests and delay and traffic.most_at_once < min(requests, AT_ONCE):
            raise Invalid(f"{self.name} did not fill its {AT_ONCE} slots: {traffic}")
        return cost, traffic


class Dog(Contender):
    name = "pytest-dog"
    tuning = (
        "installed from a wheel; default settings; a cold run starts with no store and writes one"
    )
    options = ()
    install = staticmethod(environments.install_dog)

    def write(self):
        self.environ |= {"DOG_MODEL": MODEL, "OPENAI_BASE_URL": self.judge.url}
        self.environ["DOG_MAX_REQUESTS"] = str(max(self.workload.goals, 5000))
        rubrics = "".join(f"  {name}: {rubric}\n" for name, rubric in RUBRICS.items())
        (self.folder / "pages.dog.yaml").write_text(f"each: pages/*.md\nall:\n{rubrics}")

    def cold(self, *, prefixes=False):
        shutil.rmtree(self.folder / ".dog", ignore_errors=True)
        return super().cold(prefixes=prefixes)

    def fill_cache(self):
        if not (self.folder / ".dog").exists():
            super().fill_cache()

    def command(self, cached):
        return [programs(self.name) / "pytest", "-q", *self.options, "pages.dog.yaml"]

    def success(self):
        return f"\n{self.workload.goals + self.workload.pages + 1} passed in"


class BarePytest(Contender):
    name = "pytest"
    tuning = "no plugin; one empty test for each rubric and page"
    install = staticmethod(environments.install_bare_pytest)

    def write(self):
        (self.folder / "test_bare.py").write_text(
            f"import pytest\n\n@pytest.mark.parametrize('n', range({self.workload.goals}))\n"
            "def test_nothing(n):\n    pass\n"
        )

    def cold(self, *, prefixes=False):
        return self.checked(0, 0, False)

    fill_cache = cold

    def command(self, cached):
        return [programs(self.name) / "pytest", "-q", "test_bare.py"]

    def success(self):
        return f"\n{self.workload.goals} passed in"


class Promptfoo(Contender):
    name = "promptfoo"
    release = "0.126.0"
    tuning = (
        "`llm-rubric` on the `echo` provider; 8 assertions at once; started by node, not npx; "
        "no adaptive scheduler, results database, table, progress bar or log files; "
        "run until its cache is full"
    )
    variables = {  # noqa: RUF012
        "PROMPTFOO_ASSERTIONS_MAX_CONCURRENCY": str(len(RUBRICS)),
        **{
            f"PROMPTFOO_DISABLE_{what}": "1"
            for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
        },
        # Its pool of connections, which -j sizes, still keeps it to the limit.
        "PROMPTFOO_DISABLE_ADAPTIVE_SCHEDULER": "1",
        **{f"PROMPTFOO_DISABLE_{what}_LOG": "1" for what in ("DEBUG", "ERROR")},
    }

    @classmethod
    def install(cls):
        environments.install_npm(cls.name, f"promptfoo@{cls.release}")

    @classmethod
    def version(cls):
        return f"{cls.release} on Node {environments.node_version()}"

    def write(self):
        judge = {"apiBaseUrl": self.judge.url, "apiKey": "none"}
        config = {
            "prompts": ["{{page}}"],
            "providers": ["echo"],
            "defaultTest": {
                "options": {"provider": {"id": f"openai:chat:{MODEL}", "config": judge}},
                "assert": [{"type": "llm-rubric", "value": each} for each in RUBRICS.values()],
            },
            "tests": [
                {"vars": {"page": f"file://pages/{path.name}"}}
                for path in sorted(self.folder.glob("pages/*"))
            ],
        }
        (self.folder / "promptfooconfig.json").write_text(json.dumps(config))

    def fill_cache(self):
        """Its cache file loses what arrives while it is being written, so one run may not do."""
        super().fill_cache()
        for _ in range(10):
            self.judge.reset(0)
            measure(self.command(True), self.folder, self.environ, prints=self.success())
            if not self.judge.traffic().requests:
                break

    def command(self, cached):
        script = programs(self.name).parent / "node_modules/.bin/promptfoo"
        quiet = ["--no-write", "--no-table", "--no-progress-bar", "--no-share"]
        cache = [] if cached else ["--no-cache"]
        return [environments.node(), script, "eval", "-j", str(AT_ONCE), *quiet, *cache]

    def success(self):
        return f" {self.workload.pages:,} passed"


class _Library(Contender):
    """A peer that is called from a script in rivals/, which is quicker than through pytest."""

    requirements: tuple[str, ...]

    @classmethod
    def install(cls):
        environments.install_python(cls.name, *cls.requirements)

    def write(self):
        job = {"model": MODEL, "url": self.judge.url, "pages_at_once": PAGES_AT_ONCE}
        (self.folder / "job.json").write_text(json.dumps({**job, "rubrics": RUBRICS}))

    def command(self, cached):
        script = (
            environments.ROOT / f"tests/benchmarks/rivals/with_{self.name.replace('-', '_')}.py"
        )
        return [programs(self.name) / "python", script, *(["--cache"] if cached else [])]

    def success(self):
        return f"\n{self.workload.goals} passed\n"


class DeepEval(_Library):
    name = "deepeval"
    requirements = ("deepeval==4.3.1",)
    tuning = (
        "`evaluate()` without pytest; `GEval` with `evaluation_steps`; one client for all "
        "requests; no progress or results shown"
    )
    variables = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_DISABLE_DOTENV": "1"}  # noqa: RUF012


class PydanticEvals(_Library):
    name = "pydantic-evals"
    requirements = ("pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0")
    has_cache = False
    tuning = (
        "`LLMJudge` without pytest, Logfire, progress or a printed report. It has no cache, so "
        "for the unchanged rows the benchmark adds one: a JSON file, with openai imported only on "
        "a miss. Those figures have rows of their own, and are not the targets' best peer"
    )


PEERS = (Promptfoo, DeepEval, PydanticEvals)
