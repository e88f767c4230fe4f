"""A key goes to its own judge's host, and nowhere else."""

import pytest
from judge_server import Response, failure, reply, verdict
from staging import error_of, goal, judges

from pytest_dog.config.settings import Settings
from pytest_dog.core.errors import DogError
from pytest_dog.judges.api.endpoint import Endpoint
from pytest_dog.judges.registry import Judges

SECRETS = {
    "OPENAI_API_KEY": "sk-made-up-default",
    "OPENAI_ADMIN_KEY": "sk-made-up-admin",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: Bearer made-up-gateway",
    "OTHER_KEY": "made-up-other",
    "PROXY_KEY": "made-up-proxy",
}


@pytest.fixture(autouse=True)
def _secrets(monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-of-default")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-of-default")


def secrets_sent(server):
    (request,) = server.requests
    return {value for value in request.headers.values() if "made-up" in value or "-of-" in value}


def test_each_judge_gets_only_its_own_key(project, judge, make_server):
    keyed, keyless, borrowing = make_server(), make_server(), make_server()
    own = {"api_key_env": "OTHER_KEY", "headers_env": {"X-Proxy": "PROXY_KEY"}}
    judges(
        project,
        keyed={"model": "a", "base_url": keyed.url, **own},
        keyless={"model": "b", "base_url": keyless.url},
        borrowing={"model": "c", "base_url": borrowing.url, "api_key_env": "OPENAI_API_KEY"},
    )
    for name in ("default", "keyed", "keyless", "borrowing"):
        goal(project, name=f"{name}.dog.yaml", judge=name)
    assert project.run().code == 0
    assert secrets_sent(judge) == {
        "Bearer sk-made-up-default",
        "Bearer made-up-gateway",
        "org-of-default",
        "project-of-default",
    }
    assert secrets_sent(keyed) == {"Bearer made-up-other", "made-up-proxy"}
    assert secrets_sent(borrowing) == {"Bearer sk-made-up-default"}
    assert secrets_sent(keyless) == set()
    assert "authorization" not in keyless.requests[0].headers


def test_a_redirect_is_not_followed(project, judge, make_server):
    elsewhere = make_server()
    goal(project)
    judge.script(Response({}, 307, {"Location": f"{elsewhere.url}/chat/completions"}))
    assert "307" in error_of(project.run())
    assert not elsewhere.requests


def test_no_key_is_in_any_file_report_log_or_traceback(either, judge, monkeypatch):
    def repeat_the_keys(request):
        echo = " ".join(value for value in request.headers.values() if "made-up" in value)
        return {
            "summary": verdict("fail", echo),
            "prose": reply(echo),
            "refusal": reply(refusal=echo),
            "request": failure(400, echo),
            "within": Response({"error": {"code": 400, "message": echo}}),
            "page": Response(f"<p>{echo}</p>".encode(), 400, {"Content-Type": "text/html"}),
        }.get(request.instruction, failure(401, echo))

    judge.respond = repeat_the_keys
    judges(
        either,
        default={"headers_env": {"X-Proxy": "PROXY_KEY"}},
        unused={"model": "m", "base_url": judge.url, "api_key_env": "OTHER_KEY"},
    )
    either.code(
        "dog_scripts/environment.py",
        """
        import json, os
        print(json.dumps({"verdict": "fail", "evidence": dict(os.environ)}))
        """,
    )
    either.graph(
        """
        target: a.md
        all: {a: summary, b: prose, c: refusal, d: request, e: within, f: page,
              g: {script: environment}}
        """
    )
    either.write("test_it.py", "def test_it(dog):\n    assert dog.judge('wrong', text='Hi')\n")
    logs = ["--log-level=DEBUG", "--log-cli-level=DEBUG", "--log-file=run.log", "--debug=debug.log"]
    reports = ["--junitxml=junit.xml", "--dog-record", "-vv", "--showlocals", "--full-trace"]
    reports += ["--dog-html=report.html", "--dog-sarif=report.sarif"]
    result = either.run(*logs, *reports, subprocess=True)

    assert "[key]" in result.goals["a"]["reason"]
    assert "401, " in result.output
    assert "PATH" in result.goals["g"]["evidence"]["data"]
    assert "made-up" not in result.output + str(result.report)
    files = [path for path in either.path.rglob("*") if path.is_file()]
    assert {"g.dog.lock", "junit.xml", "run.log", "report.html"} <= {path.name for path in files}
    assert [path for path in files if b"made-up" in path.read_bytes()] == []


def test_a_placeholder_for_a_key_spoils_no_quote(project, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    project.write("a.md", "It can do anything.")
    goal(project, "avoid anything")
    assert project.run().goals["root"]["evidence"]["findings"][0]["quote"] == "anything"


def test_a_missing_key_is_named_and_nothing_is_sent(project, judge):
    goal(project)
    judges(project, default={"headers_env": {"api-key": "UNSET_KEY"}})
    assert "Set UNSET_KEY" in error_of(project.run())
    assert not judge.requests


def test_only_a_server_on_this_machine_may_have_no_key():
    """Making an endpoint contacts nothing."""
    hosted = Judges(Settings(model="m"), {}, {}).get(None)
    with pytest.raises(DogError, match="Set OPENAI_API_KEY"):
        Endpoint(hosted, {})


def test_a_key_that_cannot_be_sent_is_not_shown(project, judge, monkeypatch):
    goal(project)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up\nkey")
    result = project.run()
    assert "OPENAI_API_KEY holds a character" in error_of(result)
    assert "made-up" not in result.output


def test_a_header_that_cannot_be_sent_is_named(project, judge):
    goal(project)
    judges(project, default={"headers": {"X-Title": "Café docs"}})
    assert "header X-Title" in error_of(project.run())


@pytest.mark.parametrize(
    "table",
    [
        {"api_key_env": "sk-made-up"},
        {"api_key": "sk-made-up"},
        {"headers": {"Authorization": "Bearer made-up"}},
        {"headers": {"X-Note": "made-up\n"}},
        {"headers_env": {"X-Proxy": "made-up"}},
        {"base_url": "http://me:made-up@127.0.0.1:{port}/v1"},
        {"base_url": "http://127.0.0.1:{port}/v1?key=made-up"},
    ],
    ids=lambda table: next(iter(table)),
)
def test_a_key_in_the_settings_is_refused_and_not_repeated(project, judge, table):
    if "base_url" in table:
        table = {"base_url": table["base_url"].format(port=judge.server_port)}
    goal(project)
    judges(project, default=table)
    result = project.run()
    assert (result.code, judge.requests) == (2, [])
    assert "made-up" not in result.output
