import os
import threading
from operator import itemgetter

from command_help import answer, as_reviewer, graph, lock_entries
from gates import eventually
from judge_server import verdict

from pytest_dog.core.verdict import Evidence, Finding, Verdict
from pytest_dog.engine.findings.waivers import waiver_entry
from pytest_dog.planning.lock_keys import standard_of
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile

PAGES = {"each": "docs/*.md", "instruction": "Is good."}


def baseline_entry(goal, standard, by, summary):
    """Of format 1."""
    answer = Verdict("fail", Evidence(summary), by, "2020-01-01T00:00:00.000Z")
    return Entry(goal=goal, kind="baseline", object="", judgment=standard, answer=answer, format=1)


def locked(project):
    return sorted((entry["kind"], entry["goal"]) for entry in lock_entries(project))


def stored(project, folder):
    return sorted(path.name for path in (project.path / ".dog" / folder).glob("*"))


def test_lock_entries_that_no_longer_apply_are_dropped(project, judge, monkeypatch):
    as_reviewer(project)
    for name in ("kept", "edited", "gone"):
        project.write(f"docs/{name}.md", f"{name}\n")
    graph(project, pages=PAGES)
    project.run("--dog-record")
    for id in ("pages[docs/kept.md]", "pages[docs/edited.md]"):
        answer(project, "review", "g.dog.yaml", id, "--verdict=pass", "--reason=Read.")
    standard = standard_of(PAGES["instruction"], None)
    allowed = [
        entry
        for id in ("pages[docs/edited.md]", "pages[docs/gone.md]")
        for entry in (
            baseline_entry(id, standard, "Tester", "Known."),
            waiver_entry(id, standard, Finding("No.", "quote", id[6:-1]), None, "Tester", "Wrong."),
        )
    ]
    allowed.append(baseline_entry("pages[docs/kept.md]", "an old instruction", "Tester", "Known."))
    with Ledger(project.path / ".dog") as ledger:
        LockFile(project.path / "g.dog.yaml").update(ledger.database, lambda old: old + allowed)
    project.write("docs/edited.md", "Now different.\n")
    (project.path / "docs/gone.md").unlink()
    project.git("add", ".")
    project.git("commit", "-qm", "All")
    # Neither of these may make an entry seem unused.
    monkeypatch.setenv("PYTEST_ADDOPTS", "--dog-changed=HEAD")
    monkeypatch.delenv("DOG_MODEL")

    before = locked(project)
    dry = answer(project, "prune", "--dry-run")
    assert locked(project) == before
    assert answer(project, "prune")["lockEntries"] == dry["lockEntries"]
    assert locked(project) == [
        ("baseline", "pages[docs/edited.md]"),
        ("model", "pages[docs/kept.md]"),
        ("person", "pages[docs/kept.md]"),
        ("waiver", "pages[docs/edited.md]"),
    ]


def test_entries_stay_while_their_target_cannot_be_captured(project, judge):
    page = project.write("docs/built.md", "Built.\n")
    graph(project, one="Is short.", pages=PAGES, rule={"script": "file-non-empty"})
    project.run("--dog-record")
    page.unlink()
    (project.path / "a.md").unlink()
    answer(project, "prune")
    assert len(locked(project)) == 3


def test_an_old_verdict_stays_while_a_kept_run_has_it(project, judge):
    graph(project, good="Is good.")
    project.run()
    project.write("a.md", "Edited since.\n")
    assert answer(project, "prune", "--older-than=0")["verdicts"] == 0


def test_a_lock_file_is_left_alone_if_another_graph_may_use_it(project, judge):
    graph(project, "g.graph.json", two="Is good.")
    project.run("g.graph.json", "--dog-record")
    graph(project, one="Is short.")
    assert answer(project, "prune")["lockEntries"] == []
    assert locked(project) == [("model", "two")]


def test_the_store_loses_what_is_old_and_unused(project, judge):
    graph(project, good="Is good.")
    answer(project, "run", "g.dog.yaml", "--detach")
    answer(project, "wait")
    project.write("a.md", "Second.\n")
    project.run()
    last = project.run().graph["runId"]
    project.write(".dog/live/0123456789abcdef", "")

    def pruned(*options):
        return itemgetter("runs", "verdicts", "objects")(answer(project, "prune", *options))

    assert pruned("--older-than=0", "--dry-run") == (2, 1, 1)
    assert (len(stored(project, "objects")), len(answer(project, "history")["runs"])) == (2, 3)
    assert pruned() == (0, 0, 1)
    assert pruned("--older-than=0") == (2, 1, 0)
    assert (len(stored(project, "objects")), stored(project, "cache")) == (1, [])
    assert all(name.endswith(".lock") for name in stored(project, "live"))
    assert [run["runId"] for run in answer(project, "history")["runs"]] == [last]
    assert answer(project, "explain", "g.dog.yaml", "good")["transcript"]
    assert (project.run().code, len(judge.requests)) == (0, 2)


def test_an_open_dispute_is_never_pruned(project, judge):
    graph(project, good="Is good.")
    judge.script(verdict("pass"), verdict("fail"), verdict("pass"))
    project.run()
    project.run("--dog-audit=1")
    graph(project, good="Is fine.")
    project.run()
    answer(project, "prune", "--older-than=0")
    graph(project, good="Is good.")
    assert project.run().code == 10


def test_a_running_gate_keeps_its_copies(project, judge):
    go = threading.Event()
    judge.respond = lambda _: go.wait(60) and verdict("pass")
    graph(project, first="Is good.", rule={"script": "file-non-empty", "dependsOn": ["first"]})
    with project.start() as gate:
        try:
            eventually(lambda: judge.requests)
            project.write("a.md", "Edited meanwhile.\n")
            pruned = answer(project, "prune", "--older-than=0")
        finally:
            go.set()
        gate.communicate()
    assert (pruned["busy"], pruned["objects"], gate.returncode) == (True, 0, 0)
    assert answer(project, "status")["passed"]


def test_an_invalid_graph_prunes_nothing_and_no_graph_is_no_error(project, judge):
    file = graph(project, good="Is good.")
    project.run("--dog-record")
    graph(project, good={"instrction": "Is good."})
    assert answer(project, "prune", "--older-than=0", code=2)["problems"]
    assert len(locked(project)) == len(stored(project, "objects")) == 1
    file.unlink()
    assert answer(project, "prune", "--older-than=0")["runs"] == 1


def test_a_waiver_outlasts_a_renamed_heading_but_not_its_instruction(project, judge):
    as_reviewer(project)
    project.write("a.md", "# One\n\nBAD\n")
    sections = {"each": "a.md", "per": "section", "instruction": "avoid BAD"}
    graph(project, x=sections)
    project.run()
    answer(project, "review", "g.dog.yaml", "x[a.md#one]", "--waive=BAD", "--reason=A name.")
    project.write("a.md", "# Two\n\nBAD\n")
    assert answer(project, "prune")["lockEntries"] == []
    assert project.run().code == 0
    graph(project, x=sections | {"instruction": "avoid WORSE"})
    assert [entry["kind"] for entry in answer(project, "prune")["lockEntries"]] == ["waiver"]


def test_naming_a_graph_spares_the_verdicts_and_lock_files_of_others(project, judge):
    graph(project, good="Is good.")
    graph(project, "h.dog.yaml", fine="Is fine.", old="Is old.")
    project.run("--dog-record")
    graph(project, "h.dog.yaml", fine="Is fine.")
    answer(project, "export", "v.json")
    answer(project, "import", "v.json", "--dog-store=there")
    pruned = answer(project, "prune", "g.dog.yaml", "--older-than=0", "--dog-store=there")
    assert (pruned["verdicts"], pruned["lockEntries"]) == (1, [])


def test_only_our_own_files_leave_a_store_that_has_other_uses(project):
    names = ("cache/x.txt", "cache/briefs/a.png", "objects/a.obj", "live/notes", "live/old.log")
    theirs = [project.write(f"d/{name}", "Mine.\n") for name in names]
    for file in theirs:
        os.utime(file, (0, 0))
    names = (f"cache/{'a' * 64}", "cache/briefs/0123abcd-1.png", f"objects/{'b' * 64}")
    ours = [project.write(f"d/{name}", "Ours.\n") for name in names]
    answer(project, "prune", "--dog-store=d")
    assert [file for file in theirs + ours if file.exists()] == theirs


def test_a_baseline_that_started_green_takes_in_nothing_even_after_a_prune(project, judge):
    as_reviewer(project)
    graph(project, plain="avoid BAD")
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    project.write("g.dog.yaml", "target: a.md\nid: renamed\ninstruction: avoid BAD\n")
    project.write("a.md", "BAD\n")
    answer(project, "prune")
    assert project.dog("baseline", "g.dog.yaml").returncode == 1


def test_a_run_with_errors_starts_no_baseline(project, judge):
    as_reviewer(project)
    graph(project, target="missing.md", plain="avoid BAD")
    assert project.dog("baseline", "g.dog.yaml").returncode == 1
    assert locked(project) == []


def test_another_checkout_costs_the_lock_file_nothing(project, judge, tmp_path):
    as_reviewer(project)
    graph(project, good="Is good.")
    project.run("--dog-record")
    answer(project, "review", "g.dog.yaml", "good", "--verdict=pass", "--reason=Read.")
    (tmp_path / "a.md").write_text("Different.\n")
    assert answer(project, "prune", f"--dog-checkout={tmp_path}")["lockEntries"] == []
    assert locked(project) == [("model", "good"), ("person", "good")]
