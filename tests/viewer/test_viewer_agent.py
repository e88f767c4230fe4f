"""The page's tab for `dog goal`."""

import pytest

from pytest_dog.goal import Goals

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

MARKUP = '<img src=x onerror="document.title=1"><b>{code}</b> &amp; <!--'


def test_the_goal_tab_follows_an_agent(project, judge, page, view):
    project.graph("target: a.md\nall:\n  short: avoid longer")
    page.goto(f"{view().url}#view=graph")
    page.get_by_role("link", name="Agent goals").click()
    sheet = page.locator("#sheet")
    expect(sheet).to_contain_text("No agent has a goal here")

    goals = Goals(project.path)
    goals.create(MARKUP, ["It is short"], gate="g.dog.yaml")
    goals.write_plan("Cut the second claim.")
    goals.report(0, "baseline", "Nothing is cut yet.", next_steps=["Read it"])
    goals.sync()
    question = goals.wait_for_user("Which tone?").wait
    expect(sheet).to_contain_text(f"dog goal answer {question.id}")
    for words in (MARKUP, "It is short", "Cut the second", "Read it", "Tasks: 0 of 1 completed"):
        expect(sheet).to_contain_text(words)
    expect(sheet.locator("img, input, button:visible")).to_have_count(0)

    sheet.get_by_role("link", name="short").click()
    expect(page.locator("#panel blockquote")).to_have_text("longer")
