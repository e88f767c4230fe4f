"""What a brief holds besides the object, and what it is thought to cost."""

from test_lookups import CODE, LIMIT, Bench

from pytest_dog.capture.view import View
from pytest_dog.config.judges import JudgeSettings
from pytest_dog.formats.document import Picture
from pytest_dog.judges.judging import accept
from pytest_dog.judges.prompt import Supplement, write_brief
from pytest_dog.judges.tools import ReadTracker


def briefed(bench, question, supplement=None):
    tracker = ReadTracker(View(bench.documents, question.object, question.context, images=True))
    settings = JudgeSettings(inline_limit=LIMIT)
    return tracker, write_brief(tracker, question.verifier, supplement, "", settings, "ours")


def test_a_supplement_follows_the_shared_prefix_and_needs_no_lookup(tmp_path):
    bench = Bench(tmp_path)
    question = bench.question(CODE)
    before = Picture("Before", "image/png", b"")
    supplement = Supplement("Did it cause this?", (("the change", "-80\n+8080"),), (before,))
    _, plain = briefed(bench, question)
    tracker, brief = briefed(bench, question, supplement)
    assert (brief.rules, brief.material, brief.tools) == (plain.rules, plain.material, plain.tools)
    assert brief.task.startswith('===== BEGIN "the change"')
    assert brief.task.endswith("INSTRUCTION:\nIt is so.\n\nDid it cause this?")
    assert brief.pictures == (before,)

    finding = {"note": "Old.", "quote": "ready = True"}
    answer = {"verdict": "pass", "summary": "No.", "findings": [finding]}
    verdict = accept(answer, tracker, sample=False, by="judge")
    assert (verdict.evidence.findings[0].place, verdict.trace) == ("context:server.py:10", None)


def test_a_context_that_holds_only_the_copys_own_file_is_said_to(tmp_path):
    bench = Bench(tmp_path)
    tracker, brief = briefed(bench, bench.question({"b.md": "x" * 200}, left_out="b.md"))
    assert "no file but the object" in brief.material
    assert not tracker.owes_a_lookup
