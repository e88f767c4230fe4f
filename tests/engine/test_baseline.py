"""A baseline accepts the faults of the text as it stood, and no others."""

import json
import re
import subprocess

import pytest
from command_help import answer, dog, lock_entries, refusal
from document_files import GREEN, RED, deck, needs_libreoffice, paint, png, saved
from judge_server import failure, reply, verdict
from reading_judge import FILLER, PAGES, accepted, baseline, edit, labels, reader, repository
from repositories import append, commit, with_submodule

__all__ = ["reader"]

PAGE = f"# Title\n\nThe first line has BAD1 in the middle of it.\n\n{FILLER}"
SECTIONS = "{each: docs/*.md, per: section, instruction: It is sound.}"
SLIDES = "{each: docs/*.pptx, per: page, instruction: It is sound.}"
STALE = {"note": "Stale.", "quote": "neither here nor there"}


def looking_up_first(reader, lookup):
    """Each reading starts with this lookup. A blame judgment makes none."""

    def respond(request):
        is_first = len(request.messages) == 2 and "IN DOUBT" not in request.prompt
        return reply(calls=[lookup]) if is_first else reader.respond(request)

    return respond


def test_new_faults_block_on_a_page_that_fails_already(either, reader):
    accepted(either, {"a.md": PAGE})
    append(either, "docs/a.md", "\nNow BAD2, and BAD1 again.\n")
    result = either.run()
    assert (result.code, reader.blames) == (1, [])
    assert labels(result) == [
        ("a.md:3", "BAD1", "known"),
        ("a.md:7", "BAD1", "new"),
        ("a.md:7", "BAD2", "new"),
    ]
    assert "2 new, 1 known" in result.output


def test_harmless_edits_need_no_blame_judgment(project, reader):
    accepted(project, {"a.md": PAGE})
    for page in (
        f"New words come first.\n\n{PAGE}",
        f"{FILLER}\n# Title\n\nThe first line has BAD1 in the middle of it.\n",
        PAGE.replace(" has BAD1 in ", "\nhas\nBAD1 in\n"),
        PAGE.replace("has BAD1 in", "holds BAD1 near"),
        PAGE.replace("\n", "\r\n"),
    ):
        project.write("docs/a.md", page)
        result = project.run()
        assert (result.code, result.goals["root[docs/a.md]"]["known"]) == (0, True), page
    assert reader.blames == []


@pytest.mark.parametrize(("upholds", "code", "label"), [((), 0, "known"), (["Stale"], 1, "new")])
def test_a_late_finding_in_old_text_is_for_the_blame_judgment(either, reader, upholds, code, label):
    accepted(either, {"a.md": FILLER + "A sentence that explains it.\n"})
    edit(either, "a.md", "A sentence that explains it.\n", "")
    reader.also_finds, reader.upholds = [STALE], upholds
    for _ in range(2):
        result = either.run()
        assert (result.code, labels(result)) == (code, [("a.md:1", STALE["quote"], label)])
    ((doubts, change, _),) = reader.blames
    assert STALE["quote"] in doubts
    assert "-A sentence that explains it." in change


def test_what_is_found_late_in_unchanged_text_is_known(project, reader):
    accepted(project, {"a.md": FILLER})
    reader.also_finds = [STALE, {"note": "It lacks an example."}]
    assert (project.run("--dog-rejudge").code, reader.blames) == (0, [])


def test_only_the_findings_that_the_blame_judgment_names_stand(project, reader):
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds = [{"note": "Vague.", "quote": "Some words"}, STALE, {"note": "No example."}]
    reader.upholds = verdict("fail", findings=[{"note": "#2 and #3: The change did it."}])
    assert [each[2] for each in labels(project.run())] == ["new", "known", "new"]


def test_a_quote_that_overlaps_a_recorded_one_is_that_finding(project, reader):
    accepted(project, {"a.md": PAGE})
    append(project, "docs/a.md", "\nMore.\n")
    reader.overlooks, reader.also_finds = {"BAD1"}, [{"note": "Other.", "quote": "has BAD1 in"}]
    assert (labels(project.run()), reader.blames) == ([("a.md:3", "has BAD1 in", "known")], [])


@pytest.mark.parametrize("quotes", [("Some words", "here nor there"), (FILLER.strip(),) * 2])
def test_one_recorded_finding_does_not_excuse_two_that_overlap_it(project, reader, quotes):
    reader.also_finds = [{"note": "Vague.", "quote": FILLER.strip()}]
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nMore.\n")
    notes = "Unclear.", "Stale."
    reader.also_finds = [{"note": n, "quote": q} for n, q in zip(notes, quotes, strict=True)]
    reader.upholds = ["Stale"]
    findings = project.run().goals["root[docs/a.md]"]["evidence"]["findings"]
    assert [each["label"] for each in findings] == ["known", None]


def test_one_quote_that_could_mean_a_new_occurrence_is_in_doubt(project, reader):
    reader.also_finds, reader.upholds = [STALE], ["Stale"]
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nThis too is neither here nor there.\n")
    assert (labels(project.run()), len(reader.blames)) == ([("a.md:3", STALE["quote"], "new")], 1)


def test_a_fail_without_findings_is_one_finding_without_a_quote(project, reader, judge):
    judge.script(verdict("fail", "Too dull."))
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nMore.\n")
    judge.script(verdict("fail", "Too dull."), verdict("pass"))
    assert project.run().code == 0
    assert "#1: Too dull." in judge.requests[-1].prompt


@pytest.mark.parametrize(
    ("response", "code", "said"),
    [(verdict("inconclusive"), 10, "cannot be told which"), (failure(400), 1, "A judge must say")],
)
def test_a_blame_judgment_that_decides_nothing_excuses_nothing(
    project, reader, response, code, said
):
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds, reader.upholds = [STALE], response
    result = project.run("--dog-record")
    assert result.code == code
    assert said in result.goals["root[docs/a.md]"]["reason"]
    assert project.run("--dog-offline", "--dog-store=empty").code != 0
    append(project, "docs/a.md", "\nBAD2\n")
    assert project.run().code == 1


def test_the_blame_judgment_is_put_to_the_goals_votes(project, reader):
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, votes: 3, instruction: It is sound.}")
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds = [STALE]
    assert (project.run().code, len(reader.blames)) == (0, 2)


def test_a_page_that_the_baseline_does_not_cover_blocks_on_every_finding(project, reader):
    accepted(project, {"a.md": PAGE})
    project.write("docs/copy.md", PAGE)
    project.write("docs/new.md", FILLER)
    assert list(baseline(project, code=1)["blocking"]) == ["root[docs/copy.md]"]
    assert [entry["object"] for entry in lock_entries(project)] == ["docs/a.md"]


def test_a_goal_that_is_pointed_elsewhere_or_loses_its_target_blocks(project):
    graph = "{target: docs/%s.md, script: word-count, args: {max: 3}}"
    accepted(project, {"a.md": "one two three four", "b.md": "one two three four"}, graph % "a")
    project.graph(graph % "b")
    assert project.run().code == 1
    project.graph(graph % "a")
    (project.path / "docs/a.md").unlink()
    assert project.run().code == 1


def test_a_mended_fault_is_counted_and_then_blocks_if_it_comes_back(project, reader):
    accepted(project, {"a.md": PAGE})
    edit(project, "a.md", "BAD1", "nothing")
    result = project.run()
    assert [each["quote"] for each in result.goals["root[docs/a.md]"]["mended"]] == ["BAD1"]
    assert "1 mended" in result.output
    assert baseline(project)["removed"] == ["root[docs/a.md]"]
    project.write("docs/a.md", PAGE)
    assert project.run().code == 1


def test_a_fresh_clone_does_not_take_an_overlooked_fault_for_mended(project, reader):
    accepted(project, {"a.md": PAGE})
    append(project, "docs/a.md", "\nMore.\n")
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1"]
    result = project.run("--dog-store=empty")
    assert (result.code, labels(result)) == (0, [("a.md:3", "BAD1", "known")])
    assert baseline(project, "--dog-store=empty")["removed"] == []


@pytest.mark.parametrize("graph", [PAGES, SECTIONS, "{target: docs, instruction: It is sound.}"])
@pytest.mark.parametrize("more", ["", "\nA line more.\n"])
def test_a_renamed_page_keeps_its_entry_and_a_copy_does_not_get_it(project, reader, graph, more):
    accepted(project, {"a.md": PAGE, "z.md": "Other.\n"}, graph)
    project.git("mv", "docs/a.md", "docs/b.md")
    append(project, "docs/b.md", more)
    project.git("add", ".")
    assert project.dog("pre-commit").returncode == 0
    assert answer(project, "prune")["lockEntries"] == []
    commit(project)
    project.write("docs/c.md", PAGE + more)
    assert project.run().code == project.run("--dog-changed=HEAD").code == 1


def test_a_renamed_goal_keeps_its_entries(project, reader):
    accepted(project, {"a.md": PAGE}, f"all: {{one: {PAGES}}}")
    project.graph(f"all: {{two: {PAGES}}}")
    assert project.run().code == 0


def test_sections_are_known_by_their_text(project, reader):
    accepted(project, {"a.md": "## Example\n\nBAD1 old\n\n## Example\n\nfine\n"}, SECTIONS)
    project.write("docs/a.md", "## Start\n\nfine\n\n## Renamed\n\nBAD1 old\n")
    assert project.run().code == 0
    project.write("docs/a.md", "## Example\n\nfine, BAD1 new\n")
    assert project.run().code == 1
    project.write("docs/a.md", "## Example\n\nBAD1 old\n\n" * 2)
    assert [each[2] for each in labels(project.run())] == ["known", "new"]


def test_slides_are_known_by_their_text(project, reader):
    old = "The plan has BAD1 in it for now"
    accepted(project, {"d.pptx": saved(deck("Welcome", old))}, SLIDES)
    project.write("docs/d.pptx", saved(deck("Welcome", "A slide with BAD1 too", f"{old}, sadly")))
    result = project.run()
    assert labels(result) == [
        ("d.pptx:slide 2", "BAD1", "new"),
        ("d.pptx:slide 3", "BAD1", "known"),
    ]


def test_the_blame_judgment_sees_a_picture_before_and_after(project, reader, judge):
    accepted(project, {"p.png": png(RED)}, "{each: docs/*.png, instruction: It is sound.}")
    project.write("docs/p.png", png(GREEN))
    reader.also_finds, reader.upholds = [{"note": "Too green."}], ["green"]
    assert project.run().code == 1
    assert json.dumps(judge.requests[-1].body).count("data:image/") == 2


@needs_libreoffice
def test_the_blame_judgment_sees_a_slide_before_and_after(project, reader, judge):
    slides = deck("Welcome")
    accepted(project, {"d.pptx": saved(slides)}, SLIDES)
    paint(slides.slides[0], GREEN)
    project.write("docs/d.pptx", saved(slides))
    reader.also_finds, reader.upholds = [{"note": "Too green."}], ["green"]
    assert project.run().code == 1
    assert json.dumps(judge.requests[-1].body).count("data:image/") == 2


def test_a_new_picture_on_an_unchanged_page_is_a_change(project, reader):
    accepted(project, {"a.md": "![A chart](p.png)\n", "p.png": png(RED)})
    project.write("docs/p.png", png(GREEN))
    reader.also_finds, reader.upholds = [{"note": "Too green."}], ["green"]
    assert project.run("--dog-rejudge").code == 1
    assert "p.png" in reader.blames[0][1]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_picture_that_goes_or_comes_is_a_change(project, reader, is_deleted):
    pictures = {"p.png": png(GREEN)} if is_deleted else {}
    accepted(project, {"a.md": "See the chart.\n\n![A chart](p.png)\n", **pictures})
    project.git("rm", "docs/p.png") if is_deleted else project.write("docs/p.png", png(GREEN))
    reader.also_finds = [{"note": "It is no chart.", "quote": "See the chart."}]
    reader.upholds = ["chart"]
    assert project.run().code == 1
    assert ("p.png is gone" if is_deleted else "p.png now") in reader.blames[0][1]


@pytest.mark.parametrize(
    ("line", "upholds", "code", "blames"),
    [
        ("You can adjust the port.", ["just"], 0, 0),
        ("It holds just one entry.", [], 0, 1),
        ("First just install it.", ["just"], 1, 1),
    ],
)
def test_new_text_above_a_known_quote_blocks_only_if_it_is_meant(
    project, reader, line, upholds, code, blames
):
    reader.also_finds = [{"note": "It belittles the step.", "quote": "just"}]
    accepted(project, {"a.md": "Then just start the server from the shell.\n"})
    edit(project, "a.md", "Then", f"{line}\n\nThen")
    reader.upholds = upholds
    assert (project.run().code, len(reader.blames)) == (code, blames)


@pytest.mark.parametrize("is_new", [True, False])
def test_a_known_quote_in_a_folders_new_page_is_in_doubt(project, reader, is_new):
    accepted(project, {"a.md": "One BAD1 here.\n"}, "{target: docs, instruction: So.}")
    project.write("docs/b.md", "Other BAD1 there, on quite another matter.\n")
    reader.overlooks, reader.also_finds = {"BAD1"}, [{"note": "Bad.", "quote": "BAD1"}]
    reader.upholds = ["BAD1"] * is_new
    expected = ("b.md:1", "BAD1", "new") if is_new else ("a.md:1", "BAD1", "known")
    assert labels(project.run()) == [expected]


def test_a_second_finding_with_that_quote_is_on_the_new_page(project, reader):
    accepted(project, {"a.md": "One BAD1 here.\n"}, "{target: docs, instruction: So.}")
    project.write("docs/b.md", "Other BAD1 there, on quite another matter.\n")
    assert labels(project.run()) == [("a.md:1", "BAD1", "known"), ("b.md:1", "BAD1", "new")]
    assert reader.blames == []


def test_the_accepted_text_of_a_submodule_comes_from_its_own_git(project, reader, tmp_path):
    repository(project, {}, "{each: sub/*.md, instruction: So.}")
    with_submodule(project, tmp_path / "s", "sub", {"p.md": PAGE})
    baseline(project)
    commit(project)
    append(project, "sub/p.md", "\nMore.\n")
    assert labels(project.run("--dog-store=empty")) == [("sub/p.md:3", "BAD1", "known")]


def test_a_script_of_unknown_reads_may_reword_its_notes(project):
    script = """
        import json, tomllib
        found = [{"note": "%s", "quote": "BAD1"}]
        print(json.dumps({"verdict": "fail", "evidence": {"findings": found}}))
    """
    project.code("dog_scripts/s.py", script % "Bad")
    accepted(project, {"a.md": PAGE}, "{each: docs/*.md, script: s}")
    project.code("dog_scripts/s.py", script % "Very bad.")
    assert labels(project.run()) == [("a.md:3", "BAD1", "known")]


def test_an_untracked_file_in_a_renamed_pages_place_does_not_block_the_commit(project, reader):
    accepted(project, {"a.md": PAGE})
    project.git("mv", "docs/a.md", "docs/b.md")
    project.write("docs/a.md", "An untracked draft.\n")
    assert project.dog("pre-commit").returncode == 0


def test_a_settled_fail_does_not_drop_the_findings_of_a_stored_one(project, reader):
    accepted(project, {"a.md": PAGE})
    append(project, "docs/a.md", "\nBAD2\n")
    (brief,) = answer(project, "brief", "g.dog.yaml")["briefs"]
    assert project.run().code == 1
    findings = [{"note": "Bad.", "quote": "BAD1"}]
    given = {"anchor": brief["anchor"], "verdict": "fail", "summary": "So.", "findings": findings}
    dog(project, "settle", "g.dog.yaml", brief["goal"], "--by=scripted", stdin=json.dumps(given))
    for store in (".dog", "empty"):
        found = labels(project.run(f"--dog-store={store}"))
        assert [each[1:] for each in found] == [("BAD1", "known"), ("BAD2", "new")]


def test_a_fault_in_an_included_file_is_known(project, reader):
    accepted(
        project, {"a.rst": "Top\n\n.. include:: b.inc\n", "b.inc": PAGE}, PAGES.replace("md", "rst")
    )
    append(project, "docs/b.inc", "\nBAD2\n")
    result = project.run("--dog-store=empty")
    assert labels(result) == [("b.inc:3", "BAD1", "known"), ("b.inc:7", "BAD2", "new")]


@pytest.mark.parametrize("finding", [STALE, {"note": "Stale: it omits the new option."}])
def test_a_sentence_that_a_change_of_code_outdates_blocks(project, reader, finding):
    project.write("src/tool.py", "LIMIT = 1\n")
    reader.also_finds = [{"note": "No example."}]
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    project.write("src/tool.py", "LIMIT = 2\n")
    reader.also_finds, reader.upholds = [finding], ["Stale"]
    result = project.run("--dog-changed=HEAD")
    assert result.code == 1
    assert "not in this change" not in result.output
    assert "-LIMIT = 1\n+LIMIT = 2" in reader.blames[-1][1]


@pytest.mark.parametrize("search", [{"text": "old_name"}, {"text": "old.n[a]me", "regex": True}])
def test_of_a_large_context_only_what_lookups_could_meet_is_shown(project, reader, judge, search):
    project.write("src/large.py", "# Filler.\n" * 40_000)
    project.write("src/tool.py", "def old_name(): ...\n")
    judge.respond = lambda r: (
        reply(calls=[("search", {"text": "x"})]) if len(r.messages) == 2 else verdict("pass")
    )
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    (project.path / "src/tool.py").unlink()
    append(project, "src/large.py", "UNRELATED = 1\n")
    judge.respond = looking_up_first(reader, ("search", search))
    reader.also_finds, reader.upholds = [STALE], ["Stale"]
    assert project.run("--dog-rejudge").code == 1
    assert "-def old_name" in reader.blames[0][1]
    assert "UNRELATED" not in reader.blames[0][1]


@pytest.mark.parametrize(
    ("lookup", "shown"),
    [
        (("search", {"text": "name_100 "}), [100]),
        (("read_file", {"file": "large.py", "start": 2015, "end": 2030}), [101]),
    ],
)
def test_of_a_long_diff_only_what_lookups_met_is_shown(project, reader, judge, lookup, shown):
    code = "".join(
        f"name_{n} = 1\n" + "# Filler, to make the file large.\n" * 19 for n in range(500)
    )
    project.write("src/large.py", code)
    judge.respond = looking_up_first(reader, lookup)
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    project.write("src/large.py", code.replace("= 1", "= 2"))
    reader.also_finds, reader.upholds = [STALE], ["Stale"]
    assert project.run().code == 1
    ((_, change, _),) = reader.blames
    assert re.findall(r"(?m)^\+name_(\d+)", change) == list(map(str, shown))
    assert "499 more edits of this file: see context:large.py.diff" in change


def test_the_blame_judgment_can_look_up_the_edits_that_it_is_not_shown(either, reader, judge):
    def respond(request):
        is_blame = "IN DOUBT" in request.prompt
        if len(request.messages) == 2:
            return reply(calls=[("search", {"text": "name_300 " if is_blame else "name_100 "})])
        reader.upholds = ["Stale"] * ("+name_300 = 3" in request.messages[-1]["content"])
        return reader.respond(request)

    filler = "# Filler, to make the file large.\n" * 19
    code = "".join(f"name_{n} = 1\n{filler}" for n in range(500))
    either.write("src/large.py", code)
    judge.respond = respond
    accepted(either, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    reader.also_finds, code = [STALE], code.replace("= 1", "= 2")
    for value, exit_code in (2, 0), (3, 1):
        either.write("src/large.py", code.replace("name_300 = 2", f"name_300 = {value}"))
        assert either.run("--dog-record").code == exit_code
        assert either.run("--dog-offline", "--dog-store=empty").code == exit_code
    assert max(len(request.prompt) for request in judge.requests) < 5000


def test_no_finding_is_cleared_without_a_look_at_the_edits_set_aside(project, reader, judge):
    filler = "# Filler, to make the file large.\n" * 19
    code = "".join(f"name_{n} = 1\n{filler}" for n in range(500))
    project.write("src/large.py", code)
    judge.respond = looking_up_first(reader, ("search", {"text": "name_100 "}))
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    project.write("src/large.py", code.replace("= 1", "= 2"))
    reader.also_finds = [STALE]
    result = project.run()
    assert result.code == 1
    assert "A pass needs the context to be searched" in result.goals["root[docs/a.md]"]["reason"]


def test_a_context_that_has_not_changed_is_not_sent_again_for_the_blame_judgment(project, reader):
    project.write("src/tool.py", "LIMIT = 1\n")
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds = [STALE]
    assert project.run().code == 0
    assert "LIMIT" not in reader.blames[0][2]


def test_a_long_diff_keeps_the_signature_that_a_match_was_shown_under(project, reader, judge):
    body = "    # Filler, to make the file large.\n" * 10
    code = "".join(f"def f{n}(a=1):\n{body}    return {n} + a\n{body}" for n in range(500))
    project.write("src/large.py", code)
    judge.respond = looking_up_first(reader, ("search", {"text": "return 100 "}))
    accepted(project, {"a.md": FILLER}, "{each: docs/*.md, context: src, instruction: It is so.}")
    project.write("src/large.py", code.replace("a=1", "a=2"))
    reader.also_finds, reader.upholds = [STALE], ["Stale"]
    assert project.run().code == 1
    ((_, change, _),) = reader.blames
    assert re.findall(r"(?m)^\+def f(\d+)", change) == ["100"]


def test_it_can_record_the_verdicts_that_it_paid_for(project, reader):
    repository(project, {"a.md": PAGE})
    baseline(project, "--dog-record")
    assert project.run("--dog-offline", "--dog-store=empty").code == 0


def test_accepted_text_comes_from_git_or_the_store_and_else_findings_block(project, reader):
    repository(project, {"a.md": FILLER})
    project.write("docs/a.md", PAGE)
    baseline(project)
    append(project, "docs/a.md", "\nMore.\n")
    assert project.run().code == 0
    result = project.run("--dog-store=empty")
    assert result.code == 1
    assert "never have reached this branch" in result.goals["root[docs/a.md]"]["reason"]
    project.write(".git/shallow", project.git("rev-parse", "HEAD"))
    assert "fetch-depth: 0" in project.run("--dog-store=empty").goals["root[docs/a.md]"]["reason"]
    assert baseline(project, "--add", "--dog-store=empty")["blocking"] == {}


@pytest.mark.parametrize("name", ["", "../b.md", ".git/config", "docs/a.md/b", "\0", "x" * 300])
def test_an_entry_with_a_name_that_no_page_can_have_excuses_nothing(project, reader, name):
    accepted(project, {"a.md": PAGE})
    (entry,) = lock_entries(project)
    files = entry["accepted"]["files"]
    files[name] = files["docs/a.md"]
    project.write("g.dog.lock", f"{json.dumps(entry)}\n{json.dumps({**entry, 'object': name})}")
    append(project, "docs/a.md", "\nMore.\n")
    result = project.run("--dog-changed=HEAD")
    assert (result.code, "is damaged" in result.goals["root[docs/a.md]"]["reason"]) == (1, True)
    assert answer(project, "prune", "--dry-run")["dryRun"]


def test_an_unchanged_gate_runs_no_git(project, reader, monkeypatch):
    accepted(project, {"a.md": PAGE, "b.md": FILLER}, SECTIONS)
    started, start = [], subprocess.Popen.__init__

    def note(self, arguments, *more, **options):
        started.append(arguments)
        start(self, arguments, *more, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", note)
    assert project.run().code == 0
    assert [each for each in started if {"cat-file", "hash-object"} & set(each)] == []


def test_a_reworded_instruction_says_how_to_renew_and_accepts_nothing_by_itself(project, reader):
    accepted(project, {"a.md": PAGE})
    project.graph(PAGES.replace("sound", "fine"))
    baseline(project, code=1)
    result = project.run()
    assert result.code == 1
    assert "dog baseline g.dog.yaml --add" in " ".join(result.output.split())
    answer(project, "prune")
    baseline(project, code=1)
    baseline(project, "--add")
    assert "has changed" not in project.run().output


def test_entries_of_format_1_excuse_nothing_until_they_are_rewritten(project, reader):
    graph = f"{{target: docs, instruction: All is sound., all: {{each: {PAGES}}}}}".replace(
        "{each: {", "{page: {"
    )
    accepted(project, {"a.md": PAGE, "b.md": FILLER}, graph)
    lines = {
        json.dumps({**entry, "goal": part["goal"], "object": "", "accepted": None, "format": 1})
        for entry in lock_entries(project)
        for part in entry["accepted"]["parts"]
        if part.get("findings")
    }
    project.write("g.dog.lock", "\n".join(lines))
    result = project.run()
    assert result.code == 1
    assert "Rewrite it: dog baseline g.dog.yaml" in " ".join(result.output.split())
    assert baseline(project)["known"] == 2
    project.write("docs/b.md", "BAD2\n")
    baseline(project, code=1)


@pytest.mark.parametrize(("page", "is_rewritten"), [("a", True), ("b", False)])
def test_an_entry_of_format_1_that_a_merge_brings(project, reader, page, is_rewritten):
    accepted(project, {"a.md": PAGE, "b.md": FILLER})
    old = {"goal": f"root[docs/{page}.md]", "object": "", "accepted": None, "format": 1}
    append(project, "g.dog.lock", json.dumps(lock_entries(project)[0] | old))
    append(project, f"docs/{page}.md", "\nBAD2\n")
    assert ("Rewrite it" in " ".join(project.run().output.split())) != is_rewritten
    baseline(project, code=int(is_rewritten))


def test_a_goal_that_is_split_otherwise_says_how_to_renew(project, reader):
    accepted(project, {"a.md": PAGE})
    project.graph(SECTIONS)
    assert "The 'per' of root has changed" in " ".join(project.run().output.split())
    baseline(project, "--add")
    assert "has changed" not in project.run().output


def test_a_section_in_error_keeps_its_record(project, reader, judge):
    accepted(project, {"a.md": "## One\n\nBAD1 old\n\n## Two\n\nfine\n"}, SECTIONS)
    append(project, "docs/a.md", "\nBAD2\n")
    judge.respond = lambda r: failure(400) if "BAD1" in r.prompt else reader.respond(r)
    baseline(project, "--add", "--dog-store=empty", code=1)
    judge.respond = reader.respond
    assert project.run().code == 0


def test_a_failure_that_does_not_block_is_never_accepted(project, reader):
    goals = "{a: {target: docs/a.md, instruction: So.}, b: {target: docs/b.md, instruction: So.}}"
    accepted(project, {"a.md": PAGE, "b.md": FILLER}, f"any: {goals}")
    project.write("docs/b.md", "BAD2\n")
    assert project.run().code == 1


def test_a_failing_not_is_known_while_its_files_are_the_same(project, reader):
    accepted(project, {"a.md": FILLER}, "{target: docs/a.md, not: {inner: It is sound.}}")
    assert project.run().code == 0
    append(project, "docs/a.md", "More.\n")
    assert project.run().code == 1


@pytest.mark.parametrize("union", [True, False])
def test_two_branches_each_mend_a_page(project, reader, union):
    project.write(".gitattributes", "*.dog.lock merge=union\n" * union)
    accepted(project, {"a.md": PAGE, "b.md": PAGE + "Other.\n"})
    for name in ("a.md", "b.md"):
        project.git("switch", "-qc", name, "main")
        edit(project, name, "BAD1", "nothing")
        baseline(project)
        commit(project)
    project.git("merge", "--no-edit", "a.md")
    if union:  # Where lines do conflict, it keeps both sides.
        append(project, "g.dog.lock", project.git("show", "main:g.dog.lock"))
    assert project.run("--dog-store=empty").code == 0
    project.git("checkout", "main", "docs")
    assert [each[2] for each in labels(project.run("--dog-store=empty"))] == ["new", "new"]


def test_a_scripts_finding_excuses_one_occurrence(project):
    page = f"We delve into the first of these matters.\n\n{FILLER}"
    accepted(project, {"a.md": page}, "{target: docs, script: slop-phrases}")
    project.write("docs/a.md", f"Then we delve.\n\n{page}")
    assert labels(project.run()) == [("a.md:1", "delve", "new"), ("a.md:3", "delve", "known")]
    project.write("docs/a.md", FILLER)
    project.write("docs/b.md", page)
    assert project.run().code == 1


def test_a_scripts_finding_without_a_place_excuses_one_like_it(project):
    project.code(
        "dog_scripts/todo.py",
        """
        import json, sys
        findings = [{"note": "Unfinished."}] * open(sys.argv[1]).read().count("TODO")
        print(json.dumps({"verdict": "fail", "evidence": {"summary": "So.", "findings": findings}}))
        """,
    )
    accepted(project, {"a.md": "TODO\n"}, "{target: docs/a.md, script: todo}")
    append(project, "docs/a.md", "TODO\n")
    assert [each[2] for each in labels(project.run())] == ["known", "new"]


def test_a_scripts_finding_without_a_quote_is_known_only_of_its_own_file(project):
    project.code(
        "dog_scripts/empty.py",
        """
        import json, pathlib, sys
        empty = [path.name for path in pathlib.Path(sys.argv[1]).iterdir() if not path.read_text()]
        findings = [{"note": "Empty.", "file": name} for name in empty]
        print(json.dumps({"verdict": "fail", "evidence": {"summary": "So.", "findings": findings}}))
        """,
    )
    accepted(project, {"a.md": "", "b.md": FILLER}, "{target: docs, script: empty}")
    append(project, "docs/b.md", "More.\n")
    assert project.run().code == 0
    project.write("docs/a.md", FILLER)
    project.write("docs/b.md", "")
    assert project.run().code == 1


@pytest.mark.parametrize(("words", "code"), [(7, 0), (8, 0), (9, 1), (3, 1)])
def test_a_word_count_is_known_while_it_is_no_further_past_its_limit(project, words, code):
    graph = "{target: docs/a.md, script: word-count, args: {min: 4, max: 6}}"
    accepted(project, {"a.md": "old " * 8}, graph)
    project.write("docs/a.md", "new " * words)
    assert project.run().code == code


def test_a_changed_script_is_run_on_the_accepted_text(project):
    graph = "{target: docs/a.md, script: slop-phrases, args: {phrases: [%s]}}"
    accepted(project, {"a.md": FILLER}, graph % "absent")
    project.graph(graph % "neither")
    assert project.run().code == 0
    append(project, "docs/a.md", "\nIt is neither.\n")
    assert [each[2] for each in labels(project.run())] == ["known", "new"]


@pytest.mark.parametrize("reads", [{"reads": ["docs"]}, {}])
def test_a_changed_script_does_not_excuse_what_the_other_files_it_reads_broke(project, reads):
    project.code(
        "dog_scripts/links.py",
        f"""
        import json, re, sys
        from pathlib import Path
        links = re.findall(r"<(.*?)>", Path(sys.argv[1]).read_text())
        dead = [x for x in links if not Path({str(project.path)!r}, "docs", x).exists()]
        evidence = {{"findings": [{{"note": "Dead.", "quote": x}} for x in dead]}}
        answer = {{"verdict": "fail" if dead else "pass", "evidence": evidence}}
        print(json.dumps(answer | {reads}))
        """,
    )
    pages = {"a.md": "See <b.md> and <c.md>.\n", "b.md": FILLER}
    accepted(project, pages, "{each: docs/*.md, script: links}")
    project.write("dog_scripts/other.py", "# A script's digest covers its folder.\n")
    assert project.run().code == 0
    project.git("rm", "-q", "docs/b.md")
    assert labels(project.run()) == [("a.md:1", "b.md", "new"), ("a.md:1", "c.md", "known")]


def test_known_findings_outlast_a_conversion_to_markdown(project, reader):
    def convert(*quotes):
        reader.also_finds = [{"note": "Vague.", "quote": each} for each in quotes]
        return "".join(f"-   {each} for all of its users.\n" for each in quotes)

    old = convert("Fixed :func:`echo` and ``secho``", "See `the site <http://a.example>`_")
    accepted(project, {"a.rst": old}, "{each: docs/*, instruction: It is sound.}")
    (project.path / "docs/a.rst").unlink()
    new = convert("Fixed {func}`echo` and `secho`", "See [the site](http://a.example)")
    project.write("docs/a.md", new)
    assert [each[2] for each in labels(project.run())] == ["known", "known"]
    ((doubts, _, _),) = reader.blames
    assert "secho" not in doubts


def test_a_goal_that_only_advises_has_its_findings_blamed_and_carried_too(project, reader):
    goals = "{taste: {instruction: So., constraint: soft}, present: {script: file-non-empty}}"
    accepted(project, {"a.md": FILLER}, f"{{each: docs/*.md, all: {goals}}}")
    for found, upholds, label in (
        ([STALE], (), "known"),
        ([STALE], ["Stale"], "new"),
        ([], ["Stale"], "new"),
    ):
        reader.also_finds, reader.upholds = found, upholds
        append(project, "docs/a.md", "\nMore.\n")
        result = project.run()
        assert (result.code, labels(result)) == (0, [("a.md:1", STALE["quote"], label)])


def test_an_old_failure_of_a_script_that_may_read_anything_can_be_accepted(project):
    project.code("dog_scripts/no.py", 'import os\nos.system("")\nprint(\'{"verdict": "fail"}\')')
    repository(project, {"a.md": FILLER}, "{target: docs/a.md, script: no}")
    project.write("other.txt", "Words.")
    result = project.run("--dog-changed=HEAD")
    assert (result.code, "dog baseline --add" in result.goals["root"]["reason"]) == (1, True)
    baseline(project)
    commit(project)
    project.write("other.txt", "Other words.")
    assert project.run("--dog-changed=HEAD").code == 0


def test_it_counts_the_findings_that_it_adds_and_removes(project, reader):
    accepted(project, {"a.md": PAGE})
    edit(project, "a.md", "BAD1", "BAD2 and BAD3")
    assert "It holds 2 findings (2 added, 1 removed)." in project.dog("baseline", "--add").stdout


def test_the_only_graph_need_not_be_named(project, reader):
    repository(project, {"a.md": PAGE})
    assert answer(project, "baseline")["known"] == 1
    project.graph(PAGES, "other.dog.yaml")
    assert "g.dog.yaml, other.dog.yaml" in refusal(project, "baseline", code=2)


def test_it_ends_although_known_failures_block(project, reader):
    project.write("dog.toml", "strict = true")
    repository(project, {"a.md": PAGE})
    assert baseline(project, code=1)["known"] == 1
    assert "--add" not in project.dog("baseline").stdout


def test_it_ends_when_failures_take_turns(project):
    project.code(
        "dog_scripts/turns.py",
        """
        import json, os, pathlib, sys
        os.system("")
        log = pathlib.Path(__file__).parents[1] / f"{pathlib.Path(sys.argv[1]).stem}.log"
        log.write_text(runs := log.read_text() + "x")
        print(json.dumps({"verdict": ["pass", "fail"][len(runs) % 2], "evidence": runs}))
        """,
    )
    project.write("a.log", "")
    project.write("b.log", "x")
    repository(project, {"a.md": "One.", "b.md": "Two."}, "{each: docs/*.md, script: turns}")
    assert list(baseline(project, code=1)["blocking"]) == ["root[docs/b.md]"]


def test_it_ends_when_a_failure_cannot_be_accepted(project):
    project.code(
        "dog_scripts/clock.py",
        """
        import json, os, time
        os.system("")
        print(json.dumps({"verdict": "fail", "evidence": str(time.time())}))
        """,
    )
    repository(project, {"a.md": FILLER}, "{target: docs/a.md, script: clock}")
    assert list(baseline(project, code=1)["blocking"]) == ["root"]


def test_the_next_step_names_the_graph_from_here_and_keeps_the_options(project, reader):
    repository(project, {"a.md": PAGE})
    said = dog(project, "baseline", project.path / "g.dog.yaml", "--dog-store=own").stdout
    assert said.endswith(": dog run g.dog.yaml --dog-store=own --dog-record\n")
