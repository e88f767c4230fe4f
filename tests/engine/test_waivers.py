"""A waiver dismisses one occurrence of a quote."""

import json

import pytest
from command_help import answer, lock_entries
from reading_judge import FILLER, PAGES, accepted, edit, labels, reader, repository, waive
from repositories import append, commit

__all__ = ["reader"]

LINE = "You can BAD1 the installer from any folder.\n"
PAGE = f"{LINE}\n{FILLER}"
GOAL = "root[docs/a.md]"


def waived(project, graph=PAGES, goal=GOAL, page=PAGE):
    repository(project, {"a.md": page, "z.md": "Fine.\n"}, graph)
    project.run()
    waive(project, goal, "BAD1")
    commit(project)


def rewrite_lock(project, change):
    project.write(
        "g.dog.lock", "".join(json.dumps(change(e)) + "\n" for e in lock_entries(project))
    )


def test_a_second_occurrence_blocks_wherever_it_is(either, reader):
    waived(either)
    either.write("docs/a.md", f"First BAD1 it.\n\n{PAGE}\n{LINE}")
    assert [each[2] for each in labels(either.run())] == ["new", "waived", "new"]


def test_it_is_for_the_pages_goal_and_not_the_one_above(project, reader):
    waived(project)
    done = project.dog("review", "g.dog.yaml", "root", "--waive=BAD1", "--reason=So.")
    assert done.returncode == 1 and "root is settled by the goals under it" in done.stderr


def test_it_outlasts_edits_to_other_text(project, reader):
    waived(project)
    for page in (
        f"# New\n\n{FILLER}\n{LINE}",
        PAGE.replace(" ", "\n"),
        PAGE.replace("You can", "One may"),
        PAGE.replace("the installer from any folder", "it"),
    ):
        project.write("docs/a.md", page)
        assert project.run().states[GOAL] == "partial", page


def test_it_does_not_pass_to_another_sentence_when_its_own_is_deleted(project, reader):
    waived(project)
    project.write("docs/a.md", f"{FILLER}\nIf it fails, BAD1 it again.\n")
    assert project.run().code == 1


def test_one_quote_that_could_mean_a_new_occurrence_needs_its_own_waiver(project, reader):
    reader.overlooks, reader.also_finds = {"BAD1"}, [{"note": "Once.", "quote": "BAD1"}]
    waived(project)
    append(project, "docs/a.md", "\nThen BAD1 it again.\n")
    assert project.run().code == 1
    waive(project, GOAL, "BAD1")
    assert project.run().code == 0


def test_each_occurrence_can_be_waived(project, reader):
    waived(project, page=f"{PAGE}\nThen BAD1 it again.\n")
    assert project.run().code == 1
    waive(project, GOAL, "BAD1")
    assert project.run().code == 0


def test_a_long_quote_does_not_waive_two_faults_within_it(project, reader):
    page = "Here BAD1 and also BAD2 are.\n"
    reader.overlooks = {"BAD1", "BAD2"}
    reader.also_finds = [{"note": "Long.", "quote": "BAD1 and also BAD2"}]
    waived(project, page=page)
    reader.overlooks, reader.also_finds = set(), []
    assert sorted(each[2] for each in labels(project.run("--dog-rejudge"))) == ["new", "waived"]


@pytest.mark.parametrize("format", [1, 2])
def test_it_is_for_one_section(project, reader, format):
    page = f"# One\n\n{LINE}"
    waived(project, PAGES.replace("{", "{per: section, "), "root[docs/a.md#one]", page)
    if format == 1:
        rewrite_lock(project, lambda entry: {**entry, "occurrence": None, "format": 1})
    project.write("docs/a.md", f"# Zero\n\n{LINE}\n{page}")
    assert [each[2] for each in labels(project.run())] == ["new", "waived"]


def test_it_follows_a_renamed_page_but_not_into_a_copy(project, reader):
    waived(project)
    project.git("mv", "docs/a.md", "docs/b.md")
    commit(project)
    assert answer(project, "prune")["lockEntries"] == []
    assert project.run().code == 0
    project.write("docs/c.md", PAGE)
    assert [each[2] for each in labels(project.run())] == ["waived", "new"]
    assert project.run("--dog-changed=HEAD").code == 1
    for name in "bc":
        (project.path / f"docs/{name}.md").unlink()
    assert len(answer(project, "prune")["lockEntries"]) == 1


def test_a_quote_of_the_context_is_waived_for_one_page(project, reader):
    project.write("src/tool.py", "LIMIT = 1\n")
    reader.also_finds = [{"note": "Untold.", "quote": "LIMIT = 1"}]
    repository(project, {"a.md": "One.\n", "b.md": "Two.\n"}, PAGES.replace("{", "{context: src, "))
    project.run()
    waive(project, GOAL, "LIMIT")
    assert project.run().blocking == {"root[docs/b.md]", "root"}


def test_a_carried_finding_can_be_waived_and_is_then_not_carried(project, reader):
    repository(project, {"a.md": PAGE})
    project.run()
    reader.overlooks, reader.upholds = {"BAD1"}, ["BAD1"]
    append(project, "docs/a.md", "\nMore.\n")
    assert project.run().code == 1
    waive(project, GOAL, "BAD1")
    assert project.run().states[GOAL] == "partial"
    append(project, "docs/a.md", "\nStill more.\n")
    assert (project.run().states[GOAL], len(reader.blames)) == ("success", 1)


def test_known_and_waived_findings_are_counted_apart(project, reader):
    accepted(project, {"a.md": PAGE})
    edit(project, "a.md", FILLER, "BAD2\n")
    project.run()
    waive(project, GOAL, "BAD2")
    result = project.run()
    assert (result.code, [each[2] for each in labels(result)]) == (0, ["known", "waived"])
    assert "1 known, 1 waived" in result.output


def test_a_verdict_on_a_part_of_the_object_is_not_excused(project, reader):
    waived(project)
    project.run("--dog-record")

    def partly_read(entry):
        return {**entry, "answer": {**entry["answer"], "read": 1 / 7}}

    rewrite_lock(project, partly_read)
    result = project.run("--dog-store=empty")
    assert result.code == 1
    assert "read only a part" in result.goals[GOAL]["reason"]
    assert answer(project, "baseline", "g.dog.yaml", "--dog-store=empty", code=1)["known"] == 0


def test_a_reworded_instruction_says_how_to_renew_a_waiver(project, reader):
    waived(project)
    project.graph(PAGES.replace("sound", "fine"))
    result = project.run()
    assert result.code == 1
    assert "dog review g.dog.yaml GOAL --waive" in " ".join(result.output.split())
    waive(project, GOAL, "BAD1")
    assert "no longer apply" not in " ".join(project.run().output.split())


def test_a_waiver_that_has_lost_its_quote_excuses_nothing_and_is_pruned(project, reader):
    waived(project)
    project.git("mv", "docs/a.md", "docs/b.md")
    rewrite_lock(project, lambda entry: {**entry, "answer": {**entry["answer"], "evidence": {}}})
    assert project.run().code == 1
    assert len(answer(project, "prune")["lockEntries"]) == 1


def test_a_waiver_does_not_move_to_another_paragraph_that_starts_with_its_quote(project, reader):
    repository(project, {"a.md": f"# Title\n\nBAD1 is the name of our product.\n\n{FILLER}"})
    project.run()
    waive(project, GOAL, "BAD1")
    project.write("docs/a.md", f"# Title\n\n{FILLER}\n## Setup\n\nBAD1 things may happen.\n")
    assert labels(project.run()) == [("a.md:7", "BAD1", "new")]


def test_a_word_that_only_holds_the_quote_is_no_other_occurrence(project, reader):
    reader.also_finds = [{"note": "It belittles the step.", "quote": "just"}]
    repository(project, {"a.md": "Then just start the server.\n"})
    project.run()
    waive(project, GOAL, "just")
    edit(project, "a.md", "Then", "You can adjust the port.\n\nThen")
    assert labels(project.run()) == [("a.md:3", "just", "waived")]
