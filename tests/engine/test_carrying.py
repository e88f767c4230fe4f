"""An old fault is not cleared by a reading that misses it, wherever the gate runs."""

import json

import pytest
from command_help import answer, dog, lock_entries
from document_files import GREEN, RED, deck, png, saved
from judge_server import failure, reply, verdict
from reading_judge import (
    FILLER,
    PAGES,
    Reader,
    accepted,
    baseline,
    edit,
    labels,
    reader,
    repository,
)
from repositories import append, commit

__all__ = ["reader"]

PAGE = f"The first line has BAD1 in the middle of it.\n\n{FILLER}"
STALE = {"note": "Stale.", "quote": "neither here nor there"}


def failed_then_edited(project, reader, *options, graph=PAGES):
    """The next reading overlooks the fault, which has moved to line 3."""
    repository(project, {"a.md": PAGE}, graph)
    assert project.run(*options).code == 1
    project.write("docs/a.md", f"A new start.\n\n{PAGE}")
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1"]


@pytest.mark.parametrize(
    "graph", [PAGES, "{target: docs, instruction: So.}", PAGES.replace("{", "{per: section, ")]
)
def test_an_overlooked_fault_stays_through_further_edits(project, reader, graph):
    failed_then_edited(project, reader, graph=graph)
    for _ in range(2):
        assert labels(project.run()) == [("a.md:3", "BAD1", "new")]
    assert [change.count("+A new start.") for _, change, _ in reader.blames] == [1]
    append(project, "docs/a.md", "\nMore.\n")
    assert project.run().code == 1


def test_a_fault_that_other_text_mends_goes(either, reader):
    failed_then_edited(either, reader)
    reader.upholds = ()
    assert either.run().code == either.run().code == 0
    assert len(reader.blames) == 1


def test_no_blame_judgment_is_asked_where_nothing_turns_on_it(project, reader):
    failed_then_edited(project, reader)
    append(project, "docs/a.md", "\nBAD2\n")
    assert [quote for _, quote, _ in labels(project.run())] == ["BAD1", "BAD2"]
    project.write("docs/a.md", PAGE.replace("BAD1", "nothing"))
    assert (project.run().code, reader.blames) == (0, [])


def test_a_finding_without_a_quote_stays_until_the_change_mends_it(project, reader):
    reader.also_finds = [{"note": "No example."}]
    repository(project, {"a.md": FILLER})
    project.run()
    reader.also_finds = []
    for upholds, code in (["example"], 1), ((), 0):
        reader.upholds = upholds
        append(project, "docs/a.md", "\nMore.\n")
        assert project.run().code == code


def test_a_known_finding_without_a_quote_does_not_stand_in_for_one_that_blocked(project, reader):
    reader.also_finds = [{"note": "No example."}]
    accepted(project, {"a.md": f"{FILLER}\nHow to install it.\n"})
    edit(project, "a.md", "How to install it.", "")
    reader.also_finds, reader.upholds = [{"note": "No installation."}], ["installation"]
    assert project.run().code == 1
    append(project, "docs/a.md", "More.\n")
    reader.also_finds = [{"note": "An example is missing."}]
    assert project.run().code == 1


@pytest.mark.parametrize("how", ["rejudge", "instruction", "judge"])
def test_what_starts_afresh(project, reader, monkeypatch, how):
    failed_then_edited(project, reader)
    if how == "instruction":
        project.graph(PAGES.replace("sound", "fine"))
    if how == "judge":
        monkeypatch.setenv("DOG_MODEL", "another")
    assert project.run(*["--dog-rejudge"] * (how == "rejudge")).code == project.run().code == 0


@pytest.mark.parametrize(("response", "code"), [(failure(400), 1), (verdict("inconclusive"), 10)])
def test_without_a_blame_judgment_the_fresh_pass_never_counts(project, reader, response, code):
    failed_then_edited(project, reader, "--dog-record")
    reader.upholds = response
    assert project.run("--dog-record").code == project.run().code == code
    assert project.run("--dog-offline", "--dog-store=empty").code == 1


def test_an_audit_does_not_drop_what_was_carried(project, reader):
    failed_then_edited(project, reader)
    append(project, "docs/a.md", "\nBAD2\n")
    project.run()
    assert [quote for _, quote, _ in labels(project.run("--dog-audit=1"))] == ["BAD1", "BAD2"]


def test_a_fault_follows_its_page_to_a_new_name(project, reader):
    failed_then_edited(project, reader)
    project.git("mv", "docs/a.md", "docs/b.md")
    assert labels(project.run()) == [("b.md:3", "BAD1", "new")]


def test_a_fault_follows_its_slide_and_not_its_number(project, reader):
    old = "The plan has BAD1 in it for now"
    slides = "{each: docs/*.pptx, per: page, instruction: It is sound.}"
    repository(project, {"d.pptx": saved(deck("Welcome", old))}, slides)
    project.run()
    project.write("docs/d.pptx", saved(deck("Welcome", "Inserted", f"{old}, sadly")))
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1"]
    assert labels(project.run()) == [("d.pptx:slide 3", "BAD1", "new")]


def test_the_last_verdict_may_be_the_lock_files(project, reader):
    failed_then_edited(project, reader, "--dog-record")
    assert labels(project.run("--dog-store=empty")) == [("a.md:3", "BAD1", "new")]
    assert reader.blames[0][1] == "It is not known."


def test_the_last_verdict_may_be_the_compared_revisions(project, reader):
    failed_then_edited(project, reader)
    answer(project, "export", "../v.json")
    answer(project, "import", "../v.json", "--dog-store=../ci")
    append(project, "docs/a.md", "\nBAD2\n")
    result = project.run("--dog-store=../ci", "--dog-changed=HEAD")
    assert labels(result) == [("a.md:3", "BAD1", "not in this change"), ("a.md:7", "BAD2", "new")]


def test_the_hook_blocks_what_the_gate_blocks(project, reader):
    accepted(project, {"a.md": FILLER})
    reader.also_finds = [STALE]
    for upholds, code in ((), 0), (["Stale"], 1):
        reader.upholds = upholds
        append(project, "docs/a.md", "\nMore.\n")
        project.git("add", ".")
        assert project.dog("pre-commit").returncode == code


@pytest.mark.parametrize("options", [(), ("--dog-changed=HEAD",)])
@pytest.mark.parametrize("upholds", [(), ["Stale", "BAD1"]])
def test_what_is_recorded_gives_the_same_answer_offline(project, reader, upholds, options):
    accepted(project, {"a.md": PAGE, "b.md": PAGE, "c.md": "Fine.\n"})
    project.run("--dog-record")
    commit(project)
    append(project, "docs/a.md", "\nMore.\n")
    project.write("docs/b.md", "The first line has BAD1 in the middle of it.\n")
    reader.overlooks, reader.also_finds, reader.upholds = {"BAD1"}, [STALE], upholds
    recorded = project.run("--dog-record", *options)
    lock = lock_entries(project)
    project.run("--dog-record", *options)
    assert lock_entries(project) == lock
    offline = project.run("--dog-offline", "--dog-store=empty", *options)
    assert (offline.code, labels(offline)) == (int(bool(upholds)), labels(recorded))


def test_after_squash_merges_main_gives_the_answer_that_the_request_got(project, reader, tmp_path):
    accepted(project, {"a.md": PAGE, "b.md": f"{PAGE}\nOther.\n"})
    project.run("--dog-record")
    commit(project)
    exports = []

    def run_in_ci(*options):
        store = f"--dog-store={tmp_path / str(len(exports))}"
        for file in exports:
            answer(project, "import", file, store)
        result = project.run(store, *options)
        exports.append(tmp_path / f"{len(exports)}.json")
        answer(project, "export", exports[-1], store)
        return result

    readings = [
        ({"BAD1"}, [], ()),
        ({"BAD1"}, [], ["BAD1"]),
        (set(), [STALE], ()),
        ({"BAD1"}, [], ()),
    ]
    for number, reading in enumerate(readings):
        reader.overlooks, reader.also_finds, reader.upholds = reading
        name = "aabb"[number] + ".md"
        project.git("switch", "-qc", f"request-{number}")
        append(project, f"docs/{name}", f"\nEdit {number}.\n")
        commit(project)
        request = run_in_ci("--dog-changed=main")
        project.git("switch", "-q", "main")
        project.git("merge", "--squash", f"request-{number}")
        commit(project)
        main = run_in_ci("--dog-offline")
        assert request.code == main.code == 0
        assert labels(request) == [each for each in labels(main) if each[0].startswith(name)]
        assert not main.goals[f"root[docs/{name}]"]["reason"].count("judge must")


def settle_all(project, reader):
    """Answer every brief, and give what `dog settle` remarked."""
    remarks = ""
    for brief in answer(project, "brief", "g.dog.yaml")["briefs"]:
        given = json.dumps({"anchor": brief["anchor"], **reader.answer(brief["brief"])})
        done = dog(project, "settle", "g.dog.yaml", brief["goal"], "--by=some", stdin=given)
        assert done.returncode == 0, done.stderr
        remarks += done.stderr
    return remarks


@pytest.mark.parametrize(("upholds", "code"), [(["BAD1"], 1), ((), 0)])
def test_briefs_carry_old_faults_over(project, upholds, code):
    reader = Reader()
    repository(project, {"a.md": PAGE})
    settle_all(project, reader)
    assert project.run().code == 1
    append(project, "docs/a.md", "\nMore.\n")
    reader.overlooks, reader.upholds = {"BAD1"}, upholds
    assert "one more judgment is needed" in settle_all(project, reader)
    assert project.run().code == project.run("--dog-store=empty").code == 1
    assert settle_all(project, reader) == ""
    assert project.run().code == project.run("--dog-store=other").code == code


def test_briefs_offer_the_blame_judgment_of_a_baseline(project):
    reader = Reader()
    repository(project, {"a.md": FILLER})
    settle_all(project, reader)
    baseline(project)
    commit(project)
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds = [STALE]
    settle_all(project, reader)
    goal = project.run().goals["root[docs/a.md]"]
    assert goal["provisional"]
    assert "dog brief" in goal["reason"]
    settle_all(project, reader)
    assert project.run().code == project.run("--dog-store=empty").code == 0


@pytest.mark.parametrize("first", ["settled", "stored"])
def test_two_answers_that_disagree_are_a_dispute(project, reader, first):
    repository(project, {"a.md": PAGE})
    (brief,) = answer(project, "brief", "g.dog.yaml")["briefs"]

    def settle(ruling):
        given = json.dumps({"anchor": brief["anchor"], "verdict": ruling, "summary": "So."})
        return dog(project, "settle", "g.dog.yaml", brief["goal"], "--by=scripted", stdin=given)

    settle("fail") if first == "settled" else project.run()
    assert "disputes an earlier answer" in settle("pass").stderr
    assert sorted(each["answer"]["verdict"] for each in lock_entries(project)) == ["fail", "pass"]
    assert project.run().code == project.run("--dog-store=empty").code == 10
    answer(project, "review", "g.dog.yaml", brief["goal"], "--verdict=pass", "--reason=Read.")
    assert project.run().code == 0


def test_without_a_baseline_a_finding_in_other_words_is_not_listed_twice(project, reader):
    reader.also_finds = [{"note": "No example."}]
    repository(project, {"a.md": FILLER})
    project.run()
    append(project, "docs/a.md", "More.\n")
    reader.also_finds = [{"note": "An example is missing."}]
    assert labels(project.run()) == [("a.md:", "An example is missing.", "new")]


def test_a_carried_finding_that_was_known_is_blamed_again_only_if_it_is_found_again(
    project, reader
):
    accepted(project, {"a.md": PAGE})
    for found, upholds, label, blames in (
        ([STALE], (), "known", 1),
        ([], ["Stale"], "known", 1),
        ([STALE], ["Stale"], "new", 2),
    ):
        reader.also_finds, reader.upholds = found, upholds
        append(project, "docs/a.md", "\nMore.\n")
        result = project.run("--dog-record")
        assert (labels(result)[1], len(reader.blames)) == (
            ("a.md:3", STALE["quote"], label),
            blames,
        )
        assert labels(project.run("--dog-offline", "--dog-store=empty")) == labels(result)
        if not found:
            assert {each[2] for each in labels(project.run("--dog-ignore-lock"))} == {"new"}


@pytest.mark.parametrize("has_baseline", [False, True])
def test_a_quote_that_could_mean_new_text_is_not_said_to_be_old(project, reader, has_baseline):
    reader.also_finds, reader.upholds = [STALE], ["Stale"]
    (accepted if has_baseline else repository)(project, {"a.md": FILLER})
    project.run()
    append(project, "docs/a.md", "\nThis too is neither here nor there.\n")
    assert [each[2] for each in labels(project.run("--dog-changed=HEAD"))] == ["new"]


def test_a_fault_in_a_picture_is_mended_by_a_new_picture(project, reader, judge):
    def respond(request):
        is_first = len(request.messages) == 2 and "IN DOUBT" not in request.prompt
        view = reply(calls=[("view_picture", {"file": "p.png"})])
        return view if is_first else reader.respond(request)

    repository(project, {"a.md": "![A chart](p.png)\n", "p.png": png(RED)})
    judge.respond, reader.also_finds = respond, [{"note": "Too red."}]
    assert project.run().code == 1
    project.write("docs/p.png", png(GREEN))
    reader.also_finds = []
    assert project.run().code == project.run().code == 0
    assert "Before the change" in json.dumps(judge.requests[-1].body)


@pytest.mark.parametrize("command", [["brief"], ["settle", "root", "--by=some"]])
def test_an_invalid_graph_is_neither_briefed_nor_settled(project, command):
    project.graph("nonsense: 1")
    assert "nonsense" in json.dumps(answer(project, command[0], "g.dog.yaml", *command[1:], code=2))


def test_a_folder_of_briefs_serves_for_every_round(project):
    def settle():
        for brief in answer(project, "brief", "g.dog.yaml", "--out=my briefs")["briefs"]:
            given = json.dumps({"anchor": brief["anchor"], **reader.answer(brief["brief"])})
            (project.path / brief["file"]).with_suffix(".json").write_text(given)
        done = dog(project, "settle", "--from=my briefs", "--by=some", "--dog-store=.dog")
        assert done.returncode == 0, done.stderr
        return done.stderr

    reader = Reader()
    repository(project, {"a.md": PAGE})
    assert "--from 'my briefs'" in dog(project, "brief", "g.dog.yaml", "--out=my briefs").stdout
    settle()
    append(project, "docs/a.md", "\nMore.\n")
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1"]
    assert settle().endswith("needed: dog brief g.dog.yaml --dog-store=.dog\n")
    for _ in range(3):
        assert (settle(), labels(project.run())) == ("", [("a.md:1", "BAD1", "new")])


@pytest.mark.parametrize("others", ["", "And BAD2 as well.\n"])
@pytest.mark.parametrize("is_mended", [False, True])
def test_only_a_baseline_asks_whether_other_text_has_mended_a_known_fault(
    project, reader, others, is_mended
):
    accepted(project, {"a.md": PAGE + others})
    append(project, "docs/a.md", "\nThat word is explained here.\n")
    reader.overlooks, reader.upholds = {"BAD1"}, () if is_mended else ["BAD1"]
    result = project.run("--dog-record")
    assert (result.code, labels(result)[0], reader.blames) == (0, ("a.md:1", "BAD1", "known"), [])

    baseline(project, "--dog-record")
    commit(project)
    ((_, change, _),) = reader.blames
    assert "+That word is explained here." in change
    for options in (), ("--dog-offline", "--dog-store=empty"):
        assert ("BAD1" in str(labels(project.run(*options)))) != is_mended

    edit(project, "a.md", "That word is explained here.", "More.")
    reader.overlooks, reader.upholds = (), ["BAD1"]
    assert project.run().code == is_mended


@pytest.mark.parametrize(("upholds", "code"), [((), 0), (["BAD1"], 1), (failure(400), 1)])
def test_a_strict_run_asks_about_known_faults_since_they_block(project, reader, upholds, code):
    accepted(project, {"a.md": PAGE})
    append(project, "docs/a.md", "\nMore.\n")
    reader.overlooks, reader.upholds = {"BAD1"}, upholds
    assert project.run("--dog-strict").code == project.run("--dog-strict").code == code
    assert (project.run().code, len(reader.blames)) == (0, not hasattr(upholds, "body"))


def test_strict_briefs_ask_whether_a_known_fault_has_been_mended(project, monkeypatch):
    reader = Reader()
    repository(project, {"a.md": PAGE})
    settle_all(project, reader)
    baseline(project)
    append(project, "docs/a.md", "\nThat word is explained here.\n")
    reader.overlooks = {"BAD1"}
    assert settle_all(project, reader) == ""
    assert baseline(project)["removed"] == []
    with monkeypatch.context() as strictly:
        strictly.setenv("DOG_STRICT", "1")
        settle_all(project, reader)
    assert baseline(project)["removed"] == ["root[docs/a.md]"]


def test_a_fault_that_the_code_mended_blocks_when_the_code_goes_back(project, reader):
    project.write("src/tool.py", "LIMIT = 1\n")
    accepted(project, {"a.md": PAGE}, "{each: docs/*.md, context: src, instruction: It is so.}")
    project.write("src/tool.py", "LIMIT = 2\n")
    reader.overlooks = {"BAD1"}
    assert baseline(project)["removed"] == ["root[docs/a.md]"]
    commit(project)
    project.write("src/tool.py", "LIMIT = 1\n")
    reader.overlooks, reader.upholds = (), ["BAD1"]
    assert project.run("--dog-changed=HEAD").code == project.run().code == 1


def test_a_fail_without_findings_is_not_listed_again_beside_the_last(project, judge):
    judge.respond = lambda _: verdict("fail", "Too dull.")
    repository(project, {"a.md": FILLER})
    project.run()
    append(project, "docs/a.md", "More.\n")
    assert "Findings: 1 new\n" in project.run().output


FOLDER = "{target: docs, instruction: So.}"
SECTIONS = PAGES.replace("{", "{per: section, ")
SLIDES = "{each: docs/*.pptx, per: page, instruction: So.}"
PLAN = "The plan has BAD1 in it for now"
HARMLESS = "Quite another matter, where BAD1 is only a name.\n"
SOURCES = ["run", "run and lock", "revision", "revision and lock", "lock"]


def failed_in(project, reader, source, pages, graph=PAGES):
    """Gives the options of a run whose last verdict is in `source`. It overlooks the fault."""
    repository(project, pages, graph)
    assert project.run(*["--dog-record"] * ("lock" in source)).code == 1
    if "lock" in source:
        commit(project)
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1", "example"]
    store = f"--dog-store={project.path.with_name(project.path.name + '-ci')}"
    if source == "revision":
        answer(project, "export", "../v.json")
        answer(project, "import", "../v.json", store)
    return [store] * ("run" not in source) + ["--dog-changed=HEAD"] * ("revision" in source)


def rename_and_edit(project):
    append(project, "docs/a.md", "\nMore.\n")
    project.git("mv", "docs/a.md", "docs/b.md")


def within_plan(project, reader, options):
    """The labels of a run, which takes no more judgments than `dog plan` said."""
    most = answer(project, "plan", *options)["judgments"]
    before = len(reader.server.requests)
    result = project.run(*options)
    assert len(reader.server.requests) - before <= most
    assert result.code == bool(labels(result))
    return labels(result)


@pytest.mark.parametrize("graph", [PAGES, SECTIONS, FOLDER])
@pytest.mark.parametrize("source", ["run", "revision", "lock"])
def test_a_fault_stays_through_a_rename_with_an_edit(project, reader, source, graph):
    options = failed_in(project, reader, source, {"a.md": f"# A\n\n{PAGE}", "c.md": "Fine."}, graph)
    rename_and_edit(project)
    assert [each[:2] for each in within_plan(project, reader, options)] == [("b.md:3", "BAD1")]
    ((_, change, _),) = reader.blames
    assert ("+More." in change, "-The first" in change) == (source != "lock", False)


@pytest.mark.parametrize("source", ["run", "revision", "lock"])
def test_a_fault_stays_when_the_graph_names_the_renamed_file(project, reader, source):
    graph = "{target: docs/a.md, instruction: So.}"
    options = failed_in(project, reader, source, {"a.md": PAGE}, graph)
    rename_and_edit(project)
    project.graph(graph.replace("a.md", "b.md"))
    assert within_plan(project, reader, options) == [("b.md:1", "BAD1", "new")]


@pytest.mark.parametrize("context", ["docs", "src/<stem>.py"])
def test_the_compared_revision_has_the_context_of_the_former_name(project, reader, context):
    project.write("src/a.py", "x = 1\n")
    graph = PAGES.replace("{", f"{{context: {context}, ")
    options = failed_in(project, reader, "revision", {"a.md": PAGE, "c.md": "Fine.\n"}, graph)
    rename_and_edit(project)
    project.git("mv", "src/a.py", "src/b.py")
    assert within_plan(project, reader, options) == [("b.md:1", "BAD1", "new")]


@pytest.mark.parametrize("graph", [PAGES, FOLDER])
@pytest.mark.parametrize("source", ["run", "revision", "lock"])
def test_a_finding_without_a_quote_follows_a_rename(project, reader, source, graph):
    reader.also_finds = [{"note": "No example.", "file": "a.md"}]
    options = failed_in(project, reader, source, {"a.md": PAGE}, graph)
    reader.also_finds = []
    rename_and_edit(project)
    assert ("b.md:", "No example.", "new") in within_plan(project, reader, options)


@pytest.mark.parametrize("graph", [PAGES, FOLDER])
@pytest.mark.parametrize("source", SOURCES[:-1])
def test_a_page_that_is_unlike_a_deleted_one_gets_none_of_its_faults(
    project, reader, source, graph
):
    options = failed_in(project, reader, source, {"a.md": PAGE}, graph)
    project.git("rm", "-q", "docs/a.md")
    project.write("docs/b.md", HARMLESS)
    assert (within_plan(project, reader, options), reader.blames) == ([], [])


@pytest.mark.parametrize("source", SOURCES)
def test_a_fault_goes_to_no_other_page_while_its_own_is_there(project, reader, source):
    options = failed_in(project, reader, source, {"a.md": PAGE})
    edit(project, "a.md", "BAD1", "nothing")
    project.write("docs/b.md", HARMLESS)
    assert (within_plan(project, reader, options), reader.blames) == ([], [])


@pytest.mark.parametrize("graph", [PAGES, FOLDER])
def test_a_part_of_a_word_draws_no_fault_to_a_new_page(project, reader, graph):
    options = failed_in(project, reader, "lock", {"a.md": PAGE}, graph)
    project.git("rm", "-q", "docs/a.md")
    project.write("docs/b.md", "It is called SINBAD1.\n")
    assert (within_plan(project, reader, options), reader.blames) == ([], [])


def test_a_deleted_pages_fault_goes_to_no_page_that_the_lock_file_has(project, reader):
    options = failed_in(project, reader, "lock", {"a.md": PAGE, "b.md": "Fine.\n"})
    project.git("rm", "-q", "docs/a.md")
    append(project, "docs/b.md", HARMLESS)
    assert (within_plan(project, reader, options), reader.blames) == ([], [])


@pytest.mark.parametrize("name", ["a.md", "[c#].md"])
@pytest.mark.parametrize(("heading", "line"), [("# B\n\n", 5), ("", 3)])
def test_the_lock_files_fault_outlasts_its_heading(project, reader, name, heading, line):
    options = failed_in(project, reader, "lock", {name: f"# T\n\n# A\n\n{PAGE}"}, SECTIONS)
    edit(project, name, "# A\n\n", heading)
    assert within_plan(project, reader, options) == [(f"{name}:{line}", "BAD1", "new")]


def test_the_lock_files_finding_without_a_quote_outlasts_its_heading(project, reader):
    reader.also_finds = [{"note": "No example."}]
    options = failed_in(project, reader, "lock", {"a.md": f"# A\n\n{FILLER}"}, SECTIONS)
    reader.also_finds = []
    edit(project, "a.md", "# A", "# B")
    assert [each[1] for each in within_plan(project, reader, options)] == ["No example."]


@pytest.mark.parametrize(
    ("own", "others", "lines"),
    [
        ("# B\n\nIt is just so.\n", "More.\n", ["a.md:3"]),
        ("# A\n\nIt is just so. Yes.\n", "More.\n", ["a.md:3"]),
        ("# A\n\nIt is so.\n", "More.\n", []),
        ("", "", []),
    ],
)
def test_the_lock_files_fault_goes_to_no_other_section_with_its_quote(
    project, reader, judge, own, others, lines
):
    def respond(request):
        reader.also_finds = [{"note": "Rude.", "quote": "just"}] * ("is just" in request.material)
        return reader.respond(request)

    judge.respond, other = respond, "# Other\n\nIt holds just one.\n"
    options = failed_in(
        project, reader, "lock", {"a.md": f"# A\n\nIt is just so.\n{other}"}, SECTIONS
    )
    judge.respond, reader.also_finds, reader.upholds = reader.respond, [], ["just"]
    project.write("docs/a.md", own + other + others)
    assert [each[0] for each in within_plan(project, reader, options)] == lines


@pytest.mark.parametrize(
    ("slides", "number"),
    [
        (["Hi", "Inserted", f"{PLAN}, sadly", "Bye"], 3),
        (["Hi", "Inserted", f"{PLAN}, sadly", "Bye now"], 3),
        ([f"{PLAN}, sadly", "Bye"], 1),
    ],
)
def test_the_lock_files_fault_follows_its_slide(project, reader, slides, number):
    options = failed_in(project, reader, "lock", {"d.pptx": saved(deck("Hi", PLAN, "Bye"))}, SLIDES)
    project.write("docs/d.pptx", saved(deck(*slides)))
    assert within_plan(project, reader, options) == [(f"d.pptx:slide {number}", "BAD1", "new")]


def test_a_moved_fault_that_was_mended_does_not_come_back(project, reader):
    options = failed_in(project, reader, "lock", {"a.md": f"# T\n\n# A\n\n{PAGE}"}, SECTIONS)
    edit(project, "a.md", "# A\n\n", "")
    reader.upholds = ()
    for number in range(3):
        append(project, "docs/a.md", "\nMore.\n")
        assert project.run(f"{options[0]}{number}", "--dog-record").code == 0
        assert project.run(f"{options[0]}-offline{number}", "--dog-offline").code == 0
    assert len(reader.blames) == 1


def test_a_copy_of_a_deleted_page_is_not_said_to_be_old(project, reader):
    options = failed_in(project, reader, "revision", {"a.md": PAGE})
    rename_and_edit(project)
    project.write("docs/c.md", f"{PAGE}\nOther.\n")
    reader.overlooks = set()
    assert [each[2] for each in labels(project.run(*options))] == ["new", "new"]


@pytest.mark.parametrize("source", ["revision", "lock"])
def test_faults_follow_more_renames_than_are_tried_for_one_file(project, reader, source):
    pages = {f"p{n}.md": f"BAD1 and BAD{n}x, " + f"word{n} " * 20 for n in range(50)}
    options = failed_in(project, reader, source, pages)
    for name, text in pages.items():
        (project.path / "docs" / name).unlink()
        project.write(f"docs/new-{name}", f"{text}\n\nMore.\n")
    reader.overlooks, reader.upholds = {"BAD1", *(f"BAD{n}x" for n in range(50))}, ["BAD"]
    assert len(labels(project.run(*options))) == 100


def test_a_picture_that_was_missing_may_mend_a_fault(project, reader):
    reader.also_finds = [{"note": "No such chart.", "quote": "See the chart."}]
    repository(project, {"a.md": "See the chart.\n\n![A chart](p.png)\n"})
    assert project.run().code == 1
    project.write("docs/p.png", png(GREEN))
    reader.also_finds = []
    assert (project.run().code, len(reader.blames)) == (0, 1)


@pytest.mark.parametrize("is_mended", [False, True])
@pytest.mark.parametrize("graph", [PAGES, SECTIONS])
def test_a_settled_pass_is_set_against_the_fail_under_its_old_id(project, reader, graph, is_mended):
    (store,) = failed_in(project, reader, "lock", {"a.md": f"# A\n\n{PAGE}"}, graph)
    edit(project, "a.md", "# A", "# B") if graph == SECTIONS else rename_and_edit(project)
    reader.upholds = [] if is_mended else ["BAD1"]
    for _ in ("reading", "blame"):
        (brief,) = answer(project, "brief", "g.dog.yaml", store)["briefs"]
        given = json.dumps({"anchor": brief["anchor"], **reader.answer(brief["brief"])})
        dog(project, "settle", "g.dog.yaml", brief["goal"], "--by=scripted", store, stdin=given)
    result = project.run(f"{store}-2", "--dog-offline")
    assert (result.code, len(labels(result))) == ((0, 0) if is_mended else (1, 1))
