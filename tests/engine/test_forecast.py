"""`dog plan` bounds the judgments of a run, and comes close to its tokens."""

import pytest
from command_help import answer
from judge_server import Response, reply, verdict
from reading_judge import FILLER, accepted, reader, repository
from repositories import append

__all__ = ["reader"]

AGAINST_CODE = "{each: docs/*.md, context: src, instruction: It is so.}"


def test_it_counts_the_blame_judgments_that_a_reading_could_lead_to(project, reader, judge):
    reader.also_finds = [{"note": "No example."}]
    accepted(project, {"a.md": FILLER})
    append(project, "docs/a.md", "\nMore.\n")
    reader.also_finds, reader.upholds = [{"note": "Stale.", "quote": "Some words"}], ["example"]
    planned, asked = answer(project, "plan")["judgments"], len(judge.requests)
    result = project.run()
    assert planned == len(judge.requests) - asked == 3
    assert "3 judgments" in result.output


def test_a_page_that_passed_needs_no_blame_judgment_without_a_baseline(project, reader):
    repository(project, {"a.md": FILLER, "b.md": "BAD1\n"})
    project.run()
    for name in "ab":
        append(project, f"docs/{name}.md", "\nMore.\n")
    goals = answer(project, "plan")["graphs"][0]["goals"]
    assert [step["judgments"] for step in goals.values()] == [1, 2]


@pytest.mark.parametrize(("code_bytes", "measured"), [(284_000, 7_800), (1_500_000, 80_000)])
def test_a_first_estimate_is_close_to_what_real_judges_took(project, judge, code_bytes, measured):
    project.write("src/large.py", "# Filler.\n" * (code_bytes // 10))
    repository(project, {"a.md": FILLER * 90}, AGAINST_CODE)
    plan = answer(project, "plan")
    assert measured / 2 < plan["inputTokens"] < measured * 2
    assert "is a guess" in plan["warnings"][0]


def test_one_judged_page_sets_the_estimate_for_the_others(project, judge):
    def respond(request):
        is_first = len(request.messages) == 2
        given = reply(calls=[("search", {"text": "x"})]) if is_first else verdict("pass")
        return Response(
            given.body
            | {
                "usage": {
                    "prompt_tokens": 29_000 + 1000 * len(request.messages),
                    "completion_tokens": 1,
                }
            }
        )

    project.write("src/large.py", "# Filler.\n" * 10_000)
    repository(project, {f"{name}.md": f"{name} {FILLER}" for name in "abc"}, AGAINST_CODE)
    judge.respond = respond
    project.run("g.dog.yaml::root[docs/a.md]")
    plan = answer(project, "plan")
    assert (plan["inputTokens"], plan["warnings"]) == (2 * 64_000, [])
