"""The examples, with no judge."""

import shutil

import pytest


@pytest.fixture(autouse=True)
def examples(project, pytestconfig):
    shutil.copytree(pytestconfig.rootpath / "examples", project.path / "examples")


def test_an_edited_article_does_not_pass_on_its_old_verdicts(project):
    assert project.run("examples/article.dog.yaml").code == 0
    with (project.path / "examples/article.md").open("a") as article:
        article.write("\nOne more thing.\n")
    result = project.run("examples/article.dog.yaml")
    assert result.code == 1
    assert "DOG_MODEL" in result.output
    assert "dog brief examples/article.dog.yaml" in result.output


def test_the_draft_fails_with_evidence_at_the_right_lines(project):
    result = project.run("examples/draft.dog.yaml")
    assert (result.code, result.blocking) == (1, {"phrases", "numbers", "sources", "root"})
    lines = (project.path / "examples/draft.md").read_text().split("\n")
    findings = [each for goal in result.goals.values() for each in goal["evidence"]["findings"]]
    assert len(findings) > 6
    for finding in findings:
        assert finding["quote"].split()[0] in lines[finding["line"] - 1]


def test_line_ends_do_not_cost_the_recorded_verdicts(project):
    for path in (project.path / "examples").rglob("*.*"):
        if path.suffix in (".md", ".yaml", ".lock"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.run("examples/article.dog.yaml", "examples/handbook.dog.yaml").code == 0
