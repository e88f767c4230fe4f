"""The page's tab for `dog goal`."""

import re

import pytest
from judge_server import verdict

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


def test_it_says_when_and_why_the_user_is_needed(project, judge, page, view):
    project.graph("target: a.md\nall:\n  short: avoid longer\n  unsure: avoid nothing")
    goals = Goals(project.path, owner="night")
    goals.create("Be short", gate="g.dog.yaml")
    goals.sync()
    question = goals.wait_for_user("Which tone?").wait
    Goals(project.path).create("Another outcome")
    viewer, sheet = view(), page.locator("#sheet")
    page.goto(f"{viewer.url}#agent=current")

    expect(page.locator(".needs > li")).to_have_text(
        [
            re.compile(
                f"a questionsince .*Which tone\\?dog goal answer {question.id} TEXT --owner night"
            )
        ]
    )
    expect(page.locator("#side small")).to_contain_text(["needs you"])
    expect(sheet.locator(".goals b")).to_have_text(["short"])

    project.write("a.md", "Mended.\n")
    judge.script(verdict("inconclusive"))
    project.run()
    expect(page.locator(".needs code").last).to_have_text("dog review g.dog.yaml")
    judge.script(verdict("pass"))
    project.write("a.md", "Mended again.\n")
    project.run()
    expect(sheet.locator(".badges", has_text="g.dog.yaml")).to_contain_text("passed")
    expect(page.locator(".needs > li")).to_have_count(1)

    page.goto(f"{viewer.url}#agent=unknown")
    expect(page.locator("h1:visible")).to_have_text("There is no goal unknown here")
