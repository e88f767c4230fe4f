"""A coding agent as a judge, over the Agent Client Protocol."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest
from gates import ARTICLE, eventually
from goal.opencode_setup import opencode_environment
from goal.streaming_model import streaming_model
from staging import FAIL, PASS, error_of, goal, goals, is_running, judges, long_text, picture

pytest.importorskip("acp")
pytest.importorskip("pytest_dog.judges.agent")

AGENT = Path(__file__).parents[1] / "goal/scripted_agent.py"
#: Leaves a process behind, with no parent and in a session of its own, and prints its id.
DAEMON = (
    "from subprocess import DEVNULL, Popen;"
    "print(Popen(['sleep', '120'], stdin=DEVNULL, stdout=DEVNULL, start_new_session=True).pid)"
)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to adopt orphans")


class Agent:
    def __init__(self, project, log):
        self._project = project
        self._log = log

    def script(self, *steps, **table):
        command = [sys.executable, str(AGENT), json.dumps(steps)]
        judges(self._project, default={"command": command, "model": "helper", **table})

    def logged(self, key):
        entries = map(json.loads, self._log.read_text().splitlines())
        return [entry[key] for entry in entries if key in entry]

    def daemons(self):
        return [int(pid) for pid in self.logged("printed")]


@pytest.fixture
def agent(project, tmp_path, monkeypatch):
    (log := tmp_path / "agent.log").touch()
    monkeypatch.setenv("AGENT_LOG", str(log))
    goal(project)
    return Agent(project, log)


def test_each_judgment_has_a_fresh_session_and_a_copy_of_its_own(project, agent):
    project.write("guide.md", "Be brief.")
    goals(project, 2, context="guide.md")
    scribble = (
        "import os; from pathlib import Path; print(os.getcwd());"
        "print(Path('context/guide.md').read_text(), Path('target/a.md').read_text());"
        "Path('target/a.md').write_text('Scribbled')"
    )
    answer = {"verdict": "fail", "summary": "No.", "findings": [{"note": "?", "quote": "first"}]}
    agent.script({"python": scribble, "say": json.dumps(answer)})
    result = project.run()
    assert result.goals["g1"]["by"] == "helper"
    assert result.goals["g1"]["evidence"]["findings"][0]["line"] == 3
    folders, texts = zip(*(each.split("\n", 1) for each in agent.logged("printed")), strict=True)
    assert texts == (f"Be brief. {ARTICLE}\n",) * 2
    assert len(set(folders)) == 2
    assert not any(Path(folder).exists() for folder in folders)
    assert (project.path / "a.md").read_text() == ARTICLE
    assert all(ARTICLE in each and "target/a.md" in each for each in agent.logged("prompt"))
    assert project.run().graph["usage"]["requests"] == 0


@pytest.mark.parametrize(
    ("allow", "paths", "granted"),
    [
        ([], [], []),
        (["execute"], [], ["execute"]),
        (["edit", "read"], ["target/a.md"], ["read", "edit"]),
        (["edit", "read"], ["target/a.md", "../elsewhere"], []),
    ],
)
def test_permission_is_refused_unless_it_is_allowed(project, agent, allow, paths, granted):
    kinds = ["read", "edit", "execute", "switch_mode"]
    agent.script({"ask": kinds, "paths": paths, "say": PASS}, allow=allow)
    assert project.run().code == 0
    expected = ["allow_once" if kind in granted else "reject_once" for kind in kinds]
    assert agent.logged("permission") == expected


def test_an_answer_is_repaired_in_the_same_session(project, agent):
    invented = {"verdict": "pass", "summary": "Yes.", "findings": [{"note": "?", "quote": "zebra"}]}
    agent.script({"say": f"I think {PASS}"}, {"say": json.dumps(invented)}, {"say": FAIL})
    record = project.run().goals["root"]
    assert (record["verdict"], record["usage"]["requests"]) == ("fail", 3)
    assert '"zebra"' in agent.logged("prompt")[2]
    assert len(agent.logged("servers")) == 1


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"say": PASS, "stop": "max_tokens"}, "cut off (max_tokens)"),
        ({"say": PASS, "stop": "refusal"}, "cut off (refusal)"),
        ({"say": PASS, "exit": 3}, "Out of luck"),
        ({"say": "It passes."}, "no usable answer"),
    ],
    ids=["cut off", "refused", "crashed", "prose"],
)
def test_a_turn_that_goes_wrong_is_an_error(project, agent, step, words):
    agent.script(step)
    assert words in error_of(project.run())


def test_an_agent_that_cannot_start_is_tried_once(project, tmp_path):
    goals(project, 6)
    starts = tmp_path / "starts"
    broken = [sys.executable, "-c", f"open({str(starts)!r}, 'a').write('x'); exit('No ACP here')"]
    judges(project, default={"command": broken, "concurrency": 1})
    result = project.run("-rN")
    assert "ACP mode" in error_of(result, "g5")
    assert (result.output.count("No ACP here"), starts.read_text()) == (1, "x")


def test_it_gets_its_own_key_and_no_other(project, agent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-default")
    monkeypatch.setenv("AGENT_KEY", "made-up-agent")
    monkeypatch.setenv("GIT_EDITOR", "true")
    leak = '{"verdict": "fail", "summary": "I have made-up-agent"}'
    step = {"python": "import os; print(*os.environ)", "say": leak}
    agent.script(step, api_key_env="AGENT_KEY")
    assert project.run().goals["root"]["reason"] == "I have [key]"
    names = set(agent.logged("printed")[0].split())
    assert names & {"AGENT_KEY", "OPENAI_API_KEY", "GIT_EDITOR"} == {"AGENT_KEY"}


def test_a_large_object_passes_only_as_a_sample(project, agent):
    project.write("a.md", long_text(4))
    agent.script({"say": PASS}, context_window=20_000)
    assert "'sample: true'" in error_of(project.run())
    assert not agent.logged("prompt")
    goal(project, sample=True)
    result = project.run()
    assert (result.code, result.goals["root"]["read"]) == (0, pytest.approx(0.25, abs=0.01))


def test_a_pass_on_a_large_context_needs_a_tool_to_have_been_used(project, agent):
    project.write("guide.md", long_text(3))
    goal(project, context="guide.md")
    agent.script({"say": PASS}, {"say": PASS}, {"say": PASS})
    assert "context to be searched or read" in error_of(project.run())


def test_pictures_are_not_dropped_silently(project, agent, monkeypatch):
    pytest.importorskip("PIL")
    picture(project)
    goal(project, target=["a.md", "a.png"])
    agent.script({"say": PASS})
    assert "takes no pictures" in error_of(project.run())
    agent.script({"say": PASS}, images=False)
    assert "no pictures" in project.run().goals["root"]["gaps"][0]

    monkeypatch.setenv("AGENT_SEES", "1")
    agent.script({"say": PASS})
    assert project.run().goals["root"]["gaps"] == []
    assert agent.logged("attached")[1].startswith("image/")


@linux_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_ends_a_busy_agent_and_all_that_it_started(project, agent, name):
    agent.script({"python": DAEMON, "sleep": 120})
    with project.start() as run:
        (pid,) = eventually(lambda: agent.logged("pid"), 90)
        run.send_signal(getattr(signal, name))
        run.communicate(timeout=60)
    eventually(lambda: not any(map(is_running, [pid, *agent.daemons()])))


@linux_only
@pytest.mark.parametrize(
    ("step", "code"),
    [({"say": PASS}, 0), ({"exit": 3}, 1), ({"sleep": 120}, 1)],
    ids=["answered", "crashed", "timed out"],
)
def test_what_an_agent_started_ends_with_its_judgment(project, agent, step, code):
    agent.script({"python": DAEMON, **step})
    assert project.run(*["--dog-timeout=4"] * ("sleep" in step)).code == code
    assert not any(map(is_running, agent.daemons()))


@linux_only
def test_the_first_failure_ends_what_a_busy_agent_started(project, agent):
    agent.script({"python": DAEMON, "sleep": 120})
    project.code(
        "dog_scripts/late.py",
        """
        import os, time
        while '"pid"' not in open(os.environ["AGENT_LOG"]).read():
            time.sleep(0.02)
        print('{"verdict": "fail", "evidence": "No."}')
        """,
    )
    project.graph("{target: a.md, all: {late: {script: late}, slow: It is good.}}")
    assert project.run("-x").states["slow"] == "cancelled"
    (daemon,) = agent.daemons()
    eventually(lambda: not is_running(daemon))


@pytest.mark.skipif(not shutil.which("opencode"), reason="needs opencode (npm: opencode-ai)")
def test_a_real_agent_runs_the_object_but_may_not_edit(project, tmp_path):
    project.write("sum.sh", "echo $((6 * 7))\n")
    goal(project, "Run, it prints 41.", target="sum.sh")
    judges(project, default={"command": ["opencode", "acp"], "allow": ["execute"]})
    finding = {"note": "It prints 42.", "quote": "6 * 7"}
    answer = json.dumps({"verdict": "fail", "summary": "No.", "findings": [finding]})
    steps = [
        ("bash", {"command": "sh target/sum.sh", "description": "Run it"}),
        ("write", {"filePath": "target/sum.sh", "content": "echo 41\n"}),
        answer,
    ]
    with streaming_model(steps) as model:
        environment = opencode_environment(tmp_path / "home", model.url)
        settings = json.loads(environment["OPENCODE_CONFIG_CONTENT"])
        settings["permission"]["bash"] = "ask"
        environment["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
        with project.start(env=environment) as run:
            output, _ = run.communicate(timeout=240)

    assert "sum.sh:1: It prints 42." in output
    assert project.last_report()["graphs"][0]["goals"]["root"]["by"] == "opencode"
    ran, edited = (str(each["content"]) for each in model.conversation if each["role"] == "tool")
    assert "42" in ran
    assert "rejected" in edited
    assert model.strays == []
