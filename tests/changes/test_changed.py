import os
import shutil

import pytest
from repositories import PAGES, append, commit, committed, with_submodule

CHANGED = "--dog-changed=HEAD"
SCRIPT = """
    import json, os, sys
    print(json.dumps({"verdict": "pass" if os.path.exists(sys.argv[1]) else "fail", "evidence": 1}))
"""


def asked(result):
    """The goals whose verifiers answered."""
    graphs = result.report["graphs"]
    return {id for graph in graphs for id, goal in graph["goals"].items() if goal["verdict"]}


def test_only_the_edited_page_is_paid_for_and_old_findings_are_labelled(either, judge):
    either.write("docs/old.md", "SLOP\n")
    either.write("docs/b2.md", "# Title\n\nOld SLOP here.\n")
    committed(either, PAGES.replace("clear: clear", "clear: avoid JUNK"))
    either.run()
    judge.requests.clear()
    either.write("docs/b2.md", "New JUNK here.\n\n# Title\n\nOld SLOP here.\n")

    result = either.run(CHANGED)

    assert (result.code, len(judge.requests)) == (1, 2)
    labels = {
        id: [(each["line"], each["label"]) for each in result.goals[id]["evidence"]["findings"]]
        for id in asked(result)
    }
    assert labels == {
        "clean[docs/b2.md]": [(5, "not in this change")],
        "clear[docs/b2.md]": [(1, None)],
    }
    assert not result.graph["complete"]
    assert "This run is not complete" in result.output
    assert "docs/b2.md:5: [not in this change] Banned." in result.output


def test_with_nothing_changed_it_says_so_and_exits_0(either, judge):
    committed(either)
    either.write("unrelated.txt", "New.")
    either.write("docs/a.md", (either.path / "docs/a.md").read_bytes().replace(b"\n", b"\r\n"))

    result = either.run(CHANGED)

    assert (result.code, judge.requests) == (0, [])
    assert "Nothing to judge in g.dog.yaml: no goal has changed since HEAD" in result.output
    report = result.report
    assert (report["passed"], report["complete"], report["unchanged"]) == (
        True,
        False,
        ["g.dog.yaml"],
    )


def test_a_selection_that_matches_nothing_is_still_no_pass(project, judge):
    assert committed(project).run(CHANGED, "-k", "mistyped").code == 5


@pytest.mark.parametrize(
    ("body", "expected", "code"),
    [
        ("all: {x: X, y: fail}", "x", 1),
        ("all: {x: {constraint: soft, X}, y: fail}", "x", 0),
        ("all: {x: {failure: tolerable, X}, y: fail}", "x", 0),
        ("any: {x: X, y: pass, s: {constraint: soft, instruction: s}}", "x y", 0),
        ("any: {x: X, y: fail}", "x y", 1),
        ("any: {x: {constraint: soft, X}, y: fail, z: fail}", "x", 0),
        ("atLeast: 2\nof: {x: X, y: pass, z: fail}", "x y z", 1),
        ("all: {n: {not: {x: X}}, y: fail}", "x", 0),
        ("not: {both: {all: {x: {constraint: soft, X}, y: pass}}}", "x", 0),
        ("all: {x: {degradeTo: y, X}, y: pass, z: fail}", "x y", 0),
        ("all: {y: {degradeTo: x, instruction: fail}, x: X, z: pass}", "x y", 1),
        ("all: {x: {dependsOn: [y], X}, y: pass}", "x", 1),
        ("all: {x: X, y: {dependsOn: [x], instruction: pass}}", "x", 1),
        ("instruction: whole\nall: {x: {failure: tolerable, X}}", "x", 0),
        ("all: {w: {X, all: {y: {target: a.md, instruction: pass}}}}", "w", 1),
    ],
)
def test_siblings_are_judged_only_where_they_decide(project, judge, body, expected, code):
    keys = "target: docs/b.md, instruction: avoid SLOP"
    committed(project, "target: a.md\n" + body.replace("x: X", "x: {X}").replace("X", keys))
    append(project, "docs/b.md", "SLOP\n")

    result = project.run(CHANGED)

    assert (asked(result), result.code) == (set(expected.split()), code)


@pytest.mark.parametrize(
    ("old", "new", "expected", "code"),
    [
        ("x: pass", "x: fail", "x", 1),
        ("x: pass", "x: pass\n  v: new", "v", 0),
        ("  x: pass\n", "", "", 0),
        ("all:", "title: Renamed\n# A comment\nall:", "", 0),
        ("constraint: soft, ", "", "s", 1),
        ("y: pass, ", "", "z", 1),
        ("target: a.md", "target: docs/a.md", "x y z s", 0),
        ("all:", "context: docs/a.md\nall:", "x y z s", 0),
    ],
)
def test_an_edited_graph_runs_what_the_edit_bears_on(project, judge, old, new, expected, code):
    graph = (
        "target: a.md\nall:\n  x: pass\n  o: {any: {y: pass, z: fail}}\n"
        "  s: {constraint: soft, instruction: fail}\n"
    )
    committed(project, graph)
    project.graph(graph.replace(old, new))

    result = project.run(CHANGED)

    assert (asked(result), result.code) == (set(expected.split()), code)


def test_a_wider_each_runs_only_the_files_that_it_gains(project, judge):
    committed(project, "each: docs/[ab].md\ninstruction: pass")
    project.graph("each: docs/*.md\ninstruction: pass")
    assert asked(project.run(CHANGED)) == {"root[docs/c.md]"}


def test_used_files_contexts_controls_and_checks_count(project, judge):
    files = {
        "house.yaml": "instruction: house",
        "style.md": "Style.",
        "bad.md": "SLOP",
        "conftest.py": """
            def pytest_dog_checks():
                return {"python": lambda subject: {"verdict": "pass", "evidence": 1}}
        """,
    }
    for name, text in files.items():
        project.code(name, text)
    committed(
        project,
        """
        target: a.md
        all:
          used: {use: house.yaml}
          styled: {context: style.md, instruction: styled}
          controlled: {instruction: avoid SLOP, controls: {fail: [bad.md]}}
          checked: {script: python}
        """,
    )
    for name, text, goal in [
        ("house.yaml", " rules", "used"),
        ("style.md", "More.", "styled"),
        ("bad.md", " more", "controlled"),
        ("conftest.py", "# more", "checked"),
    ]:
        append(project, name, text)
        assert asked(project.run(CHANGED)) == {goal}
        commit(project)


def test_new_and_deleted_files(project, judge):
    committed(
        project,
        """
        all:
          pages: {each: docs/*.md, instruction: page}
          site: {target: docs, instruction: site}
          present: {target: a.md, script: file-non-empty}
          named: {target: docs/c.md, instruction: named}
        """,
    )
    project.write("docs/new.md", "New.")
    assert asked(project.run(CHANGED)) == {"pages[docs/new.md]", "site"}
    commit(project)
    project.git("rm", "-q", "docs/a.md")
    assert asked(project.run(CHANGED)) == {"site"}
    commit(project)
    (project.path / "a.md").unlink()
    assert project.run(CHANGED).blocking == {"present", "root"}
    commit(project)
    assert project.run(CHANGED).code == 0
    shutil.rmtree(project.path / "docs")
    assert project.run(CHANGED).blocking == {"pages", "site", "named", "root"}


def test_only_the_sections_that_differ(project, judge):
    project.write("a.md", "# One\nFirst.\n# Two\nSecond.\n# Three\nThird.\n")
    committed(project, "each: a.md\nper: section\ninstruction: pass")
    project.write("a.md", "# Zero\nNew.\n# Three\nThird.\n# Two\nSecond, edited.\n")
    assert asked(project.run(CHANGED)) == {"root[a.md#zero]", "root[a.md#two]"}


def test_what_a_page_pulls_in_counts(project, judge):
    project.write("mkdocs.yml", "nav:\n  - First: a.md\n  - Second: b.md\n")
    project.write("part.md", "A part.\n")
    project.write("docs/with.md", "```{include} ../part.md\n```\n")
    project.write("docs/shows.md", "![A plan](plan.svg)\n")
    project.write("docs/plan.svg", "<svg/>")
    committed(project, "each: docs/*.md\ninstruction: pass")
    for name, text, page in [
        ("part.md", "Edited.\n", "with"),
        ("mkdocs.yml", "nav:\n  - First: a.md\n  - Renamed: b.md\n", "b"),
        ("docs/plan.svg", "<svg></svg>", "shows"),
    ]:
        project.write(name, text)
        assert asked(project.run(CHANGED)) == {f"root[docs/{page}.md]"}
        commit(project)
    (project.path / "part.md").unlink()
    assert project.run(CHANGED).blocking == {"root", "root[docs/with.md]"}


def test_the_same_text_in_another_file_counts_since_waivers_name_files(project, judge):
    project.write("a.md", "SLOP")
    project.write("other/a.md", "SLOP")
    committed(project, "target: a.md\ninstruction: avoid SLOP")
    project.graph("target: other/a.md\ninstruction: avoid SLOP")
    assert project.run(CHANGED).code == 1


@pytest.mark.parametrize("plugin", ["conftest", "house"])
def test_what_a_python_judge_is_made_from_counts(project, plugin):
    project.write(
        "pytest.ini", "[pytest]\npythonpath = .\n" + "addopts = -p house" * (plugin == "house")
    )
    project.write("client.py", "def judge(word, brief): return {'verdict': word, 'summary': 'So.'}")
    project.write("words.py", "WORD = 'pass'")
    table = "{'function': functools.partial(client.judge, words.WORD), 'reads': []}"
    hook = f"def pytest_dog_judges(): return {{'own': {table}}}"
    project.write(f"{plugin}.py", f"import functools, client, words\n{hook}")
    committed(project, "{target: a.md, judge: own, instruction: It is fine.}")
    project.write("unrelated.py", "")
    assert asked(project.run(CHANGED)) == set()
    project.write("words.py", "WORD = 'fail'  # now")
    assert project.run(CHANGED).code == 1


def test_only_the_slides_that_differ(project, judge):
    from pptx import Presentation

    def save(*titles):
        deck = Presentation()
        for title in titles:
            deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
        deck.save(project.path / "deck.pptx")

    save("One", "Two")
    committed(project, "each: deck.pptx\nper: page\ninstruction: pass")
    save("One", "Second")
    result = project.run(CHANGED, "--collect-only", "-q")
    assert "root[deck.pptx#2]" in result.output
    assert "root[deck.pptx#1]" not in result.output


def test_what_git_ignores_cannot_be_compared_so_it_is_run(project, judge):
    committed(project, "target: site\ninstruction: avoid SLOP")
    append(project, ".gitignore", "site/\n")
    commit(project)
    project.write("site/index.md", "SLOP")
    assert project.run(CHANGED).code == 1


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_change_behind_a_link_counts(project, judge):
    project.write("shared/one.md", "One.")
    project.write("shared/two.md", "Two.")
    project.write("docs/own.md", "Own.")
    (project.path / "docs/shared").symlink_to("../shared")
    committed(project, "target: docs/**/*.md\ninstruction: pass")
    assert asked(project.run(CHANGED)) == set()
    for change in (
        lambda: append(project, "shared/one.md", "More."),
        (project.path / "shared/two.md").unlink,
        (project.path / "docs/shared").unlink,
    ):
        change()
        assert asked(project.run(CHANGED)) == {"root"}
        commit(project)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("key", ["target", "each"])
@pytest.mark.parametrize("change", ["link deleted", "leads out", "too large"])
def test_a_target_that_the_change_makes_unusable_is_an_error(project, judge, tmp_path, key, change):
    (link := project.path / "link.md").symlink_to("a.md")
    committed(project, f"{key}: link.md\ninstruction: pass")
    if change == "link deleted":
        link.unlink()
    elif change == "leads out":
        (project.path / "a.md").rename(tmp_path / "a.md")
        (project.path / "a.md").symlink_to(tmp_path / "a.md")
    else:
        os.truncate(project.path / "a.md", 257 * 2**20)
    result = project.run(CHANGED)
    assert (result.code, judge.requests) == (1, [])


def test_a_submodule_is_compared_file_by_file(project, judge, tmp_path):
    committed(
        project, "all: {whole: {target: sub, instruction: a}, p: {each: sub, instruction: b}}"
    )
    with_submodule(project, tmp_path / "source", "sub", {f"{n}.md": f"Page {n}." for n in "123"})
    assert asked(project.run(CHANGED)) == set()
    (project.path / "sub/2.md").unlink()
    assert asked(project.run(CHANGED)) == {"whole"}
    append(project, "sub/3.md", "More.")
    project.git("-C", "sub", "commit", "-qam", "Bump")
    assert asked(project.run(CHANGED)) == {"whole", "p[sub/3.md]"}


def test_a_setting_that_decides_runs_everything_and_another_runs_nothing(project, judge):
    project.write("pyproject.toml", "[tool.dog]\nconcurrency = 2\n")
    committed(project, pages="a")
    project.write("pyproject.toml", "[tool.other]\n[tool.dog]\nconcurrency = 3\n")
    assert asked(project.run(CHANGED)) == set()
    append(project, "pyproject.toml", "strict = true\n")
    assert project.run(CHANGED).graph["complete"]


def test_taking_an_entry_out_of_the_lock_file_counts(project, judge):
    project.write("docs/old.md", "SLOP")
    committed(project)
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    commit(project)
    assert asked(project.run(CHANGED)) == set()
    lines = (project.path / "g.dog.lock").read_text().splitlines(keepends=True)
    project.write("g.dog.lock", "".join(line for line in lines if "clean[docs/old.md]" not in line))

    result = project.run(CHANGED)

    assert (asked(result), result.code) == ({"clean[docs/old.md]"}, 1)


@pytest.mark.parametrize(
    ("name", "text"), [("docs/copy.md", "Old SLOP."), ("docs/old.md", "Fine.")]
)
def test_a_renamed_page_counts_once_another_takes_its_baseline_entry(project, judge, name, text):
    project.write("docs/old.md", "Old SLOP.")
    committed(project)
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    project.git("mv", "docs/old.md", "docs/renamed.md")
    commit(project)
    assert project.run().code == 0
    project.write(name, text)
    assert project.run(CHANGED).code == project.run().code == 1


def test_before_the_first_commit_everything_is_new(project, judge):
    project.git("init", "-q")
    project.graph("target: a.md\ninstruction: fail")
    assert project.run(CHANGED).code == 1


@pytest.mark.parametrize("ref", ["origin/main", "--all", ""])
def test_an_unknown_revision_is_refused_before_anything_is_spent(project, judge, ref):
    result = committed(project).run(f"--dog-changed={ref}")
    assert (result.code, judge.requests, result.report["passed"]) == (2, [], False)
    assert "fetch-depth: 0" in result.output


def test_outside_git_it_is_refused(project, judge):
    project.graph("target: a.md\ninstruction: pass")
    result = project.run(CHANGED)
    assert result.code == 2
    assert "is no git work tree" in result.output


def test_a_python_test_is_given_the_whole_of_a_composite(project, judge):
    project.write("docs/old.md", "SLOP")
    project.write("test_it.py", "def test_it(dog_g_root):\n    assert not dog_g_root.passed\n")
    committed(project)
    append(project, "docs/a.md", "More.")
    result = project.run(CHANGED)
    assert (result.code, result.states["root"]) == (0, "success")
    assert "some of it left out" in result.output


def test_a_workspace_is_compared_with_the_projects_revision(project, judge, tmp_path):
    committed(project)
    project.git("worktree", "add", "-q", tmp_path / "other")
    (tmp_path / "other/docs/b.md").write_text("SLOP")
    project.git("-C", tmp_path / "other", "commit", "-qam", "Edit")

    result = project.run(CHANGED, f"--dog-workspace={tmp_path / 'other'}")

    assert (asked(result), result.code) == ({"clean[docs/b.md]", "clear[docs/b.md]"}, 1)


BANNING = """
    import json, pathlib
    verdict = (pathlib.Path(__file__).parent / "verdict.txt").read_text()
    print(json.dumps({"verdict": verdict, "evidence": 1}))
"""


@pytest.mark.parametrize(
    "goal",
    [
        "target: gone.md\ninstruction: pass",
        "target: gone/*.md\ninstruction: pass",
        "target: [a.md, gone.md]\nscript: exists",
        "target: a.md\ncontext: gone.md\nscript: exists",
        "each: gone/*.md\ninstruction: pass",
    ],
)
def test_what_was_missing_before_too_is_still_an_error(project, judge, goal):
    project.code("dog_scripts/exists.py", SCRIPT)
    assert committed(project, goal).run(CHANGED).code == 1


def test_a_script_is_asked_about_a_target_that_the_workspace_lacks(project, judge):
    project.code("dog_scripts/exists.py", SCRIPT)
    committed(project, "target: a.md\nscript: exists", pages="b")
    assert project.run(CHANGED, "--dog-workspace=docs").code == 1


def test_a_submodule_of_scripts_counts(project, judge, tmp_path):
    project.write("dog.toml", "scripts = 'house/scripts'")
    committed(project, "target: a.md\nscript: ban")
    files = {"scripts/ban.py": BANNING, "scripts/verdict.txt": "pass"}
    with_submodule(project, tmp_path / "source", "house", files)
    assert project.run(CHANGED).code == 0
    project.write("house/scripts/verdict.txt", "fail")
    project.git("-C", "house", "commit", "-qam", "Bump")
    assert project.run(CHANGED).code == 1


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("change", ["edited", "relinked"])
def test_a_file_that_is_linked_among_the_scripts_counts(project, judge, change):
    project.code("dog_scripts/ban.py", BANNING)
    project.write("pass.txt", "pass")
    project.write("fail.txt", "fail")
    (middle := project.path / "middle.txt").symlink_to("pass.txt")
    (project.path / "dog_scripts/verdict.txt").symlink_to("../middle.txt")
    committed(project, "target: a.md\nscript: ban")
    assert project.run(CHANGED).code == 0
    if change == "edited":
        project.write("pass.txt", "fail")
    else:
        middle.unlink()
        middle.symlink_to("fail.txt")
    assert project.run(CHANGED).code == 1


def test_taking_a_composite_out_of_the_baseline_counts(project, judge):
    committed(project, "target: a.md\nall: {n: {not: {x: pass}}, other: also}")
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    commit(project)
    (project.path / "g.dog.lock").unlink()
    assert project.run(CHANGED).blocking == {"n", "root"}


def test_an_option_in_addopts_counts_if_it_is_pytest_dogs(project, judge):
    project.write("tox.ini", "[pytest]\n")
    committed(project, "target: a.md\nall: {x: {instruction: fail, failure: tolerable}}")
    append(project, "tox.ini", "addopts = -ra")
    assert asked(project.run(CHANGED)) == set()
    append(project, "tox.ini", " --dog-strict")
    assert project.run(CHANGED).code == 1


@pytest.mark.parametrize(
    ("files", "arguments", "edited", "text"),
    [
        ({"ci.ini": "[pytest]\naddopts = -ra"}, "-c ci.ini", "ci.ini", " --dog-strict"),
        ({"ci/x.ini": "", "ci/dog.toml": ""}, "-c ci/x.ini .", "ci/dog.toml", "strict = true"),
        ({"more": "-ra\n"}, "@more", "more", "--dog-strict"),
        ({"more": "-ra\n"}, "@more -n1", "more", "--dog-strict"),
        ({"more": "@inner", "inner": ""}, "@more", "inner", "--dog-strict"),
        ({"tox.ini": "[pytest]\naddopts = @more", "more": ""}, "", "more", "--dog-strict"),
    ],
)
def test_files_that_arguments_name_count(project, judge, files, arguments, edited, text):
    for name, content in files.items():
        project.write(name, content)
    committed(project, "target: a.md\nall: {x: {instruction: fail, failure: tolerable}}")
    assert asked(project.run(CHANGED, *arguments.split())) == set()
    append(project, edited, text)
    assert project.run(CHANGED, *arguments.split()).code == 1


def test_dog_run_compares_a_file_that_the_environment_names(project, judge, monkeypatch):
    project.write("more", "")
    committed(project, "target: a.md\nall: {x: {instruction: fail, failure: tolerable}}")
    monkeypatch.setenv("PYTEST_ADDOPTS", "@more")
    append(project, "more", "-ra\n")
    assert project.dog("run", CHANGED).returncode == 0
    append(project, "more", "--dog-strict\n")
    assert project.dog("run", CHANGED).returncode == 1


def test_taking_out_a_waiver_counts_in_a_workspace(project, judge):
    project.write("site/a.md", "SLOP")
    committed(project, "target: a.md\ninstruction: avoid SLOP")
    project.write("a.md", "SLOP")
    project.run()
    project.dog("review", "g.dog.yaml", "root", "--waive=SLOP", "--reason=Meant.")
    commit(project)
    assert project.run("--dog-workspace=site").code == 0
    (project.path / "g.dog.lock").unlink()
    assert project.run(CHANGED, "--dog-workspace=site").code == 1


def test_taking_out_a_waiver_counts_whatever_file_a_script_names(project, judge):
    finding = {"file": "docs/a.md", "quote": "Words", "note": "A link leads here."}
    answer = {"verdict": "fail", "evidence": {"summary": "No.", "findings": [finding]}}
    project.write("conftest.py", f"def pytest_dog_checks(): return {{'links': lambda _: {answer}}}")
    committed(project, "target: a.md\nall: {links: {script: links}, other: pass}")
    project.run()
    project.dog("review", "g.dog.yaml", "links", "--waive=Words", "--reason=Meant.")
    commit(project)
    assert project.run().code == 0
    (project.path / "g.dog.lock").unlink()
    assert project.run(CHANGED).code == 1


def test_an_edit_that_git_was_told_to_overlook_counts(project, judge):
    committed(project).git("update-index", "--assume-unchanged", "docs/a.md")
    append(project, "docs/a.md", "SLOP")
    assert project.run(CHANGED).code == 1


def test_a_revision_is_never_narrowed(project, judge):
    committed(project, "target: a.md\ninstruction: fail")
    revision = project.dog("create", "g.dog.yaml").stdout.strip()
    refused = project.dog("run", revision, CHANGED)
    assert refused.returncode == 2
    assert "a revision is no file" in refused.stderr
    project.write("pytest.ini", f"[pytest]\naddopts = {CHANGED}")
    commit(project)
    assert project.dog("run", revision).returncode == 1


@pytest.mark.parametrize("word", ["fail", None])
def test_a_file_that_a_python_judge_reads_counts(project, word):
    project.code(
        "conftest.py",
        """
        from pathlib import Path

        def house(brief):
            file = Path(__file__).parent / "words/word.txt"
            return {"verdict": file.read_text() if file.exists() else "fail", "summary": "So."}

        def pytest_dog_judges():
            return {"house": {"function": house, "reads": ["words"]}}
        """,
    )
    file = project.write("words/word.txt", "pass")
    committed(project, "{target: a.md, judge: house, instruction: So.}")
    assert project.run(CHANGED).report["unchanged"]
    file.write_text(word) if word else file.unlink()
    assert project.run(CHANGED).code == 1


@pytest.mark.parametrize("target", ["site/index.html", "site"])
def test_a_build_that_made_nothing_counts_as_a_change(project, target):
    committed(project, f"target: {target}\nscript: file-non-empty")
    project.write(".git/info/exclude", "site/\n")
    assert project.run(CHANGED).code == 1
