"""What `dog view` and `--dog-html` give out, and what they leave alone."""

import json
import re
from contextlib import closing

import pytest
from browsing import Viewer
from gates import eventually
from judge_server import reply, verdict

from pytest_dog.goal import Goals

PLAIN = "target: a.md\nall:\n  short: avoid longer"
SECRET = "The merger closes on Tuesday"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def everything(viewer):
    """All that the server can be asked."""
    answers = [viewer.request("/")[1], viewer.ask("agent"), index := viewer.ask("index")]
    for graph in index["graphs"]:
        subjects = [("run", run["id"]) for run in graph["runs"]]
        for kind, id in subjects + [("revision", each["digest"]) for each in graph["revisions"]]:
            answers.append(shown := viewer.ask(kind, id=id))
            answers += [viewer.ask(f"{kind}/goal", id=id, goal=n["id"]) for n in shown["nodes"]]
            answers += [
                viewer.ask("history", path=graph["path"], goal=n["id"]) for n in shown["nodes"]
            ]
    return json.dumps(answers)


def test_no_store_is_created(project, view):
    before = set(project.path.rglob("*"))
    viewer = view()
    assert viewer.ask("index")["graphs"] == []
    assert viewer.ask("agent") == {"goals": [], "unreadable": []}
    assert set(project.path.rglob("*")) == before


def test_looking_changes_no_file(project, judge, view):
    project.graph(PLAIN)
    Goals(project.path).create("Be short")
    project.run()
    before = files_in(project.path)
    assert "It says longer." in everything(view())
    assert files_in(project.path) == before


def test_no_object_is_given_out(project, judge, view):
    project.write("a.md", f"{SECRET}.\nA quoted line.\n")
    start = "import json, sys\ntext = open(sys.argv[1]).read()\nprint(text, file=sys.stderr)\n"
    answer = "{'verdict': 'fail', 'evidence': {'words': 9, 'text': text, text: [text]}}"
    project.write("dog_scripts/data.py", f"{start}print(json.dumps({answer}))")
    project.write("dog_scripts/crash.py", f"{start}raise ValueError(text)")
    project.write("dog_scripts/babble.py", f"{start}print(text)")
    project.graph("""
        target: a.md
        all:
          data: {script: data}
          crash: {script: crash}
          babble: {script: babble}
          judged: It is fine.
    """)
    judge.script(
        reply(f"It reads: {SECRET}", [("search", {"text": SECRET})]),
        verdict("fail", "No.", [{"note": "Here.", "quote": "A quoted line."}]),
    )
    result = project.run("--dog-html=run.html")
    goals = Goals(project.path)
    goals.create("Mend it", gate="g.dog.yaml")
    goals.sync()
    assert all(SECRET in json.dumps(result.goals[id]) for id in ("data", "crash", "babble"))

    for given in (everything(view()), (project.path / "run.html").read_text("utf-8")):
        assert "merger" not in given
        assert "A quoted line." in given
        assert "The script crash ended with status 1" in given
        assert re.search(r'\["words", ?"9"\], ?\["text", ?"\(45 characters\)"\]', given)


def test_a_quote_of_everything_is_cut(project, judge, view):
    text = "A sentence. " * 400 + SECRET
    project.write("a.md", text)
    project.graph("target: a.md\ninstruction: It is fine.\nvotes: 3")
    judge.script(verdict("fail", text, [{"note": text, "quote": text}]))
    assert project.run().goals["root"]["verdict"] == "fail"
    given = everything(view())
    assert "A sentence." in given and "merger" not in given


def test_only_loopback_names_and_reading_are_accepted(project, view):
    viewer = view()

    def status(path="/api/index", method="GET", host="localhost"):
        return viewer.request(path, method, {"Host": host})[0].status

    for host in ("localhost:9000", f"127.0.0.1:{viewer.port}", "[::1]:80", "LOCALHOST"):
        assert status(host=host) == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""):
        assert (status("/", host=host), status(host=host)) == (403, 403)
    assert {status(method=method) for method in ("POST", "PUT", "DELETE", "OPTIONS")} == {501}
    for path in ("/a.md", "/../a.md", "/.dog/ledger.sqlite", "/api/run", "/api/index?runs=many"):
        assert status(path) == 404
    response, text = viewer.request("/", "HEAD")
    assert (response.status, text) == (200, "")
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_a_saved_page_may_run_only_its_own_code(either, judge):
    either.graph(PLAIN)
    either.run("--dog-html=run.html")
    text = (either.path / "run.html").read_text("utf-8")
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', text)[1]
    assert policy.startswith("default-src 'none';")
    assert not re.search(r"unsafe|connect-src|\*", policy)
    assert "It says longer." in text and '["answered",' in text
    assert str(either.path) not in text


def test_a_saved_page_is_no_part_of_a_target(project, judge):
    project.graph("target: .\ninstruction: pass")
    project.run("--dog-html=run.html")
    assert project.run("--dog-html=run.html").goals["root"]["inherited"]


def test_a_page_is_saved_even_if_the_store_is_damaged(project, judge):
    project.graph(PLAIN)
    project.write(".dog/ledger.sqlite", "not a database, " * 100)
    assert project.run("--dog-html=run.html").code == 1
    assert "Cannot use the store" in (project.path / "run.html").read_text("utf-8")
    refused = project.dog("view")
    assert refused.returncode == 1 and "Cannot use the store" in refused.stderr


def test_a_port_in_use_is_named(project, view):
    port = view().port
    refused = project.dog("view", "--port", port)
    assert refused.returncode == 1
    assert f"Cannot listen on port {port}" in refused.stderr


@pytest.mark.parametrize(
    ("instruction", "answer"), [("error", "did not pass"), ("inconclusive", "needs a person")]
)
def test_the_list_tells_an_error_from_a_doubt(project, judge, view, instruction, answer):
    project.graph(f"target: a.md\ninstruction: {instruction}")
    project.run()
    project.run()
    (graph,) = view().ask("index", runs=1)["graphs"]
    assert ([run["answer"] for run in graph["runs"]], graph["more"]) == ([answer], True)


def test_goals_that_were_left_out_are_no_change(project, judge, view):
    project.graph("target: a.md\nall:\n  one: pass 1\n  two: pass 2")
    runs = [project.run(*chosen).graph["runId"] for chosen in ([], ["g.dog.yaml::one"], [])]
    viewer = view()
    shown = [viewer.ask("run", id=id) for id in runs]
    assert [each["changes"] for each in shown] == [None, [], []]
    assert [each["run"]["answer"] for each in shown] == ["passed", "passed, incomplete", "passed"]


def test_a_finding_that_only_moved_or_was_not_looked_for_is_no_change(project, judge, view):
    project.graph("target: a.md\ninstruction: avoid zebra")
    runs = []
    for text in ("A zebra.", "Above.\nA zebra.", "Below.\nA zebra."):
        project.write("a.md", text)
        runs.append(project.run(*["--dog-offline"] * (len(runs) == 2)).graph["runId"])
    viewer = view()
    changes = [change for id in runs[1:] for change in viewer.ask("run", id=id)["changes"]]
    assert [(each["after"], each["gained"], each["lost"]) for each in changes] == [
        ("failure", [], []),
        ("error", [], []),
    ]


def test_the_page_opens_on_the_run_that_most_needs_its_reader(project, judge, view):
    viewer = view()

    def index():
        found = viewer.ask("index")
        return found["opening"]["path"], [run["path"] for run in found["unfinished"]]

    for name, instruction in {
        "a": "pass 1",
        "b": "fail",
        "c": "inconclusive",
        "d": "pass 2",
    }.items():
        project.graph(f"target: a.md\ninstruction: {instruction}", f"{name}.dog.yaml")
    project.run()
    assert index() == ("b.dog.yaml", ["b.dog.yaml", "c.dog.yaml"])
    (project.path / "b.dog.yaml").unlink()
    project.run("a.dog.yaml")
    assert index() == ("a.dog.yaml", ["c.dog.yaml"])

    project.graph("target: a.md\ninstruction: hang", "slow.dog.yaml")
    with project.start("slow.dog.yaml") as gate:
        try:
            eventually(lambda: index()[0] == "slow.dog.yaml")
            project.run("a.dog.yaml")
            assert index()[0] == "slow.dog.yaml"
        finally:
            gate.kill()


def test_with_x_the_graph_that_failed_is_not_called_cancelled(project, judge, view):
    project.graph("target: a.md\nall: {bad: fail, slow: hang 1}")
    project.graph("target: a.md\ninstruction: hang 2", "z.dog.yaml")
    project.run("-x")
    answers = {each["path"]: each["runs"][0]["answer"] for each in view().ask("index")["graphs"]}
    assert answers == {"g.dog.yaml": "did not pass", "z.dog.yaml": "cancelled"}


def test_a_second_viewer_of_a_store_takes_another_port(project, view):
    assert view().port != view().port


def test_a_cost_keeps_the_currency_that_it_was_spent_in(project, judge, view):
    prices = "[judges.default]\nprices = {{input = 10, output = 100, currency = '{}'}}"
    project.graph(PLAIN)
    project.write("dog.toml", prices.format("EUR"))
    run = project.run("--dog-html=run.html").graph["runId"]
    project.write("dog.toml", prices.format("CHF"))
    spent, viewer = "1 request, 100 tokens in, 10 out, 0.0020 EUR", view()
    assert viewer.ask("run", id=run)["spent"] == spent
    assert viewer.ask("run/goal", id=run, goal="short")["spent"] == spent
    assert spent in (project.path / "run.html").read_text("utf-8")


def test_a_killed_run_is_shown_as_cancelled(project, judge, view):
    project.graph("target: a.md\ninstruction: hang")
    viewer = view()
    with project.start() as gate:
        try:
            eventually(lambda: judge.requests)
            (run,) = viewer.ask("index")["graphs"][0]["runs"]
            assert run["state"] == "running"
        finally:
            gate.kill()
    shown = viewer.ask("run", id=run["id"])
    assert [shown["run"]["state"], shown["nodes"][0]["state"]] == ["cancelled", "cancelled"]
    assert "Its process ended" in shown["notes"][0]


def test_a_file_has_one_heading_whichever_folder_its_graph_is_in(project, judge, view):
    project.graph("target: ../a.md\nall: {quoted: avoid claim, bare: fail}", "gates/g.dog.yaml")
    run = project.run().graph["runId"]
    rows = view().ask("run", id=run)["findings"]
    assert [row["finding"]["file"] for row in rows] == ["a.md", "a.md"]


def test_its_commands_work_in_the_folder_where_it_was_started(project, judge):
    project.git("init", "-q")
    project.graph("target: ../a.md\ninstruction: fail", "site/g.dog.yaml")
    id = project.run().graph["runId"]
    with closing(Viewer(project.path / "site")) as viewer:
        (step,) = viewer.ask("run", id=id)["steps"]
    assert step["command"] == "dog run g.dog.yaml"
