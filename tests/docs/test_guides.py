"""The tutorial, and the guides to a docs site and to a deck or paper, followed step by step."""

import shutil

from judge_server import verdict
from manual import ROOT, assert_shows, blocks, blocks_of
from PIL import Image

EASY = {"just run": "run", "Simply add": "Add"}


def find_easy_steps(request):
    findings = [
        {"note": "It calls the step easy.", "quote": quote, "fix": fix}
        for quote, fix in EASY.items()
        if quote in request.material
    ]
    return verdict("fail" if findings else "pass", findings=findings)


def test_the_tutorial_prints_what_it_shows(project, judge, shell, monkeypatch):
    judge.respond = find_easy_steps
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Tester")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tester@example.com")
    start, *rest = blocks_of("tutorial.md")
    install, name_the_judge = start.commands
    assert install.startswith("pip install")

    for block in rest:
        if block.language == "yaml":
            project.write("docs.dog.yaml", block.text)
        elif block.language == "sh":
            shell(block.text.replace("path/to/pytest-dog", f"'{ROOT}'"))
        else:
            for command, shown in block.steps:
                code = 1 if "    fix: " in shown else 0
                assert_shows(shell(name_the_judge, command, code=code), shown)

    assert len(judge.requests) == 4
    assert "OWNER/pytest-dog@COMMIT" in (project.path / ".github/workflows/dog.yml").read_text()


def test_a_docs_site(repository, judge, shell):
    start, turn_on = blocks("sh", "docs-site.md")
    for name in ("docs/install.md", "docs/usage.md", "docs/drafts/new.md", "style-guide.md"):
        repository.write(name, f"# The page {name}\n")
    assert "steps[docs/install.md]" in shell(start.text)
    assert all("install.md" in request.material for request in judge.requests)

    repository.write("docs.dog.yaml", blocks("yaml", "docs-site.md")[0].text)
    judge.script(verdict("fail"))
    assert "2 known failures" in shell(turn_on.text)
    assert "The gate passed" in shell("dog run --dog-offline --dog-store=empty")


def test_a_deck(project, judge, shell):
    (install, *start), brief = (
        each.commands for each in blocks("sh", "deck-or-paper.md", "A deck")
    )
    assert install.startswith("pip install")
    shutil.copy(ROOT / "examples/deck.pptx", project.path)
    assert "legible[deck.pptx#3]" in shell(*start, *brief)
    assert list(project.path.glob("briefs/point*.txt"))
    assert len(list(project.path.glob("briefs/*.jpeg"))) == 3 or not shutil.which("soffice")


def test_a_paper(project, judge, shell):
    project.write("paper.tex", "\\section{Method}\nWe timed it.\n\\input{results}\n")
    project.write("results.tex", "\\section{Results}\nIt took 3 s.\n")
    Image.new("RGB", (60, 80), "grey").save(project.path / "paper.pdf")
    project.write("paper.dog.yaml", blocks("yaml", "deck-or-paper.md")[0].text)
    printed = shell(blocks("sh", "deck-or-paper.md", "A paper")[0].text)
    assert "figures[paper.tex#results]" in printed
    assert "layout[paper.pdf#1]" in printed
    assert (project.path / "report.html").is_file()
