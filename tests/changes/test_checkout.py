"""`--dog-checkout`: another checkout's files, judged by this one's graphs."""

import shutil

import pytest
from repositories import committed


@pytest.fixture
def fork(project, tmp_path):
    def copy():
        return shutil.copytree(project.path, tmp_path / "fork")

    return copy


def test_the_same_bytes_need_no_new_verdict(project, judge, fork):
    committed(project)
    ids = project.run().goals.keys()
    result = project.run(f"--dog-checkout={fork()}", "--dog-offline")
    assert (result.code, result.goals.keys()) == (0, ids)


def test_a_page_is_held_to_the_checkouts_context(project, judge, fork):
    for name in ("kept", "edited", "deleted"):
        project.write(f"src/{name}.py", f"{name} = 1")
    committed(project, "{target: a.md, context: src, instruction: avoid SLOP}")
    other = fork()
    (other / "src/edited.py").write_text("SLOP = 1")
    (other / "src/deleted.py").rename(other / "src/added.py")
    for options in ((), ("--dog-changed=HEAD",)):
        assert project.run(f"--dog-checkout={other}", *options).states == {"root": "failure"}


def test_includes_come_from_the_checkout(project, judge, fork):
    project.write("part.md", "Fine.\n")
    project.write("a.md", "```{include} part.md\n```\n")
    committed(project, "{target: a.md, instruction: avoid SLOP}")
    other = fork()
    (other / "part.md").write_text("SLOP\n")
    for options in ((), ("--dog-changed=HEAD",)):
        assert "fork/part.md:1" in project.run(f"--dog-checkout={other}", *options).output


def test_a_workspace_and_a_frozen_revision_are_moved_too(project, judge, fork):
    project.write("dog.toml", "workspace = 'docs'")
    committed(project, "{target: b.md, instruction: avoid SLOP}")
    revision = project.dog("create", "g.dog.yaml").stdout.strip()
    other = fork()
    (other / "docs/b.md").write_text("SLOP")
    assert project.run(f"--dog-checkout={other}").states == {"root": "failure"}
    assert "fork/docs/b.md:1" in project.dog("run", revision, "--dog-checkout", other).stdout


def test_a_link_cannot_pass_off_the_projects_file_as_the_checkouts(project, judge, fork):
    committed(project, "{target: a.md, instruction: pass}")
    other = fork()
    (other / "a.md").unlink()
    (other / "a.md").symlink_to(project.path / "a.md")
    result = project.run(f"--dog-checkout={other}")
    assert (result.code, judge.requests) == (1, [])
    assert "is a link that leads out" in result.output


def test_a_deleted_target_is_a_change_even_without_a_history(project, judge, fork):
    committed(project, "{target: a.md, all: {b: {target: docs/b.md, script: word-count}, a: pass}}")
    other = fork()
    shutil.rmtree(other / ".git")
    (other / "docs/b.md").unlink()
    assert "b" in project.run(f"--dog-checkout={other}", "--dog-changed=HEAD").blocking


@pytest.mark.parametrize("folder", [".", "docs", ".."])
def test_it_must_lie_apart_or_its_code_would_be_collected(project, judge, folder):
    committed(project)
    result = project.run(f"--dog-checkout={folder}")
    assert (result.code != 0, judge.requests) == (True, [])
    assert "which overlaps" in result.output


def test_a_workspace_elsewhere_refuses_the_targets_that_it_does_not_move(project, judge, fork):
    project.write("house.yaml", "{target: a.md, instruction: pass}")
    committed(project, "all: {house: {use: house.yaml}}")
    assert "--dog-checkout" not in project.run("--dog-workspace=docs").output
    result = project.run(f"--dog-workspace={fork()}")
    assert result.code == 2
    assert "house.yaml:1: This target stays in the project" in result.output


def test_a_waiver_is_for_the_projects_file_and_so_outlasts_the_merge(project, judge, fork):
    committed(project, "{target: a.md, instruction: avoid SLOP}")
    other = fork()
    (other / "a.md").write_text("Some SLOP.")
    option = f"--dog-checkout={other}"
    assert project.run(option).code == 1
    project.dog("review", "g.dog.yaml", "root", "--waive=SLOP", "--reason=A name.", option)
    assert project.run(option).code == 0
    shutil.copy(other / "a.md", project.path)
    assert project.run().code == 0


def test_a_waiver_does_not_name_the_checkout_of_the_last_run(project, judge, fork):
    committed(project, "{target: a.md, instruction: avoid SLOP}")
    project.write("a.md", "Some SLOP.")
    assert project.run(f"--dog-checkout={fork()}").code == 1
    project.dog("review", "g.dog.yaml", "root", "--waive=SLOP", "--reason=A name.")
    assert project.run().code == 0


def test_recording_a_checkouts_verdicts_keeps_the_projects(project, judge, fork):
    committed(project, "{target: a.md, instruction: pass}")
    project.run("--dog-record")
    other = fork()
    (other / "a.md").write_text("Edited.")
    assert project.run("--dog-record", f"--dog-checkout={other}").code == 0
    for options in ((), (f"--dog-checkout={other}",)):
        assert project.run("--dog-store=.dog/empty", *options).goals["root"]["source"] == "lock"
