"""Gates on decks, PDFs and pictures, from end to end."""

import pytest
from command_help import answer, as_reviewer
from document_files import deck, hide_libreoffice, needs_libreoffice, pdf, png, saved, text

from pytest_dog import formats

PER_PAGE = "{each: %s, per: page, instruction: avoid slop}"


def pictures(request):
    parts = [
        part
        for each in request.messages
        if isinstance(each["content"], list)
        for part in each["content"]
    ]
    return [part for part in parts if part["type"] == "image_url"]


@needs_libreoffice
def test_one_edit_to_a_deck_costs_one_request_though_its_slides_move(either, judge):
    either.graph(PER_PAGE % "talk.pptx")
    either.write("talk.pptx", saved(deck("One", "Two", "Three")))
    assert either.run().code == 0
    assert [len(pictures(request)) for request in judge.requests] == [1, 1, 1]
    either.write("talk.pptx", saved(deck("Three", "One", "Two, with slop")))
    result = either.run()
    assert (len(judge.requests), result.blocking) == (4, {"root[talk.pptx#3]", "root"})
    assert "talk.pptx (slide 3): Banned." in result.output


def test_without_libreoffice_the_judge_and_the_report_are_told(project, judge, monkeypatch):
    project.graph("{target: talk.pptx, instruction: pass}")
    project.write("talk.pptx", saved(deck("One")))
    hide_libreoffice(monkeypatch)
    result = project.run("-v", subprocess=True)
    assert "LibreOffice" in judge.requests[0].material
    result.pytest.stdout.fnmatch_lines(["*not shown: talk.pptx*LibreOffice*"])


@pytest.mark.parametrize("graph", [PER_PAGE % "a.pdf", "{target: a.pdf, instruction: avoid slop}"])
def test_a_finding_names_its_page(project, judge, graph):
    project.graph(graph)
    project.write("a.pdf", pdf(text("Fine"), text("Some slop")))
    assert "a.pdf (page 2): Banned." in project.run().output


def test_a_script_reads_a_page_as_text(project, judge):
    counted = "{each: a.pdf, per: page, script: word-count, args: {max: 2}}"
    project.graph(f"target: a.md\nall: {{n: {counted}, m: pass}}")
    project.write("a.pdf", pdf(text("Two words"), text("Now three words")))
    assert project.run().blocking == {"n[a.pdf#2]", "n", "root"}


def test_every_page_is_shown_as_a_picture(project, judge):
    project.graph("{target: a.pdf, instruction: pass}")
    project.write("a.pdf", pdf(*(text(f"Page {n}") for n in range(9))))
    assert (project.run().code, len(pictures(judge.requests[0]))) == (0, 9)


def test_a_judge_that_sees_no_pictures_cannot_pass_one(project, judge):
    project.write("dog.toml", "[judges.default]\nimages = false")
    project.write("a.png", png())
    project.graph("{target: a.png, instruction: pass}")
    assert "Nothing of the object can be shown" in project.run().goals["root"]["error"]
    assert judge.requests == []


@pytest.mark.parametrize("graph", [PER_PAGE % "a.pdf", "{target: a.pdf, instruction: pass}"])
def test_a_damaged_file_is_an_error_that_names_it(project, judge, graph):
    project.graph(graph)
    project.write("a.pdf", b"%PDF-1.7 and no more")
    result = project.run()
    assert (result.code, judge.requests) == (1, [])
    assert "a.pdf" in result.goals["root"]["error"]


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("a.doc", "Save it as .docx or PDF."),
        ("a.xlsx", "Save it as CSV or PDF."),
        ("a.bin", "leave it out with '!pattern'."),
        ("~$a.docx", "Close that, or have git ignore ~$*."),
    ],
)
def test_a_file_that_is_not_read_names_its_own_mend(project, judge, name, mend):
    project.graph("{target: papers, instruction: pass}")
    project.write(f"papers/{name}", b"\x06\xd0\xcf" + bytes(159))
    assert mend in project.run().goals["root"]["error"]


def test_a_key_in_a_document_reaches_no_model(project, judge):
    project.graph("{target: a.pdf, instruction: pass}")
    lines = ("-----BEGIN PRIVATE KEY-----", "A" * 64)
    drawn = (f"BT /F1 2 Tf 5 {100 - 10 * n} Td ({line}) Tj ET" for n, line in enumerate(lines))
    project.write("a.pdf", pdf("\n".join(drawn)))
    assert project.run().code == 0
    [request] = judge.requests
    assert "[masked]" in request.material
    assert ("A" * 64 in request.material, pictures(request)) == (False, [])


def test_a_new_converter_voids_verdicts_and_no_reviews(project, judge, monkeypatch):
    monkeypatch.setattr(formats.libreoffice, "find", lambda: None)
    project.write("a.pdf", pdf(text("Some slop")))
    project.write("a.pptx", saved(deck("Some slop")))
    project.write("a.html", "<p>Some slop")
    goals = {
        "page": PER_PAGE % "a.pdf",
        "slide": PER_PAGE % "a.pptx",
        "whole": "{target: a.html, instruction: avoid slop}",
        "built-in": "{target: a.html, script: word-count, args: {max: 1}}",
        "judged": "{target: a.html, instruction: pass}",
        "counted": "{target: a.html, script: word-count, args: {max: 2}}",
    }
    project.graph("all:" + "".join(f"\n  {name}: {goal}" for name, goal in goals.items()))
    reviewed = ["page[a.pdf#1]", "slide[a.pptx#1]", "whole", "built-in"]
    as_reviewer(project)
    assert project.run().blocking >= {*reviewed}
    for goal in reviewed:
        answer(project, "review", "g.dog.yaml", goal, "--verdict=pass", "--reason=It is meant.")

    monkeypatch.setattr(formats, "_identity", lambda format, path: f"{format.module} 99")
    after = project.run()
    assert after.code == 0
    assert [after.goals[goal]["source"] for goal in reviewed] == ["review"] * 4
    assert [after.goals[goal]["inherited"] for goal in ("judged", "counted")] == [False, False]


def test_a_folder_of_briefs_holds_their_pictures(project):
    project.graph(PER_PAGE % "a.pdf")
    project.write("a.pdf", pdf(text("One"), text("Two")))
    assert project.dog("brief", "g.dog.yaml", "--out", "out").returncode == 0
    briefs = [path.read_text() for path in (project.path / "out").glob("root*.txt")]
    drawn = [path for path in (project.path / "out").glob("*.*") if path.suffix != ".txt"]
    assert [sum(path.name in brief for brief in briefs) for path in drawn] == [1, 1]


def test_html_in_a_context_of_code_is_source_unless_it_is_named(project, judge):
    def shown(context):
        project.graph(f"{{target: a.md, context: {context}, instruction: pass}}")
        assert project.run().goals["root"]["gaps"] == []
        return judge.requests[-1].material

    project.write("src/form.html", '<form hx-post="/save">Name</form>')
    project.write("src/guide.html", "<h1>Guide</h1>")
    assert '<form hx-post="/save">' in shown("src")
    assert "hx-post" not in shown("src/*.html")
    assert "hx-post" not in shown("'src/*.{css,html}'")
    project.write("site/index.html", "<p>Up to 2&nbsp;<b>GB</b></p>")
    project.write("site/menu.js", "open()")
    assert "<b>" not in shown("site")
    project.write("site/serve.py", "serve()")
    assert "<b>" in shown("site")
    mixed = shown("[src, src/form.html]")
    assert ("hx-post" in mixed, "<h1>Guide" in mixed) == (False, True)
