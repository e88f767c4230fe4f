import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import verdict
from markdown_it import MarkdownIt

from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import one_line, printable
from pytest_dog.reports.github import StepSummary, workflow_commands
from pytest_dog.reports.session import SessionRecord
from pytest_dog.reports.terminal import Terminal
from pytest_dog.viewer.html import saved_page

HOSTILE = (
    "::error::one\n::add-mask::two\r::warning::three ##[error]four \x1b[31m 100%0A\n\n"
    "</code></pre></details>\n\n# Heading <img src=x> [link](https://example.com) @name {0}"
)


@pytest.fixture
def summary(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.example")
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    monkeypatch.setenv("GITHUB_SHA", "abc")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    return tmp_path / "summary"


def commands(output):
    """What the runner would obey: a line that starts with `::name`, or holds `##[name]`."""
    found = []
    for line in re.split("[\r\n]", output):
        if match := re.fullmatch(r"\s*::([\w-]+)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (match[2] or "").split(",") if pair)
            properties = {key: unquote(value) for key, value in pairs}
            found.append({"name": match[1], "message": unquote(match[3]), **properties})
        elif "##[" in line:
            found.append({"name": "old form", "message": line})
    return found


def places(result):
    return [(each["name"], each.get("file"), each.get("line")) for each in commands(result.output)]


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(MarkdownIt().render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for _, value in attrs if value]

    def handle_data(self, data):
        self.text += data


def test_findings_are_annotated_most_important_first(either, judge, summary):
    either.write("b, c:%.md", "One.\nSLOP\n")
    either.graph(
        """
        target: a.md
        all:
          advice: {constraint: soft, instruction: avoid first}
          meant: {not: {to-fail: avoid Title}}
          either: {any: {lost: avoid wraps, won: pass}}
          odd: {target: "b, c:%.md", instruction: avoid SLOP}
          placeless: fail
          broken: error
        """
    )
    summary.write_text("Earlier.\n")

    result = either.run()

    assert places(result) == [
        ("error", "g.dog.yaml", "8"),
        ("error", "b, c:%.md", "2"),
        ("error", "g.dog.yaml", "7"),
        ("warning", "a.md", "3"),
    ]
    odd = commands(result.output)[1]
    assert odd["title"] == "odd: failure"
    assert odd["message"] == 'Banned.\n"SLOP"\nIt says SLOP.\nInstruction: avoid SLOP'
    page = Page(summary.read_text("utf-8"))
    assert page.text.startswith("Earlier.\nThe gate did not pass")
    assert "├─ either (any)" in page.text
    assert "https://github.example/owner/name/blob/abc/b%2C%20c%3A%25.md?plain=1#L2" in page.links


def test_every_goal_is_heard_before_any_is_heard_twice(project, judge, summary):
    many = [{"note": f"Note {number}", "quote": "first"} for number in range(70)]
    judge.respond = lambda request: verdict(
        "fail", findings=many if request.instruction == "many" else many[:1]
    )
    project.graph("target: a.md\nall: {many: many, few: few}")
    found = commands(project.run().output)
    assert [each["title"] for each in found[:2]] == ["many: failure", "few: failure"]
    assert "71 blocking findings" in found[-1]["message"]


@pytest.mark.parametrize("options", [["-vv", "-rA"], ["--tb=line"], ["-q", "--tb=no"]])
def test_no_text_becomes_a_command_markup_or_an_escape(
    project, judge, summary, monkeypatch, options
):
    monkeypatch.setenv("COLUMNS", "40")
    project.write("a.md", HOSTILE)
    project.write("docs/##[error]name.md", "Words.")
    project.write("docs2/::error::name.md", "Words.")
    findings = [{"note": HOSTILE, "quote": "::error::one"}, {"note": HOSTILE}]
    judge.script(verdict("fail", HOSTILE + " ::error::x" * 20, findings))
    evidence = {"summary": HOSTILE, "findings": [{"file": HOSTILE, "line": 1, "note": HOSTILE}]}
    answer = json.dumps({"verdict": "fail", "evidence": evidence})
    project.write("dog_scripts/says.py", f"print({answer!r})")
    project.write("dog_scripts/dies.py", f"raise SystemExit({HOSTILE!r})")
    project.write("test_it.py", "def test_it(dog):\n    dog.run('g.dog.yaml', 'dies')\n")
    in_yaml = json.dumps(HOSTILE).replace("\\r", "\\u000d")
    project.graph(
        f"""
        title: {in_yaml}
        target: a.md
        all:
          hard: {in_yaml}
          soft: {{constraint: soft, instruction: soft}}
          says: {{script: says}}
          dies: {{script: dies}}
          named: {{each: docs/*.md, instruction: pass}}
          named2: {{each: docs2/*.md, instruction: pass}}
        """
    )

    result = project.run("--color=no", *options)

    ours = {"hard", "soft", "says", "dies", "named", "named2[docs2/::error::name.md]"}
    found = commands(result.output)
    assert {each.get("title", each["message"]).rpartition(": ")[0] for each in found} == ours
    assert "100%0A" in found[-1]["message"]
    assert "\x1b" not in result.output + summary.read_text("utf-8")
    page = Page(summary.read_text("utf-8"))
    layout = "h2 h3 p pre details summary ul li a code blockquote b br"
    assert page.tags == set(layout.split())
    assert all(link.startswith("https://github.example/owner/name/blob/") for link in page.links)
    assert "<img src=x> [link](https://example.com)" in page.text


@settings(derandomize=True, database=None, max_examples=300)
@given(st.lists(st.sampled_from([":", "::", "#", "[", "]", "error", " ", "\n", "\r", "\xa0"])))
def test_printable_text_holds_no_command(pieces):
    text = "".join(pieces)
    assert commands(printable(text)) == commands(one_line(text)) == []


def test_an_invalid_graph_is_annotated_at_its_line(either, summary):
    either.graph("target: a.md\ninstrution: pass")
    assert places(either.run()) == [("error", "g.dog.yaml", "2")]
    assert "The gate did not pass" in summary.read_text()


def test_a_summary_stays_within_its_limit(project, judge, summary):
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: avoid claim\n" for n in range(20)))
    summary.write_bytes(b"x" * (2**20 - 5000))
    project.run()
    assert summary.stat().st_size <= 2**20
    text = summary.read_text("utf-8")
    assert re.search("</details>\n+<p>The rest does not fit.*\n+.*dog run g.dog.yaml", text)
    assert "The gate did not pass</b>: <code>21 goals" in text.splitlines()[-1]


def test_elsewhere_and_without_graphs_nothing_is_added(project, judge, summary, monkeypatch):
    project.write("test_it.py", "def test_it():\n    assert False\n")
    assert places(project.run()) == []
    monkeypatch.delenv("GITHUB_ACTIONS")
    project.graph("target: a.md\ninstruction: fail")
    assert places(project.run()) == []
    assert not summary.exists()


def test_a_notice_is_in_every_report_and_fails_nothing(tmp_path):
    names = dict.fromkeys(("id", "path", "digest", "run_id", "started"), "g")
    run = RunRecord(**names, state="success", passed=True, notices=("Renew the baseline.",))
    session = SessionRecord(runs=[run])
    terminal = Terminal(tmp_path, tmp_path)
    *_, notice, last = terminal.summary(session, "above", verbose=False, most=None)
    assert (notice, last.startswith("The gate passed")) == ("Renew the baseline.", True)
    assert list(workflow_commands(session)) == ["::notice title=pytest-dog::Renew the baseline."]
    assert b"Renew the baseline." in StepSummary({}).render(session, 2**20)
    assert b"Renew the baseline." in saved_page(session, tmp_path)
