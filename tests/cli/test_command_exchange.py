import pytest
from command_help import answer, graph, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import verdict
from msgspec.structs import replace

from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Anchor, Evidence, Verdict
from pytest_dog.store.exchange import Anchored, pack, unpack
from pytest_dog.store.ledger import Ledger

THERE = "--dog-store=there"


def test_another_store_pays_for_nothing_and_gets_no_text(project, judge):
    graph(project, good="Is good.", plain="avoid longer")
    project.run()
    assert answer(project, "export", "out/v.json")["exported"] == 2
    text = (project.path / "out/v.json").read_text()
    assert "first claim" not in text
    assert "submit_verdict" not in text
    project.write("out/v.json", text.replace("\n", "\r\n").encode("utf-16"))
    assert answer(project, "import", "out/v.json", THERE)["imported"] == 2
    assert answer(project, "import", "out/v.json", THERE)["skipped"] == 2
    assert project.run(THERE).goals["plain"]["evidence"]["findings"][0]["line"] == 4
    assert len(judge.requests) == 2


def test_the_newer_verdict_wins_from_either_side(project, judge):
    graph(project, good="Is good.")
    project.run()
    answer(project, "export", "old.json")
    judge.script(verdict("fail"))
    project.run(THERE)
    answer(project, "export", "new.json", THERE)
    answer(project, "import", "old.json", THERE)
    answer(project, "import", "new.json")
    assert (project.run().code, project.run(THERE).code, len(judge.requests)) == (1, 1, 2)


def test_a_dispute_outlasts_a_newer_verdict_from_either_side(project, judge):
    graph(project, good="Is good.")
    judge.script(verdict("pass"), verdict("fail"), verdict("pass"))
    project.run()
    assert project.run("--dog-audit=1").code == 10
    answer(project, "export", "disputed.json")
    assert project.run(THERE).code == 0
    answer(project, "export", "newer.json", THERE)
    answer(project, "import", "newer.json")
    answer(project, "import", "disputed.json", THERE)
    assert (project.run().code, project.run(THERE).code) == (10, 10)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda data: data[:-20], "damaged"),
        (lambda data: data.replace(b'"fail"', b'"pass"'), "checksum"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "version 2"),
    ],
)
def test_a_damaged_file_imports_nothing(project, judge, damage, complaint):
    graph(project, good="Is good.", bad="fail")
    project.run()
    answer(project, "export", "v.json")
    project.write("v.json", damage((project.path / "v.json").read_bytes()))
    assert complaint in refusal(project, "import", "v.json", "--missing-ok", THERE)
    assert not (project.path / "there").exists()


def test_nothing_to_carry(project):
    assert "--missing-ok" in refusal(project, "import", "v.json")
    assert answer(project, "import", "v.json", "--missing-ok")["imported"] == 0
    assert answer(project, "export", "v.json")["exported"] == 0
    assert answer(project, "import", "v.json")["imported"] == 0
    assert not (project.path / ".dog").exists()


_DATA = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None)
@given(_DATA, st.data())
def test_any_evidence_travels_and_no_changed_byte_alters_it(data, draw):
    sent = Anchored(Anchor("o", "j", "script"), Verdict("fail", Evidence(data=data), "s", "now"))
    packed = bytearray(pack([(sent.anchor, sent.verdict)]))
    assert unpack(bytes(packed), "file") == [sent]
    packed[draw.draw(st.integers(0, len(packed) - 1))] = draw.draw(st.integers(0, 255))
    try:
        arrived = unpack(bytes(packed), "file")
    except DogError:
        return
    assert arrived == [sent]


def test_no_script_and_no_free_form_data_carries_text_out(project, judge):
    project.write("a.md", "PRIVATE\n")
    said = '{"verdict": "pass", "evidence": {"text": "PRIVATE"}}'
    project.write("dog_scripts/tell.py", f"print({said!r})\n")
    graph(project, good="Is good.", tell={"script": "tell"})
    assert project.run().code == 0
    vote = Verdict("pass", Evidence(data="PRIVATE"), "m", "now")
    with Ledger(project.path / ".dog") as ledger:
        ledger.verdicts.put(Anchor("o", "j", "m"), replace(vote, votes=(vote,)))
        ledger.commit()
    assert answer(project, "export", "v.json")["exported"] == 2
    assert "PRIVATE" not in (project.path / "v.json").read_text()
