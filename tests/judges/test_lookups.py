"""What a judge's tools give, and which changes to a context its trace notices."""

import re
from textwrap import dedent

import msgspec
import pytest
from document_files import png
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.originals import file_of
from pytest_dog.capture.view import View
from pytest_dog.config.judges import JudgeSettings
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.verdict import Anchor, Lookup, Verdict
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.judging import accept
from pytest_dog.judges.lookups import TraceChecker
from pytest_dog.judges.lookups.patterns import compile_pattern
from pytest_dog.judges.prompt import write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import Question

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

LIMIT = 100
SERVER = dedent("""\
    import os

    class Server:
        def listen(
            self,
        ):
            if os.name:
                pass
            # Not for root.
            ready = True
            port = 8080
            return port

    def stop():
        pass
    """)
CODE = {"server.py": SERVER, "util/text.py": "def pad(text):\n    return text\n" * 4}


class Blobs(dict):
    read = dict.__getitem__


class Bench:
    """Puts a page and a context before a judge's tools, with no judge."""

    def __init__(self, folder):
        self.blobs = Blobs()
        self.documents = DocumentCache(self.blobs, Cache(folder))
        self.checker = TraceChecker(self.documents)

    def snapshot(self, kind, texts):
        data = {name: t if isinstance(t, bytes) else t.encode() for name, t in texts.items()}
        self.blobs |= {hex_digest(each): each for each in data.values()}
        return snapshot_of(
            kind, [file_of(name, name, each) for name, each in data.items()], "model"
        )

    def question(self, code, page="The port is 8080.\n", left_out=""):
        context = replace(self.snapshot("folder", code), left_out=left_out) if code else None
        object = self.snapshot("file", {"a.md": page})
        return Question(Anchor("", "", ""), object, context, Agentic("It is so."), None)

    def look(self, code, *calls, **options):
        """The tracker, and the result of each call."""
        question = self.question(code, **options)
        tracker = ReadTracker(View(self.documents, question.object, question.context, images=True))
        write_brief(tracker, question.verifier, None, "", JudgeSettings(inline_limit=LIMIT), "ours")
        results = []
        for tool, arguments in calls:
            try:
                results.append(re.sub(r"=====.*=====\n?", "", tracker.use(tool, arguments)[0]))
            except InvalidAnswer as problem:
                results.append(str(problem))
        return tracker, results

    def changed(self, before, after, *calls):
        """The tool whose result is no longer the same, once the trace has been stored."""
        trace = self.look(before, *calls)[0].trace
        stored = msgspec.json.decode(msgspec.json.encode(trace), type=type(trace))
        assert self.checker.first_changed(stored, self.question(before)) is None
        lookup = self.checker.first_changed(stored, self.question(after))
        return lookup and lookup.tool


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("cache"))


def search(text, **more):
    return "search", {"text": text, **more}


def read(start=None, end=None, file="server.py"):
    return "read_file", {"file": file, "start": start, "end": end}


def edited(old, new):
    assert old in SERVER
    return CODE | {"server.py": SERVER.replace(old, new)}


def test_a_hit_comes_with_its_number_its_blocks_and_the_lines_near_it(bench):
    _, (result,) = bench.look(CODE, search("PORT = ", nearby=1))
    assert result.splitlines() == [
        "context:server.py",
        "3- class Server:",
        "4-     def listen(",
        "10-         ready = True",
        "11:         port = 8080",
        "12-         return port",
    ]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ("server.py", ["server.py"]),
        ("context:server.py", ["server.py"]),
        ("util", ["util/text.py"]),
        ("./util/", ["util/text.py"]),
        ("text.py", ["util/text.py"]),
        ("**/*.py", ["server.py", "util/text.py"]),
        ("server.py, util/*", ["server.py", "util/text.py"]),
        (["server.py", "text.py"], ["server.py", "util/text.py"]),
        ("ver.py", []),
    ],
)
def test_a_search_can_be_limited_to_files(bench, files, found):
    tracker, (result,) = bench.look(CODE, search(r"^\s*def ", regex=True, files=files))
    assert re.findall("^context:(.*)", result, re.MULTILINE) == found
    assert ("no such file" in result) == tracker.owes_a_lookup == (not found)


def test_pages_of_hits_leave_none_out(bench):
    code = {f"{name}.py": "hit\n" * 15 for name in "abc"}
    _, results = bench.look(code, *(search("hit", nearby=0, page=page) for page in (1, 2, 3)))
    assert [result.count(": hit") for result in results] == [20, 20, 5]
    assert ["There are more" in result for result in results] == [True, True, False]


@pytest.mark.parametrize("call", [search("x", nearby=0), search("^x+$", regex=True, nearby=0)])
def test_every_line_of_a_long_file_is_searched(bench, call):
    lengths = [3999, 1, 1, 4000, 4001, 9000, 1, 2000, 1999, 1, 1]
    code = {"a.py": "".join(f"{'x' * length}\n" for length in lengths)}
    _, (result,) = bench.look(code, call)
    assert re.findall(r"^(\d+): ", result, re.M) == [str(n + 1) for n in range(len(lengths))]


def test_a_search_skips_what_has_been_shown_whole(bench):
    _, (first, _, second) = bench.look(CODE, search("8080"), read(), search("8080"))
    assert "a.md" not in first
    assert "port = 8080" in first
    assert second == "No match in the context. Files that you have read whole were skipped."


def test_a_page_past_the_last_does_not_deny_the_matches_before_it(bench):
    _, (result,) = bench.look(CODE, search("8080", page=2))
    assert result == "There is no page 2 of matches."


def test_a_search_says_that_it_skipped_a_file_only_if_it_did(bench):
    _, (_, result) = bench.look(CODE, read(), search("port", files="util"))
    assert result == "No match in the context."


def test_what_a_search_skipped_is_not_described_but_still_tells_two_lookups_apart(bench):
    tracker, _ = bench.look(CODE, search("timeout"), read(), search("timeout"))
    first, second = (each for each in tracker.trace.lookups if each.tool == "search")
    assert str(first) == str(second) == "search(text='timeout')"
    assert first != second


def test_a_hit_in_a_long_line_shows_the_match(bench):
    code = {"a.js": "x " * 30_000 + "port=8080" + " y" * 30_000}
    for call in search("port=8"), search(r"port=\d+", regex=True):
        _, (result,) = bench.look(code, call)
        assert "port=8080" in result
        assert len(result) < 3000


def test_a_copys_own_file_is_in_no_result(bench):
    calls = search("8080"), read(), ("list_files", {})
    _, results = bench.look(CODE, *calls, left_out="server.py")
    assert [result.split()[0] for result in results] == ["No", "There", "a.md"]
    assert "server.py" not in results[2]


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*c", "(.*a){30}c", "((a{999}){999}){999}"])
def test_no_pattern_hangs(bench, pattern):
    _, (result,) = bench.look({"a.txt": "a" * 5000 + "b"}, search(pattern, regex=True))
    assert result.startswith(("No match", "That regular expression cannot be used"))


@pytest.mark.parametrize("pattern", [r"\Aclass", r"Server:\z", "(?-m)^class"])
def test_the_start_and_end_of_the_text_are_those_of_each_line(bench, pattern):
    _, (result,) = bench.look(CODE, search(pattern, regex=True))
    assert "3: class Server:" in result


atoms = st.sampled_from(
    [
        "abc",
        "bca",
        "a",
        "_",
        ".",
        "?",
        "*",
        "{0,2}",
        "|",
        "(",
        "(?:",
        ")",
        "[a(]",
        r"\b",
        r"\|",
        r"\x61",
    ]
)


@settings(seeded, max_examples=500)
@given(
    st.lists(atoms, min_size=1, max_size=6).map("".join), st.lists(atoms, max_size=4).map("".join)
)
def test_a_line_that_matches_holds_one_of_its_patterns_clues(pattern, line):
    try:
        compiled = compile_pattern(pattern, regex=True)
    except InvalidAnswer:
        return
    if compiled.is_in(line):
        assert any(all(word in line for word in clue.split()) for clue in compiled.clues)


def test_a_patterns_clues_are_its_literal_words():
    clues = compile_pattern(r"def (get|post)_all\(|^\s*colou?r", regex=True).clues
    assert [clue.split() for clue in clues] == [
        ["def", "get_all"],
        ["def", "post_all"],
        ["colo", "r"],
    ]


MOVED = edited("import os\n", "import os\nimport sys\n")
APPENDED = CODE | {"server.py": SERVER + "PORT = 1\n"}
ADDED = CODE | {"new.py": "TIMEOUT = 5\n"}
TWICE = {"server.py": "a = 1\nb = 2\n\n" * 20}

CHANGES = {
    "a hit that moved": (MOVED, [search("port =")], None),
    "a range that moved": (MOVED, [read(10, 12)], None),
    "a file that nothing found": (ADDED, [search("port"), read()], None),
    "what follows a range": (APPENDED, [read(10, 15)], None),
    "a hit": (edited("8080", "9090"), [search("port =")], "search"),
    "a line near a hit": (edited("True", "False"), [search("port =")], "search"),
    "the function of a hit": (edited("listen", "serve"), [search("port =")], "search"),
    "a first hit": (ADDED, [search("timeout")], "search"),
    "a file that was searched for": (ADDED, [search("port", files="new.py")], "search"),
    "a line in a range": (edited("8080", "9090"), [read(10, 12)], "read_file"),
    "the order in a range": (
        edited("ready = True\n        port = 8080", "port = 8080\n        ready = True"),
        [read(9, 12)],
        "read_file",
    ),
    "a line between two ranges": (
        edited("        port =", "        return\n        port ="),
        [read(9, 10), read(11, 12)],
        "read_file",
    ),
    "the end of a whole file": (APPENDED, [read()], "read_file"),
    "the start of a whole file": (
        edited("import", "#\nimport"),
        [read(1, 5), read(6)],
        "read_file",
    ),
    "the end of a file": (APPENDED, [read(10, 99)], "read_file"),
    "what was past the end": (APPENDED, [read(16)], "read_file"),
    "a file that was missing": (ADDED, [read(file="new.py")], "read_file"),
    "a file that is gone": ({"other.py": SERVER}, [read(10, 12)], "read_file"),
    "the list of files": (ADDED, [("list_files", {})], "list_files"),
    "sizes in the list of files": (MOVED, [("list_files", {})], None),
    "a context that can be shown": ({"a.py": "x = 1\n"}, [search("nothing")], "context_size"),
    "a file that cannot be shown": (
        CODE | {"a.bin": b"\x89\xff\xff\0\0"},
        [search("port")],
        "open_files",
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_which_changes_a_trace_notices(bench, change):
    after, calls, tool = CHANGES[change]
    assert bench.changed(CODE, after, *calls) == tool


def test_a_copy_of_a_range_does_not_hide_a_change_to_it(bench):
    after = {"server.py": TWICE["server.py"].replace("2", "3", 1)}
    assert bench.changed(TWICE, after, read(1, 2)) == "read_file"


def test_a_picture_of_the_context_counts_once_it_has_been_viewed(bench):
    before, after = (CODE | {"a.png": png(colour)} for colour in ("red", "blue"))
    assert bench.changed(before, after, search("port")) is None
    assert bench.changed(before, after, ("view_picture", {"file": "a.png"})) == "view_picture"


def test_a_new_gap_in_the_context_is_a_change(bench):
    trace = bench.look(CODE, search("port"))[0].trace
    question = bench.question(CODE)
    first, *rest = question.context.files
    context = replace(question.context, files=(replace(first, gaps=("A video.",)), *rest))
    assert bench.checker.first_changed(trace, replace(question, context=context)).tool == "gaps"


def test_a_trace_is_for_one_object_and_holds_no_results(bench):
    trace = bench.look(CODE, search("port"), read(1, 5))[0].trace
    assert trace.files == ("context:server.py",)
    assert not re.search("8080|class Server", str(trace))
    assert bench.checker.first_changed(trace, bench.question(CODE, page="Another.")) is not None


def test_a_context_that_is_shown_has_no_trace(bench):
    assert bench.look({"a.py": "x = 1\n"}, read(file="a.py"))[0].trace is None


@pytest.mark.parametrize(
    "lookup",
    [
        Lookup("outline", {}, "0"),
        Lookup("search", {"text": 1}, "0"),
        Lookup("search", {"text": "(", "regex": True}, "0"),
        Lookup("read_file", {"file": "server.py", "start": 1, "end": 2}, "not hex"),
        Lookup("read_file", {"file": "server.py", "start": 1, "end": 10**30}, "0"),
        Lookup("read_file", {"file": "server.py", "start": 1, "end": 2, "copies": []}, "0"),
    ],
    ids=str,
)
def test_a_damaged_lookup_counts_as_changed(bench, lookup):
    trace = replace(bench.look(CODE)[0].trace, lookups=(lookup,))
    assert bench.checker.first_changed(trace, bench.question(CODE)) == lookup


def failing_on(quote, tracker):
    answer = {"verdict": "fail", "summary": "No.", "findings": [{"note": "No.", "quote": quote}]}
    return accept(answer, tracker, sample=False, by="judge")


def test_only_what_was_looked_up_can_be_quoted_and_its_line_is_found_again(bench):
    tracker, _ = bench.look(CODE, read(14, 15))
    with pytest.raises(InvalidAnswer, match="not in the text"):
        failing_on("port = 8080", tracker)
    verdict = failing_on("pass", tracker)
    assert verdict.evidence.findings[0].place == "context:server.py:15"
    combined = Verdict("fail", verdict.evidence, "panel", "", votes=(verdict,))
    moved = bench.checker.relocated(combined, bench.question(MOVED))
    assert [each.evidence.findings[0].line for each in (moved, *moved.votes)] == [16, 16]


lines = st.sampled_from(["alpha = 1", "alpha = 2", "  beta", "def gamma():", "", "delta"])
files = st.dictionaries(st.sampled_from(["a.py", "b.py"]), st.lists(lines, max_size=8), min_size=1)
names = st.sampled_from(["a.py", "b.py"])
calls = st.lists(
    st.builds(search, st.sampled_from(["alpha", "beta", "= 2"]), nearby=st.integers(0, 1))
    | st.builds(read, st.integers(1, 6), st.none() | st.integers(1, 9), names)
    | st.just(("list_files", {})),
    max_size=4,
)


@seeded
@given(files, calls, st.data())
def test_while_a_trace_stands_its_judge_would_learn_the_same(bench, before, calls, data):
    name = data.draw(names)
    old, at = before.get(name, []), data.draw(st.integers(0, 8))
    new = (
        old[:at] + data.draw(st.lists(lines, max_size=1)) + old[at + data.draw(st.integers(0, 1)) :]
    )
    first, second = (
        {name: "".join(f"{line}\n" for line in text) for name, text in each.items()} | TWICE
        for each in (before, before | {name: new})
    )
    if bench.changed(first, second, *calls):
        return
    results = zip(calls, bench.look(first, *calls)[1], bench.look(second, *calls)[1], strict=True)
    for (tool, arguments), was, now in results:
        if tool != "read_file":
            assert {*re.sub(r"(?m)^\d+", "", was).split("\n")} == {
                *re.sub(r"(?m)^\d+", "", now).split("\n")
            }
        elif was.endswith("The file ends there."):
            assert (second[arguments["file"]] or "\n").endswith(was.rpartition("The file")[0])
        elif was.endswith("\n"):
            assert was in (second[arguments["file"]] or "\n")
        else:
            assert was.split()[:3] == now.split()[:3]
