"""No file that a target means is dropped without a word."""

import os
import shutil
import unicodedata

import pytest
from repositories import committed, with_submodule

pytestmark = pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")

CLEAN = "instruction: avoid SLOP"
KEYS = [f"target: %s, {CLEAN}", f"each: %s, {CLEAN}", f"target: a.md, context: %s, {CLEAN}"]


def gate(project, keys):
    project.graph(f"{{{keys}}}")
    return project.run("g.dog.yaml")


@pytest.mark.parametrize("glob", ["'notes/v1.*'", "'notes/*.1'", "'{a.md,notes}'", "'n*s/v?.?'"])
def test_a_folder_with_a_dot_in_its_name_is_entered(project, judge, glob):
    project.write("notes/v1.0", "Fine.")
    project.write("notes/v1.1/index.md", "SLOP")
    assert gate(project, f"each: {glob}, {CLEAN}").blocking == {"root", "root[notes/v1.1/index.md]"}


@pytest.mark.parametrize("glob", ["{a,b}" * 20, "{a," * 2000 + "}" * 2000], ids=["wide", "deep"])
def test_a_glob_with_too_many_braces_is_an_error(project, judge, glob):
    error = gate(project, f"target: '{glob}', {CLEAN}").goals["root"]["error"]
    assert "too many braces" in error


def test_an_ignored_folder_counts_where_braces_name_it(project, judge):
    project.write("site/index.md", "SLOP")
    project.git("init", "-q")
    project.write(".gitignore", "site/\n")
    assert "root[site/index.md]" in gate(project, f"each: '{{a.md,site}}', {CLEAN}").blocking


SUBMODULES = ["submodule", "submodule deleted", "submodule opened in Finder"]


@pytest.fixture(params=["dangling", "leads out", "link as a file", "sparse", *SUBMODULES])
def hole(request, project, tmp_path):
    """`docs/api` cannot be read. Gives the words that name the cause."""
    api = project.path / "docs/api"
    if request.param == "sparse":
        project.write("docs/api/deep/x.md", "SLOP")
    committed(project)
    if request.param == "dangling":
        api.symlink_to("../build/api")
        return "leads nowhere"
    if request.param == "leads out":
        project.write(tmp_path / "api/deep/x.md", "SLOP")
        api.symlink_to(tmp_path / "api")
        return "leads out of the project"
    if request.param == "link as a file":
        project.write("api/deep/x.md", "SLOP")
        api.symlink_to("../api")
        project.git("add", ".")
        project.git("config", "core.symlinks", "false")
        api.unlink()
        project.git("checkout", "docs/api")
        return "core.symlinks=true"
    if request.param == "sparse":
        project.git("sparse-checkout", "set", "docs/other")
        return "git sparse-checkout add"
    with_submodule(project, tmp_path / "source", "docs/api", {"deep/x.md": "SLOP"})
    project.git("submodule", "deinit", "-f", "docs/api")
    if request.param == "submodule deleted":
        shutil.rmtree(api)
    if request.param == "submodule opened in Finder":
        project.write("docs/api/.DS_Store", "")
    return "git submodule update --init"


def test_what_cannot_be_read_is_an_error_unless_it_is_not_meant(project, judge, hole):
    meant = ["docs", "'docs/**/*.md'", "'docs/*/deep'", "docs/api", "docs/api/deep/x.md"]
    goals = [keys % paths for paths in meant for keys in KEYS]
    goals.append("target: docs/api/deep/x.md, script: file-non-empty")
    spared = ["'docs/*.md'", "[docs, '!docs/api']", "[docs, '!**/api/**']", "[a.md, docs, '!docs']"]
    goals += [KEYS[0] % paths for paths in spared]
    listed = ", ".join(f"g{number}: {{{keys}}}" for number, keys in enumerate(goals))

    settled = gate(project, f"all: {{{listed}}}").goals

    errors = [settled[f"g{number}"]["error"] for number in range(len(goals))]
    assert errors[-len(spared) :] == [None] * len(spared)
    for error in errors[: -len(spared)]:
        assert error.startswith("docs/api") and hole in error


def test_a_file_may_take_the_place_of_a_link(project, judge):
    (link := committed(project).path / "docs/d.md").symlink_to("a.md")
    project.git("add", ".")
    link.unlink()
    link.write_text("SLOP")
    assert gate(project, KEYS[0] % "docs").goals["root"]["verdict"] == "fail"


def test_a_link_to_a_file_matters_only_to_globs_that_match_it(project, judge, tmp_path):
    docs = project.write("docs/b.md", "Fine.").parent
    (docs / "logo.png").symlink_to("../gone.png")
    (docs / "LICENSE").symlink_to(project.write(tmp_path / "LICENSE", "Terms."))
    assert gate(project, KEYS[0] % "'docs/**/*.md'").code == 0
    (docs / "changes.md").symlink_to("../CHANGES.md")
    assert "docs/changes.md is a link" in project.run().goals["root"]["error"]


def test_a_tracked_link_to_an_untracked_file_leads_nowhere_in_a_commit(project, judge):
    committed(project)
    project.write("draft.md", "Fine.")
    (project.path / "docs/new.md").symlink_to("../draft.md")
    assert project.run("--dog-tracked-only").code == 0
    project.git("add", "docs")
    assert "git does not track" in project.run("--dog-tracked-only").goals["pages"]["error"]


def test_links_that_multiply_a_folder_are_refused_quickly(project, judge):
    project.write("level30/x.md", "Fine.")
    for level in range(30):
        (project.path / f"level{level}").mkdir()
        for name in "ab":
            (project.path / f"level{level}/{name}").symlink_to(f"../level{level + 1}")
    assert "more than 100 links" in gate(project, KEYS[0] % "level0").goals["root"]["error"]


@pytest.mark.parametrize(("on_disk", "in_graph"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accented_name_matches_in_either_form(project, judge, on_disk, in_graph):
    for name, text in {"résumé/café.md": "SLOP", "résumé/plain.md": "Fine."}.items():
        project.write(unicodedata.normalize(on_disk, name), text)
    graph = f"""
        all:
          glob: {{target: 'r*/{{café*,plain.md}}', {CLEAN}}}
          one: {{target: 'r*/{{caf?,plain}}.md', {CLEAN}}}
          named: {{target: résumé/café.md, {CLEAN}}}
          folder: {{target: résumé, {CLEAN}}}
          less: {{target: [résumé, '!**/café.md'], {CLEAN}}}
    """
    project.graph(unicodedata.normalize(in_graph, graph))
    verdicts = {id: goal["verdict"] for id, goal in project.run().goals.items()}
    failing = dict.fromkeys(("glob", "one", "named", "folder"), "fail")
    assert verdicts == {**failing, "less": "pass", "root": None}
