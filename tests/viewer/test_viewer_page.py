"""The page, in a browser: the graph, and a goal's evidence."""

import json
import threading

import pytest
from browsing import box
from judge_server import by_instruction, verdict

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

FAILING = """
    title: An article
    target: a.md
    all:
      present: {script: file-non-empty}
      substance:
        dependsOn: [present]
        all:
          short: {instruction: avoid longer words, votes: 3}
          sourced: pass sources
      tone: {instruction: fail tone, failure: tolerable}
      diagram: {instruction: fail diagram, degradeTo: table}
      table: pass table
      phrases: {instruction: fail phrases, constraint: soft}
"""
MARKUP = '</script><img src=x onerror="document.title=1"><b>{code}</b> &amp; <!--'


def edges(page, kind):
    ends = "edges => edges.map(edge => [edge.dataset.from, edge.dataset.to])"
    return set(map(tuple, page.locator(f".edge.{kind}").evaluate_all(ends)))


def test_a_failure_can_be_followed_to_its_evidence(project, judge, page, show):
    project.graph(FAILING)
    result = show(address="#view=graph")
    panel = page.locator("#panel")

    expect(page.locator("#answer")).to_have_text("did not pass")
    assert edges(page, "path") == {("short", "substance"), ("substance", "root")}
    assert edges(page, "dependency") == {("present", "substance")}
    order = [box(page, id).bounding_box()["x"] for id in ("present", "substance", "root")]
    assert order == sorted(set(order))
    for id, words in [
        ("tone", "tolerated"),
        ("diagram", "has a stand-in"),
        ("phrases", "advisory"),
    ]:
        expect(box(page, id)).to_contain_text(f"failed · {words}")

    panel.get_by_role("link", name="short").click()
    expect(box(page, "short")).to_have_attribute("aria-current", "true")
    expect(panel.locator("blockquote").first).to_have_text("longer")
    for words in ("avoid longer words", "It says longer.", "a.md:4", "judged by scripted", "Votes"):
        expect(panel).to_contain_text(words)
    expect(panel).to_contain_text("2 requests, 200 tokens in, 20 out")
    for title, words in [
        ("Anchor", result.goals["short"]["anchor"]["object"]),
        ("Events", "running"),
        ("Transcript", "submit_verdict(verdict: fail)"),
    ]:
        panel.get_by_text(title, exact=True).click()
        expect(panel.get_by_text(words).first).to_be_visible()

    panel.locator(".trail").get_by_role("link", name="substance").click()
    expect(panel).to_contain_text("short failed.")
    page.go_back()
    expect(panel.locator("h2")).to_have_text("short")


def test_markup_stays_text(project, judge, page, show):
    name = "x&lt;b' #%.md"
    project.write(f"pages/{name}", f"{MARKUP}\n")
    goal = {"title": MARKUP, "each": "pages/*.md", "instruction": MARKUP}
    project.write("g.dog.json", json.dumps({"title": MARKUP, "all": {"constructor": goal}}))
    judge.script(verdict("fail", MARKUP, [{"note": MARKUP, "quote": MARKUP}]))
    show(address="#view=graph")
    box(page, f"constructor[pages/{name}]").click()

    expect(page.locator("#panel blockquote")).to_have_text(MARKUP)
    expect(page.locator("#panel p.prose")).to_have_text([MARKUP] * 3)
    expect(page.locator("h1:visible")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    assert page.title().startswith(MARKUP)


def test_a_live_run_is_watched_as_it_settles(project, judge, page, view):
    released = threading.Event()
    judge.respond = lambda request: released.wait(120) and by_instruction(request)
    project.graph("target: a.md\nall:\n  present: {script: file-non-empty}\n  slow: avoid first")
    page.goto(f"{view().url}#view=graph")
    expect(page.locator("h1:visible")).to_have_text("No runs yet")

    with project.start() as gate:
        try:
            expect(box(page, "slow")).to_contain_text("running")
            expect(box(page, "present")).to_contain_text("passed")
            expect(box(page, "root")).to_contain_text("waiting")
            box(page, "slow").click()
            expect(page.locator("#panel")).to_contain_text("avoid first")
        finally:
            released.set()
            gate.communicate()
    expect(page.locator("#answer")).to_have_text("did not pass")
    expect(page.locator("#panel blockquote")).to_have_text("first")
    expect(box(page, "slow")).to_be_focused()

    project.write("a.md", "Mended.\n")
    project.run()
    expect(page.locator("#answer")).to_have_text("passed")
    page.locator("#side").get_by_role("link", name="did not pass").click()
    expect(page.locator("#answer")).to_have_text("did not pass")


def test_large_groups_fold_and_can_be_searched(project, judge, page, view):
    for number in range(60):
        project.write(f"docs/{number:02}.md", f"Page {number} {'zebra' * (number in (31, 47))}\n")
    project.graph("all:\n  page: {each: docs/*.md, instruction: avoid zebra}")
    project.run()
    page.goto(f"{view().url}#view=graph")
    boxes = page.locator("#canvas a.node")

    expect(boxes).to_have_count(8)
    expect(box(page, "page[docs/47.md]")).to_contain_text("docs/47.mdfailed")
    page.get_by_role("button", name="54 more").click()
    expect(boxes).to_have_count(28)
    page.get_by_role("button", name="Children of page").click()
    expect(boxes).to_have_count(2)

    page.get_by_label("Filter goals").select_option("Blocking")
    expect(boxes).to_have_count(4)
    page.get_by_label("Filter goals").select_option("All goals")
    search = page.get_by_label("Search", exact=True)
    search.fill("nowhere")
    expect(page.locator("#canvas")).to_have_text("No goal matches.")
    search.fill("58.MD")
    expect(page.locator("#matches")).to_have_text("1 of 62 goals")
    search.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("page[docs/58.md]")
    page.reload()
    expect(box(page, "page[docs/58.md]")).to_be_in_viewport()


def test_a_deep_failure_is_in_sight_and_shared_goals_are_drawn_once(project, judge, page, view):
    def leaf(instruction):
        return {"kind": "leaf", "verifier": {"mode": "agentic", "instruction": instruction}}

    nodes, contains = {"g40": leaf("fail deep"), "shared": leaf("pass")}, []
    for level in range(40):
        children = [f"g{level + 1}", "shared"] if level < 2 else [f"g{level + 1}"]
        refs = [{"op": "ref", "id": id} for id in children]
        nodes[f"g{level}"] = {"kind": "composite", "completion": {"op": "all", "items": refs}}
        edge = {"parent": f"g{level}", "required": True, "failure": "fatal"}
        contains += [{**edge, "child": id} for id in children]
    nodes = {id: {**node, "constraint": "hard", "target": "a.md"} for id, node in nodes.items()}
    graph = {"schemaVersion": "0.9", "id": "g", "root": "g0", "nodes": nodes, "contains": contains}
    project.write("g.dog.json", json.dumps({**graph, "dependsOn": []}))
    project.run()
    page.goto(f"{view().url}#view=graph")

    expect(box(page, "g40")).to_be_in_viewport()
    expect(box(page, "shared")).to_have_count(1)
    assert len(edges(page, "path")) == 40
    assert edges(page, "part") == {("shared", "g0"), ("shared", "g1")}
    page.get_by_role("button", name="Fit").click()
    expect(box(page, "g0")).to_be_in_viewport()


def test_the_keyboard_is_enough(project, judge, page, view):
    project.graph(FAILING)
    project.run()
    page.goto(f"{view().url}#view=graph")
    heading, press = page.locator("#panel h2"), page.keyboard.press
    expect(heading).to_have_text("Summary")

    press("n")
    expect(heading).to_have_text("short")
    press("/")
    press("Tab")
    press("Tab")
    expect(box(page, "short")).to_be_focused()
    press("ArrowRight")
    press("Enter")
    expect(heading).to_have_text("substance")
    press("Space")
    expect(box(page, "short")).to_have_count(0)
    expect(box(page, "substance")).to_be_focused()
    press("Escape")
    expect(heading).to_have_text("Summary")


def test_on_a_phone_the_evidence_covers_the_page_which_keeps_its_place(project, judge, page, view):
    for number in range(12):
        project.write(f"docs/{number:02}.md", "A zebra.\n")
    project.graph("all:\n  page: {each: docs/*.md, instruction: avoid zebra}")
    project.graph("target: a.md\ninstruction: fail", "z.dog.yaml")
    project.run()
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{view().url}#graph=g.dog.yaml")
    expect(page.locator("#head").get_by_text("z.dog.yaml: did not pass")).to_be_in_viewport()

    link = page.locator('#table [data-goal="page[docs/09.md]"]')
    link.click()
    expect(page.locator("#panel h2")).to_have_text("page[docs/09.md]")
    expect(page.locator("#panel h2")).to_be_in_viewport()
    expect(page.locator("#panel blockquote")).to_be_in_viewport()
    page.get_by_label("Back to the summary").click()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_light_and_dark_follow_the_system_and_the_switch(browser, page, view):
    page.goto(view().url)
    if browser.browser_type.name == "chromium":
        page.emulate_media(color_scheme="dark")
    else:  # Firefox cannot be told to pretend that the system is dark.
        page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 26, 31)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_an_old_revision_is_shown_as_it_was_written(project, judge, page, view):
    for words in ("The old words.", "The new words."):
        project.graph(f"all:\n  page: {{each: '*.md', instruction: {words}}}")
        project.run()
    page.goto(f"{view().url}#view=graph")
    page.get_by_text("2 revisions").click()
    page.locator("#side details a").last.click()
    expect(page.locator("#panel h2")).to_have_text("Revision")
    box(page, "page").click()

    expect(page.locator("#panel")).to_contain_text("The old words.")
    expect(page.locator("#canvas a.node")).to_have_count(2)


def test_recorded_and_reviewed_verdicts_say_so(project, judge, page, view):
    project.graph("target: a.md\nall:\n  kept: pass\n  unsure: inconclusive")
    project.run("--dog-record")
    project.git("init")
    project.git("config", "user.name", "Tester")
    review = project.dog("review", "g.dog.yaml", "unsure", "--verdict=pass", "--reason=I read it.")
    assert review.returncode == 0, review.stderr
    project.run("--dog-store=other")
    page.goto(f"{view('--dog-store=other').url}#view=graph")

    expect(box(page, "kept")).to_contain_text("passed · recorded")
    expect(box(page, "unsure")).to_contain_text("passed · reviewed")
    box(page, "unsure").click()
    expect(page.locator("#panel")).to_contain_text("reviewed by Tester")
