import json
import subprocess
import sys

import pytest
from judge_server import verdict

from pytest_dog.goal import GateRefused, Goals, NeedsConsent

COMPLETE = ("complete", "--summary", "Done")
PASS = 'print(\'{"verdict": "pass", "evidence": "Fine."}\')\n'


def test_completion_is_refused_with_evidence_until_the_gate_passes(cli, gate, repo, monkeypatch):
    monkeypatch.chdir(repo / "dog_scripts")
    created = cli("create", "Finish the notes", "--gate", f"../{gate}", "--json")
    assert created["gate"]["graph"] == gate
    refusal = cli(*COMPLETE, "--json", code=1)
    assert "root: failure\n    A TODO is left." in refusal["error"]
    assert refusal["result"]["blockers"][0]["evidence"] == ["A TODO is left."]
    assert "A TODO is left." in cli("hook").stdout
    (repo / "notes.md").write_text("Written.\n")
    assert cli(*COMPLETE, "--json")["state"] == "completed"


def test_a_models_gate_is_judged_once_and_never_recorded(judge, repo, monkeypatch):
    monkeypatch.setenv("DOG_REJUDGE", "1")
    monkeypatch.setenv("DOG_RECORD", "1")
    (repo / "a.md").write_text("Title\n\nLet us delve.\n")
    (repo / "a.dog.yaml").write_text(
        "target: a.md\nall:\n"
        "  plain: avoid delve\n"
        "  negated: {not: {clean: avoid Ending}}\n"
        "  advice: {instruction: fail always, constraint: soft}\n"
    )
    goals = Goals()
    goals.create("Ship", gate="a.dog.yaml")
    synced = goals.sync()
    assert synced.added == ["gate-plain", "gate-negated"]
    assert 'gate: a.md:3: "delve" Banned.' in goals.tasks.get("gate-plain").evidence
    (repo / "a.md").write_text("Title\n\nEnding.\n")
    judge.requests.clear()
    assert goals.complete("Done").gate.last.passed
    assert len(judge.requests) == 3
    assert not (repo / "a.dog.lock").exists()


def test_a_gate_must_be_a_valid_graph_in_the_project(cli, repo):
    (repo / "bad.dog.yaml").write_text("target: a.md\ninstructon: Clear.\n")
    (repo.parent / "out.dog.yaml").write_text("target: a.md\ninstruction: Clear.\n")
    causes = {"bad": "bad.dog.yaml:2: ", "missing": "not a file", "../out": "outside the project"}
    for name, cause in causes.items():
        assert cause in cli("create", "Ship", "--gate", f"{name}.dog.yaml", code=1).stderr
    assert cli("history", "--json") == []


def test_an_error_is_no_pass(repo):
    (repo / "a.md").write_text("Text.\n")
    (repo / "a.dog.yaml").write_text("target: a.md\nall: {clear: Is clear., short: Is short.}\n")
    goals = Goals()
    goals.create("Ship", gate="a.dog.yaml")
    with pytest.raises(GateRefused, match=r"\n  clear, short: error\n.*no judge.*\nMend"):
        goals.complete("Done")
    (task,) = map(goals.tasks.get, goals.sync().added)
    assert task.evidence[-1] == "gate: it stops clear, short"


def test_a_pass_closes_the_gates_tasks_and_leaves_the_others(gate, repo):
    (goals := Goals()).create("Ship", gate=gate)
    goals.sync()
    goals.tasks.add("own", "Own")
    (repo / "notes.md").write_text("Written.\n")
    assert goals.complete("Done").account.judges == {"the script no-todo": 1}
    assert [task.status for task in goals.tasks.list().tasks] == ["completed", "pending"]


def test_a_refusal_has_the_fixes(judge, repo):
    findings = [{"note": "Stock.", "quote": "delve", "fix": "look"}]
    judge.respond = lambda request: verdict("fail", findings=findings)
    (repo / "a.md").write_text("Let us delve.\n")
    (repo / "a.dog.yaml").write_text("{target: a.md, instruction: It is plain.}")
    (goals := Goals()).create("Ship", gate="a.dog.yaml")
    with pytest.raises(GateRefused, match=r'a\.md:1: "delve" Stock\. Fix: "look"'):
        goals.complete("Done")


def test_a_pass_on_bytes_that_have_since_changed_does_not_count(gate, repo):
    notes, script = repo / "notes.md", repo / "dog_scripts/no-todo.py"
    notes.write_text("Written.\n")
    script.write_text(script.read_text() + f"open({str(notes)!r}, 'w').write('TODO again')\n")
    goals = Goals()
    goals.create("Ship", gate=gate)
    with pytest.raises(GateRefused, match="A TODO is left"):
        goals.complete("Done")


def test_a_weakened_gate_needs_the_users_consent(cli, gate, repo):
    cli("create", "Ship", "--gate", gate, "--allow-recorded")
    (repo / "dog_scripts/no-todo.py").write_text(PASS)
    refusal = cli(*COMPLETE, "--json", code=1)
    assert (refusal["changed"], "dog goal consent" in refusal["error"]) == (["scripts"], True)
    assert cli("consent", "--json")["files"] == ["dog_scripts/no-todo.py"]
    cli(*COMPLETE)
    assert "changed: dog_scripts/no-todo.py" in cli("history").stdout


def test_every_part_of_the_standard_is_watched(repo):
    rubric = "instruction: Clear.\ncontext: style.md\ncontrols: {fail: [bad.md]}\n"
    contents = {
        "a.dog.yaml": "target: a.md\nall:\n  house: {use: rubric.yaml}\n",
        "rubric.yaml": rubric,
        **dict.fromkeys(["a.md", "style.md", "bad.md"], "Text.\n"),
    }
    for name, text in contents.items():
        (repo / name).write_text(text)
    goals = Goals()
    goals.create("Ship", gate="a.dog.yaml")
    edits = {
        "graph": ("rubric.yaml", rubric.replace("Clear", "Short")),
        "context": ("style.md", "Anything goes.\n"),
        "controls": ("bad.md", "Worse.\n"),
        "judges": ("dog.toml", '[judges.lax]\nmodel = "lax"\nbase_url = "http://127.0.0.1:1"\n'),
    }
    for part, (name, text) in edits.items():
        (repo / name).write_text('judge = "lax"\noffline = true\n' * (part == "judges") + text)
        with pytest.raises(NeedsConsent) as refusal:
            goals.complete("Done")
        assert part in refusal.value.changed
    diff = []
    goals.consent(diff.extend)
    assert {"+instruction: Short.", "+Anything goes.", "+Worse.", '+judge = "lax"'} <= set(diff)


@pytest.mark.parametrize(
    ("model", "options", "allowed"),
    [
        ("", [], True),
        ("", ["--no-allow-recorded"], False),
        ("a-model", [], False),
        ("a-model", ["--allow-recorded"], True),
    ],
)
def test_a_recorded_verdict_counts_if_allowed_or_if_there_is_no_judge(
    cli, repo, monkeypatch, model, options, allowed
):
    monkeypatch.setenv("DOG_MODEL", model)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    (repo / "a.md").write_text("Text.\n")
    (repo / "a.dog.yaml").write_text("target: a.md\ninstruction: It is clear.\n")
    created = cli("create", "Ship", "--gate", "a.dog.yaml", *options).stdout
    assert ("The gate has no judge" in created) == (allowed and not model)
    dog = [sys.executable, "-m", "pytest_dog"]
    [brief] = json.loads(subprocess.check_output([*dog, "brief", "a.dog.yaml", "--json"]))["briefs"]
    answer = json.dumps({"anchor": brief["anchor"], "summary": "It is.", "verdict": "pass"})
    settle = [*dog, "settle", "a.dog.yaml", "root", "--by", "a-model"]
    subprocess.run(settle, input=answer, text=True, check=True)
    result = cli(*COMPLETE, "--json", code=0 if allowed else 1)
    if allowed:
        assert result["account"]["judges"] == {"a-model, as recorded in the lock file": 1}
    else:
        assert result["changed"] == ["recorded"]


def test_sync_keeps_one_task_for_each_blocking_goal(gate, repo):
    (repo / gate).write_text("each: '*.md'\nscript: no-todo\n")
    for name in ("gone.md", "stays.md"):
        (repo / name).write_text("TODO\n")
    goals = Goals()
    goals.create("Ship", gate=gate)
    gone, notes, stays = sorted(goals.sync().added)
    assert goals.tasks.get(notes).evidence == ["gate: A TODO is left."]
    goals.tasks.update(stays, 1, status="in_progress", summary="On it", evidence=["Mine"])
    goals.sync()
    assert goals.tasks.get(stays).evidence == ["gate: A TODO is left.", "Mine"]
    before = goals.tasks.list()
    again = goals.sync()
    assert (again.added, again.updated, again.closed, goals.tasks.list()) == ([], [], [], before)

    (repo / "notes.md").write_text("Written.\n")
    (repo / "gone.md").unlink()
    assert goals.sync().closed == [gone, notes]
    statuses = [task.status for task in goals.tasks.list().tasks]
    assert statuses == ["cancelled", "completed", "in_progress"]
    (repo / "notes.md").write_text("TODO again\n")
    assert goals.sync().updated == [notes]
    assert goals.tasks.get(notes).open


def test_a_gate_task_closes_though_its_evidence_was_replaced(repo, cli, gate):
    cli("create", "Ship", "--gate", gate)
    cli("sync")
    cli("task", "update", "gate-root", "--expected-version=1", "--evidence=notes.md:3")
    (repo / "notes.md").write_text("# Notes\n\nWritten.\n")
    cli("complete", "--summary=Done.")
    assert cli("task", "list", "--json")["tasks"][0]["status"] == "completed"
