"""The life of a local judge's server. test_llama_server.py has the real one."""

import json
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from gates import eventually
from staging import error_of, goal, goals, is_running, judges, long_text

from pytest_dog.judges.local.entrance import TWINS

FAULTS = [twins.faulty.partition("\n")[0] for twins in TWINS]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs scripts that run as programs")


class Server:
    def __init__(self, project, notes):
        self._project = project
        self._notes = notes

    def script(self, **script):
        self._project.write("models/tiny.gguf", json.dumps({"finds": FAULTS} | script))

    def events(self, kind):
        lines = self._notes.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if kind in event]

    def is_running(self):
        (start,) = self.events("started")
        return is_running(start["pid"])


@pytest.fixture
def server(project, tmp_path, monkeypatch):
    program, notes = tmp_path / "llama-server", tmp_path / "notes"
    source = Path(__file__).with_name("fake_llama_server.py").read_text()
    program.write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)
    notes.touch()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("SERVER_NOTES", str(notes))
    monkeypatch.setenv("DOG_JUDGE", "local")
    goal(project)
    judges(project, local={"gguf": "models/tiny.gguf"})
    (server := Server(project, notes)).script()
    return server


@pytest.fixture
def hub(project, tmp_path, monkeypatch):
    """A Hugging Face hub on loopback that has one model, whatever its name."""
    pytest.importorskip("huggingface_hub")
    model = json.dumps({"finds": FAULTS}).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.server.paths.append(self.path)
            self.send_response(404 if "missing" in self.path else 200)
            for name, value in {"ETag": "e1", "X-Repo-Commit": "c" * 40}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(model)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(model)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.paths = []
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def test_one_server_starts_at_the_first_miss_and_ends_with_the_run(either, server):
    goals(either, 12)
    server.script(loading=0.5, thinking=0.1)
    result = either.run()
    assert (result.code, result.goals["g0"]["by"]) == (0, "tiny")
    eventually(lambda: not server.is_running())
    assert either.run().code == 0
    assert (len(server.events("started")), len(server.events("asked"))) == (1, 12)


def test_it_is_on_loopback_with_our_arguments_and_no_judges_key(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up")
    monkeypatch.setenv("LLAMA_ARG_CTX_SIZE", "512")
    judges(project, local={"gguf": "models/tiny.gguf", "server_args": ["--threads", "2"]})
    monkeypatch.chdir(project.path / "models")
    assert project.run("--rootdir=..", "../g.dog.yaml").code == 0
    (start,) = server.events("started")
    assert start["started"][-6:-1] == ["--threads", "2", "--host", "127.0.0.1", "--port"]
    assert not {"OPENAI_API_KEY", "LLAMA_ARG_CTX_SIZE"} & set(start["environ"])


@pytest.mark.parametrize(
    ("how", "busy", "workers"),
    [("SIGINT", "loading", "0"), ("SIGINT", "thinking", "2"), ("SIGKILL", "thinking", "0")],
)
def test_it_ends_with_a_run_that_is_stopped(project, server, how, busy, workers):
    server.script(**{busy: 600})
    with project.start("-n", workers, start_new_session=True) as run:
        eventually(lambda: server.events("started" if busy == "loading" else "asked"), 90)
        assert server.is_running()
        os.killpg(run.pid, getattr(signal, how))
        output, _ = run.communicate(timeout=60)
    eventually(lambda: not server.is_running())
    assert "Traceback" not in output


def test_two_runs_share_a_server_and_the_first_to_end_leaves_it(project, server):
    server.script(thinking=600)
    runs = []
    try:
        for asked in (1, 2):
            runs.append(project.start())
            eventually(lambda asked=asked: len(server.events("asked")) == asked, 90)
        runs[0].terminate()
        runs[0].wait(60)
        assert server.is_running()
    finally:
        for run in runs:
            run.terminate()
            run.communicate(timeout=60)
    eventually(lambda: not server.is_running())


def test_loading_does_not_count_against_a_verifiers_time(project, server):
    server.script(loading=3)
    assert project.run("--dog-timeout=2.5").code == 0


@pytest.mark.parametrize("script", [{"error": "out of memory"}, {"crash": True}], ids=str)
def test_a_server_that_ends_gives_one_error_with_its_log(project, server, script):
    goals(project, 5)
    server.script(**script)
    result = project.run("-rN")
    assert "llama-server ended" in error_of(result, "g4")
    assert result.output.count("out of memory") == len(server.events("started")) == 1


def test_a_model_is_tested_once(either, server):
    goals(either, 6)
    assert either.run().graph["usage"]["requests"] == 6
    assert either.run("--dog-rejudge").code == 0
    assert len(server.events("tested")) == 2 * len(TWINS)
    assert {event["tested"]["temperature"] for event in server.events("tested")} == {0}
    assert not [event for event in server.events("asked") if "temperature" in event["asked"]]


@pytest.mark.parametrize(
    ("finds", "mistake"),
    [
        ([], "it said pass for a text with a contradiction"),
        (FAULTS[:-1], "it said pass for a text with a leftover note"),
        ([""], "it said fail for a text without a contradiction"),
    ],
    ids=["passes all", "misses one", "fails all"],
)
def test_a_model_that_fails_its_test_is_not_believed(project, server, finds, mistake):
    goals(project, 3)
    server.script(finds=finds)
    result = project.run("-rN")
    assert f"{mistake}. Choose a stronger model." in error_of(result, "g2")
    assert result.output.count(mistake) == 2  # Once in full, and once in the last lines.
    tested = len(server.events("tested"))
    assert mistake in error_of(project.run(), "g0")
    assert (len(server.events("tested")), server.events("asked")) == (tested, [])

    server.script()
    assert project.run().code == 0


def test_a_model_that_gives_no_verdict_in_its_test_is_not_believed(project, server):
    server.script(says="It looks fine to me.")
    assert "could not finish its entrance test" in error_of(project.run())
    assert not server.events("asked")


def test_verdicts_of_an_untested_model_are_kept_apart(project, server):
    server.script(finds=[])
    judges(project, local={"gguf": "models/tiny.gguf", "entrance_test": False})
    assert (project.run().code, server.events("tested")) == (0, [])
    judges(project, local={"gguf": "models/tiny.gguf"})
    assert "entrance test" in error_of(project.run())


def test_the_server_holds_the_answer_to_a_verdict_or_a_call(project, server):
    project.run()
    project.write("big.md", long_text(3))
    goal(project, context="big.md")
    assert project.run().code == 0
    plain, looking, after = (event["asked"] for event in server.events("asked"))
    assert "verdict" in plain["response_format"]["json_schema"]["schema"]["required"]
    assert "submit_verdict" not in str(plain)
    forms = looking["response_format"]["json_schema"]["schema"]["anyOf"]
    assert {"const": "search"} in [form["properties"].get("tool") for form in forms]
    assert "tools" not in looking
    assert [message["role"] for message in after["messages"][2:]] == ["assistant", "user"]
    assert "Line 00007 is here." in after["messages"][-1]["content"]


def test_it_knows_its_own_context_window(project, server):
    project.write("a.md", "word " * 4000)
    server.script(n_ctx=2048)
    assert "context_window is 2,048" in error_of(project.run())
    assert not server.events("asked")


def test_it_can_be_calibrated(project, server):
    goal(project, controls={"fail": ["a.md"]})
    result = project.dog("calibrate", "g.dog.yaml", "--judge=local", "--json")
    assert json.loads(result.stdout)["judges"][0]["falsePasses"]["count"] == 2
    eventually(lambda: not server.is_running())


def test_other_weights_are_another_judge(project, server):
    project.run()
    server.script(other="weights")
    assert project.run().goals["root"]["changed"] == ["judge"]


def test_recorded_verdicts_need_neither_server_nor_model(project, server):
    project.run("--dog-record")
    (project.path / "models/tiny.gguf").unlink()
    assert project.run().goals["root"]["source"] == "lock"
    assert "There is no model at" in error_of(project.run("--dog-rejudge"))


def test_without_llama_server_it_says_what_to_install(project, server, monkeypatch):
    monkeypatch.setenv("PATH", str(project.path))
    assert "Install llama.cpp" in error_of(project.run())


def test_the_default_model_is_fetched_once(project, server, hub):
    judges(project)
    assert project.run().goals["root"]["by"] == "Qwen3-4B-Instruct-2507-Q4_K_M"
    file = "/unsloth/Qwen3-4B-Instruct-2507-GGUF/resolve/main/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
    assert set(hub.paths) == {file}
    hub.paths.clear()
    assert (project.run("--dog-rejudge").code, hub.paths) == (0, [])


def test_a_model_that_the_hub_lacks_is_an_error(project, server, hub):
    judges(project, local={"gguf": "hf://owner/missing/model.gguf"})
    error = error_of(project.run())
    assert "Cannot fetch hf://owner/missing/model.gguf" in error
    assert "404" in error
    assert not server.events("started")
