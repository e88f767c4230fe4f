"""A verdict stands while its judge's lookups give the same, wherever the verdict is kept."""

import json
import shutil

import pytest
from judge_server import reply, verdict

CODE = "TIMEOUT = 5\n" + "".join(f"other_{n} = {n}\n" for n in range(40))


@pytest.fixture(autouse=True)
def _library(project, judge):
    def respond(request):
        if request.messages[-1]["role"] != "tool":
            return reply(calls=[("search", {"text": "TIMEOUT", "nearby": 0})])
        return verdict("pass" if "TIMEOUT = 5" in request.messages[-1]["content"] else "fail")

    judge.respond = respond
    project.write("dog.toml", "[judges.default]\ninline_limit = 200")
    project.write("src/lib.py", CODE)
    project.graph("{target: a.md, context: src, instruction: It is true.}")


def forget(project):
    shutil.rmtree(project.path / ".dog")


@pytest.mark.parametrize("kept_in", ["store", "lock", "export"])
def test_only_a_changed_result_is_judged_again(project, judge, kept_in):
    assert project.run(*["--dog-record"] * (kept_in == "lock")).code == 0
    project.dog("export", "verdicts.json")
    if kept_in != "store":
        forget(project)
    if kept_in == "export":
        project.dog("import", "verdicts.json")
    project.write("src/lib.py", f"# A comment.\n{CODE}")
    root = project.run().goals["root"]
    assert root["inherited"] and len(judge.requests) == 2
    assert "search" in [lookup["tool"] for lookup in root["lookups"]]
    project.write("src/lib.py", CODE.replace("TIMEOUT = 5", "TIMEOUT = 9"))
    root = project.run().goals["root"]
    assert (root["verdict"], root["changedLookup"]["arguments"]["text"]) == ("fail", "TIMEOUT")


def test_each_branch_keeps_its_own_verdict(project, judge):
    other = CODE.replace("TIMEOUT = 5", "TIMEOUT = 9")
    for code in (CODE, other):
        project.write("src/lib.py", code)
        project.run()
    for code, exit_code in ((CODE, 0), (other, 1)):
        project.write("src/lib.py", f"# Later.\n{code}")
        assert project.run().code == exit_code
    assert len(judge.requests) == 4


def test_a_change_to_other_code_leaves_the_lock_file_alone(project, judge):
    project.run("--dog-record")
    before = (project.path / "g.dog.lock").read_text()
    project.write("src/more.py", "more = 1\n")
    forget(project)
    assert project.run("--dog-record").code == 0
    assert json.loads(project.dog("prune", "--json").stdout)["lockEntries"] == []
    assert (project.path / "g.dog.lock").read_text() == before
    assert "TIMEOUT = 5" not in before


def test_changed_pays_nothing_with_an_empty_store(project, judge):
    project.run("--dog-record")
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "All")
    forget(project)
    project.write("src/lib.py", f"{CODE}last = 0\n")
    assert project.run("--dog-changed=HEAD").code == 0
    assert len(judge.requests) == 2


def test_a_persons_review_depends_on_all_of_the_context(project, judge):
    project.git("init", "-q")
    project.git("config", "user.name", "Tester")
    project.dog("review", "g.dog.yaml", "root", "--verdict=pass", "--reason=Read.")
    assert project.run().goals["root"]["source"] == "review"
    project.write("src/lib.py", f"# A comment.\n{CODE}")
    assert project.run().goals["root"]["source"] == "judged"


def test_explain_lists_the_lookups(project):
    project.run()
    assert "search(text='TIMEOUT'" in project.dog("explain", "g.dog.yaml", "root").stdout


def test_with_no_judge_a_newer_stored_fail_beats_a_recorded_trace(project, judge, monkeypatch):
    assert project.run("--dog-record").code == 0
    project.write("src/lib.py", f"{CODE}# A comment.\n")
    judge.respond = lambda _: verdict("fail")
    assert project.run("--dog-rejudge").code == 1
    monkeypatch.delenv("DOG_MODEL")
    (project.path / "dog.toml").unlink()
    root = project.run().goals["root"]
    assert (root["verdict"], root["source"]) == ("fail", "store")


def test_a_control_whose_lookup_has_changed_is_asked_again(project, judge):
    def respond(request):
        name = "other_3 " if "The control." in request.material else "TIMEOUT"
        if request.messages[-1]["role"] != "tool":
            return reply(calls=[("search", {"text": name, "nearby": 0})])
        return verdict("fail" if "= 99" in request.messages[-1]["content"] else "pass")

    judge.respond = respond
    project.write("good.md", "The control.\n")
    project.graph("{target: a.md, context: src, instruction: So., controls: {pass: [good.md]}}")
    assert project.run().code == 0
    project.write("src/lib.py", f"{CODE}# A comment.\n")
    assert (project.run().code, len(judge.requests)) == (0, 4)
    project.write("src/lib.py", CODE.replace("other_3 = 3", "other_3 = 99"))
    assert project.run().code == 10
