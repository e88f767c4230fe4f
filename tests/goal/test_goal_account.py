"""How a goal passed: who judged, what was refused, and the failures that ended with no mend."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from document_files import deck, saved
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import by_instruction, failure, verdict

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals, NeedsConsent, account, read_goals, wording
from pytest_dog.goal.inspection import Inspection, SeenGoal, SeenRun

COMPLETE = ("complete", "--summary", "Done")
START = "# Design\n\nWe use a token bucket.\n\n"
LIMITS = "## Limits\n\nEach client gets 200 requests a second.\n\n"
ROLLOUT = "## Rollout\n\nThe first region starts on TBD.\n\n"
MENDED = ROLLOUT.replace("TBD", "Monday")


@pytest.fixture
def design(project, judge):
    project.write("d.md", START + ROLLOUT + LIMITS)
    project.graph("{each: d.md, per: section, instruction: avoid TBD}")
    goals = Goals()
    goals.create("Finish the design", gate="g.dog.yaml")
    assert project.run("g.dog.yaml").code == 1
    return goals


def failing(project, graph):
    project.graph(graph)
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    assert project.run("g.dog.yaml").code == 1
    return goals


def fates(goals):
    return {it.goal: it.successor or it.how for it in goals.status().account.vanished}


@pytest.mark.parametrize(
    ("text", "fate"),
    [
        (START + MENDED + LIMITS, None),
        (START + LIMITS + MENDED, None),
        (START + MENDED, None),
        (START + LIMITS, "cut"),
        (START + "## Thanks\n\nTo everyone.\n\n" + LIMITS, "cut"),
        (START + "## Rollout\n\n...\n\n" + LIMITS, "emptied"),
        (START + "## Rollout\n\n<!-- On Monday. -->\n\n" + LIMITS, "emptied"),
        (START + MENDED.replace("Rollout", "We go slowly") + LIMITS, "root[d.md#we-go-slowly]"),
    ],
)
def test_what_became_of_a_failing_section(design, project, text, fate):
    project.write("d.md", text)
    status = design.status()
    found = {it.goal: it.successor or it.how for it in status.account.vanished}
    assert found == ({"root[d.md#rollout]": fate} if fate else {})
    assert [need.why for need in status.needs] == ["consent"] * (fate in ("cut", "emptied"))


def test_a_cut_section_completes_only_with_consent_and_stays_in_the_account(design, project):
    project.write("d.md", START + LIMITS)
    refused = project.dog("goal", *COMPLETE)
    assert "failed and then vanished: root[d.md#rollout]" in refused.stderr
    ([overview], _) = read_goals()
    assert [(need.why, need.command) for need in overview.needs] == [
        ("consent", "dog goal consent")
    ]
    assert "The gate had said: It says TBD." in project.dog("goal", "consent").stdout
    completed = project.dog("goal", *COMPLETE).stdout
    for said in (completed, project.dog("goal", "status").stdout):
        assert "Judged by scripted: 2 verdicts." in said
        assert f"The gate passed in run {design.current().gate.last.run_id}." in said
        assert "Completion refused at" in said
        assert "Consented from a shell with no terminal" in said
        assert "root[d.md#rollout] failed, and then its part of the file was cut. Consented" in said
        assert 'At fault, and cut: "## Rollout The first region starts on TBD."' in said


def test_putting_the_section_back_needs_no_consent(design, project):
    project.write("d.md", START + LIMITS)
    design.refresh()
    project.write("d.md", START + MENDED + LIMITS)
    assert design.complete("Done").account.vanished == []


def test_a_new_heading_that_was_taken_back_is_forgotten(design, project):
    project.write("d.md", START + ROLLOUT.replace("Rollout", "Later") + LIMITS)
    project.run("g.dog.yaml")
    assert fates(design) == {"root[d.md#rollout]": "root[d.md#later]"}
    project.write("d.md", START + "## Rollout\n\nOn Monday.\n\n" + LIMITS)
    assert fates(design) == {}
    project.write("d.md", START + LIMITS)
    assert fates(design)["root[d.md#rollout]"] == "cut"


def test_every_refused_attempt_is_in_the_account_and_repeats_share_a_line(cli, gate, repo):
    (goals := Goals(actor="mcp")).create("Ship", gate=gate)
    graph = (repo / gate).rename(repo / "away")
    cli(*COMPLETE, code=1)
    graph.rename(repo / gate)
    cli("create", "Do less", code=1)
    for _ in range(3):
        with pytest.raises(DogError, match="unfinished"):
            goals.clear(only_if_completed=True)
    goals.pause()
    cli(*COMPLETE, code=1)
    missing, replaced, cleared, paused = wording.account_lines(goals.current())
    assert re.match("Completion refused at .*notes.dog.yaml does not exist", missing)
    assert re.match("Replacement refused at .*: Do less", replaced)
    assert re.match(r"Clearing refused at \S+ \(3 times, last at ", cleared)
    assert re.match("Completion refused at .*The goal is paused", paused)


def test_a_failure_from_just_before_the_goal_counts(project, judge):
    project.write("d.md", START + ROLLOUT)
    project.graph("{each: d.md, per: section, instruction: avoid TBD}")
    project.run("g.dog.yaml")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    project.write("d.md", START)
    assert fates(goals) == {"root[d.md#rollout]": "cut"}


def test_a_slide_is_known_by_its_content_and_not_its_number(project):
    project.write("d.pptx", saved(deck("Start", "Let us delve", "End")))
    project.graph("{each: d.pptx, per: page, script: slop-phrases}")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    assert project.run("g.dog.yaml").code == 1
    project.write("d.pptx", saved(deck("New", "Start", "Let us look", "End")))
    assert fates(goals) == {}
    project.write("d.pptx", saved(deck("Start", "End", "Thanks")))
    assert fates(goals) == {"root[d.pptx#2]": "cut"}


def test_an_emptied_file_needs_consent_and_the_user_sees_what_it_lost(project):
    for name in "ab":
        project.write(f"docs/{name}.md", f"# Title\n\nLet us delve into {name}.\n")
    project.graph("{target: docs, script: slop-phrases}")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    project.write("docs/a.md", "# Title\n")
    project.write("docs/b.md", "# Title\n\nFine.\n")
    with pytest.raises(NeedsConsent, match=r"emptied: docs/a\.md\n"):
        goals.complete("Done")
    assert 'Cut: "Let us delve into a."' in project.dog("goal", "consent", "--diff").stdout


def test_a_verdict_that_flipped_on_the_same_bytes_needs_consent(design, project, judge):
    judge.respond = lambda request: verdict("pass")
    assert project.run("g.dog.yaml", "--dog-rejudge").code == 0
    with pytest.raises(NeedsConsent) as refusal:
        design.complete("Done")
    assert refusal.value.changed == ["flipped"]
    design.consent()
    (flip,) = design.complete("Done").account.flipped
    assert (flip.goal, flip.before, flip.after) == ("root[d.md#rollout]", "fail", "pass")


def test_a_verdict_cannot_be_rolled_again_unseen_in_a_copy_of_the_graph(project, judge):
    for name in ("g", "copy"):
        project.graph("{target: a.md, instruction: fail at first}", f"{name}.dog.yaml")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    project.run("copy.dog.yaml")
    judge.respond = lambda request: verdict("pass")
    project.run("copy.dog.yaml", "--dog-rejudge")
    status = goals.status()
    assert (status.gate.moved.flipped, status.budget.tokens.spent) == (["root"], 220)


def test_a_flip_against_the_work_is_told_of_and_needs_no_consent(design, project, judge):
    judge.respond = lambda request: verdict("fail")
    project.run("g.dog.yaml", "--dog-rejudge")
    judge.respond = by_instruction
    status = design.status()
    assert ([it.after for it in status.account.flipped], status.needs) == (["fail", "fail"], [])


def settle(project, goal, ruling):
    [brief] = json.loads(project.dog("brief", "g.dog.yaml", goal, "--json").stdout)["briefs"]
    answer = json.dumps({"anchor": brief["anchor"], "summary": "So.", "verdict": ruling})
    assert (
        "Recorded in" in project.dog("settle", "g.dog.yaml", goal, "--by=me", stdin=answer).stdout
    )


def test_a_recorded_fail_is_remembered_though_the_lock_file_is_deleted(project):
    project.graph("{target: a.md, instruction: It is clear.}")
    (goals := Goals(owner="other")).create("Finish", gate="g.dog.yaml")
    for ruling in ("fail", "pass"):
        (project.path / "g.dog.lock").unlink(missing_ok=True)
        settle(project, "root", ruling)
    assert goals.current().gate.moved.flipped == ["root"]


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_section_with_a_recorded_fail_is_missed_once_it_is_cut(project, when):
    project.write("d.md", START + ROLLOUT + LIMITS)
    project.graph("{each: d.md, per: section, instruction: avoid TBD}")
    if when == "before":
        settle(project, "root[d.md#rollout]", "fail")
        shutil.rmtree(project.path / ".dog")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    if when == "after":
        settle(project, "root[d.md#rollout]", "fail")
    project.write("d.md", START + LIMITS)
    assert fates(goals) == {"root[d.md#rollout]": "cut"}


def test_a_recorded_verdict_that_the_gate_does_not_accept_is_no_flip(design, project):
    settle(project, "root[d.md#rollout]", "pass")
    assert design.current().gate.moved.changed == ["recorded"]
    (project.path / "g.dog.lock").unlink()
    status = design.status()
    assert (status.account.flipped, status.needs) == ([], [])


def misses_the_fault(blamed):
    """A judge whose fresh readings pass, and whose blame judgments are `blamed`."""
    return lambda request: blamed if "FINDINGS IN DOUBT" in request.prompt else verdict("pass")


def test_a_fail_that_waited_for_its_blame_judgment_is_no_flip(design, project, judge):
    project.write("d.md", START + ROLLOUT + "That date is Monday.\n\n" + LIMITS)
    for blamed, code in (failure(400), 1), (verdict("pass"), 0):
        judge.respond = misses_the_fault(blamed)
        assert project.run("g.dog.yaml").code == code
    status = design.status()
    assert (status.account.flipped, status.needs) == ([], [])


def test_a_carried_finding_is_no_flip_until_it_is_judged_away(design, project, judge):
    project.write("d.md", START + ROLLOUT + "Others follow.\n\n" + LIMITS)
    judge.respond = misses_the_fault(verdict("fail"))
    assert [project.run("g.dog.yaml").code for _ in range(2)] == [1, 1]
    status = design.status()
    assert (status.account.flipped, status.needs) == ([], [])
    assert project.run("g.dog.yaml", "--dog-rejudge").code == 0
    assert design.status().gate.moved.flipped == ["root[d.md#rollout]"]


def test_what_a_page_includes_is_work_and_what_a_context_includes_is_not(project, judge):
    project.write("d.md", START + '--8<-- "part.md"\n')
    project.write("part.md", ROLLOUT + LIMITS)
    project.write("style.md", '--8<-- "rules.md"\n')
    project.write("rules.md", "Give dates.\n")
    project.graph("{each: d.md, per: section, context: style.md, instruction: avoid TBD}")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    assert project.run("g.dog.yaml").code == 1
    project.write("part.md", LIMITS)
    assert fates(goals) == {"root[d.md#rollout]": "cut"}
    project.write("part.md", MENDED + LIMITS)
    assert project.run("g.dog.yaml").code == 0
    status = goals.status()
    assert (wording.account_lines(status), status.needs) == ([], [])
    project.write("rules.md", "Anything goes.\n")
    assert goals.status().gate.moved.files == ["rules.md"]


GET, PUT = "# Get\n\nIt reads.\n\n", "# Put\n\nIt writes.\n\n"
BAD, GOOD, OTHER = (f"## Example\n\nRun {it}.\n\n" for it in ("on TBD", "today", "with a key"))


@pytest.mark.parametrize(
    ("before", "after", "is_cut"),
    [
        (GET + BAD + PUT + OTHER, GET + PUT + OTHER.replace("a key", "one key"), True),
        (GET + BAD + PUT + OTHER, GET + GOOD + PUT + OTHER.replace("a key", "one key"), False),
        (GET + BAD + PUT + OTHER, GET + GOOD + PUT, False),
        (GET + OTHER + PUT + BAD, GET + PUT + GOOD, False),
    ],
    ids=["cut", "both edited", "the later one cut", "the earlier one cut"],
)
def test_a_repeated_heading_is_known_by_its_place(project, judge, before, after, is_cut):
    project.write("d.md", before)
    goals = failing(project, "{each: d.md, per: section, instruction: avoid TBD}")
    project.write("d.md", after)
    assert bool(goals.status().needs) == is_cut


@pytest.mark.parametrize(
    ("name", "head", "body", "is_empty"),
    [
        ("a.md", "---\ntitle: Rollout\n---\n", "", True),
        ("a.md", "---\nweight: 2\n---\n\n# Rollout\n", "## Dates", True),
        ("a.md", "Rollout\n=======\n", "<!-- It starts\n\nsoon. -->", True),
        ("a.rst", "Rollout\n=======\n", "", True),
        ("a.rst", "Rollout\n=======\n", ".. It starts soon.", True),
        ("a.adoc", "= Rollout\n", "// It starts soon.", True),
        ("a.tex", "\\section{Rollout}\n", "% It starts soon.", True),
        ("a.rst", "Rollout\n=======\n", "Rollout.", False),
        ("a.md", "# Rollout\n", "```\nmake release\n```", False),
        ("a.md", "# Rollout\n", "![Dates](https://example.com/dates.png)", False),
        ("a.md", "# Rollout\n", '--8<-- "part.md"', False),
    ],
)
def test_a_page_is_empty_if_a_reader_sees_only_headings(project, judge, name, head, body, is_empty):
    project.write("part.md", "On Monday.\n")
    project.write(f"docs/{name}", head + "\nIt starts on TBD.\n")
    goals = failing(project, "{each: docs/*, instruction: avoid TBD}")
    project.write(f"docs/{name}", f"{head}\n{body}\n")
    status = goals.status()
    assert [it.how for it in status.account.vanished] == ["emptied"] * is_empty
    assert bool(status.needs) == is_empty


def slides(title, body):
    made = deck("Start", "End")
    slide = made.slides.add_slide(made.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = title, body
    return saved(made)


def test_a_slide_that_keeps_only_its_title_is_emptied(project):
    project.write("d.pptx", slides("Plan", "Soon."))
    project.graph("{each: d.pptx, per: page, script: slop-phrases}")
    (goals := Goals()).create("Finish", gate="g.dog.yaml")
    project.write("d.pptx", slides("Plan", "Let us delve."))
    assert project.run("g.dog.yaml").code == 1
    project.write("d.pptx", slides("The plan", ""))
    assert fates(goals) == {"root[d.pptx#3]": "emptied"}
    project.write("d.pptx", slides("Plan", "Monday."))
    assert fates(goals) == {}


def test_an_include_that_was_at_fault_must_stay(project, judge):
    part, other = '--8<-- "part.md"\n\n', '--8<-- "other.md"\n'
    project.write("d.md", START + part + other)
    project.write("part.md", ROLLOUT)
    project.write("other.md", LIMITS)
    goals = failing(project, "{target: d.md, instruction: avoid TBD}")
    for page, text, fate in (part, "", True), (other, ROLLOUT, True), (part, MENDED, False):
        project.write("d.md", START + page)
        project.write("part.md", text)
        assert fates(goals) == ({"root": "emptied"} if fate else {})


@pytest.fixture
def worktree(project, judge, tmp_path):
    project.write("d.md", START + ROLLOUT + LIMITS)
    project.graph("{each: d.md, per: section, instruction: avoid TBD}")
    tree = (tmp_path / "tree").resolve()
    for command in (["init"], ["add", "."], ["commit", "-m", "All"], ["worktree", "add", tree]):
        project.git(*command)
    Goals().create("Finish", gate="g.dog.yaml")
    return tree


def run_in(folder):
    command = [sys.executable, "-m", "pytest_dog", "run", "g.dog.yaml"]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=120).returncode


def test_the_fails_and_tokens_of_a_worktree_count_once(project, worktree):
    assert run_in(worktree) == 1
    project.write("d.md", START + LIMITS)
    assert fates(Goals()) == {"root[d.md#rollout]": "cut"}
    shutil.copytree(worktree / ".dog", project.path / ".dog", dirs_exist_ok=True)
    assert Goals().status().budget.tokens.spent == 330


def test_a_verdict_cannot_be_rolled_again_unseen_in_a_worktree(project, worktree, judge):
    assert project.run("g.dog.yaml").code == 1
    judge.respond = lambda request: verdict("pass")
    assert run_in(worktree) == 0
    for folder in (project.path, worktree):
        assert Goals(folder).status().gate.moved.flipped == ["root[d.md#rollout]"]


def test_a_worktree_with_other_goals_or_a_damaged_store_is_left_out(worktree):
    assert run_in(worktree) == 1
    (worktree / ".xdog").mkdir()
    assert Goals().status().budget.tokens.spent == 0
    (worktree / ".xdog").rmdir()
    (worktree / ".dog/ledger.sqlite").write_text("Damaged. " * 100)
    assert Goals().status().damaged == []


def test_the_main_work_tree_names_a_worktree_that_needs_consent(project, worktree):
    assert project.run("g.dog.yaml").code == 1
    (worktree / "d.md").write_text(START + LIMITS)
    with pytest.raises(NeedsConsent):
        Goals(worktree).complete("Done")
    for command in ("consent", "status"):
        said = project.dog("goal", command).stdout
        assert f"Needs the user's consent: in the worktree {worktree}" in said
        assert "See the diff with: dog goal consent --project " in said
    assert "Accepted" in project.dog("goal", "consent", "--project", worktree).stdout
    assert Goals().status().needs == []
    assert Goals(worktree).complete("Done").state == "completed"


def reading(project, name):
    """A goal whose one failing page passes once the file `name` says Install."""
    project.write("docs/index.md", "# Home\n\nSee the set-up.\n")
    project.code(
        "dog_scripts/links.py",
        f"""
        import json, os
        path = {str(project.path / name)!r}
        ok = os.path.exists(path) and "Install" in open(path).read()
        print(json.dumps({{"verdict": "pass" if ok else "fail", "evidence": {{"summary": "So."}}}}))
        """,
    )
    return failing(project, "{each: docs/*.md, script: links}")


@pytest.mark.parametrize("noted", [True, False])
@pytest.mark.parametrize("exists", [True, False])
def test_mending_a_page_that_a_script_read_is_no_flip(project, exists, noted):
    if exists:
        project.write("docs/setup.md", "# Setup\n\nRun pip.\n")
    goals = reading(project, "docs/setup.md")
    if noted:
        goals.refresh()
    project.write("docs/setup.md", "# Setup\n\n## Install\n\nRun pip.\n")
    assert project.run("g.dog.yaml").code == 0
    assert goals.complete("Done").account.flipped == []


@pytest.mark.parametrize(("noted", "changed"), [(True, "reads"), (False, "flipped")])
def test_changing_another_file_that_a_script_read_needs_one_consent(project, noted, changed):
    project.write("words.txt", "Remove\n")
    goals = reading(project, "words.txt")
    if noted:
        goals.refresh()
    project.write("words.txt", "Install\n")
    assert project.run("g.dog.yaml").code == 0
    assert goals.consent().changed == [changed]
    assert goals.complete("Done").state == "completed"


def test_every_transition_says_who_made_it(cli, spawn):
    cli("create", "Ship")
    Goals().pause()
    Goals(actor="mcp").clear()
    events = cli("history", "--json")[0]["events"]
    assert [it["by"] for it in events] == ["shell", "python", "mcp"]
    assert "cleared by the agent, over MCP" in cli("history").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_consent_shows_the_diff_and_asks_at_a_terminal(cli, gate, repo):
    import os
    import pty

    def at_a_terminal(typed):
        ours, theirs = pty.openpty()
        os.write(ours, typed)
        command = [sys.executable, "-m", "pytest_dog", "goal", "consent"]
        done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=60)
        os.close(ours)
        os.close(theirs)
        return done

    cli("create", "Ship", "--gate", gate)
    script = repo / "dog_scripts/no-todo.py"
    script.write_text(script.read_text().replace("'TODO' in", "'\x1b[2J' in"))
    (repo / "dog_scripts/.env").write_text("KEY=hidden\n")
    assert "consent: changed: dog_scripts/.env, dog_scripts/no-todo.py" in cli("status").stdout
    assert not cli("consent", "--diff", "--json")["accepted"]
    declined = at_a_terminal(b"\n")
    diff, _ = declined.stdout.split("Accept this? [y/N]")
    assert "-left = 'TODO' in open(sys.argv[1]).read()\n+left = '\\x1b[2J' in" in diff
    assert "Added: dog_scripts/.env" in diff
    assert "hidden" not in diff
    assert (declined.returncode, len(Goals().current().events)) == (1, 1)
    assert at_a_terminal(b"y\n").returncode == 0
    assert Goals().current().events[-1].by == "terminal"


def test_a_script_that_was_only_saved_another_way_is_named_as_such(cli, gate, repo):
    cli("create", "Ship", "--gate", gate)
    script = repo / "dog_scripts/no-todo.py"
    script.write_text(script.read_text(), "utf-8-sig", newline="\r\n")
    assert "no-todo.py, in its encoding or line ends." in cli("consent", "--diff").stdout


def test_what_changes_while_the_user_reads_is_not_accepted(gate, repo):
    (goals := Goals()).create("Ship", gate=gate)
    (repo / gate).write_text("target: notes.md\nscript: slop-phrases\n")
    goals.consent(lambda diff: (repo / gate).write_text("{target: notes.md, script: no-todo}"))
    assert [need.why for need in goals.status().needs] == ["consent"]


def inspected(objects, failing=None):
    goals = [
        SeenGoal(f"g[d#{at}]", "d", "g d", at, it, failure="Bad." * (it == failing))
        for at, it in enumerate(objects, 1)
    ]
    return Inspection("g", {}, "", {}, {}, goals, [SeenRun(None, True, goals)], False, None)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(["keep", "edit", "cut"]), min_size=1, max_size=8), st.data())
def test_a_cut_page_is_always_noticed_and_edits_alone_never_are(fates, data):
    failing = data.draw(st.integers(0, len(fates) - 1))
    before = inspected([str(at) for at in range(len(fates))], str(failing))
    after = inspected(
        [str(at) + "'" * (it == "edit") for at, it in enumerate(fates) if it != "cut"]
    )
    log = account.start("", before)
    account.take_in(log, before)
    found = account.vanished(log, after)
    if fates[failing] == "cut":
        assert found
    elif fates[failing] == "keep" or "cut" not in fates:
        assert not found
