"""[judges.NAME] tables."""

import pytest
from staging import goal, judges

from pytest_dog.config.judges import JudgeSettings
from pytest_dog.config.settings import Settings
from pytest_dog.judges.registry import Judges

WRONG = {
    "needs 'model', 'gguf', 'command' or 'panel'": {"tools": False},
    "has 'panel', so 'model' does not apply": {"model": "m", "panel": ["default"]},
    "has 'model', so 'allow' does not apply": {"model": "m", "allow": ["read"]},
    "has 'command', so 'gguf' does not apply": {"command": ["agent"], "gguf": "m.gguf"},
    "call on each other: j -> j": {"model": "m", "escalate": "j"},
    "Did you mean 'default'?": {"panel": ["defualt"]},
    "'exec'": {"command": ["agent"], "allow": ["exec"]},
    "loopback only": {"gguf": "m.gguf", "server_args": ["--host", "localhost"]},
    "hf://OWNER/REPOSITORY/FILE": {"gguf": "hf://owner/repository"},
    "must be like https://HOST/v1": {"model": "m", "base_url": "localhost/v1"},
    "prices.input": {"model": "m", "prices": {"input": -1, "output": 1}},
}


@pytest.mark.parametrize("words", WRONG)
def test_a_wrong_table_is_refused_before_anything_is_spent(project, judge, words):
    goal(project)
    judges(project, j=WRONG[words])
    result = project.run()
    assert (result.code, judge.requests) == (2, [])
    assert words in result.output
    assert "Traceback" not in result.output


def test_prices_must_be_in_one_currency(project, judge):
    goal(project)
    dollars = {"input": 1, "output": 1}
    euros = dollars | {"currency": "EUR"}
    judges(project, default={"prices": dollars}, j={"model": "m", "prices": euros})
    assert "in EUR and USD" in project.run().output


def test_a_goals_own_judge_outranks_the_flag(project, judge):
    judges(project, a={"model": "a"}, b={"model": "b"})
    project.graph("{target: a.md, all: {x: One., y: {instruction: Two., judge: b}}}")
    result = project.run("--dog-judge=a")
    assert (result.goals["x"]["by"], result.goals["y"]["by"]) == ("a", "b")


def test_a_model_that_is_named_replaces_a_default_agent(project, judge):
    goal(project)
    judges(project, default={"command": ["no-such-agent"]})
    assert project.run("--dog-model=other").code == 0
    assert judge.requests[0].body["model"] == "other"


def test_a_table_named_local_may_be_any_judge(project, make_server):
    goal(project)
    judges(project, local={"model": "mine", "base_url": make_server().url})
    assert project.run("--dog-judge=local").goals["root"]["by"] == "mine"


def described(**tables):
    return Judges(Settings(judges=tables), {}, {})


def test_identities_are_those_that_people_consented_to_with_0_2_0():
    known = described(
        a=JudgeSettings("m", context_window=128_000),
        b=JudgeSettings("m", base_url="https://api.anthropic.com/v1/", api_key_env="K"),
        c=JudgeSettings(command=("agent",), escalate="a"),
        p=JudgeSettings(panel=("a", "c")),
    )
    assert [known.get(name).identity for name in known.names] == [
        "model m at https://api.openai.com/v1 #6351c6d39063cdb7",
        "model m at https://api.anthropic.com/v1 #1d585c680556d15b",
        "agent agent #931ebb2c2c9a7f48",
        "panel panel(m, agent) #7af858024d95109f",
        "local Qwen3-4B-Instruct-2507-Q4_K_M #3913438ab53020bd",
    ]


def test_another_context_window_is_another_judge():
    known = described(a=JudgeSettings("m"), b=JudgeSettings("m", context_window=8000))
    assert known.get("a").identity != known.get("b").identity


@pytest.mark.parametrize(
    ("table", "tokens"),
    [
        ({"model": "m"}, 128_000),
        ({"gguf": "m.gguf"}, 24_576),
        ({"gguf": "m.gguf", "context_window": 128_000}, 128_000),
        ({"gguf": "m.gguf", "server_args": ("-c", "8192"), "concurrency": 2}, 4096),
    ],
)
def test_the_context_window(table, tokens):
    assert described(j=JudgeSettings(**table)).get("j").settings.context_window == tokens


def test_headers_and_the_middle_of_a_model_belong_to_a_judges_setup(tmp_path):
    def setups():
        known = described(
            plain=JudgeSettings("m"),
            routed=JudgeSettings("m", headers={"X-Model": "other"}),
            own=JudgeSettings(gguf=str(tmp_path / "m.gguf")),
            board=JudgeSettings(panel=("plain", "own")),
        )
        return [known.get(name).setup for name in ("plain", "routed", "own", "board")]

    (tmp_path / "m.gguf").write_bytes(weights := bytearray(4 * 2**20))
    before = setups()
    weights[2**21 : 2**21 + 4096] = b"x" * 4096
    (tmp_path / "m.gguf").write_bytes(weights)
    assert [each == old for each, old in zip(setups(), before, strict=True)] == [1, 1, 0, 0]
    assert before[0] == "" != before[1]
