"""Which run the page shows, what it says of it, and how it compares it with others."""

import re

import pytest
from browsing import box

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

PASSING, FAILING = "target: a.md\ninstruction: pass", "target: a.md\ninstruction: fail"


def test_each_goal_is_compared_with_its_own_last_record(project, judge, page, show):
    graph = """
        target: a.md
        all:
          mended: avoid longer
          broken: avoid zebra
          kept: {{target: b.md, instruction: b}}
          {}
    """
    project.write("b.md", "Other words.\n")
    project.graph(graph.format("old: pass old"))
    project.run()
    project.write("a.md", "A zebra.\n")
    project.run("-k", "kept")
    project.graph(graph.format("new: pass new"))
    show(address="#view=changes")

    expect(page.locator("#table")).to_contain_text("The graph was edited")
    expect(page.locator(".changes > li")).to_have_text(
        [
            re.compile("mendedfailed→passedChanged: its files.*losta.md:4longer"),
            re.compile("brokenpassed→failedChanged: its files.*gaineda.md:1zebra"),
            re.compile("newnot in the graph→passed"),
            re.compile("oldpassed→not in the graph"),
        ]
    )
    page.locator("#table").get_by_role("link", name="mended").click()
    expect(page.locator("#panel .entries > li")).to_have_text(
        [re.compile("passedthis run"), re.compile("failed1 run.*It says longer")]
    )


def test_the_timeline_agrees_with_pytest_and_shows_whole_names(project, judge, page, show):
    folder = "docs/reference/a-folder-with-a-long-name/and-another-one-beneath-it"
    for name in ("first", "second"):
        project.write(f"{folder}/{name}.md", f"The {name} page.\n")
    project.graph(f"all:\n  every-page-is-long-enough: {{each: {folder}/*.md, instruction: pass}}")
    result = show(address="#view=timeline")

    rows = page.locator(".timeline tbody tr")
    expect(rows).to_have_count(2)
    for row in rows.all():
        name = row.locator("td > a > span")
        seconds = result.goals[name.text_content()]["seconds"]
        took = row.locator("td").last.text_content()
        number, unit = took.split()
        assert float(number) == (
            pytest.approx(seconds * 1000, abs=0.51)
            if unit == "ms"
            else pytest.approx(seconds, abs=0.051)
        )
        assert name.evaluate("name => name.scrollWidth <= name.clientWidth")
        name.click()
        expect(page.locator("#panel h2")).to_have_text(name.text_content())
        expect(page.locator("#panel")).to_contain_text(f"Took{took}")


def test_a_bookmark_keeps_its_run_and_a_reload_goes_on_following(project, judge, page, view):
    project.graph(FAILING)
    first = project.run().graph["runId"]
    viewer = view()
    page.goto(viewer.url)
    following, answer = page.locator("#following"), page.locator("#answer")
    expect(following).to_contain_text("Following new runs")
    bookmark = page.evaluate("location.href")
    assert first in bookmark

    page.reload()
    project.graph(PASSING)
    project.run()
    expect(answer).to_have_text("passed")
    viewer.close()
    expect(page.get_by_role("alert")).to_contain_text("dog view does not answer")
    expect(box(page, "root")).to_be_visible()
    assert view().url == viewer.url
    expect(page.get_by_role("alert")).to_be_hidden()

    page.goto("about:blank")
    page.goto(bookmark)
    expect(answer).to_have_text("did not pass")
    expect(following).to_contain_text("Staying on this run")
    following.get_by_role("link", name="Follow new runs").click()
    expect(answer).to_have_text("passed")
    following.get_by_role("button", name="Stay on this one").click()
    project.graph(FAILING)
    project.run()
    expect(page.locator("#side > section > .runs > li")).to_have_count(3)
    expect(answer).to_have_text("passed")

    page.goto(f"{viewer.url}#graph=g.dog.yaml&run=gone")
    expect(page.get_by_role("alert")).to_contain_text("no run 'gone'. This is the latest run")
    expect(answer).to_have_text("did not pass")


def test_a_saved_page_opens_at_the_address_of_the_one_that_it_replaced(project, judge, page):
    saved = (project.path / "run.html").as_uri()
    project.graph(FAILING)
    old = project.run("--dog-html=run.html").graph["runId"]
    page.goto(saved)
    page.locator("#table").get_by_role("link", name="root").click()
    expect(page.locator("#panel h2")).to_have_text("root")
    address = page.evaluate("location.href")

    project.graph(PASSING)
    project.run("--dog-html=run.html")
    for each in (address, f"{saved}#run={old}&goal=root"):
        page.goto("about:blank")
        page.goto(each)
        expect(page.locator("#panel")).to_contain_text("Verdict: pass")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_saved_page_never_hides_a_failed_session(project, judge, page):
    def saved(*arguments):
        project.run("--dog-html=run.html", *arguments)
        page.goto("about:blank")
        page.goto((project.path / "run.html").as_uri())

    project.graph(PASSING)
    project.code("test_other.py", "def test_other(): assert False")
    saved()
    expect(page.locator(".note")).to_contain_text("pytest exited with 1")

    project.graph(FAILING, "z.dog.yaml")
    saved()
    expect(page.locator("h1:visible")).to_have_text("z")
    page.get_by_role("link", name="g.dog.yaml").click()
    expect(page.locator("#answer")).to_have_text("passed")


def test_an_invalid_graph_is_shown_before_one_that_passed(project, judge, page, show):
    project.graph(PASSING)
    project.run()
    project.graph("target: a.md\ninstrution: pass", "z.dog.yaml")
    show("--continue-on-collection-errors")
    expect(page.locator("#answer")).to_have_text("invalid")
    expect(page.locator(".note").first).to_contain_text("z.dog.yaml:2: ")
    expect(page.locator("#steps code")).to_have_text(["dog run z.dog.yaml"])


def test_a_saved_page_says_when_nothing_had_changed(project, judge, page):
    project.graph(PASSING)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Start")
    assert project.run("--dog-changed=HEAD", "--dog-html=run.html").code == 0
    page.goto((project.path / "run.html").as_uri())
    expect(page.locator("h1:visible")).to_have_text("Nothing to judge")
    expect(page.locator("#sheet")).to_contain_text("no goal has changed since HEAD")
