"""The list of findings, which is what a writer sees first."""

import pytest
from browsing import box, open_tab
from command_help import as_reviewer
from judge_server import verdict

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

PAGES = "all:\n  page: {each: docs/*.md, instruction: avoid zebra}"
#: Where on its line each of some words is drawn.
PLACES = """(quote, words) => words.map(word => {
    const range = new Range(), start = quote.textContent.indexOf(word);
    range.setStart(quote.firstChild, start);
    range.setEnd(quote.firstChild, start + word.length);
    return range.getBoundingClientRect().x;
})"""


def test_quotes_and_fixes_are_shown_as_they_were_written(project, judge, page, show):
    code, arabic = "::before {\n  content: none;\n}", "Python هي أسرع لغة."
    project.write("a.md", f"{code}\n\n{arabic}\n\nNeedless to say.\n")
    project.graph("target: a.md\ninstruction: It is right.")
    findings = [
        {"note": "Filler.", "quote": "Needless to say.", "fix": ""},
        {"note": "Unsupported.", "quote": arabic, "fix": "Python سريعة."},
        {"note": "::after is meant.", "quote": code, "fix": code.replace("before", "after")},
    ]
    judge.script(verdict("fail", "No.", findings))
    show()
    rows = page.locator("#table .finding")

    expect(page.locator("#table h2")).to_have_text("a.md3 new")
    expect(rows.locator("code")).to_have_text(["a.md:1", "a.md:5", "a.md:7"])
    assert rows.first.locator("blockquote").inner_text() == code
    assert rows.first.locator("ins").inner_text() == code.replace("before", "after")
    expect(rows.first.locator(".prose")).to_have_text("::after is meant.")
    expect(rows.last.locator(".fix")).to_have_text("FixDelete it.")
    places = rows.nth(1).locator("blockquote").evaluate(PLACES, arabic.split())
    assert places == sorted(places, reverse=True)
    first, second = rows.nth(1).locator("ins").evaluate(PLACES, ["Python", "سريعة"])
    assert first > second
    expect(page.locator("#steps code")).to_have_text(["dog fix g.dog.yaml", "dog run g.dog.yaml"])


def test_a_goal_far_down_a_long_list_is_shown_without_all_before_it(project, judge, page, show):
    for name, count in (("a", 250), ("b", 1)):
        project.write(f"docs/{name}.md", "We delve.\n\n" * count)
    project.code(
        "conftest.py",
        """
        def lines(subject):
            numbers = range(1, subject.path.read_text().count("\\n"), 2)
            findings = [{"note": "No.", "quote": "delve", "line": n} for n in numbers]
            return {"verdict": "fail", "evidence": {"findings": findings}}

        def pytest_dog_checks(): return {"lines": lines}
        """,
    )
    project.graph("all: {ok: {target: a.md, instruction: pass}, p: {each: docs, script: lines}}")
    show(address="#goal=p[docs/b.md]")
    rows = page.locator("#table .finding")
    expect(rows).to_have_count(51)
    page.get_by_role("button", name="Show earlier (200 left)").click()
    expect(rows).to_have_count(151)
    expect(rows.first.locator("code")).to_have_text("docs/a.md:201")
    page.fill("#search", "a.md")
    expect(rows.first.locator("code")).to_have_text("docs/a.md:1")


def test_a_goals_panel_has_its_new_finding_before_a_waived_one(project, judge, page, show):
    project.graph("target: a.md\ninstruction: It is right.")
    judge.script(verdict("fail", "No.", [{"note": "No.", "quote": q} for q in ("first", "wraps")]))
    project.run()
    waive = ["root", "--waive=first", "--reason=Meant."]
    as_reviewer(project)
    assert project.dog("review", "g.dog.yaml", *waive).returncode == 0
    show(address="#goal=root")
    expect(page.locator("#panel .finding blockquote")).to_have_text(["wraps", "first"])


def test_known_waived_and_new_findings_are_told_apart(project, judge, page, view):
    for name in "abc":
        project.write(f"docs/{name}.md", f"A zebra, {name}.\n")
    project.graph(PAGES)
    project.git("init")
    project.git("config", "user.name", "Tester")
    project.run()
    waive = ["page[docs/a.md]", "--waive=zebra", "--reason=It is a name."]
    assert project.dog("review", "g.dog.yaml", *waive).returncode == 0
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    page.goto(view().url)

    expect(page.locator("#answer")).to_have_text("passed")
    expect(page.locator("#head")).to_contain_text("5 goals: 2 known, 3 partial")
    expect(page.locator('#head [data-state="failure"]')).to_have_count(0)
    expect(page.locator("#panel")).to_contain_text("1 finding waived by Tester")
    expect(page.locator("#panel")).to_contain_text("It is a name.")

    project.write("docs/z.md", "A new zebra.\n")
    project.run()
    expect(page.locator("#head")).to_contain_text("Findings: 1 new, 2 known, 1 waived")
    expect(page.locator("#table h2")).to_have_text(
        ["docs/z.md1 new", "docs/b.md1 known", "docs/c.md1 known", "docs/a.md1 waived"]
    )


def test_search_covers_quotes_notes_files_and_states(project, judge, page):
    project.write("b.md", "Other words.\n")
    project.write("c.md", "Fine.\n")
    project.graph("""
        all:
          one: {target: a.md, instruction: one}
          two: {target: b.md, instruction: two, constraint: soft}
          three: {target: c.md, instruction: three}
    """)
    found = {
        "one": [{"note": "Vague.", "quote": "first claim"}, {"note": "Long.", "quote": "wraps"}],
        "two": [{"note": "Vague.", "quote": "Other", "fix": "Further"}],
    }
    judge.respond = lambda request: verdict(
        "fail" if request.instruction in found else "pass",
        findings=found.get(request.instruction, []),
    )
    project.run("--dog-html=run.html")
    page.goto((project.path / "run.html").as_uri())
    search = page.get_by_label("Search", exact=True)

    for words, quotes in {
        "WRAPS": ["wraps"],
        "vague": ["first claim", "Other"],
        "vague a.md": ["first claim"],
        "further": ["Other"],
        "advisory": ["Other"],
        "new": ["first claim", "wraps"],
    }.items():
        search.fill(words)
        expect(page.locator("#table blockquote")).to_have_text(quotes)
    open_tab(page, "Graph")
    for words, goal in {"wraps": "one", "c.md": "three", "passed": "three"}.items():
        search.fill(words)
        expect(page.locator("#canvas .node:not(.dim) b")).to_have_text([goal])


def test_n_scrolls_to_the_next_blocking_goal_and_focuses_it(project, judge, page):
    for number in range(105):
        project.write(f"docs/{number:03}.md", "A zebra.\n")
    project.graph(PAGES)
    project.run("--dog-html=run.html", "--tb=no")
    page.goto((project.path / "run.html").as_uri())
    page.locator("#answer").wait_for()

    for key, goal in [("p", "page[docs/104.md]"), ("n", "page[docs/000.md]")]:
        page.keyboard.press(key)
        expect(link := page.locator(f'#table [data-goal="{goal}"]')).to_be_focused()
        expect(link).to_be_in_viewport()
    open_tab(page, "Graph")
    page.keyboard.press("p")
    expect(box(page, "page[docs/104.md]")).to_be_focused()
    expect(box(page, "page[docs/104.md]")).to_be_in_viewport()


def test_a_goal_shows_its_context_args_and_gaps(project, judge, page, show):
    project.write("b.html", "<p>Words.</p><video src='intro.mp4'></video>")
    project.graph("""
        all:
          unsure: {target: b.html, context: a.md, instruction: inconclusive}
          long: {target: a.md, script: word-count, args: {max: 500}}
    """)
    show(address="#goal=long")
    expect(page.locator("#panel")).to_contain_text('Args{"max": 500}')
    expect(page.locator("#head")).to_contain_text("1 gap in what was shown")
    expect(page.locator("#steps code")).to_have_text(["dog review g.dog.yaml"])
    page.keyboard.press("n")
    expect(page.locator("#panel")).to_contain_text("Contexta.md")
